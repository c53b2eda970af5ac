// What a program can ask about its own types and expressions. nvcc gives the same answers.
#include <tuple>
#include <type_traits>
#include "expect.h"

D int kind(const int &) { return 1; }
D int kind(int &&) { return 2; }
template <class T> D bool is_lvalue(T &&) { return std::is_lvalue_reference_v<T>; }

TEST(a_constant_is_an_lvalue_inside_a_lambda) {
  const int n = 4;
  constexpr float half = 0.5f;
  EXPECT([=] { return kind(n); }() == 1);
  EXPECT([&] { return is_lvalue(half); }());
  EXPECT([=] { return *&n; }() == 4);
  EXPECT([&]() -> const int & { return n; }() == 4);
  EXPECT([] { int array[n] = {}; return sizeof array; }() == 16);
}

struct Mixed { int value; int &reference; const short fixed; };

TEST(types_of_structured_bindings) {
  int x = one;
  auto [value, reference, fixed] = Mixed{1, x, 2};
  SAME(decltype(value), int);
  SAME(decltype(reference), int &);
  SAME(decltype(fixed), const short);
  std::tuple<int &, float> two(x, 2.0f);
  const auto &[first, second] = two;
  SAME(decltype(first), int &);
  SAME(decltype(second), const float);
  SAME(decltype((second)), const float &);
  auto forward = [&]() -> int { decltype(reference) again = x; return again = 7; };
  EXPECT(forward() == 7 && x == 7);
}

struct Narrow { unsigned a : 3, b : 5; unsigned long long wide : 20; unsigned char byte : 2; };
D int sign(int) { return -1; }
D int sign(unsigned) { return 1; }
D int sign(unsigned long long) { return 2; }
D int sign(unsigned char) { return 3; }

TEST(bit_fields_through_a_conditional) {
  Narrow s = {1, 2, 3, 1};
  unsigned plain = 1;
  EXPECT(sign(one ? s.a : s.b) == 1 && sign((one ? s.a : s.b) - 2) == 1 && sign((1 ? s.a : s.b) - 2) == 1);
  EXPECT(sign((one ? s.a : plain) - 2) == 1 && sign(one ? s.a : 1u) == 1);
  EXPECT(sign((one ? s.wide : s.wide) + 0) == 2 && sign(one ? s.byte : s.byte) == 3);
  EXPECT(sign(one ? s.a : 1) == -1 && sign((one ? s.a : s.wide) - 2) == -1);
}

D int may_throw();
D int cannot_throw() noexcept;
D int also_cannot() throw();
template <class T> D T sized(T) noexcept(sizeof(T) == 4);
template <class T> D auto relay(T x) noexcept(noexcept(sized(x))) { return sized(x); }
struct Quiet {
  D Quiet() noexcept;
  D Quiet(const Quiet &);
  D Quiet(Quiet &&) noexcept;
  D ~Quiet();
  D virtual int get();
  D virtual int peek() noexcept;
};
struct Holder { Quiet quiet; };
struct Loud { D ~Loud() noexcept(false); };
struct Seeded { int x = may_throw(); };
static_assert(noexcept(1 + 2) && !noexcept(may_throw()) && noexcept(cannot_throw()) && noexcept(also_cannot()));
static_assert(!noexcept(cannot_throw() + may_throw()) && noexcept(sizeof(may_throw())));
static_assert(noexcept(sized(1)) && !noexcept(sized(1.0)) && noexcept(relay(1)) && !noexcept(relay(1.0)));
static_assert(noexcept(Quiet()) && noexcept(Holder()) && !noexcept(Loud()) && !noexcept(Seeded()));
static_assert(!noexcept(std::declval<Quiet &>().get()) && noexcept(std::declval<Quiet &>().peek()));
static_assert(std::is_nothrow_move_constructible_v<Holder> && !std::is_nothrow_copy_constructible_v<Holder>);
static_assert(!noexcept(false && may_throw()));
static_assert(!noexcept(std::declval<int (*)()>()()));

struct Constant { const int x; };
struct Referring { int &x; };
struct Nested { Constant inner; };
struct Given { const int x = 1; };
static_assert(!std::is_copy_assignable_v<Constant> && !std::is_move_assignable_v<Referring>);
static_assert(!std::is_copy_assignable_v<Nested> && std::is_copy_constructible_v<Nested>);
static_assert(!std::is_default_constructible_v<Constant> && !std::is_default_constructible_v<Referring>);
static_assert(std::is_default_constructible_v<Given> && !std::is_default_constructible_v<Nested>);

struct Empty {};
struct Data { int x; };
struct Both : Data { int y; };
struct Inherits : Data {};
struct Guarded { int x; private: int y; };
class Private { int x, y; };
struct Shadowed : Empty { Empty first; int x; };
static_assert(std::is_standard_layout_v<Inherits> && std::is_standard_layout_v<Private>);
static_assert(!std::is_standard_layout_v<Both> && !std::is_standard_layout_v<Guarded>);
static_assert(!std::is_standard_layout_v<Referring> && !std::is_standard_layout_v<Shadowed>);

alignas(64) D int aligned_global;
struct Spaced { char c; alignas(16) int wide; };
TEST(alignment_of_a_variable) {
  alignas(32) int local = one;
  Spaced spaced;
  static_assert(__alignof__(local) == 32 && __alignof__(aligned_global) == 64 && __alignof__(spaced.wide) == 16);
}
