// When objects are built and destroyed, and the order in which operands are evaluated.
#include "expect.h"

struct Logged {
  int *log, digit;
  D ~Logged() { *log = *log * 10 + digit; }
};
struct Holder { const Logged &first, &second; };

TEST(temporaries_live_as_long_as_what_holds_them) {
  int log = 0;
  {
    Holder holder{Logged{&log, 1}, Logged{&log, 2}};
    EXPECT(log == 0);
  }
  EXPECT(log == 21);
  log = 0;
  {
    std::initializer_list<Logged> list = {Logged{&log, 1}, Logged{&log, 2}};
    EXPECT(log == 0);
  }
  EXPECT(log == 21);
}

struct Root { int root; D Root(int root) : root(root) {} };
struct Middle : Root { using Root::Root; int middle = 9; };
struct Leaf : Middle { using Middle::Middle; int leaf = 4; };

TEST(a_constructor_inherited_twice_builds_every_part) {
  Leaf leaf(one);
  EXPECT(leaf.root == 1 && leaf.middle == 9 && leaf.leaf == 4);
}

struct Cell {
  int value;
  constexpr Cell &operator=(const Cell &other) { value = other.value; return *this; }
  constexpr void operator+=(int more) { value += more; }
};
constexpr int assign_in_order() {
  Cell cells[2] = {{1}, {2}};
  int i = 0;
  cells[i++] = cells[i++];
  i = 0;
  cells[i++] += i + 10;
  return cells[0].value * 10 + cells[1].value;
}
static_assert(assign_in_order() == 111);

TEST(overloaded_assignments_evaluate_the_right_side_first) { EXPECT(assign_in_order() == 111); }

struct Proxy { int *target; D operator int &() const { return *target; } };
struct Handle { int *target; D operator bool() const { return target; } D operator int *() const { return target; } };
struct Shape {
  D virtual operator int() const { return 1; }
  D virtual explicit operator bool() const { return false; }
};
struct Square : Shape {
  D explicit operator bool() const override { return true; }
  D operator int() const override { return 4; }
};

TEST(conversion_functions) {
  int x = one;
  Proxy proxy{&x};
  proxy += 2, ++proxy;
  EXPECT(proxy++ == 4 && x == 5 && *Handle{&x} == 5);
  Square square;
  const Shape &shape = square;
  const int copy = shape, &bound = shape;
  EXPECT(copy == 4 && bound == 4 && shape + 1 == 5 && shape);
}
