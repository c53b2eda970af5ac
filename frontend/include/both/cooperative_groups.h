// Cooperative groups: the grid, a block, tiles of up to a warp, and the lanes that happen to run together.
// The collectives of `cooperative_groups/*.h` are all here too.
#pragma once
#include "vector_types.h"

namespace cooperative_groups {

namespace details {

__device__ __forceinline__ unsigned rank_in_block() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
__device__ __forceinline__ unsigned threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ __forceinline__ unsigned long long rank_of_block() {
    return ((unsigned long long)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}
__device__ __forceinline__ unsigned long long blocks_in_grid() {
    return (unsigned long long)gridDim.x * gridDim.y * gridDim.z;
}
__device__ __forceinline__ unsigned lane() {
    unsigned number;
    asm("mov.u32 %0, %%laneid;" : "=r"(number));
    return number;
}

// The lanes of `mask` whose ranks start at `first`, `count` of them at most.
__device__ inline unsigned lanes_by_rank(unsigned mask, unsigned first, unsigned count) {
    for (; first > 0; first--) mask &= mask - 1;
    unsigned beyond = mask;
    for (; count > 0 && beyond; count--) beyond &= beyond - 1;
    return mask & ~beyond;
}

enum Source { at_index, below, above, across };

// Moves a value of any type from another lane, a word at a time.
template <Source source = at_index, class T>
__device__ __forceinline__ T from_lane(unsigned mask, T value, int lane, int width) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof(T));
#pragma unroll
    for (unsigned index = 0; index < (sizeof(T) + 3) / 4; index++) {
        words[index] = source == below    ? __shfl_up_sync(mask, words[index], lane, width)
                       : source == above  ? __shfl_down_sync(mask, words[index], lane, width)
                       : source == across ? __shfl_xor_sync(mask, words[index], lane, width)
                                          : __shfl_sync(mask, words[index], lane, width);
    }
    memcpy(&value, words, sizeof(T));
    return value;
}

// Blocks count themselves in. The first adds so much that the top bit flips when all have, and the rest is zero again.
__device__ inline void sync_grid() {
    static unsigned arrivals;
    __syncthreads();
    if (rank_in_block() == 0) {
        __threadfence();
        unsigned before = atomicAdd(&arrivals, rank_of_block() == 0 ? 0x80000001u - unsigned(blocks_in_grid()) : 1u);
        while (int(before ^ *(volatile unsigned *)&arrivals) >= 0) {}
        __threadfence();
    }
    __syncthreads();
}

enum class Extent { lanes, block, grid };

// A barrier in two halves does all its work in the second.
struct Arrival {};

}

// Any group, for code that does not care which.
class thread_group {
  public:
    details::Extent __extent;
    unsigned __mask;

    __device__ __forceinline__ void sync() const {
        if (__extent == details::Extent::lanes) __syncwarp(__mask);
        else if (__extent == details::Extent::block) __syncthreads();
        else details::sync_grid();
    }
    __device__ __forceinline__ unsigned long long num_threads() const {
        if (__extent == details::Extent::lanes) return __popc(__mask);
        return details::threads_in_block() * (__extent == details::Extent::grid ? details::blocks_in_grid() : 1);
    }
    __device__ __forceinline__ unsigned long long size() const { return num_threads(); }
    __device__ __forceinline__ unsigned long long thread_rank() const {
        if (__extent == details::Extent::lanes) return __popc(__mask & ((1u << details::lane()) - 1));
        unsigned long long blocks_before = __extent == details::Extent::grid ? details::rank_of_block() : 0;
        return blocks_before * details::threads_in_block() + details::rank_in_block();
    }
};

class thread_block : public thread_group {
  public:
    typedef details::Arrival arrival_token;

    static __device__ __forceinline__ void sync() { __syncthreads(); }
    static __device__ __forceinline__ arrival_token barrier_arrive() { return {}; }
    static __device__ __forceinline__ void barrier_wait(arrival_token &&) { sync(); }
    static __device__ __forceinline__ unsigned num_threads() { return details::threads_in_block(); }
    static __device__ __forceinline__ unsigned size() { return details::threads_in_block(); }
    static __device__ __forceinline__ unsigned thread_rank() { return details::rank_in_block(); }
    static __device__ __forceinline__ dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
    static __device__ __forceinline__ dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
    static __device__ __forceinline__ dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
    static __device__ __forceinline__ dim3 group_dim() { return dim_threads(); }
};

class grid_group : public thread_group {
  public:
    typedef details::Arrival arrival_token;

    static __device__ __forceinline__ bool is_valid() { return true; }
    static __device__ __forceinline__ void sync() { details::sync_grid(); }
    static __device__ __forceinline__ arrival_token barrier_arrive() { return {}; }
    static __device__ __forceinline__ void barrier_wait(arrival_token &&) { sync(); }
    static __device__ __forceinline__ unsigned long long num_blocks() { return details::blocks_in_grid(); }
    static __device__ __forceinline__ unsigned long long block_rank() { return details::rank_of_block(); }
    static __device__ __forceinline__ dim3 block_index() { return thread_block::group_index(); }
    static __device__ __forceinline__ dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
    static __device__ __forceinline__ dim3 group_dim() { return dim_blocks(); }
    static __device__ __forceinline__ dim3 dim_threads() {
        return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
    }
    static __device__ __forceinline__ dim3 thread_index() {
        return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                    blockIdx.z * blockDim.z + threadIdx.z);
    }
};

// Any lanes of one warp, ranked in order.
class coalesced_group : public thread_group {
  public:
    unsigned __meta_rank, __meta_size;

    __device__ __forceinline__ void sync() const { __syncwarp(__mask); }
    __device__ __forceinline__ unsigned num_threads() const { return __popc(__mask); }
    __device__ __forceinline__ unsigned size() const { return __popc(__mask); }
    __device__ __forceinline__ unsigned thread_rank() const { return __popc(__mask & ((1u << details::lane()) - 1)); }
    __device__ __forceinline__ unsigned meta_group_rank() const { return __meta_rank; }
    __device__ __forceinline__ unsigned meta_group_size() const { return __meta_size; }

    template <class T> __device__ __forceinline__ T shfl(T value, unsigned rank) const {
        return details::from_lane(__mask, value, __ffs(details::lanes_by_rank(__mask, rank % size(), 1)) - 1, 32);
    }
    template <class T> __device__ __forceinline__ T shfl_up(T value, unsigned by) const {
        return shfl(value, thread_rank() - (by <= thread_rank() ? by : 0));
    }
    template <class T> __device__ __forceinline__ T shfl_down(T value, unsigned by) const {
        return shfl(value, thread_rank() + (by < size() - thread_rank() ? by : 0));
    }
    __device__ __forceinline__ int any(int predicate) const { return __any_sync(__mask, predicate); }
    __device__ __forceinline__ int all(int predicate) const { return __all_sync(__mask, predicate); }
    __device__ __forceinline__ unsigned ballot(int predicate) const {
        return __by_rank(__ballot_sync(__mask, predicate));
    }
    template <class T> __device__ __forceinline__ unsigned match_any(T value) const {
        return __by_rank(__match_any_sync(__mask, value));
    }
    template <class T> __device__ __forceinline__ unsigned match_all(T value, int &all_match) const {
        return __by_rank(__match_all_sync(__mask, value, &all_match));
    }

    __device__ unsigned __by_rank(unsigned lanes) const {
        unsigned ranks = 0, bit = 1;
        for (unsigned rest = __mask; rest; rest &= rest - 1, bit <<= 1) ranks |= lanes & rest & -rest ? bit : 0;
        return ranks;
    }
};

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public coalesced_group {
    static_assert(Size > 0 && Size <= 32 && (Size & (Size - 1)) == 0,
                  "warpc has tiles of 1, 2, 4, 8, 16 or 32 threads");

  public:
    static __host__ __device__ constexpr unsigned num_threads() { return Size; }
    static __host__ __device__ constexpr unsigned size() { return Size; }
    static __device__ __forceinline__ unsigned thread_rank() { return details::lane() % Size; }

    template <class T> __device__ __forceinline__ T shfl(T value, int rank) const {
        return details::from_lane(__mask, value, rank, Size);
    }
    template <class T> __device__ __forceinline__ T shfl_up(T value, unsigned by) const {
        return details::from_lane<details::below>(__mask, value, by, Size);
    }
    template <class T> __device__ __forceinline__ T shfl_down(T value, unsigned by) const {
        return details::from_lane<details::above>(__mask, value, by, Size);
    }
    template <class T> __device__ __forceinline__ T shfl_xor(T value, unsigned bits) const {
        return details::from_lane<details::across>(__mask, value, bits, Size);
    }
    __device__ __forceinline__ unsigned ballot(int predicate) const {
        return __by_rank(__ballot_sync(__mask, predicate));
    }
    template <class T> __device__ __forceinline__ unsigned match_any(T value) const {
        return __by_rank(__match_any_sync(__mask, value));
    }

    static __device__ __forceinline__ unsigned __by_rank(unsigned lanes) {
        return lanes >> details::lane() / Size * Size;
    }
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size, void> {};

__device__ __forceinline__ thread_block this_thread_block() {
    thread_block block;
    block.__extent = details::Extent::block;
    block.__mask = ~0u;
    return block;
}

__device__ __forceinline__ grid_group this_grid() {
    grid_group grid;
    grid.__extent = details::Extent::grid;
    grid.__mask = ~0u;
    return grid;
}

namespace details {
template <class Group>
__device__ __forceinline__ Group of_lanes(unsigned mask, unsigned meta_rank, unsigned meta_size) {
    Group group;
    group.__extent = Extent::lanes;
    group.__mask = mask;
    group.__meta_rank = meta_rank;
    group.__meta_size = meta_size;
    return group;
}
}

__device__ __forceinline__ coalesced_group coalesced_threads() {
    return details::of_lanes<coalesced_group>(__activemask(), 0, 1);
}

__device__ __forceinline__ thread_block_tile<1> this_thread() {
    return details::of_lanes<thread_block_tile<1>>(1u << details::lane(), 0, 1);
}

template <unsigned Size, class Parent>
__device__ __forceinline__ thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
    unsigned mask = ~0u >> (32 - Size) << details::lane() / Size * Size;
    unsigned rank = unsigned(parent.thread_rank() / Size), count = unsigned((parent.size() + Size - 1) / Size);
    return details::of_lanes<thread_block_tile<Size, Parent>>(mask, rank, count);
}

__device__ inline coalesced_group tiled_partition(const thread_group &parent, unsigned size) {
    unsigned rank = unsigned(parent.thread_rank()), count = unsigned((parent.size() + size - 1) / size);
    unsigned mask = details::lanes_by_rank(parent.__mask, rank % 32 / size * size, size);
    return details::of_lanes<coalesced_group>(mask, rank / size, count);
}

template <class Label>
__device__ __forceinline__ coalesced_group labeled_partition(const coalesced_group &parent, Label label) {
    unsigned mask = __match_any_sync(parent.__mask, label), first = __ffs(mask) - 1;
    unsigned leaders = __ballot_sync(parent.__mask, details::lane() == first);
    return details::of_lanes<coalesced_group>(mask, __popc(leaders & ((1u << first) - 1)), __popc(leaders));
}

__device__ __forceinline__ coalesced_group binary_partition(const coalesced_group &parent, bool side) {
    unsigned chosen = __ballot_sync(parent.__mask, side);
    unsigned mask = side ? chosen : parent.__mask & ~chosen;
    bool is_split = mask != parent.__mask;
    return details::of_lanes<coalesced_group>(mask, is_split && side, is_split ? 2 : 1);
}

template <class Group> __device__ __forceinline__ void sync(const Group &group) { group.sync(); }
template <class Group> __device__ __forceinline__ void synchronize(const Group &group) { group.sync(); }
template <class Group> __device__ __forceinline__ auto thread_rank(const Group &group) -> decltype(group.size()) {
    return group.thread_rank();
}
template <class Group> __device__ __forceinline__ auto group_size(const Group &group) -> decltype(group.size()) {
    return group.size();
}

template <class Group, class Function, class... Arguments>
__device__ __forceinline__ void invoke_one(const Group &group, Function &&function, Arguments &&...arguments) {
    if (group.thread_rank() == 0) function(static_cast<Arguments &&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
__device__ __forceinline__ auto invoke_one_broadcast(const Group &group, Function &&function, Arguments &&...arguments)
    -> decltype(group.shfl(function(static_cast<Arguments &&>(arguments)...), 0)) {
    decltype(group.shfl(function(static_cast<Arguments &&>(arguments)...), 0)) result{};
    if (group.thread_rank() == 0) result = function(static_cast<Arguments &&>(arguments)...);
    return group.shfl(result, 0);
}

#define WARPC_OPERATION(name, value, update)                                                                           \
    template <class T> struct name {                                                                                   \
        __device__ __forceinline__ T operator()(T a, T b) const { return value; }                                      \
        template <class Atomic> static __device__ __forceinline__ T __update(Atomic &atomic, T operand) {              \
            return atomic.update(operand, atomic.__relaxed());                                                         \
        }                                                                                                              \
    };
WARPC_OPERATION(plus, a + b, fetch_add)
WARPC_OPERATION(less, b < a ? b : a, fetch_min)
WARPC_OPERATION(greater, a < b ? b : a, fetch_max)
WARPC_OPERATION(bit_and, a & b, fetch_and)
WARPC_OPERATION(bit_or, a | b, fetch_or)
WARPC_OPERATION(bit_xor, a ^ b, fetch_xor)
#undef WARPC_OPERATION

// As under nvcc, the operation gets the later value first.
template <class Group, class T, class Operation>
__device__ __forceinline__ T inclusive_scan(const Group &group, T value, Operation operation) {
#pragma unroll
    for (unsigned distance = 1; distance < group.size(); distance *= 2) {
        T before = group.shfl_up(value, distance);
        if (group.thread_rank() >= distance) value = operation(value, before);
    }
    return value;
}

template <class Group, class T, class Operation>
__device__ __forceinline__ T exclusive_scan(const Group &group, T value, Operation operation) {
    T before = group.shfl_up(cooperative_groups::inclusive_scan(group, value, operation), 1);
    return group.thread_rank() == 0 ? T() : before;
}

template <class Group, class T> __device__ __forceinline__ T inclusive_scan(const Group &group, T value) {
    return cooperative_groups::inclusive_scan(group, value, plus<T>());
}

template <class Group, class T> __device__ __forceinline__ T exclusive_scan(const Group &group, T value) {
    return cooperative_groups::exclusive_scan(group, value, plus<T>());
}

namespace details {
// Folds the group's total into `atomic`, and gives every lane what that held before.
template <class Group, class Atomic, class T, class Operation>
__device__ __forceinline__ T claim(const Group &group, Atomic &atomic, T scanned, Operation) {
    unsigned last = group.size() - 1;
    T old = T();
    if (group.thread_rank() == last) old = Operation::__update(atomic, scanned);
    return group.shfl(old, last);
}
}

// These scans start from the value of a `cuda::atomic` or a `cuda::atomic_ref`, and leave their total in it.
template <class Group, class Atomic, class T, class Operation = plus<T>>
__device__ __forceinline__ T inclusive_scan_update(const Group &group, Atomic &&atomic, T value,
                                                   Operation operation = Operation()) {
    T scanned = cooperative_groups::inclusive_scan(group, value, operation);
    return operation(details::claim(group, atomic, scanned, operation), scanned);
}

template <class Group, class Atomic, class T, class Operation = plus<T>>
__device__ __forceinline__ T exclusive_scan_update(const Group &group, Atomic &&atomic, T value,
                                                   Operation operation = Operation()) {
    T scanned = cooperative_groups::inclusive_scan(group, value, operation);
    T old = details::claim(group, atomic, scanned, operation);
    T before = group.shfl_up(scanned, 1);
    return group.thread_rank() == 0 ? old : operation(old, before);
}

namespace details {
// Says whether one instruction can reduce such values, and has it do so.
template <class T, class Operation> __device__ __forceinline__ bool reduce_at_once(unsigned, T &, Operation) {
    return false;
}
#ifdef __CUDA_ARCH__
#define WARPC_AT_ONCE(T, operation, name)                                                                              \
    __device__ __forceinline__ bool reduce_at_once(unsigned mask, T &value, operation<T>) {                            \
        if constexpr (__CUDA_ARCH__ >= 800) value = __reduce_##name##_sync(mask, value);                               \
        return __CUDA_ARCH__ >= 800;                                                                                   \
    }
WARPC_AT_ONCE(int, plus, add)
WARPC_AT_ONCE(int, less, min)
WARPC_AT_ONCE(int, greater, max)
WARPC_AT_ONCE(unsigned, plus, add)
WARPC_AT_ONCE(unsigned, less, min)
WARPC_AT_ONCE(unsigned, greater, max)
WARPC_AT_ONCE(unsigned, bit_and, and)
WARPC_AT_ONCE(unsigned, bit_or, or)
WARPC_AT_ONCE(unsigned, bit_xor, xor)
#undef WARPC_AT_ONCE
#endif

template <class T, class Operation>
__device__ __forceinline__ T reduce(const coalesced_group &group, T value, Operation operation, unsigned tile_size) {
    // Smaller tiles would have to take turns.
    if (tile_size % 32 == 0 && details::reduce_at_once(group.__mask, value, operation)) return value;
    if (tile_size == 0)
        return group.shfl(cooperative_groups::inclusive_scan(group, value, operation), group.size() - 1);
#pragma unroll
    for (unsigned distance = tile_size / 2; distance > 0; distance /= 2) {
        value = operation(value, from_lane<across>(group.__mask, value, distance, 32));
    }
    return value;
}
template <unsigned Size> __device__ __forceinline__ unsigned tile_size(const thread_block_tile<Size, void> *) {
    return Size;
}
__device__ __forceinline__ unsigned tile_size(const void *) { return 0; }
}

template <class Group, class T, class Operation>
__device__ __forceinline__ T reduce(const Group &group, T value, Operation operation) {
    return details::reduce(group, value, operation, details::tile_size(&group));
}

// Takes a `cuda::atomic` or a `cuda::atomic_ref`.
template <class Group, class Atomic, class T, class Operation>
__device__ __forceinline__ void reduce_update_async(const Group &group, Atomic &&atomic, T value, Operation operation) {
    T total = cooperative_groups::reduce(group, value, operation);
    if (group.thread_rank() == 0) Operation::__update(atomic, total);
}

template <class Group, class T, class Operation>
__device__ __forceinline__ void reduce_store_async(const Group &group, T *to, T value, Operation operation) {
    T total = cooperative_groups::reduce(group, value, operation);
    if (group.thread_rank() == 0) *to = total;
}

// The copy is done at once, which is one way for it to be done by the time of `wait`.
template <class Group, class T>
__device__ __forceinline__ void memcpy_async(const Group &group, T *to, const T *from, unsigned long long bytes) {
    unsigned long long whole = bytes / sizeof(T);
    for (unsigned long long index = group.thread_rank(); index < whole; index += group.size()) to[index] = from[index];
    if (group.thread_rank() != 0) return;
    for (unsigned long long byte = whole * sizeof(T); byte < bytes; byte++)
        ((char *)to)[byte] = ((const char *)from)[byte];
}

template <class Group, class T>
__device__ __forceinline__ void memcpy_async(const Group &group, T *to, unsigned long long room, const T *from,
                                             unsigned long long count) {
    cooperative_groups::memcpy_async(group, to, from, (count < room ? count : room) * sizeof(T));
}

template <class Group> __device__ __forceinline__ void wait(const Group &group) { group.sync(); }
template <unsigned Pending, class Group> __device__ __forceinline__ void wait_prior(const Group &group) {
    group.sync();
}
}
