// With an argument, a kernel faults. With none, one waits for a flag that only a debugger can set.
#include <cstdio>
#include <unistd.h>

__device__ volatile int flag;

__global__ void wait_for_flag(int *arrived, int *sums) {
    int mine = 10 * blockIdx.x + threadIdx.x;
    if (threadIdx.x < 33) return;
    atomicAdd(arrived, 1);
    while (flag == 0) {}
    atomicAdd(sums, mine * flag);
}

__device__ void store(double *values, long at, double value) {
    values[at] = value;
}

__global__ void stray(double *values) {
    __shared__ int tile[64];
    double mine = 0.5 * threadIdx.x;
    tile[threadIdx.x] = 100 * blockIdx.x + threadIdx.x;
    flag = 9;
    __syncthreads();
    if (threadIdx.x < 40) store(values, blockIdx.x == 1 && threadIdx.x == 37 ? 1000 : threadIdx.x, mine);
    __syncthreads();
}

int main(int argc, char **) {
    if (argc > 1) {
        double *values;
        cudaMalloc(&values, 64 * sizeof *values);
        stray<<<2, 64>>>(values);
        return cudaDeviceSynchronize() == cudaErrorIllegalAddress ? 3 : 0;
    }
    int *counts;
    cudaMallocManaged(&counts, 2 * sizeof *counts);
    wait_for_flag<<<2, 35>>>(counts, counts + 1);
    while (__atomic_load_n(counts, __ATOMIC_RELAXED) < 4) usleep(1000);
    printf("process %d waits\n", getpid());
    fflush(stdout);
    cudaError_t error = cudaDeviceSynchronize();
    printf("%s, sum %d\n", cudaGetErrorString(error), counts[1]);
}
