// Atomic operations, accesses with cache hints, and address spaces.

#define WARPC_ATOMIC(name, T, operation, size) \
  __warpc_op("atomic." operation ".generic.align" #size ".relaxed.gpu") T name(T *address, WARPC_OPERANDS(T)); \
  __warpc_op("atomic." operation ".generic.align" #size ".relaxed.cta") T name##_block(T *address, WARPC_OPERANDS(T)); \
  __warpc_op("atomic." operation ".generic.align" #size ".relaxed.sys") T name##_system(T *address, WARPC_OPERANDS(T));
#define WARPC_INTEGER_ATOMIC(name, if_signed, if_unsigned) \
  WARPC_ATOMIC(name, int, if_signed, 4) \
  WARPC_ATOMIC(name, unsigned, if_unsigned, 4) \
  WARPC_ATOMIC(name, long long, if_signed, 8) \
  WARPC_ATOMIC(name, unsigned long long, if_unsigned, 8)

#define WARPC_OPERANDS(T) T value
WARPC_ATOMIC(atomicAdd, int, "add", 4)
WARPC_ATOMIC(atomicAdd, unsigned, "add", 4)
WARPC_ATOMIC(atomicAdd, unsigned long long, "add", 8)
WARPC_ATOMIC(atomicAdd, float, "add", 4)
WARPC_ATOMIC(atomicAdd, double, "add", 8)
WARPC_INTEGER_ATOMIC(atomicMin, "smin", "umin")
WARPC_INTEGER_ATOMIC(atomicMax, "smax", "umax")
WARPC_INTEGER_ATOMIC(atomicAnd, "and", "and")
WARPC_INTEGER_ATOMIC(atomicOr, "or", "or")
WARPC_INTEGER_ATOMIC(atomicXor, "xor", "xor")
WARPC_ATOMIC(atomicExch, int, "exch", 4)
WARPC_ATOMIC(atomicExch, unsigned, "exch", 4)
WARPC_ATOMIC(atomicExch, unsigned long long, "exch", 8)
WARPC_ATOMIC(atomicInc, unsigned, "inc", 4)
WARPC_ATOMIC(atomicDec, unsigned, "dec", 4)
#undef WARPC_OPERANDS

#define WARPC_OPERANDS(T) T expected, T desired
WARPC_ATOMIC(atomicCAS, unsigned short, "cas", 2)
WARPC_ATOMIC(atomicCAS, int, "cas", 4)
WARPC_ATOMIC(atomicCAS, unsigned, "cas", 4)
WARPC_ATOMIC(atomicCAS, unsigned long long, "cas", 8)
#undef WARPC_OPERANDS
#undef WARPC_ATOMIC
#undef WARPC_INTEGER_ATOMIC

#define WARPC_DERIVED_ATOMICS(scope) \
  __forceinline__ int atomicSub##scope(int *address, int value) { return atomicAdd##scope(address, 0u - value); } \
  __forceinline__ unsigned atomicSub##scope(unsigned *address, unsigned value) { \
    return atomicAdd##scope(address, -value); \
  } \
  __forceinline__ float atomicExch##scope(float *address, float value) { \
    return __int_as_float(atomicExch##scope((int *)address, __float_as_int(value))); \
  } \
  __forceinline__ float2 atomicAdd##scope(float2 *address, float2 value) { \
    return {atomicAdd##scope(&address->x, value.x), atomicAdd##scope(&address->y, value.y)}; \
  } \
  __forceinline__ float4 atomicAdd##scope(float4 *address, float4 value) { \
    return {atomicAdd##scope(&address->x, value.x), atomicAdd##scope(&address->y, value.y), \
            atomicAdd##scope(&address->z, value.z), atomicAdd##scope(&address->w, value.w)}; \
  }
WARPC_DERIVED_ATOMICS()
WARPC_DERIVED_ATOMICS(_block)
WARPC_DERIVED_ATOMICS(_system)
#undef WARPC_DERIVED_ATOMICS

// A hinted access of any type is a copy between global memory and a local, at the type's alignment.
#define WARPC_LOAD_ALIGNED(name, cache, align) \
  __warpc_op("memcopy.generic.align" #align ".from.global.align" #align "." cache) \
  void __warpc##name##align(void *to, const void *from, unsigned long size);
#define WARPC_STORE_ALIGNED(name, cache, align) \
  __warpc_op("memcopy.global.align" #align "." cache ".from.generic.align" #align) \
  void __warpc##name##align(void *to, const void *from, unsigned long size);
#define WARPC_HINTED_COPY(declare, name, cache) \
  declare(name, cache, 1) declare(name, cache, 2) declare(name, cache, 4) declare(name, cache, 8) \
  declare(name, cache, 16) \
  template <class T> __forceinline__ void __warpc##name(T *to, const T *from) { \
    if constexpr (alignof(T) == 1) __warpc##name##1(to, from, sizeof(T)); \
    else if constexpr (alignof(T) == 2) __warpc##name##2(to, from, sizeof(T)); \
    else if constexpr (alignof(T) == 4) __warpc##name##4(to, from, sizeof(T)); \
    else if constexpr (alignof(T) == 8) __warpc##name##8(to, from, sizeof(T)); \
    else __warpc##name##16(to, from, sizeof(T)); \
  }
#define WARPC_LOAD(name, cache) \
  WARPC_HINTED_COPY(WARPC_LOAD_ALIGNED, name, cache) \
  template <class T> __forceinline__ T name(const T *address) { \
    T value; \
    __warpc##name(&value, address); \
    return value; \
  }
#define WARPC_STORE(name, cache) \
  WARPC_HINTED_COPY(WARPC_STORE_ALIGNED, name, cache) \
  template <class T> __forceinline__ void name(T *address, typename std::type_identity<T>::type value) { \
    __warpc##name(address, &value); \
  }
WARPC_LOAD(__ldg, "nc")
WARPC_LOAD(__ldca, "ca")
WARPC_LOAD(__ldcg, "cg")
WARPC_LOAD(__ldcs, "cs")
WARPC_LOAD(__ldlu, "lu")
WARPC_LOAD(__ldcv, "cv")
WARPC_STORE(__stwb, "wb")
WARPC_STORE(__stcg, "cg")
WARPC_STORE(__stcs, "cs")
WARPC_STORE(__stwt, "wt")
#undef WARPC_LOAD
#undef WARPC_STORE
#undef WARPC_HINTED_COPY
#undef WARPC_LOAD_ALIGNED
#undef WARPC_STORE_ALIGNED

#define WARPC_SPACE(Name, name, space, Address) \
  __warpc_op("in_space." space) bool __warpc_in_##name(const void *pointer); \
  __warpc_op("from_generic." space) Address __warpc_to_##name(const void *pointer); \
  __warpc_op("to_generic." space) void *__warpc_from_##name(Address address); \
  __forceinline__ unsigned __is##Name(const void *pointer) { return __warpc_in_##name(pointer); } \
  __forceinline__ size_t __cvta_generic_to_##name(const void *pointer) { return __warpc_to_##name(pointer); } \
  __forceinline__ void *__cvta_##name##_to_generic(size_t address) { return __warpc_from_##name(address); }
WARPC_SPACE(Global, global, "global", unsigned long)
WARPC_SPACE(Shared, shared, "shared", unsigned)
WARPC_SPACE(Constant, constant, "const", unsigned)
WARPC_SPACE(Local, local, "local", unsigned)
#undef WARPC_SPACE
