// Idioms of real CUDA libraries.
#include <cstdint>
#include <cstring>
#include "expect.h"

namespace lib {
namespace detail {
template <int N, int Current = N, int Count = 0> struct Log2 {
  enum { VALUE = Log2<N, (Current >> 1), Count + 1>::VALUE };
};
template <int N, int Count> struct Log2<N, 0, Count> { enum { VALUE = (1 << (Count - 1) < N) ? Count : Count - 1 }; };
template <bool If, class Then, class Else> struct Select { typedef Then Type; };
template <class Then, class Else> struct Select<false, Then, Else> { typedef Else Type; };
template <int A> struct Int2Type { enum { VALUE = A }; };
}
template <class T, int N, bool Small = (N < 4), class Index = typename detail::Select<Small, char, int>::Type>
struct alignas(sizeof(T) * N) Vec {
  using value_type = T;
  static constexpr Index size = N;
  T data[N];
  D T &operator[](Index i) { return data[i]; }
  D const T &operator[](Index i) const { return data[i]; }
  template <class U> D explicit operator Vec<U, N>() const {
    Vec<U, N> result;
    for (int i = 0; i < N; ++i) result[i] = static_cast<U>((*this)[i]);
    return result;
  }
  template <int I> D T sum(detail::Int2Type<I>) const { return data[I] + sum(detail::Int2Type<I + 1>()); }
  D T sum(detail::Int2Type<N>) const { return 0; }
  template <class U> friend D auto operator*(const Vec &v, U k) -> Vec<decltype(T() * k), N> {
    Vec<decltype(T() * k), N> result{};
    for (int i = 0; i < N; ++i) result[i] = v[i] * k;
    return result;
  }
};
template <class T, int N> D Vec<T, N> operator+(Vec<T, N> a, const Vec<T, N> &b) {
  for (int i = 0; i < N; i++) a[i] += b[i];
  return a;
}
}

TEST(vectors) {
  using namespace lib;
  static_assert(detail::Log2<33>::VALUE == 6 && sizeof(Vec<int, 2>::size) == 1 && alignof(Vec<float, 4>) == 16);
  Vec<int, 4> v = {1, 2, 3, one};
  auto scaled = (v + v) * 0.5f;
  SAME(decltype(scaled)::value_type, float);
  EXPECT(scaled.sum(detail::Int2Type<0>()) == 7 && static_cast<Vec<short, 4>>(scaled)[2] == 3);
}

template <class E> struct Expression {
  D float operator[](int i) const { return static_cast<const E &>(*this).at(i); }
};
struct Leaf : Expression<Leaf> { float v; D Leaf(float v) : v(v) {} D float at(int i) const { return v * i; } };
template <class L, class R> struct Sum : Expression<Sum<L, R>> {
  const L &left;
  const R &right;
  D Sum(const L &left, const R &right) : left(left), right(right) {}
  D float at(int i) const { return left[i] + right[i]; }
};
template <class L, class R> D Sum<L, R> operator+(const Expression<L> &l, const Expression<R> &r) {
  return {static_cast<const L &>(l), static_cast<const R &>(r)};
}
TEST(expression_templates) { EXPECT((Leaf(1) + Leaf(one) + Leaf(3))[2] == 10); }

template <class T> struct Stack {
 protected:
  T items[4];
  int count = 0;
 public:
  struct Iterator;
  D Stack();
  D ~Stack();
  D Stack &operator<<(const T &item);
  D operator bool() const;
  D Iterator begin();
  D typename Stack<T>::Iterator end();
  template <class F> D auto map(F f) const -> decltype(f(items[0]));
};
template <class T> struct Stack<T>::Iterator {
  T *at;
  D T &operator*() { return *at; }
  D Iterator operator++(int) { return {at++}; }
  D Iterator &operator++() { return (*this)++, *this; }
  D bool operator!=(const Iterator &other) const { return at != other.at; }
};
template <class T> D Stack<T>::Stack() : items{} {}
template <class T> D Stack<T>::~Stack() {}
template <class T> D Stack<T> &Stack<T>::operator<<(const T &item) { return items[count++] = item, *this; }
template <class T> D Stack<T>::operator bool() const { return count; }
template <class T> D typename Stack<T>::Iterator Stack<T>::begin() { return {items}; }
template <class U> D auto Stack<U>::end() -> Iterator { return {items + count}; }
template <class T> template <class F> D auto Stack<T>::map(F f) const -> decltype(f(items[0])) { return f(items[0]); }
template <class T> struct Peeking : Stack<T> {
  using Base = Stack<T>;
  using typename Base::Iterator;
  using Base::count;
  D T top() { return this->items[count - 1] + Base::template map<T (*)(T)>([](T) { return T(); }); }
};

TEST(members_defined_outside) {
  Peeking<int> stack;
  EXPECT(!stack);
  stack << one << 2;
  int total = 0;
  for (int &item : stack) total += item;
  EXPECT(total == 3 && stack.top() == 2 && stack.count == 2 && stack.map([](int x) { return x * 1.5; }) == 1.5);
}

union Bits {
  float f;
  uint32_t u;
  struct { uint32_t mantissa : 23, exponent : 8, sign : 1; } parts;
  D Bits(float f) : f(f) {}
};
struct Tagged {
  enum Kind : uint8_t { Int, Real } kind;
  union { int i; float r; };
  D Tagged(float r) : kind(Real), r(r) {}
};
struct Config {
  static constexpr int sizes[] = {1, 2, 4};
  static constexpr struct { int a; } inner{5};
  typedef void Callback(int &);
};
D void bump(int &x) { x++; }
D int calls() { static int count; return ++count; }
template <class T, size_t N> D constexpr size_t count_of(const T (&)[N]) { return N; }
__device__ void (*const handlers[])(int &) = {bump, &bump};

TEST(low_level) {
  __device__ int defined_later(int);
  float f = one;
  uint32_t copy;
  std::memcpy(&copy, &f, sizeof f);
  EXPECT(Bits(-f).parts.sign == 1 && Bits(f).parts.exponent == 127 && copy == reinterpret_cast<uint32_t &>(f));
  EXPECT(Tagged(f).r == 1 && Tagged(f).kind == Tagged::Real && Config::sizes[one + 1] == 4 && Config::inner.a == 5);
  Config::Callback *callback = handlers[one];
  int x = 0, grid[2][2] = {0, 1, 2, 3}, (&row)[2] = grid[one];
  (*callback)(x), (one ? x : row[0]) += 10;
  char text[8] = {"ab"};
  EXPECT(x == 11 && 1[row] == 3 && count_of(handlers) == 2 && calls() + calls() == 3 && defined_later(text[7]) == 1);
  dim3 size = blockDim, shape(2, 3);
  uint3 at = threadIdx;
  EXPECT(size.y == 1 && shape.z == 1 && at.y == 0 && make_float2(1, one).y == 1 && __ldg(&Config::sizes[one]) == 2);
}
D int defined_later(int x) { return x + 1; }
