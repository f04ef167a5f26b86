// Only the grid's very last lane reaches `rare`.
__global__ void big(int *sums) {
    __shared__ int tile[256];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    tile[threadIdx.x] = i;
    __syncthreads();
    if (i == gridDim.x * blockDim.x - 1) {
        int rare = tile[0];
        for (int k = 1; k < 256; k++)
            rare += tile[k] - tile[k - 1];
        sums[0] = rare;
    }
}
