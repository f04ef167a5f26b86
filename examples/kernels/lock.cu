// Every lane adds its number to *total under one spin lock, which the lanes of a warp fight over.
__device__ int mutex;

__global__ void lock(int *total) {
    while (atomicCAS(&mutex, 0, 1) != 0) {
    }
    *total += blockIdx.x * blockDim.x + threadIdx.x;
    __threadfence();
    atomicExch(&mutex, 0);
}
