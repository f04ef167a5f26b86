#include <cstdio>

__device__ volatile int ready, message;

__global__ void handoff() {
    if (threadIdx.x == blockDim.x) {
        message = 42;
        __threadfence();
        ready = 1;
    }
    if (threadIdx.x == 0) {
        printf("waiting for the last lane\n");
        while (!ready) {}
        printf("received %d\n", message);
    }
}

int main() {
    handoff<<<1, 64>>>();
    return cudaDeviceSynchronize();
}
