// Cooperative groups: the grid, the block, tiles of it, and the lanes of a warp that happen to be together.
#ifndef _COOPERATIVE_GROUPS_H_
#define _COOPERATIVE_GROUPS_H_

#include <cuda_runtime.h>

#ifdef __CUDACC__

// Whether the launch is cooperative, how many blocks have reached the grid's barrier, and how often it has opened.
extern "C" __device__ unsigned __lw_grid[3];

namespace cooperative_groups {
namespace details {

__LW_INLINE unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
__LW_INLINE unsigned block_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__LW_INLINE unsigned long long grid_size() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
__LW_INLINE unsigned long long grid_rank() { return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }

// Waits until `parties` callers have come. `barrier` counts the arrivals, and then the times that it has opened.
__LW_INLINE void meet(unsigned *barrier, unsigned parties) {
    const unsigned round = atomicAdd(barrier + 1, 0);
    __threadfence();
    if (atomicInc(barrier, parties - 1) == parties - 1) {
        __threadfence();
        atomicAdd(barrier + 1, 1);
    }
    while (atomicAdd(barrier + 1, 0) == round) {}
}

__LW_INLINE void sync_grid() {
    __lw_assert(__lw_grid[0], "a kernel that synchronises its grid was started by cudaLaunchCooperativeKernel");
    __syncthreads();
    if (block_rank() == 0) meet(__lw_grid + 1, (unsigned)grid_size());
    __syncthreads();
}

// The lanes of this one's tile, when its warp is cut into tiles of `size`.
__LW_INLINE unsigned tile_mask(unsigned size) { return ~0u >> (32 - size) << (__lane_id() & ~(size - 1)); }

// What the tiles of `size` threads need, when that is more than a warp: a barrier each, and a value for each warp.
template <unsigned size> __LW_INLINE unsigned *barriers() {
    __shared__ unsigned words[2 * 1024 / size];
    return words;
}

template <class T> __LW_INLINE T *warp_values() {
    __shared__ __align__(16) char bytes[32 * sizeof(T)];
    return (T *)bytes;
}

} // namespace details

// Any group, when its kind is known only as the program runs.
class thread_group {
  public:
    enum Kind : unsigned { of_lanes, of_block, of_grid };
    __LW_MEMBER thread_group(Kind kind, unsigned mask = 0) : kind(kind), mask(mask) {}

    __LW_MEMBER unsigned long long num_threads() const {
        return kind == of_lanes ? __popc(mask) : details::block_size() * (kind == of_grid ? details::grid_size() : 1);
    }
    __LW_MEMBER unsigned long long size() const { return num_threads(); }
    __LW_MEMBER unsigned long long thread_rank() const {
        if (kind == of_lanes) return __popc(mask & ((1u << __lane_id()) - 1));
        return details::block_rank() + (kind == of_grid ? details::grid_rank() * details::block_size() : 0);
    }
    __LW_MEMBER void sync() const {
        if (kind == of_lanes) __syncwarp(mask);
        else if (kind == of_block) __syncthreads();
        else details::sync_grid();
    }

    Kind kind;
    unsigned mask;
};

class grid_group : public thread_group {
  public:
    __LW_MEMBER grid_group() : thread_group(of_grid) {}
    __LW_INLINE bool is_valid() { return __lw_grid[0]; }
    __LW_INLINE void sync() { details::sync_grid(); }
    __LW_INLINE unsigned long long num_blocks() { return details::grid_size(); }
    __LW_INLINE unsigned long long block_rank() { return details::grid_rank(); }
    __LW_INLINE unsigned long long num_threads() { return num_blocks() * details::block_size(); }
    __LW_INLINE unsigned long long size() { return num_threads(); }
    __LW_INLINE unsigned long long thread_rank() { return block_rank() * details::block_size() + details::block_rank(); }
    __LW_INLINE dim3 dim_blocks() { return gridDim; }
    __LW_INLINE dim3 group_dim() { return gridDim; }
    __LW_INLINE dim3 block_index() { return blockIdx; }
    __LW_INLINE dim3 dim_threads() { return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z}; }
    __LW_INLINE dim3 thread_index() {
        return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y, blockIdx.z * blockDim.z + threadIdx.z};
    }
};

class thread_block : public thread_group {
  public:
    __LW_MEMBER thread_block() : thread_group(of_block) {}
    __LW_INLINE void sync() { __syncthreads(); }
    __LW_INLINE unsigned num_threads() { return details::block_size(); }
    __LW_INLINE unsigned size() { return num_threads(); }
    __LW_INLINE unsigned thread_rank() { return details::block_rank(); }
    // Arriving does nothing, and waiting is a whole barrier.
    struct arrival_token {};
    __LW_INLINE arrival_token barrier_arrive() { return {}; }
    __LW_INLINE void barrier_wait(arrival_token &&) { __syncthreads(); }
    __LW_INLINE dim3 group_index() { return blockIdx; }
    __LW_INLINE dim3 thread_index() { return threadIdx; }
    __LW_INLINE dim3 dim_threads() { return blockDim; }
    __LW_INLINE dim3 group_dim() { return blockDim; }
};

// Any lanes of one warp. Their ranks follow the order of the lanes.
class coalesced_group : public thread_group {
  public:
    __LW_MEMBER explicit coalesced_group(unsigned mask, unsigned meta_rank = 0, unsigned meta_size = 1)
        : thread_group(of_lanes, mask), meta_rank(meta_rank), meta_size(meta_size) {}
    __LW_MEMBER void sync() const { __syncwarp(mask); }
    __LW_MEMBER unsigned num_threads() const { return __popc(mask); }
    __LW_MEMBER unsigned size() const { return num_threads(); }
    __LW_MEMBER unsigned thread_rank() const { return __popc(mask & ((1u << __lane_id()) - 1)); }
    __LW_MEMBER unsigned meta_group_rank() const { return meta_rank; }
    __LW_MEMBER unsigned meta_group_size() const { return meta_size; }

    template <class T> __LW_MEMBER T shfl(T value, unsigned rank) const {
        return __lw_shuffle<0>(mask, value, __fns(mask, 0, rank % size() + 1), 32);
    }
    template <class T> __LW_MEMBER T shfl_up(T value, unsigned by) const {
        return shfl(value, thread_rank() - (by <= thread_rank() ? by : 0));
    }
    template <class T> __LW_MEMBER T shfl_down(T value, unsigned by) const {
        return shfl(value, thread_rank() + (by < size() - thread_rank() ? by : 0));
    }
    __LW_MEMBER int any(int predicate) const { return __any_sync(mask, predicate); }
    __LW_MEMBER int all(int predicate) const { return __all_sync(mask, predicate); }
    __LW_MEMBER unsigned ballot(int predicate) const { return by_rank(__ballot_sync(mask, predicate)); }
    template <class T> __LW_MEMBER unsigned match_any(T value) const { return by_rank(__match_any_sync(mask, value)); }
    template <class T> __LW_MEMBER unsigned match_all(T value, int &all_match) const {
        return by_rank(__match_all_sync(mask, value, &all_match));
    }

  private:
    __LW_MEMBER unsigned by_rank(unsigned lanes) const {
        if (mask == ~0u) return lanes;
        unsigned ranks = 0;
        for (unsigned rest = mask, bit = 1; rest; rest &= rest - 1, bit <<= 1) ranks |= lanes & rest & -rest ? bit : 0;
        return ranks;
    }

    unsigned meta_rank, meta_size;
};

namespace details {

template <unsigned Size, bool = (Size > 32)> class tile : public coalesced_group {
  public:
    __LW_MEMBER tile(unsigned meta_rank, unsigned meta_size) : coalesced_group(tile_mask(Size), meta_rank, meta_size) {}
    __LW_INLINE unsigned thread_rank() { return __lane_id() % Size; }
    template <class T> __LW_MEMBER T shfl(T value, unsigned rank) const { return __lw_shuffle<0>(mask, value, rank, Size); }
    template <class T> __LW_MEMBER T shfl_up(T value, unsigned by) const { return __lw_shuffle<1>(mask, value, by, Size); }
    template <class T> __LW_MEMBER T shfl_down(T value, unsigned by) const { return __lw_shuffle<2>(mask, value, by, Size); }
    template <class T> __LW_MEMBER T shfl_xor(T value, unsigned bits) const { return __lw_shuffle<3>(mask, value, bits, Size); }
};

// A tile of several warps.
template <unsigned Size> class tile<Size, true> {
  public:
    __LW_MEMBER tile(unsigned meta_rank, unsigned meta_size) : meta_rank(meta_rank), meta_size(meta_size) {}
    __LW_INLINE unsigned thread_rank() { return block_rank() % Size; }
    __LW_MEMBER unsigned meta_group_rank() const { return meta_rank; }
    __LW_MEMBER unsigned meta_group_size() const { return meta_size; }
    __LW_INLINE void sync() {
        __syncwarp();
        if (__lane_id() == 0) meet(barriers<Size>() + block_rank() / Size * 2, Size / 32);
        __syncwarp();
    }

    // Combines, in order, the values that the first lanes of the tile's first `warps` warps have.
    template <class T, class Operation> __LW_INLINE T across_warps(T value, Operation &&operation, unsigned warps = Size / 32) {
        T *values = warp_values<T>() + block_rank() / Size * (Size / 32);
        if (__lane_id() == 0) __builtin_memcpy((void *)(values + thread_rank() / 32), &value, sizeof value);
        sync();
        value = values[0];
        for (unsigned warp = 1; warp < warps; warp++) value = operation(value, values[warp]);
        sync();
        return value;
    }
    template <class T> __LW_INLINE T shfl(T value, unsigned rank) {
        return across_warps(__lw_shuffle<0>(~0u, value, rank, 32), [](T, T later) { return later; }, rank % Size / 32 + 1);
    }
    __LW_INLINE int any(int predicate) { return across_warps(__any_sync(~0u, predicate), [](int a, int b) { return a | b; }); }
    __LW_INLINE int all(int predicate) { return !any(!predicate); }

  private:
    unsigned meta_rank, meta_size;
};

} // namespace details

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public details::tile<Size> {
    static_assert(Size > 0 && Size <= 1024 && (Size & (Size - 1)) == 0, "a tile's size is a power of two, up to 1024");

  public:
    __LW_MEMBER thread_block_tile(unsigned meta_rank, unsigned meta_size) : details::tile<Size>(meta_rank, meta_size) {}
    __LW_INLINE constexpr unsigned num_threads() { return Size; }
    __LW_INLINE constexpr unsigned size() { return Size; }
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size, void> {
  public:
    __LW_MEMBER thread_block_tile(unsigned meta_rank, unsigned meta_size) : thread_block_tile<Size, void>(meta_rank, meta_size) {}
};

// Older GPUs need this for tiles of several warps. Here such tiles have shared memory of their own.
template <unsigned MaxBlockSize = 1024> struct block_tile_memory {};

__LW_INLINE grid_group this_grid() { return {}; }
__LW_INLINE thread_block this_thread_block() { return {}; }
template <unsigned MaxBlockSize> __LW_INLINE thread_block this_thread_block(block_tile_memory<MaxBlockSize> &) { return {}; }
__LW_INLINE thread_block_tile<1> this_thread() { return {details::block_rank(), details::block_size()}; }
__LW_INLINE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned Size, class Parent> __LW_INLINE thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
    if (Size > 32) {
        unsigned *barrier = details::barriers<(Size > 32 ? Size : 1024)>() + details::block_rank() / Size * 2;
        parent.sync();
        if (details::block_rank() % Size == 0) barrier[0] = barrier[1] = 0;
        parent.sync();
    }
    return {(unsigned)parent.thread_rank() / Size, ((unsigned)parent.size() + Size - 1) / Size};
}

__LW_INLINE coalesced_group tiled_partition(const thread_group &parent, unsigned size) {
    __lw_assert(size - 1 < 32 && (size & (size - 1)) == 0, "a tile's size is a power of two, up to 32");
    const unsigned rank = (unsigned)parent.thread_rank() / size, count = ((unsigned)parent.size() + size - 1) / size;
    const unsigned in_warp = min(details::block_size() - details::block_rank() / 32 * 32, 32u);
    const unsigned lanes = parent.kind == thread_group::of_lanes ? parent.mask : ~0u >> (32 - in_warp);
    return coalesced_group(__match_any_sync(lanes, rank), rank, count);
}

template <class Label> __LW_INLINE coalesced_group labeled_partition(const coalesced_group &parent, Label label) {
    const unsigned mask = __match_any_sync(parent.mask, label), first = __ffs(mask) - 1;
    const unsigned leaders = __ballot_sync(parent.mask, __lane_id() == first);
    return coalesced_group(mask, __popc(leaders & ((1u << first) - 1)), __popc(leaders));
}

__LW_INLINE coalesced_group binary_partition(const coalesced_group &parent, bool predicate) {
    return coalesced_group(__match_any_sync(parent.mask, predicate), predicate, 2);
}

template <class Group, class Function, class... Arguments>
__LW_INLINE void invoke_one(const Group &group, Function &&function, Arguments &&...arguments) {
    if (group.thread_rank() == 0) function(static_cast<Arguments &&>(arguments)...);
}
template <class Group, class Function, class... Arguments>
__LW_INLINE auto invoke_one_broadcast(const Group &group, Function &&function, Arguments &&...arguments) -> decltype(function(arguments...)) {
    decltype(function(arguments...)) result{};
    if (group.thread_rank() == 0) result = function(static_cast<Arguments &&>(arguments)...);
    return group.shfl(result, 0);
}

template <class Group> __LW_INLINE void sync(const Group &group) { group.sync(); }
template <class Group> __LW_INLINE void synchronize(const Group &group) { group.sync(); }
template <class Group> __LW_INLINE auto thread_rank(const Group &group) -> decltype(group.thread_rank()) { return group.thread_rank(); }
template <class Group> __LW_INLINE auto group_size(const Group &group) -> decltype(group.size()) { return group.size(); }

} // namespace cooperative_groups

#endif
#endif
