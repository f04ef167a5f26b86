#include <cstdio>
#include <cuda_runtime.h>

void scale_twice(int *x), add_hundred(int *x);
extern "C" int count_devices(void);

int main() {
    int *x;
    cudaMallocManaged(&x, sizeof *x);
    *x = count_devices() + 1;
    scale_twice(x), add_hundred(x);
    cudaError_t error = cudaDeviceSynchronize();
    printf("%d %s\n", *x, cudaGetErrorString(error));
}
