#include <stdio.h>

__global__ void parity() {
    int value = threadIdx.x - 4;
    int odd;
    if (value % 2 == 1)
        odd = 1;
    else
        odd = 0;
    int count = __syncthreads_count(odd);
    if (threadIdx.x == 0)
        printf("%d of the numbers from -4 to 3 are odd\n", count);
}

int main() {
    parity<<<1, 8>>>();
    cudaDeviceSynchronize();
}
