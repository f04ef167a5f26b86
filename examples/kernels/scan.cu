// Inclusive prefix sums within each block: each warp scans by shuffles, and the first scans the warps' totals.
__device__ int warp_scan(int value) {
    for (int distance = 1; distance < warpSize; distance *= 2) {
        int below = __shfl_up_sync(0xffffffff, value, distance);
        if (threadIdx.x % warpSize >= distance)
            value += below;
    }
    return value;
}

__global__ void scan(int *data) {
    __shared__ int totals[32];
    int t = threadIdx.x, warp = t / warpSize, i = blockIdx.x * blockDim.x + t;
    int sum = warp_scan(data[i]);
    if (t % warpSize == warpSize - 1)
        totals[warp] = sum;
    __syncthreads();
    if (warp == 0)
        totals[t] = warp_scan(t < blockDim.x / warpSize ? totals[t] : 0);
    __syncthreads();
    data[i] = sum + (warp > 0 ? totals[warp - 1] : 0);
}
