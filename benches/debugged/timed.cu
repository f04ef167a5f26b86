// Prints the best time of each of the simulator's benchmark kernels, in milliseconds.
#include <algorithm>
#include <cstdio>
#include <vector>

#include "../../simulator/benches/simulator/kernels.cu"

__global__ void never(float *out) { *out = 1; }

int main(int count, char **) {
    const int items = 1 << 20, runs = 10;
    float *a, *b, *out;
    std::vector<float> ones(items, 1);
    for (float **buffer : {&a, &b, &out}) {
        cudaMalloc(buffer, items * sizeof(float));
        cudaMemcpy(*buffer, ones.data(), items * sizeof(float), cudaMemcpyHostToDevice);
    }
    if (count > 1) never<<<1, 1>>>(out);
    cudaEvent_t start, end;
    cudaEventCreate(&start), cudaEventCreate(&end);
    auto time = [&](auto kernel, dim3 grid, dim3 block, int n, float first) {
        float best = 1e9, elapsed, result;
        for (int run = 0; run < runs; run++) {
            cudaEventRecord(start);
            kernel<<<grid, block>>>(a, b, out, n);
            cudaEventRecord(end);
            cudaEventSynchronize(end);
            cudaEventElapsedTime(&elapsed, start, end);
            best = std::min(best, elapsed);
        }
        cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
        if (result == first) printf("best %f\n", best);
    };
    time(saxpy, items / 256, 256, items, 3.5f);
    time(matmul, {16, 16}, {16, 16}, 256, 256);
    time(reduce, items / 256, 256, items, 256);
    time(mandelbrot, {32, 32}, {16, 16}, 512, 1);
}
