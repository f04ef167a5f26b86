// Transposes a matrix through a shared tile, so that reads and writes both run along rows. Blocks are 32 by 8.
__global__ void transpose(int width, int height, const int *in, int *out) {
    __shared__ int tile[32][33];
    int left = blockIdx.x * 32, top = blockIdx.y * 32, x = threadIdx.x;
    for (int y = threadIdx.y; y < 32; y += blockDim.y)
        if (left + x < width && top + y < height)
            tile[y][x] = in[(top + y) * width + left + x];
    __syncthreads();
    for (int y = threadIdx.y; y < 32; y += blockDim.y)
        if (top + x < height && left + y < width)
            out[(left + y) * height + top + x] = tile[x][y];
}
