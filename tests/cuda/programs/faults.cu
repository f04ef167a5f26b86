// Faults in the way that its argument names, and prints the errors that follow.
#include <cooperative_groups.h>
#include <string>

#include "check.h"

__global__ void store(double *to) { *to = 1; }
__global__ void insist(int value) { assert(value > 0); }
__global__ void overrun() {
    extern __shared__ int dynamic[];
    dynamic[threadIdx.x] = 1;
}
__global__ void free_twice(void *volatile *kept) {
    *kept = malloc(8);
    free(*kept);
    free(*kept);
}
__global__ void sync_grid() { cooperative_groups::this_grid().sync(); }
__global__ void race(double *to) { *to = threadIdx.x; }
__global__ void unwritten(double *from) { from[0] = 2 * from[1]; }
__global__ void greet() { printf("from the kernel\n"); }

int main(int, char **arguments) {
    std::string kind = arguments[1];
    double *buffer, local;
    OK(cudaMalloc(&buffer, 16));
    if (kind == "bounds") store<<<1, 1>>>(buffer + 2);
    if (kind == "host") store<<<1, 1>>>(&local);
    if (kind == "misaligned") store<<<1, 1>>>((double *)((int *)buffer + 1));
    if (kind == "assert") insist<<<1, 1>>>(0);
    if (kind == "shared") overrun<<<1, 3, 8>>>();
    if (kind == "free") free_twice<<<1, 1>>>((void **)buffer);
    if (kind == "grid") sync_grid<<<2, 1>>>();
    if (kind == "race") race<<<1, 2>>>(buffer);
    if (kind == "unwritten") unwritten<<<1, 1>>>(buffer);
    if (kind == "touch") return *(volatile double *)buffer;
    if (kind == "impatient") return greet<<<1, 1>>>(), puts("from the host"), 0;
    printf("%s", cudaGetErrorName(cudaGetLastError()));
    printf(" %s", cudaGetErrorName(cudaDeviceSynchronize()));
    cudaGetLastError();
    printf(" %s\n", cudaGetErrorName(cudaMalloc(&buffer, 16)));
}
