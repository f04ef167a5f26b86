// Fills the same addresses of each space with a different number.
__global__ void everywhere(int *values) {
    __shared__ int tile[16384];
    int mine[64];
    for (int i = threadIdx.x; i < 16384; i += blockDim.x) {
        values[i] = 1000;
        tile[i] = 2000 + blockIdx.x;
    }
    for (int i = 0; i < 64; i++)
        mine[i] = 3000 + threadIdx.x;
    __syncthreads();
    values[threadIdx.x] = mine[0] + tile[0];
}
