// Fetches from texture objects.
#include "vector_types.h"

namespace __warpc_texture {

// Four channels of 32 bits, which hold floats or integers as the texture does.
struct Channels { unsigned x, y, z, w; };

__device__ __forceinline__ void take(float *to, unsigned bits) { *to = __uint_as_float(bits); }
template <class T> __device__ __forceinline__ void take(T *to, unsigned bits) { *to = T(bits); }

template <class T> __device__ __forceinline__ void unpack(T *to, Channels from) { take(to, from.x); }

#define WARPC_VECTORS(name)                                                                                            \
    __device__ __forceinline__ void unpack(name##1 *to, Channels from) { take(&to->x, from.x); }                       \
    __device__ __forceinline__ void unpack(name##2 *to, Channels from) {                                               \
        take(&to->x, from.x);                                                                                          \
        take(&to->y, from.y);                                                                                          \
    }                                                                                                                  \
    __device__ __forceinline__ void unpack(name##4 *to, Channels from) {                                               \
        take(&to->x, from.x);                                                                                          \
        take(&to->y, from.y);                                                                                          \
        take(&to->z, from.z);                                                                                          \
        take(&to->w, from.w);                                                                                          \
    }
WARPC_VECTORS(char)
WARPC_VECTORS(uchar)
WARPC_VECTORS(short)
WARPC_VECTORS(ushort)
WARPC_VECTORS(int)
WARPC_VECTORS(uint)
WARPC_VECTORS(float)
#undef WARPC_VECTORS

}

#define WARPC_LIST(...) __VA_ARGS__
#define WARPC_FETCH(name, instruction, coordinates, parameters, operands)                                              \
    template <class T>                                                                                                 \
    __device__ __forceinline__ void name(T *to, unsigned long long texture, WARPC_LIST parameters) {                   \
        __warpc_texture::Channels got;                                                                                 \
        asm volatile(instruction " {%0, %1, %2, %3}, [%4, " coordinates "];"                                           \
                     : "=r"(got.x), "=r"(got.y), "=r"(got.z), "=r"(got.w)                                              \
                     : "l"(texture), WARPC_LIST operands);                                                             \
        __warpc_texture::unpack(to, got);                                                                              \
    }

WARPC_FETCH(tex1Dfetch, "tex.1d.v4.u32.s32", "{%5}", (int x), ("r"(x)))
WARPC_FETCH(tex1D, "tex.1d.v4.u32.f32", "{%5}", (float x), ("f"(x)))
WARPC_FETCH(tex2D, "tex.2d.v4.u32.f32", "{%5, %6}", (float x, float y), ("f"(x), "f"(y)))
WARPC_FETCH(tex3D, "tex.3d.v4.u32.f32", "{%5, %6, %7, %7}", (float x, float y, float z), ("f"(x), "f"(y), "f"(z)))

#define WARPC_RETURNING(name, parameters, arguments)                                                                   \
    template <class T> __device__ __forceinline__ T name(unsigned long long texture, WARPC_LIST parameters) {          \
        T texel;                                                                                                       \
        name(&texel, texture, WARPC_LIST arguments);                                                                   \
        return texel;                                                                                                  \
    }

WARPC_RETURNING(tex1Dfetch, (int x), (x))
WARPC_RETURNING(tex1D, (float x), (x))
WARPC_RETURNING(tex2D, (float x, float y), (x, y))
WARPC_RETURNING(tex3D, (float x, float y, float z), (x, y, z))

#undef WARPC_LIST
#undef WARPC_FETCH
#undef WARPC_RETURNING
