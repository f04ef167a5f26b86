#include <stdio.h>

__global__ void square(int n, int *values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        values[i] = i * i;
}

int main() {
    int values[40] = {0}, n = 40, *buffer;
    cudaMalloc(&buffer, sizeof values);
    cudaMemcpy(buffer, values, sizeof values, cudaMemcpyHostToDevice);
    unsigned blocks = n / 32;
    square<<<blocks, 32>>>(n, buffer);
    cudaMemcpy(values, buffer, sizeof values, cudaMemcpyDeviceToHost);
    printf("31 squared is %d, 39 squared is %d\n", values[31], values[39]);
}
