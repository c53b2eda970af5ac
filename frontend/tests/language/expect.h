// Each test is a kernel that one thread runs. It leaves the line of its first failed check in *failed.
// `one` is 1, but the compiler does not know.
#define TEST(name) extern "C" __global__ void name(int *failed, int one)
#define EXPECT(...) do { if (!(__VA_ARGS__) && *failed == 0) *failed = __LINE__; } while (0)
#define SAME(...) static_assert(std::is_same_v<__VA_ARGS__>)
#define D __device__
