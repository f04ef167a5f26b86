// Keeps the odd items, in no fixed order. Each warp votes, and reserves its room with one atomic.
__global__ void compact(int n, const int *in, int *out, int *count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % warpSize;
    bool keep = i < n && in[i] % 2 != 0;
    unsigned keepers = __ballot_sync(0xffffffff, keep);
    if (!keep)
        return;
    int leader = __ffs(keepers) - 1, start = 0;
    if (lane == leader)
        start = atomicAdd(count, __popc(keepers));
    start = __shfl_sync(keepers, start, leader);
    out[start + __popc(keepers & ((1u << lane) - 1))] = in[i];
}
