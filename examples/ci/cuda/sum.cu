#include "sum.h"

constexpr int BLOCK = 64;

__global__ void sum_blocks(const int *values, int count, int *total) {
    __shared__ int partial[BLOCK];
    int i = blockIdx.x * BLOCK + threadIdx.x;
    partial[threadIdx.x] = i < count ? values[i] : 0;
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}

void sum(const int *values, int count, int *total) {
    sum_blocks<<<(count + BLOCK - 1) / BLOCK, BLOCK>>>(values, count, total);
}
