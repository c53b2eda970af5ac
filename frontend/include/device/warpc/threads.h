// Where a thread is, how threads wait for each other, and what a warp can do together.

#define WARPC_REGISTERS(name) \
  __warpc_op(#name ".x") unsigned __warpc_##name##_x(); \
  __warpc_op(#name ".y") unsigned __warpc_##name##_y(); \
  __warpc_op(#name ".z") unsigned __warpc_##name##_z();
WARPC_REGISTERS(tid)
WARPC_REGISTERS(ntid)
WARPC_REGISTERS(ctaid)
WARPC_REGISTERS(nctaid)
#undef WARPC_REGISTERS

// The type of blockDim and gridDim. It is an aggregate, so that naming one member reads one register.
struct __warpc_dimensions {
  unsigned x, y, z;
  __forceinline__ operator dim3() const { return dim3(x, y, z); }
  __forceinline__ operator uint3() const { return uint3{x, y, z}; }
};

// Each use of a computed variable evaluates its initialiser.
__attribute__((warpc_computed)) const uint3 threadIdx = {__warpc_tid_x(), __warpc_tid_y(), __warpc_tid_z()};
__attribute__((warpc_computed)) const uint3 blockIdx = {__warpc_ctaid_x(), __warpc_ctaid_y(), __warpc_ctaid_z()};
__attribute__((warpc_computed)) const __warpc_dimensions blockDim = {
    __warpc_ntid_x(), __warpc_ntid_y(), __warpc_ntid_z()};
__attribute__((warpc_computed)) const __warpc_dimensions gridDim = {
    __warpc_nctaid_x(), __warpc_nctaid_y(), __warpc_nctaid_z()};
constexpr int warpSize = 32;

__warpc_op("laneid") unsigned __warpc_lane();
__warpc_op("clock") int __warpc_clock();
__warpc_op("clock64") long long clock64();
__forceinline__ long clock() { return clock64(); }
__warpc_op("nanosleep") void __nanosleep(unsigned nanoseconds);

__warpc_op("barrier") void __syncthreads(int barrier = 0);
__warpc_op("barrier.unaligned") void __barrier_sync(unsigned barrier);
__warpc_op("barrier.partial") void __barrier_sync_count(unsigned barrier, unsigned threads);
__warpc_op("barrier.popc") int __warpc_barrier_count(int barrier, bool predicate);
__warpc_op("barrier.and") bool __warpc_barrier_and(int barrier, bool predicate);
__warpc_op("barrier.or") bool __warpc_barrier_or(int barrier, bool predicate);
__forceinline__ int __syncthreads_count(int predicate) { return __warpc_barrier_count(0, predicate); }
__forceinline__ int __syncthreads_and(int predicate) { return __warpc_barrier_and(0, predicate); }
__forceinline__ int __syncthreads_or(int predicate) { return __warpc_barrier_or(0, predicate); }
__warpc_op("syncwarp") void __syncwarp(unsigned mask = 0xffffffff);

__warpc_op("fence.sc.cta") void __threadfence_block();
__warpc_op("fence.sc.gpu") void __threadfence();
__warpc_op("fence.sc.sys") void __threadfence_system();

__warpc_op("activemask") unsigned __activemask();
__warpc_op("vote.all") bool __warpc_vote_all(bool predicate, unsigned mask);
__warpc_op("vote.any") bool __warpc_vote_any(bool predicate, unsigned mask);
__warpc_op("vote.uni") bool __warpc_vote_uni(bool predicate, unsigned mask);
__warpc_op("vote.ballot") unsigned __warpc_ballot(bool predicate, unsigned mask);
__forceinline__ int __all_sync(unsigned mask, int predicate) { return __warpc_vote_all(predicate, mask); }
__forceinline__ int __any_sync(unsigned mask, int predicate) { return __warpc_vote_any(predicate, mask); }
__forceinline__ int __uni_sync(unsigned mask, int predicate) { return __warpc_vote_uni(predicate, mask); }
__forceinline__ unsigned __ballot_sync(unsigned mask, int predicate) { return __warpc_ballot(predicate, mask); }

// The third operand packs the lanes that stay fixed, above the last lane (for `up`, the first) of a segment.
#define WARPC_SHUFFLE_WIDE(name, T, Lane) \
  __forceinline__ T name(unsigned mask, T value, Lane lane, int width = 32) { \
    unsigned low = name(mask, (unsigned)value, lane, width); \
    return (T)__warpc_join(low, name(mask, (unsigned)(value >> 32), lane, width)); \
  }
#define WARPC_SHUFFLE(name, mode, Lane, bound) \
  __warpc_op("shfl." #mode) unsigned __warpc_shuffle_##mode(unsigned value, int lane, int clamp, unsigned mask); \
  __forceinline__ unsigned name(unsigned mask, unsigned value, Lane lane, int width = 32) { \
    return __warpc_shuffle_##mode(value, lane, (32 - width) << 8 | bound, mask); \
  } \
  __forceinline__ int name(unsigned mask, int value, Lane lane, int width = 32) { \
    return __warpc_shuffle_##mode(value, lane, (32 - width) << 8 | bound, mask); \
  } \
  __forceinline__ float name(unsigned mask, float value, Lane lane, int width = 32) { \
    return __uint_as_float(__warpc_shuffle_##mode(__float_as_uint(value), lane, (32 - width) << 8 | bound, mask)); \
  } \
  __forceinline__ double name(unsigned mask, double value, Lane lane, int width = 32) { \
    return __longlong_as_double(name(mask, __double_as_longlong(value), lane, width)); \
  } \
  WARPC_SHUFFLE_WIDE(name, long, Lane) \
  WARPC_SHUFFLE_WIDE(name, unsigned long, Lane) \
  WARPC_SHUFFLE_WIDE(name, long long, Lane) \
  WARPC_SHUFFLE_WIDE(name, unsigned long long, Lane)
WARPC_SHUFFLE(__shfl_sync, idx, int, 31)
WARPC_SHUFFLE(__shfl_up_sync, up, unsigned, 0)
WARPC_SHUFFLE(__shfl_down_sync, down, unsigned, 31)
WARPC_SHUFFLE(__shfl_xor_sync, bfly, int, 31)
#undef WARPC_SHUFFLE
#undef WARPC_SHUFFLE_WIDE

__warpc_op("match.any.b32") unsigned __warpc_match_any(unsigned value, unsigned mask);
__warpc_op("match.any.b64") unsigned __warpc_match_any(unsigned long long value, unsigned mask);
__warpc_op("match.all.b32") unsigned __warpc_match_all(unsigned value, unsigned mask, bool &agree);
__warpc_op("match.all.b64") unsigned __warpc_match_all(unsigned long long value, unsigned mask, bool &agree);
#define WARPC_MATCH(T, bits) \
  __forceinline__ unsigned __match_any_sync(unsigned mask, T value) { return __warpc_match_any(bits, mask); } \
  __forceinline__ unsigned __match_all_sync(unsigned mask, T value, int *predicate) { \
    bool agree; \
    unsigned lanes = __warpc_match_all(bits, mask, agree); \
    *predicate = agree; \
    return lanes; \
  }
WARPC_MATCH(int, (unsigned)value)
WARPC_MATCH(unsigned, value)
WARPC_MATCH(long, (unsigned long long)value)
WARPC_MATCH(unsigned long, (unsigned long long)value)
WARPC_MATCH(long long, (unsigned long long)value)
WARPC_MATCH(unsigned long long, value)
WARPC_MATCH(float, __float_as_uint(value))
WARPC_MATCH(double, (unsigned long long)__double_as_longlong(value))
#undef WARPC_MATCH

#define WARPC_REDUCE(name, T, operation) \
  __warpc_op("redux." operation) T __warpc_redux_##name(T value, unsigned mask); \
  __forceinline__ T __reduce_##name##_sync(unsigned mask, T value) { return __warpc_redux_##name(value, mask); }
WARPC_REDUCE(add, int, "add")
WARPC_REDUCE(add, unsigned, "add")
WARPC_REDUCE(min, int, "smin")
WARPC_REDUCE(min, unsigned, "umin")
WARPC_REDUCE(max, int, "smax")
WARPC_REDUCE(max, unsigned, "umax")
WARPC_REDUCE(and, unsigned, "and")
WARPC_REDUCE(or, unsigned, "or")
WARPC_REDUCE(xor, unsigned, "xor")
#undef WARPC_REDUCE
