// The macros that nvcc and the host compiler predefine, and the compiler's own built-in functions.

// These are keywords, but programs ask whether they are defined.
#define __global__ __global__
#define __device__ __device__
#define __host__ __host__
#define __shared__ __shared__
#define __constant__ __constant__
#define __managed__ __managed__
#define __forceinline__ __forceinline__
#define __grid_constant__ __grid_constant__
#define __inline_hint__ inline
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_align__(n) __attribute__((aligned(n)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __maxnreg__(n) __attribute__((maxnreg(n)))
#define __cluster_dims__(...) __attribute__((cluster_dims(__VA_ARGS__)))

// Makes a declaration stand for the IR operation with this spelling.
#define __warpc_op(spelling) __attribute__((warpc_op(spelling)))

#define __STDC__ 1
#define __STDC_HOSTED__ 1
#define __GNUC__ 12
#define __GNUC_MINOR__ 2
#define __GNUC_PATCHLEVEL__ 0
#define __GNUG__ 12
#define __linux__ 1
#define __linux 1
#define __unix__ 1
#define __ELF__ 1
#define __x86_64__ 1
#define __x86_64 1
#define __LP64__ 1
#define _LP64 1
#define __CHAR_BIT__ 8
#define __SIZEOF_SHORT__ 2
#define __SIZEOF_INT__ 4
#define __SIZEOF_LONG__ 8
#define __SIZEOF_LONG_LONG__ 8
#define __SIZEOF_POINTER__ 8
#define __SIZEOF_SIZE_T__ 8
#define __SIZE_TYPE__ unsigned long
#define __PTRDIFF_TYPE__ long
#define __INT_MAX__ 2147483647
#define __FLT_MAX__ 3.40282346638528859812e+38f
#define __FLT_MIN__ 1.17549435082228750797e-38f
#define __FLT_DENORM_MIN__ 0x1p-149f
#define __FLT_EPSILON__ 1.1920928955078125e-7f
#define __DBL_MAX__ 1.79769313486231570815e+308
#define __DBL_MIN__ 2.22507385850720138309e-308
#define __DBL_DENORM_MIN__ 0x1p-1074
#define __DBL_EPSILON__ 2.22044604925031308085e-16
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __cpp_constexpr 201603L
#define __cpp_if_constexpr 201606L
#define __cpp_lambdas 200907L
#define __cpp_variadic_templates 200704L
// Fixed, so that the output is the same on every run.
#define __DATE__ "Jan  1 1970"
#define __TIME__ "00:00:00"

#define __builtin_offsetof(type, member) ((unsigned long)&((type *)0)->member)
#define __builtin_constant_p(value) 0
#define __builtin_assume(condition) ((void)0)
#define __assume(condition) ((void)0)
#define __builtin_assume_aligned(pointer, ...) ((void *)(pointer))
#define __builtin_expect(value, expected) (value)
#define __builtin_bit_cast(type, value) __warpc_bit_cast<type>(value)

__warpc_op("trap") void __builtin_trap();
__warpc_op("trap") void __trap();
__warpc_op("trap") void __brkpt();
__warpc_op("unreachable") void __builtin_unreachable();
template <class T> __warpc_op("identity") T *__builtin_addressof(T &object);

template <class To, class From> __forceinline__ constexpr To __warpc_bit_cast(const From &from) {
  static_assert(sizeof(To) == sizeof(From), "bit_cast needs types of one size");
  To to;
  __builtin_memcpy(&to, &from, sizeof(To));
  return to;
}
