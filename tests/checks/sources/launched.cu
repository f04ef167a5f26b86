__global__ void twice(float *out, const float *in) { out[threadIdx.x] = 2 * in[threadIdx.x]; }

__global__ void first_half(float *out) {
    if (threadIdx.x < 16) out[threadIdx.x] = 1;
}

__global__ void flip(int *out) {
    extern __shared__ int row[];
    row[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = row[31 - threadIdx.x];
}
