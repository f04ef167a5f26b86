// A dot product: a grid-stride loop, shuffles within each warp, and a float atomic.
__global__ void dot(int n, const float *a, const float *b, float *result) {
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        sum += a[i] * b[i];
    for (int distance = warpSize / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, distance);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(result, sum);
}
