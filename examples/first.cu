#include <stdio.h>

__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float product = a * x[i];
        y[i] += product;
    }
}

int main() {
    const int n = 100;
    float *x, *y;
    cudaMallocManaged(&x, n * sizeof(float));
    cudaMallocManaged(&y, n * sizeof(float));
    for (int i = 0; i < n; i++) {
        x[i] = i;
        y[i] = 1;
    }
    saxpy<<<2, 64>>>(n, 2, x, y);
    cudaDeviceSynchronize();
    printf("y[0] = %g, y[%d] = %g\n", y[0], n - 1, y[n - 1]);
    cudaFree(x);
    cudaFree(y);
}
