// nvcc's `__nv_atomic_` functions: GCC's atomic built-ins with a scope, for types of at most 8 bytes.
//
// Every access is relaxed, with a fence before it to release and one after it to acquire. A thread's scope widens to
// its block, and a cluster's to the device.
#define __CUDACC_DEVICE_ATOMIC_BUILTINS__ 1

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

#define WARPC_ORDER int order, int scope = __NV_THREAD_SCOPE_SYSTEM
#define WARPC_SCOPED(function, ...) \
  (scope <= __NV_THREAD_SCOPE_BLOCK    ? function##_block(__VA_ARGS__) \
   : scope <= __NV_THREAD_SCOPE_DEVICE ? function(__VA_ARGS__) \
                                       : function##_system(__VA_ARGS__))

__forceinline__ void __nv_atomic_thread_fence(WARPC_ORDER) {
  if (order != __NV_ATOMIC_RELAXED) WARPC_SCOPED(__threadfence);
}

namespace __warpc_atomics {
// The fences around one access.
struct Ordered {
  int order, scope;
  __forceinline__ Ordered(int order, int scope) : order(order), scope(scope) {
    if (order >= __NV_ATOMIC_RELEASE) __nv_atomic_thread_fence(order, scope);
  }
  __forceinline__ ~Ordered() {
    if (order != __NV_ATOMIC_RELEASE) __nv_atomic_thread_fence(order, scope);
  }
};

template <size_t Bytes> struct Word { static_assert(Bytes == 0, "warpc has atomics of 1, 2, 4 and 8 bytes"); };
template <> struct Word<1> { using type = unsigned char; };
template <> struct Word<2> { using type = unsigned short; };
template <> struct Word<4> { using type = unsigned; };
template <> struct Word<8> { using type = unsigned long long; };

template <class T> using Value = std::remove_cv_t<T>;
template <class T> using Bits = typename Word<sizeof(T)>::type;
template <class T> using Summand = std::conditional_t<std::is_floating_point_v<T>, Value<T>, Bits<T>>;
template <class T> using Bound = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<Bits<T>>, Bits<T>>;

template <class To, class From> __forceinline__ To recast(const From &from) {
  alignas(To) char bytes[sizeof(To)];
  memcpy(bytes, &from, sizeof bytes);
  return *(To *)bytes;
}
}

#define WARPC_VALUE __warpc_atomics::Value<T>
#define WARPC_BITS __warpc_atomics::Bits<T>

#define WARPC_UPDATE(name, function, Operand, is_allowed, sign) \
  template <class T> \
  __forceinline__ WARPC_VALUE __nv_atomic_fetch_##name(T *address, WARPC_VALUE value, WARPC_ORDER) { \
    static_assert(sizeof(T) >= 4 && std::is_allowed<T>, "this atomic operation does not take this type"); \
    using Held = __warpc_atomics::Operand<T>; \
    __warpc_atomics::Ordered ordered(order, scope); \
    return WARPC_SCOPED(function, (Held *)address, sign Held(value)); \
  } \
  template <class T> __forceinline__ void __nv_atomic_##name(T *address, WARPC_VALUE value, WARPC_ORDER) { \
    __nv_atomic_fetch_##name(address, value, order, scope); \
  }
WARPC_UPDATE(add, atomicAdd, Summand, is_arithmetic_v, +)
WARPC_UPDATE(sub, atomicAdd, Summand, is_arithmetic_v, -)
WARPC_UPDATE(and, atomicAnd, Bits, is_integral_v, +)
WARPC_UPDATE(or, atomicOr, Bits, is_integral_v, +)
WARPC_UPDATE(xor, atomicXor, Bits, is_integral_v, +)
WARPC_UPDATE(min, atomicMin, Bound, is_integral_v, +)
WARPC_UPDATE(max, atomicMax, Bound, is_integral_v, +)

// PTX makes a volatile access a relaxed one of the widest scope.
template <class T> __forceinline__ WARPC_VALUE __nv_atomic_load_n(T *address, WARPC_ORDER) {
  __warpc_atomics::Ordered ordered(order, scope);
  WARPC_BITS bits = *(volatile WARPC_BITS *)address;
  return __warpc_atomics::recast<WARPC_VALUE>(bits);
}

template <class T> __forceinline__ void __nv_atomic_store_n(T *address, WARPC_VALUE value, WARPC_ORDER) {
  __warpc_atomics::Ordered ordered(order, scope);
  *(volatile WARPC_BITS *)address = __warpc_atomics::recast<WARPC_BITS>(value);
}

template <class T> __forceinline__ WARPC_VALUE __nv_atomic_exchange_n(T *address, WARPC_VALUE value, WARPC_ORDER) {
  __warpc_atomics::Ordered ordered(order, scope);
  WARPC_BITS bits = __warpc_atomics::recast<WARPC_BITS>(value);
  return __warpc_atomics::recast<WARPC_VALUE>(WARPC_SCOPED(atomicExch, (WARPC_BITS *)address, bits));
}

template <class T>
__forceinline__ bool __nv_atomic_compare_exchange_n(T *address, WARPC_VALUE *expected, WARPC_VALUE value, bool,
                                                    int on_success, int on_failure,
                                                    int scope = __NV_THREAD_SCOPE_SYSTEM) {
  // One order must serve for both outcomes.
  if (on_success == __NV_ATOMIC_RELEASE && on_failure != __NV_ATOMIC_RELAXED) on_success = __NV_ATOMIC_ACQ_REL;
  __warpc_atomics::Ordered ordered(max(on_success, on_failure), scope);
  WARPC_BITS wanted = __warpc_atomics::recast<WARPC_BITS>(*expected);
  WARPC_BITS seen = WARPC_SCOPED(atomicCAS, (WARPC_BITS *)address, wanted, __warpc_atomics::recast<WARPC_BITS>(value));
  if (seen != wanted) *expected = __warpc_atomics::recast<WARPC_VALUE>(seen);
  return seen == wanted;
}

// The same four, with their operands and results behind pointers.
template <class T> __forceinline__ void __nv_atomic_load(T *address, WARPC_VALUE *result, WARPC_ORDER) {
  *result = __nv_atomic_load_n(address, order, scope);
}

template <class T> __forceinline__ void __nv_atomic_store(T *address, const WARPC_VALUE *value, WARPC_ORDER) {
  __nv_atomic_store_n(address, *value, order, scope);
}

template <class T>
__forceinline__ void __nv_atomic_exchange(T *address, const WARPC_VALUE *value, WARPC_VALUE *result, WARPC_ORDER) {
  *result = __nv_atomic_exchange_n(address, *value, order, scope);
}

template <class T>
__forceinline__ bool __nv_atomic_compare_exchange(T *address, WARPC_VALUE *expected, const WARPC_VALUE *value,
                                                  bool is_weak, int on_success, int on_failure,
                                                  int scope = __NV_THREAD_SCOPE_SYSTEM) {
  return __nv_atomic_compare_exchange_n(address, expected, *value, is_weak, on_success, on_failure, scope);
}

#undef WARPC_ORDER
#undef WARPC_SCOPED
#undef WARPC_VALUE
#undef WARPC_BITS
#undef WARPC_UPDATE
