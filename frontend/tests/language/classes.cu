// Conversions, operators, special members, virtual calls, and lambdas.
#include "expect.h"

struct Metres {
  float v;
  Metres() = default;
  D constexpr Metres(float v) : v(v) {}
  D constexpr operator float() const { return v; }
  D Metres &operator+=(Metres other) { return v += other.v, *this; }
};
struct Any { template <class T> D operator T() const { return T(sizeof(T)); } };
struct Flag { bool on; D explicit operator bool() const { return on; } };
struct Cell { int *at; D operator int &() const { return *at; } D int *operator->() { return at; } };
struct Handle { Metres *target; D Metres *operator->() const { return target; } D Metres &operator*() const {
    return *target; } };
enum Bits { X = 1, Y = 2 };
D Bits operator|(Bits a, Bits b) { return Bits(int(a) | int(b)); }
D constexpr Metres operator""_m(long double v) { return float(v); }

TEST(conversions) {
  Metres m = 2, n{one * 3.0f};
  m += 1;
  float f = one ? m : n;
  long wide = Any{};
  int raw = 4, &alias = Cell{&raw};
  alias++;
  EXPECT(m * n == 9 && -m == -3 && f == 3 && wide == 8 && raw == 5 && m.operator float() == 3 && 1.5_m == 1.5f);
  EXPECT(Flag{true} && !Flag{false} && Handle{&m}->v == 3 && (*Handle{&n}).v == 3 && static_cast<int>(m) == 3);
  SAME(decltype(X | Y), Bits);
  SAME(decltype(X & Y), int);
  static_assert(!std::is_convertible_v<Flag, bool> && std::is_constructible_v<bool, Flag>);
}

struct Counted {
  int *log;
  D Counted(int *log) : log(log) {}
  D Counted(const Counted &other) : log(other.log) { *log += 1; }
  D Counted(Counted &&other) : log(other.log) { *log += 10; }
  D Counted &operator=(const Counted &) { return *log += 100, *this; }
  D ~Counted() { *log += 1000; }
};
struct Holder { Counted items[2]; int tag = 7; };
struct Unique { Unique() = default; Unique(const Unique &) = delete; Unique(Unique &&) = default; };
struct Defaults { int a = 1, b = a + 1, c[2] = {b, 5}; };
D Counted make(int *log) { return Counted(log); }

D Counted named(int *log, int x) {
  Counted result(log);
  if (x) return result;
  return result;
}

TEST(named_results) {
  int log = 0;
  named(&log, one);
  EXPECT(log == 1000);
}

TEST(special_members) {
  int log = 0;
  {
    Holder first{{&log, make(&log)}};
    EXPECT(log == 0 && first.tag == 7);
    Holder second = first, third = std::move(first);
    second = third;
    EXPECT(log == 222);
  }
  EXPECT(log == 6222);
  static_assert(!std::is_copy_constructible_v<Unique> && std::is_move_constructible_v<Unique>);
  Defaults d, e{5}, many[3];
  EXPECT(d.c[0] == 2 && e.b == 6 && e.c[0] == 6 && many[2].c[1] == 5);
  d = {d.b, d.a};
  EXPECT(d.a == 2 && d.b == 1);
}

struct Shape { D virtual int area() const = 0; D virtual Shape *self() { return this; } virtual ~Shape() = default; };
struct Named { char pad = 'x'; D virtual int id() { return 0; } };
struct Square : Named, Shape {
  int side;
  D Square(int side) : side(side) {}
  D int area() const override { return side * side; }
  D int id() final { return side; }
};
struct Cube : Square { using Square::Square; D int area() const override { return 6 * Square::area(); } };

TEST(virtual_calls) {
  Cube cube(2 * one), copy = cube;
  Shape &shape = copy;
  Named *named = &cube;
  Square &square = cube;
  EXPECT(shape.area() == 24 && named->id() == 2 && square.area() == 24 && shape.self() == &copy);
  EXPECT(static_cast<Cube &>(shape).side == 2 && Square(square).area() == 4);
  static_assert(std::is_abstract_v<Shape> && !std::is_abstract_v<Cube>);
}

struct Vector {
  int x, y;
  D int sum(int more) const { return x + y + more; }
  D int scaled(int k) { return [&] { return [=] { return x * k + sum(0); }(); }(); }
  static D int zero() { return 0; }
  friend D Vector operator-(Vector v) { return {-v.x, -v.y}; }
  D int kind() & { return 1; }
  D int kind() && { return 2; }
};

TEST(members) {
  Vector v{1, 2};
  int Vector::*field = one ? &Vector::y : &Vector::x;
  int (Vector::*method)(int) const = &Vector::sum;
  v.*field += 1;
  EXPECT(v.y == 3 && (v.*method)(1) == 5 && (&v)->*field == 3 && v.scaled(2) == 6 && v.zero() == 0);
  EXPECT((-v).x == -1 && v.kind() == 1 && Vector{}.kind() == 2);
}

TEST(lambdas) {
  const int n = 3;
  constexpr int squares[] = {0, 1, 4};
  int x = one;
  auto sized = [] { int a[n]; return sizeof a; };
  auto shadowing = [=](int y) { int x = 10; return x + y + squares[y]; };
  auto counter = [x]() mutable noexcept -> int { return ++x; };
  struct Local { int v; D int get() { return v * n; } };
  EXPECT(sized() == 12 && shadowing(2) == 16 && counter() + counter() == 5 && x == 1 && Local{2}.get() == 6);
  EXPECT((+[](int a) { return a + 1; })(one) == 2 && [](auto... a) { return (a + ...); }(1, 2.5) == 3.5);
}
