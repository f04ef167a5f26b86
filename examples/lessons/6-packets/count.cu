#include <stdio.h>

__global__ void count(int *values) {
    values[threadIdx.x] = threadIdx.x + 1;
}

int main() {
    int values[4] = {0}, *buffer;
    cudaMalloc(&buffer, sizeof values);
    count<<<1, 4>>>(buffer);
    cudaMemcpy(values, buffer, 4, cudaMemcpyDeviceToHost);
    printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);
}
