// Which declaration a name means, and which function a call.
#include "expect.h"

namespace dependent_bases {
constexpr int limit = 1;
using Word = int;
D int pick() { return 1; }
template <int N> struct Base {
  static constexpr int Size = N, limit = 2, only_here = 7;
  using Word = char;
  D int pick() { return 2; }
};
template <int Size> struct Derived : Base<Size * 2> {
  Word word;
  D int size() { return Size; }
  D int outer() { return limit * 10 + pick(); }
  D int inner() { return this->limit * 10 + this->pick(); }
  D int lenient() { return only_here; }
};
template <int Size> struct Fixed : Base<8> {
  D int size() { return Size + pick(); }
};
}

TEST(bases_that_depend_on_parameters_hide_nothing) {
  using namespace dependent_bases;
  Derived<3> derived;
  EXPECT(derived.size() == 3 && derived.outer() == 11 && derived.inner() == 22 && sizeof derived == 4);
  EXPECT(derived.lenient() == 7 && Fixed<3>().size() == 10);
}

namespace library {
constexpr int width = 1;
D int scale(int) { return 1; }
}
namespace user {
constexpr int width = 2;
D int scale(double) { return 2; }
D int from_block() { using namespace library; return width * 10 + scale(1); }
using namespace library;
D int from_namespace() { return width * 10 + scale(1); }
}

TEST(used_names_are_hidden_by_nearer_ones) { EXPECT(user::from_block() == 22 && user::from_namespace() == 22); }

struct Count { D Count(int) {} };
D int text_or_count(const char *) { return 1; }
D int text_or_count(Count) { return 2; }
D int pointer_or_size(const float *) { return 1; }
D int pointer_or_size(size_t) { return 2; }
template <int N> D int with_constant() { return text_or_count(N) * 10 + pointer_or_size(N); }

TEST(only_a_literal_zero_is_null) {
  EXPECT(with_constant<0>() == 22 && text_or_count(1 - 1) == 2);
  EXPECT(text_or_count(0) == 1 && text_or_count(NULL) == 1 && text_or_count((size_t)0) == 1);
}

struct Greedy {
  int mark = 1;
  Greedy() = default;
  template <class T> D Greedy(T &&) : mark(7) {}
  template <class T> D void operator=(T &&) { mark = 8; }
};

TEST(templates_compete_with_copying) {
  Greedy plain, target;
  const Greedy constant;
  EXPECT(Greedy(plain).mark == 7 && Greedy(constant).mark == 1);
  target = plain;
  EXPECT(target.mark == 8);
  target = constant;
  EXPECT(target.mark == 1);
}

struct Access {
  D int which() { return 1; }
  D int which() const { return 2; }
};

TEST(a_cast_keeps_the_qualifiers_of_a_class) {
  Access access;
  EXPECT(static_cast<const Access>(access).which() == 2 && static_cast<Access>(access).which() == 1);
}

D int one_or_many(int) { return 1; }
D int one_or_many(std::initializer_list<int>) { return 2; }
struct AnyList {
  int size;
  template <class T> D AnyList(std::initializer_list<T> list) : size(list.size()) {}
  D AnyList(int, int) : size(-1) {}
};
struct IntList {
  int size;
  D IntList(std::initializer_list<int> list) : size(list.size()) {}
};

TEST(braces_prefer_lists) { EXPECT(one_or_many({one}) == 2 && AnyList{1, one}.size == 2 && IntList{}.size == 0); }

struct First { int a; };
struct Second { int b; };
struct Both : First, Second { float c; };
template <class Class, class T> D T member_of(const Class &object, T Class::*member) { return object.*member; }
template <class F> struct Arity : Arity<decltype(&F::operator())> {};
template <class Class, class Result, class... Parameters> struct Arity<Result (Class::*)(Parameters...) const> {
  static constexpr int value = sizeof...(Parameters);
};

TEST(pointers_to_members) {
  Both both{{1}, {2}, 3.5f};
  Second &second = both;
  int Both::*wide = &Both::b, Both::*null = nullptr;
  EXPECT(second.*(int Second::*)wide == 2 && second.*static_cast<int Second::*>(wide) == 2);
  EXPECT(static_cast<int Second::*>(null) == nullptr && member_of(both, &Both::c) == 3.5f);
  auto lambda = [](int, float) { return 0; };
  EXPECT(Arity<decltype(lambda)>::value == 2);
}

template <class T> struct Same { using type = T; };

TEST(casts_that_look_like_arithmetic) {
  int three = 3 * one, *pointer = &three;
  EXPECT(7 / (Same<int>::type)-2 == -3 && -(Same<int>::type)-2 == 2 && 2 * (Same<int>::type)*pointer + 1 == 7);
  EXPECT(100 / (Same<int>::type)-5 * 2 - 12 / (Same<int>::type)-three == -36);
  EXPECT(pointer == (Same<int *>::type)&three && (Same<int>::type)-(Same<unsigned char>::type)-1 == -255);
}

enum { Mask = 1u << 3, Rest = ~Mask };
enum { Wide = 1ull, Next, High = Next << 40 };
static_assert(Rest == 0xfffffff7ll && High == 1ll << 41);

TEST(captures_keep_their_declared_types) {
  int x = one, &alias = x;
  [&] { decltype(x) copy = x; copy = 5; }();
  EXPECT(x == 1);
  [=] { SAME(decltype(alias), int &); }();
  [&] { [&] { SAME(decltype(x), int); }(); }();
}
