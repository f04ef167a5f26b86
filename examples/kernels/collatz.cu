// Counts each number's Collatz steps, and each block's longest count. Try it with --trace.
__global__ void collatz(int *steps, int *longest) {
    __shared__ int most;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x == 0)
        most = 0;
    __syncthreads();
    int count = 0;
    for (unsigned n = i + 1; n != 1; count++) {
        if (n % 2 == 0)
            n = n / 2;
        else
            n = 3 * n + 1;
    }
    steps[i] = count;
    atomicMax(&most, count);
    __syncthreads();
    if (threadIdx.x == 0)
        longest[blockIdx.x] = most;
}
