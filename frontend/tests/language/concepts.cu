#include <concepts>
#include "expect.h"

template <class T> concept Sized = requires(const T &t) {
  typename T::value_type;
  { t.size() } -> std::convertible_to<int>;
  requires sizeof(T) > 1;
};
struct Box { using value_type = int; int n; D int size() const { return n; } };

template <class T> D int kind(T) { return 0; }
template <std::integral T> D int kind(T) { return 1; }
template <class T> requires std::floating_point<T> || Sized<T> D int kind(T) { return 2; }
template <class T> D int kind(T t) requires std::integral<T> && (sizeof(t) == 1) { return 3; }
template <std::integral... T> D int total(T... v) { return (v + ...); }
D auto twice(std::integral auto x) { return 2 * x; }
template <class T> struct Width {
  static constexpr int v = 0;
  D int get() const requires(sizeof(T) == 8) { return 8; }
  D int get() const { return 0; }
};
template <std::floating_point T> struct Width<T> { static constexpr int v = 1; };

TEST(constraints) {
  static_assert(Sized<Box> && !Sized<int> && Width<float>::v == 1 && Width<int>::v == 0);
  EXPECT(kind(&one) == 0 && kind(one) == 1 && kind(1.0) == 2 && kind(Box{}) == 2 && kind('c') == 3);
  EXPECT(total(one, 2) == 3 && twice(one) == 2 && Width<long>().get() == 8 && Width<int>().get() == 0);
  EXPECT([]<class T>(T x) { if constexpr (requires { x.size(); }) return 1; else return 2; }(one) == 2);
}
