#include <cstdio>

struct Scale { double factor; int offset; };
__constant__ double bias[2];

__host__ __device__ double scaled(double x, Scale scale) {
    return x * scale.factor + scale.offset;
}

__global__ void apply(Scale scale, double *out) {
    extern __shared__ float staged[];
    double x = threadIdx.x + 0.125;
    staged[threadIdx.x] = x;
    double y = scaled(x, scale) + bias[1];
    out[threadIdx.x] = y;
}

int main() {
    Scale scale = {2.5, 7};
    double biases[] = {0, 1e100}, *out, results[4];
    double first = scaled(1, scale);
    cudaMalloc(&out, sizeof results);
    cudaMemcpyToSymbol(bias, biases, sizeof biases);
    apply<<<1, 4, 4 * sizeof(float)>>>(scale, out);
    cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost);
    printf("%g %g\n", first, results[3]);
}
