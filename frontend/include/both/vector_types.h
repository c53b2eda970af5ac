// The vector types, dim3, and the functions that make vectors. Also valid as C.
#ifndef WARPC_VECTOR_TYPES_H
#define WARPC_VECTOR_TYPES_H

#ifdef __CUDA_ARCH__
#define WARPC_MAKE __forceinline__ constexpr
#else
#define WARPC_MAKE static inline
#endif

#define WARPC_VECTOR4(name, T, align) \
  typedef struct __attribute__((aligned(align))) name { T x, y, z, w; } name; \
  WARPC_MAKE name make_##name(T x, T y, T z, T w) WARPC_RETURN(name, x, y, z, w)

#define WARPC_VECTORS(name, T, align2, align4) \
  typedef struct name##1 { T x; } name##1; \
  typedef struct __attribute__((aligned(align2))) name##2 { T x, y; } name##2; \
  typedef struct name##3 { T x, y, z; } name##3; \
  WARPC_MAKE name##1 make_##name##1(T x) WARPC_RETURN(name##1, x) \
  WARPC_MAKE name##2 make_##name##2(T x, T y) WARPC_RETURN(name##2, x, y) \
  WARPC_MAKE name##3 make_##name##3(T x, T y, T z) WARPC_RETURN(name##3, x, y, z) \
  WARPC_VECTOR4(name##4, T, align4)

#define WARPC_WIDE_VECTORS(name, T) \
  WARPC_VECTORS(name, T, 16, 16) \
  WARPC_VECTOR4(name##4_16a, T, 16) \
  WARPC_VECTOR4(name##4_32a, T, 32)

#ifdef __cplusplus
#define WARPC_RETURN(name, ...) { return name{__VA_ARGS__}; }
#else
#define WARPC_RETURN(name, ...) { return (name){__VA_ARGS__}; }
#endif

WARPC_VECTORS(char, signed char, 2, 4)
WARPC_VECTORS(uchar, unsigned char, 2, 4)
WARPC_VECTORS(short, short, 4, 8)
WARPC_VECTORS(ushort, unsigned short, 4, 8)
WARPC_VECTORS(int, int, 8, 16)
WARPC_VECTORS(uint, unsigned int, 8, 16)
WARPC_VECTORS(float, float, 8, 16)
WARPC_WIDE_VECTORS(long, long)
WARPC_WIDE_VECTORS(ulong, unsigned long)
WARPC_WIDE_VECTORS(longlong, long long)
WARPC_WIDE_VECTORS(ulonglong, unsigned long long)
WARPC_WIDE_VECTORS(double, double)

#undef WARPC_MAKE
#undef WARPC_RETURN
#undef WARPC_VECTOR4
#undef WARPC_VECTORS
#undef WARPC_WIDE_VECTORS

typedef struct dim3 {
  unsigned int x, y, z;
#ifdef __cplusplus
  constexpr dim3(unsigned int x = 1, unsigned int y = 1, unsigned int z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;

#endif
