#include <stdio.h>

__global__ void highest() {
    __shared__ int best;
    int score = threadIdx.x * 37 % 64;
    if (threadIdx.x == 0)
        best = 0;
    __syncthreads();
    if (score > best)
        best = score;
    __syncthreads();
    if (threadIdx.x == 0)
        printf("the best score is %d\n", best);
}

int main() {
    highest<<<1, 64>>>();
    cudaDeviceSynchronize();
}
