// Corners of macro expansion, after the examples of the C standard.
#include "expect.h"

#define STRING(...) #__VA_ARGS__
#define EXPANDED(...) STRING(__VA_ARGS__)
constexpr bool same(const char *a, const char *b) { return *a == *b && (*a == 0 || same(a + 1, b + 1)); }
#define GIVES(text, ...) static_assert(same(EXPANDED(__VA_ARGS__), text), EXPANDED(__VA_ARGS__))

#define x 2
#define f(a) f(x * (a))
#define g f
#define z z[0]
#define t(a) a
#define r(a, b) a##b
#define three(a, b, c) a##b##c
#define m(a) a*n
#define n(a) m(a)
#define LOG(format, ...) log(format, ##__VA_ARGS__)
#define CALL(first, ...) call(first __VA_OPT__(,) __VA_ARGS__)
#define EMPTY()
#define DEFER(name) name EMPTY()
#define ONE() 1

GIVES("f(2 * (f(2 * (z[0]))))", f(f(z)));
GIVES("f(2 * (0)) + t(1)", t(t(g)(0) + t)(1));
GIVES("23 4 5", r(2, 3) r(4, ) r(, 5) r(, ));
GIVES("45 67 12", three(, 4, 5) three(6, , 7) three(, , 12));
GIVES("2*9*n", m(2)(9));
GIVES("log(a) log(a,b)", LOG(a) LOG(a,b));
GIVES("call(a) call(a , b)", CALL(a) CALL(a, b));
GIVES("1", t(DEFER(ONE)()));

static_assert(same(STRING(a\n "b\n" '\''), "a\n \"b\\n\" '\\''"));

#if 0
#elifdef UNKNOWN
#error "not reached"
#elifndef UNKNOWN
#elifdef x
#error "not reached"
#else
#error "not reached"
#endif

#pragma push_macro("x")
#undef x
#pragma pop_macro("x")
#if !__has_include("expect.h") || __has_include(<no/such.h>) || x != 2 || defined(UNKNOWN) || 'a' != 97
#error "not reached"
#endif

TEST(splices) {
  int sp\
liced = __COUNTER__ + __COUNTER__;  // a comment that goes on \
  spliced = 5;
  EXPECT(spliced == one);
}
