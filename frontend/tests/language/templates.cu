// Deduction, partial ordering, substitution failure, and packs.
#include <array>
#include <functional>
#include <tuple>
#include "expect.h"

template <class T> D int which(T) { return 0; }
template <class T> D int which(T *) { return 1; }
template <class T> D int which(const T *) { return 2; }
template <class T, int N> D int length(T (&)[N]) { return N; }
template <class... T> D int count(T...) { return -1; }
template <class T, class... U> D int count(T, U...) { return sizeof...(U); }
template <class T> D int later(T);
template <> D int later(char) { return 1; }
template <class U> D int later(U) { return 0; }
template <class T> struct Base { T v; };
struct Derived : Base<short> {};
template <class T> D int base_size(const Base<T> &) { return sizeof(T); }
template <class R, class... A> D int arity(R (*)(A...)) { return sizeof...(A); }
D int three(int, char, float) { return 0; }
template <class T> D int size_of(std::initializer_list<T> list) { return list.size(); }

TEST(deduction) {
  const int c = 0;
  int a[5];
  EXPECT(which(one) == 0 && which(&one) == 1 && which(&c) == 2 && length(a) == 5 && length("ab") == 3);
  EXPECT(count() == -1 && count(1, 2, 3) == 2 && later('a') == 1 && later(1) == 0);
  EXPECT(base_size(Derived{}) == 2 && arity(three) == 3 && arity(&three) == 3 && size_of({1, 2}) == 2);
}

template <int N> struct Factorial { static constexpr long value = N * Factorial<N - 1>::value; };
template <> struct Factorial<0> { enum { value = 1 }; };
template <class T, class U> struct Match { static const int v = 0; };
template <class T> struct Match<T, T> { static const int v = 1; };
template <class T> struct Match<T *, T *> { static const int v = 2; };
template <template <class...> class L, class... A> struct Match<L<A...>,
    int> { static const int v = 10 + sizeof...(A); };
template <class...> struct List {};
template <class T, int N = sizeof(T), class U = T *> struct Defaults { static constexpr int n = N; using type = U; };
template <auto V> constexpr auto value_of = V;
template <bool B, class T = int> struct Flag { static constexpr int v = 0; };
template <class T> struct Flag<true, T> { static constexpr int v = 1; };
template <class T> struct Outer {
  template <class U> struct Inner;
  template <class U> static D int sum(U u);
  static D int counter();
  static const int size;
};
template <class T> template <class U> struct Outer<T>::Inner { static constexpr int v = sizeof(T) * 10 + sizeof(U); };
template <class T> template <class U> D int Outer<T>::sum(U u) { return sizeof(T) + u; }
template <class T> const int Outer<T>::size = sizeof(T);
template <class L> struct Reverse;
template <> struct Reverse<List<>> { using type = List<>; };
template <class A, class B> struct Join;
template <class... A, class... B> struct Join<List<A...>, List<B...>> { using type = List<A..., B...>; };
template <class H, class... T> struct Reverse<List<H, T...>> : Join<typename Reverse<List<T...>>::type, List<H>> {};

TEST(specialisation) {
  static_assert(Factorial<15>::value == 1307674368000 && Match<int, char>::v == 0 && Match<int, int>::v == 1);
  static_assert(Match<int *, int *>::v == 2 && Match<List<char, char>, int>::v == 12 && Flag<(2 > 1)>::v == 1);
  static_assert(Defaults<short>::n == 2 && Outer<int>::Inner<char>::v == 41);
  SAME(Defaults<char>::type, char *);
  SAME(decltype(value_of<'a'>), const char);
  SAME(Reverse<List<int, char, float>>::type, List<float, char, int>);
  EXPECT(Outer<long>::sum(one) == 9 && Outer<short>::size == 2);
}

template <class T> struct has_size {
  template <class U> static auto test(int) -> decltype(std::declval<U>().size(), std::true_type{});
  template <class> static std::false_type test(...);
  static constexpr bool value = decltype(test<T>(0))::value;
};
template <class T> struct is_class {
  template <class U> static char test(int U::*);
  template <class U> static long test(...);
  enum { value = sizeof(test<T>(0)) == 1 };
};
template <int N> D typename std::enable_if<N == 0, int>::type sum_to() { return 0; }
template <int N> D typename std::enable_if<(N > 0), int>::type sum_to() { return N + sum_to<N - 1>(); }
template <class T, class = std::enable_if_t<sizeof(T) == 1>> D int narrow(T) { return 1; }
D int narrow(...) { return 0; }

TEST(substitution_failure) {
  static_assert(has_size<std::array<int, 2>>::value && !has_size<int>::value);
  static_assert(is_class<Derived>::value && !is_class<int>::value);
  EXPECT(sum_to<4>() == 10 && narrow('a') == 1 && narrow(one) == 0);
}

D float halve(float x) { return x / 2; }
__constant__ const int table[2] = {5, 6};
__constant__ const int factor = 7;
template <float (*F)(float)> D float apply(float x) { return F(x); }
template <const int *P, const int &R> D int lookup(int i) { return P[i] * R; }
template <template <class> class Op, class T> D T fold(T a, T b) { return Op<T>()(a, b); }
template <class F, int... I> D void for_each(F f, std::integer_sequence<int, I...>) { (f(std::integral_constant<int,
    I>{}), ...); }
template <class... T> D int sum_by_lambda(T... v) {
  int total = 0;
  ([&] { total += v; }(), ...);
  return [=] { return (total + ... + v); }();
}

TEST(unusual_arguments) {
  EXPECT(apply<halve>(one) == 0.5f && apply<fabsf>(-one) == 1 && lookup<table, factor>(one) == 42);
  EXPECT(fold<std::multiplies>(3, 4) == 12 && sum_by_lambda(1, 2, one) == 8);
  int total = 0;
  for_each([&](auto i) {
    if constexpr (i % 2 == 1) total += Factorial<i>::value + decltype(i)::value;
  }, std::make_integer_sequence<int, 5>{});
  EXPECT(total == 11);
}

template <class... F> struct Overloaded : F... { using F::operator()...; };
template <class... F> Overloaded(F...) -> Overloaded<F...>;
D std::tuple<int, float> divide(int a, int b) { return {a / b, float(a) / b}; }

TEST(library) {
  std::array values{1, 2, 3};
  auto [a, b, c] = values;
  auto [whole, exact] = divide(3, 2 * one);
  std::pair pair(1, 2.5);
  SAME(decltype(pair), std::pair<int, double>);
  std::tie(a, std::ignore) = divide(8, 2);
  EXPECT(a + b + c == 9 && whole == 1 && exact == 1.5f && std::get<1>(std::make_tuple(1, 'x')) == 'x');
  EXPECT(std::apply(std::plus<>{}, std::make_tuple(one, 2)) == 3 && std::max({1, 5, one}) == 5);
  Overloaded visit{[](int) { return 1; }, [](float) { return 2; }};
  EXPECT(visit(1) + visit(1.0f) == 3 && std::numeric_limits<short>::min() == -32768);
  static_assert(std::numeric_limits<float>::infinity() > std::numeric_limits<float>::max());
  SAME(std::common_type_t<char, long, float>, float);
  SAME(std::make_unsigned_t<long long>, unsigned long long);
}
