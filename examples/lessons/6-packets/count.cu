__global__ void count(int *values) {
    values[threadIdx.x] = threadIdx.x + 1;
}
