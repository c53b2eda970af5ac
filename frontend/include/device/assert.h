// `NDEBUG` is tested where the macro is used, since this header is read before it is known: the name
// pasted here exists only if NDEBUG did not expand.
#define assert(...) __WARPC_ASSERT(NDEBUG, #__VA_ARGS__, __VA_ARGS__)
#define __WARPC_ASSERT(flag, ...) __WARPC_ASSERT_UNLESS(flag)(__VA_ARGS__)
#define __WARPC_ASSERT_UNLESS(flag) __WARPC_SECOND(__WARPC_IS_##flag, __WARPC_IGNORE, )
#define __WARPC_SECOND(...) __WARPC_SECOND_OF(__VA_ARGS__)
#define __WARPC_SECOND_OF(first, second, ...) second
#define __WARPC_IS_NDEBUG , __WARPC_CHECK
#define __WARPC_IGNORE(...) ((void)0)
#define __WARPC_CHECK(text, ...) \
  ((__VA_ARGS__) ? (void)0 : __assertfail(text, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1))

extern "C" void __assertfail(const char *message, const char *file, unsigned line, const char *function, size_t unit);
