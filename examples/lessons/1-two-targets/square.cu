__global__ void square(int n, int *values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        values[i] = i * i;
}
