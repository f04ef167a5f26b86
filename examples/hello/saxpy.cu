__device__ float scaled(float a, float x) {
    return a * x;
}

__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float product = scaled(a, x[i]);
        y[i] += product;
    }
}
