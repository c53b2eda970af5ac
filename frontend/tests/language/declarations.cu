// Declarations that are hard to outline or to parse, among host code that must not matter.
#include <map>
#include <string>
#include <vector>
#include "expect.h"

std::map<std::string, std::vector<int>> table = {{"a", {1, 2}}, {"b", {}}};
template <class T, bool Small = (sizeof(T) < 4),
    int N = 1 < 2> struct Host : std::vector<T> { Host() try {} catch (...) {} };
static auto host_lambda = [](int x) -> std::string { throw x; };
void (*host_handlers[2])(int) = {nullptr, nullptr};
std::ostream &operator<<(std::ostream &out, const Host<int> &) { return out; }

typedef struct { int x, y; } Point, *PointPointer;
typedef int Row[3], (*Unary)(int);
typedef struct Node Node;
struct Node { Node *next; struct Later *later; int value; };
struct Later { int v; };
enum { A, B = A + 5, C } unnamed;
enum class Wide : unsigned long long;
enum class Wide : unsigned long long { Big = 1ull << 40 };
D int twice(int x) { return 2 * x; }
D Unary pick(int);
D int (*pick(int))(int) { return twice; }
D static inline unsigned long const long *identity(const unsigned long long p[]) { return p; }
float *__device__ after_star(float *p) { return p; }
struct Mixed {
  int n;
  std::string name() const { return std::to_string(n); }
  Mixed(const std::vector<int> &v) : n(v.size()) {}
  D Mixed(int n) : n{n} {}
  D int get() const;
  static const int k = 3, m;
};
const int Mixed::m = 4;
D int Mixed::get() const { return n + k + m; }
namespace outer::inner { inline namespace v1 { D int f(int); } }
D int outer::inner::v1::f(int x) { return x + 1; }
namespace { namespace hidden { constexpr int seven = 7; } }
extern "C" { D int c_function(void); }
D int c_function(void) { return 9; }

TEST(outlined) {
  Later later{4};
  Node node = {nullptr, &later, one};
  Row row = {1, 2, 3};
  Point point = {.x = 1, .y = 2};
  PointPointer p = &point;
  EXPECT(node.later->v + row[2] + p->y == 9 && C == 6 && (long long)Wide::Big >> 40 == 1);
  EXPECT(pick(0)(one) == 2 && identity(nullptr) == 0 && after_star(0) == nullptr);
  EXPECT(Mixed(one).get() == 8 && outer::inner::f(one) == 2 && hidden::seven == 7 && c_function() == 9);
}

template <class T> struct Traits {
  using type = T;
  static constexpr int N = 3;
  template <int K> static D int get() { return K; }
  template <class U> struct Rebind { using type = U; };
};
struct Pair { int first, second; template <int I> D int at() const { return I ? second : first; } };

TEST(ambiguous) {
  using T = Traits<int>;
  int a = one, b = 2, c = 3;
  Pair pair{1, 2};
  T::type *p = &a, &r = b;
  T::Rebind<char>::type small = 1;
  EXPECT(*p + r + small == 4);
  EXPECT((T::type)-a == -1 && (T::N) - a == 2 && (T::type)(2.5) == 2 && T::get<5>() == 5);
  EXPECT((Traits<int>::type)-1.5 * 2 == -2 && (Traits<long>::type)-(Traits<int>::type)*p * 3 == -3);
  EXPECT(T::N < c == false && (pair.first < b && c > (a)) && pair.at<1>() == 2 && (pair.first < 8 >> (a)));
  EXPECT(Traits<char>::N < 4 || c > 5);
  int (*rows)[2] = nullptr, (x) = 4;
  unsigned(y) = 5;
  EXPECT(sizeof *rows == 8 && sizeof(int) * 2 == 8 && sizeof(a) + 1 == 5 && x + y == 9 && int(2.5) + 1 == 3);
  EXPECT((a ? b : c) == 2 && (int[]){1, 2, 3}[b] == 3 && ({ int t = a; t + 1; }) == 2);
  if (int z = a; z > 0) EXPECT(z == 1); else EXPECT(false);
  switch (int v = b + 3; v) { case 1 ... 4: EXPECT(false); default: break; }
  for (int i = 0, j = a ? 2 : 3; i < j; i++) c++;
  EXPECT(c == 5 and not(a bitand 2));
}

// A function sees only the overloads declared before it.
D int order(double) { return 1; }
D int before() { return order(1); }
D int order(int) { return 2; }
TEST(declaration_order) { EXPECT(before() == 1 && order(1) == 2); }

// The user's names win over built-in ones.
typedef long long int64_t;
struct float2 { int other; };
D int min(int, int) { return 42; }
TEST(hides_builtins) {
  SAME(int64_t, long long);
  EXPECT(float2{3}.other == 3 && min(one, 2) == 42 && min(1.0f, 2.0f) == 1.0f);
}

#pragma pack(push, 1)
struct Packed { char c; int i; short a[2]; unsigned bits : 20, more : 17; };
#pragma pack(pop)
struct Anonymous { union { struct { short low, high; }; int whole; }; char tail[]; };
struct Empty {};
struct Padded { D Padded() {} double d; char c; };
struct InPadding : Empty, Padded { char e; };
struct Repeats : Empty { Empty first; int x; };
typedef __align__(16) struct { float a, b, c, d; } Aligned;
TEST(layout) {
  static_assert(alignof(Aligned) == 16);
  char InPadding::*inherited = &InPadding::c;
  InPadding object;
  EXPECT(&(object.*inherited) == &object.c);
  static_assert(sizeof(Packed) == 14 && sizeof(Anonymous) == 4 && sizeof(InPadding) == 16 && sizeof(Repeats) == 8);
  static_assert(offsetof(Packed, a) == 5 && alignof(float4) == 16);
  Packed p = {1, 2, {3, 4}, 0xfffff, 5};
  p.a[one] += p.i;
  p.more--;
  EXPECT(p.a[1] == 6 && p.bits == 0xfffff && p.more == 4 && p.more - 5 < 0 && (p.bits = 1 << 20) == 0);
  Anonymous a;
  a.whole = 0x20001;
  EXPECT(a.low == 1 && a.high == 2);
}

struct [[gnu::packed]] Tight { char c; int i; };
struct Loose { char c; [[deprecated("no"), gnu::aligned(16)]] int i; };
struct Spaced { [[using gnu: unused, aligned(8)]] char c; };
enum __attribute__((packed)) Byte { Top = 255 };
typedef enum { Low = -1, High = 200 } __attribute__((packed)) Half;
TEST(attributes) {
  static_assert(sizeof(Tight) == 5 && sizeof(Loose) == 32 && sizeof(Spaced) == 8);
  static_assert(sizeof(Byte) == 1 && sizeof(Half) == 2);
  [[maybe_unused]] [[gnu::aligned(16)]] char local[2] = {1, 2};
  Half half = one ? Low : High;
  EXPECT(half == -1 && Top + one == 256 && local[one] == 2);
}

TEST(bit_field_promotion) {
  struct { unsigned long long word : 32; long long signed_word : 32; unsigned long long wide : 33; } bits = {};
  SAME(decltype(+bits.signed_word), int);
  EXPECT(bits.word - one == 0xffffffffull && bits.wide - one == ~0ull);
}
