#include <stdio.h>

__global__ void total() {
    __shared__ int sums[64];
    int i = threadIdx.x;
    sums[i] = i;
    __syncthreads();
    for (int half = 32; half > 0; half /= 2) {
        if (i < half) {
            sums[i] += sums[i + half];
            __syncthreads();
        }
    }
    __syncthreads();
    if (i == 0)
        printf("the total is %d\n", sums[0]);
}

int main() {
    total<<<1, 64>>>();
    cudaDeviceSynchronize();
}
