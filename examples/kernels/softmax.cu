// The softmax of each row, with one warp for each row.
__global__ void softmax(int width, float *rows) {
    float *row = rows + blockIdx.x * width;
    float largest = -INFINITY, total = 0;
    for (int i = threadIdx.x; i < width; i += warpSize)
        largest = fmaxf(largest, row[i]);
    for (int pattern = 16; pattern > 0; pattern /= 2)
        largest = fmaxf(largest, __shfl_xor_sync(0xffffffff, largest, pattern));
    for (int i = threadIdx.x; i < width; i += warpSize)
        total += row[i] = expf(row[i] - largest);
    for (int pattern = 16; pattern > 0; pattern /= 2)
        total += __shfl_xor_sync(0xffffffff, total, pattern);
    for (int i = threadIdx.x; i < width; i += warpSize)
        row[i] /= total;
}
