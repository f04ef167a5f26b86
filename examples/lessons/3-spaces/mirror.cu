#include <stdio.h>

__global__ void mirror(int *values) {
    __shared__ int width;
    int tile[4] = {};
    int i = threadIdx.x;
    if (i == 0)
        width = blockDim.x;
    values[i] = 100 + i;
    tile[i] = values[i];
    __syncthreads();
    printf("lane %d gets %d\n", i, tile[width - 1 - i]);
}

int main() {
    int *values;
    cudaMalloc(&values, 4 * sizeof(int));
    mirror<<<1, 4>>>(values);
    cudaDeviceSynchronize();
}
