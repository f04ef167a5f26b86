// What the checkers report, and what they leave alone. kernels.rs explains the comments.
#define T threadIdx.x

// tally --grid 4 --block 64 --check races => data race … at @tally_add: … atomically updates … the write at @tally_zero
__global__ void tally(int *out) {
    __shared__ int bins[16];
    if (T < 16) bins[T] = 0; // @tally_zero
    atomicAdd(&bins[T % 16], 1); // @tally_add
    __syncthreads();
    if (T < 16) out[blockIdx.x * 16 + T] = bins[T];
}

// zero_then_add --grid 4 --block 64 => data race … the write at @zero
__global__ void zero_then_add(int *out) {
    if (blockIdx.x == 0 && T == 0) out[0] = 0; // @zero
    atomicAdd(out, 1);
}

// after_many_reads --block 96 => data race … at @late_write: … thread (95,0,0) … the read at @many_reads
__global__ void after_many_reads(volatile int *out) {
    out[1 + T] = out[0]; // @many_reads
    __syncwarp();
    if (T == 95) out[0] = 1; // @late_write
}

// locked --grid 20 --block 64 => nothing
__global__ void locked(volatile int *out) {
    for (bool is_done = false; !is_done;) {
        if (atomicCAS(out, 0, 1)) continue;
        out[1 + T % 7] += 1;
        atomicExch(out, 0);
        is_done = true;
    }
}

// pairs --block 32 => wrong warp mask … at @pairs: … 0x0000ffff, leaves it out; lanes 16-31
// pairs --block 32 --check races,uninit => at @pairs: … leaves it out
// pairs --block 16 => nothing
__global__ void pairs(int *out) { out[T] = __shfl_xor_sync(0x0000ffff, T, 1); } // @pairs

// groups --block 32 --check sync => at @groups: … lane 1) … 0x0000ff00, leaves it out … error: barrier deadlock … 0x000000ff
__global__ void groups(int *out) { out[T] = __shfl_down_sync(0xffu << T % 4 * 8, T, 4, 8); } // @groups

// disagree --block 32 --check sync => wrong warp mask … the mask 0xffffffff, but lane 0 … the mask 0x0000ffff at @disagree
__global__ void disagree(int *out) { out[T] = __ballot_sync(T < 16 ? 0xffff : ~0u, 1); } // @disagree

// half_first --block 32 => nothing
__global__ void half_first(int *out) {
    for (int round = T >= 16; round < 2; round++) __syncwarp(round ? ~0u : 0xffff);
}

// warp_sum --block 20 --check sync => shuffle from an absent lane … at @sum_store: … It comes from @sum, which shuffles from lane
// warp_sum --block 32 => nothing
__global__ void warp_sum(int *out) {
    int sum = T;
    for (int by = 16; by; by /= 2) sum += __shfl_down_sync(~0u, sum, by); // @sum
    if (T == 0) *out = sum; // @sum_store
}

// unused_shuffle --block 16 => nothing
__global__ void unused_shuffle(int *out) {
    int sum = T;
    for (int by = 8; by; by /= 2) sum += __shfl_down_sync(0xffff, sum, by);
    if (T == 0) *out = sum;
}

// uneven_loop --block 64 --arg i32:240 => divergent barrier … thread (48,0,0) … the __syncthreads at @uneven
// uneven_loop --block 64 --arg i32:256 => nothing
__global__ void uneven_loop(int *out, int count) {
    for (int i = T; i < count; i += 64) {
        out[i] = i;
        __syncthreads(); // @uneven
    }
}

// past_barrier --block 64 => divergent barrier … thread (40,0,0) … goes on to @after without waiting at the __syncthreads at @skipped
__global__ void past_barrier(int *out) {
    if (T < 40) __syncthreads(); // @skipped
    out[T] = T; // @after
}

// early_return --block 64 => nothing
__global__ void early_return(int *out) {
    out[T] = 1;
    if (T >= 40) return;
    __syncthreads();
    out[64 + T] = out[39 - T];
}

// from_lane_zero --block 32 => nothing
__global__ void from_lane_zero(int *out) {
    int chosen;
    if (T == 0) chosen = 5;
    out[T] = __shfl_sync(~0u, chosen, 0);
}

struct Packed { unsigned low : 3, high : 5, wide : 14; };
// fields --block 32 => nothing
__global__ void fields(int *out) {
    __shared__ Packed all[32];
    Packed own;
    own.low = all[T].high = 1;
    own.wide = all[T].wide = 2;
    __syncthreads();
    out[T] = own.low + own.wide + all[31 - T].high;
    if (all[31 - T].wide != 2) out[T] = 0;
}

struct Padded { char tag; int count; float scale; double weight; };
// padding --block 8 => nothing
__global__ void padding(Padded *out) {
    __shared__ Padded all[8];
    all[T].tag = all[T].count = all[T].scale = all[T].weight = 1;
    __syncthreads();
    out[T] = all[7 - T];
}

// copied_and_dropped --block 32 => nothing
__global__ void copied_and_dropped(int *out) {
    __shared__ int from[32], to[32];
    if (T < 8) from[T] = T;
    __syncthreads();
    to[T] = 3 * from[31 - T];
    __syncthreads();
    if (T >= 24) out[T] = to[T];
}

// decides --block 32 => uninitialised read … at @decides: … takes a decision on … It comes from @read_flag, which reads 4 bytes at shared address … in `flags`
__global__ void decides(volatile int *out) {
    __shared__ int flags[32], copies[32];
    if (T < 31) flags[T] = 0;
    __syncthreads();
    copies[T] = flags[T]; // @read_flag
    __syncthreads();
    if (copies[31 - T]) out[T] = 1; // @decides
}

// indexes => makes an address from an unwritten value
__global__ void indexes(int *out) {
    __shared__ int index;
    out[index] = 1;
}

// prints => at @prints: … prints an unwritten value
__global__ void prints(int *out) {
    __shared__ float value;
    printf("%d %f\n", 1, value); // @prints
}

// accumulates --arg i32:4 => at @total: … stores a result that depends on an unwritten value. It comes from
__global__ void accumulates(float *out, int count) {
    float total;
    for (int i = 0; i < count; i++) total += out[i];
    out[8] = total; // @total
}

// small_array => stores a result that depends on an unwritten value
__global__ void small_array(float *out) {
    float sums[2];
    sums[0] = 0;
    for (int i = 0; i < 8; i++) sums[i % 2] += out[i];
    out[8] = sums[0] * sums[1];
}

// passes_on --block 32 => at @passes_on: … thread (16,0,0) … stores a result
__global__ void passes_on(int *out) {
    __shared__ int cells[32];
    if (T < 16) cells[T] = 1;
    out[T] = cells[T]; // @passes_on
}

// by_memcpy => the copy to the host reads 1024 bytes … the 12 at offset 4 were never written … It comes from @by_memcpy
__global__ void by_memcpy(int *out) {
    __shared__ int cells[4];
    cells[0] = 1;
    memcpy(out, cells, 16 + T); // @by_memcpy
    out[9] = 0;
}

// counts_from_nothing --block 32 => stores a result … It comes from @counts
__global__ void counts_from_nothing(int *out) {
    __shared__ int count;
    atomicAdd(&count, 1); // @counts
    __syncthreads();
    if (T == 0) *out = count;
}

__device__ __noinline__ int leave(int value) { volatile int kept = value; return kept; }
__device__ __noinline__ int find() { volatile int found; return found; } // @stale
// stale_frame => It comes from @stale, which reads 4 bytes at private address -O0 only
__global__ void stale_frame(int *out) { *out = leave(1) + find(); }
