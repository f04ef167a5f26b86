#include <cstdio>
#include <cstring>

__device__ int twice(int x) {
    int doubled = 2 * x;
    return doubled;
}

__global__ void fill(int *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int value = twice(i);
    if (i % 2)
        value += 1000;
    else
        value = 0;
    out[i] = value;
    if (i == 127) printf("the last lane\n");
}

__global__ void spin(volatile int *flag) {
    for (int turns = 0; *flag == 0;)
        turns++;
}

__global__ void race(int *out) {
    out[0] = threadIdx.x;
}

__global__ void overflow(int *out) {
    out[4096 + threadIdx.x] = 1;
}

int main(int argc, char **argv) {
    int *out, result[128];
    cudaMalloc(&out, sizeof result);
    cudaMemset(out, 0, sizeof result);
    if (argc > 1) {
        spin<<<1, 1>>>(out);
        race<<<1, 64>>>(out);
        overflow<<<1, 1>>>(out);
        return cudaDeviceSynchronize() == cudaErrorIllegalAddress ? 4 : 0;
    }
    fill<<<2, 64>>>(out);
    cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
    printf("result %d\n", result[69]);
    return 3;
}
