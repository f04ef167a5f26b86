// Lanes call different functions through a table of pointers, and recurse to different depths.
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ int triangle(int n) { return n == 0 ? 0 : n + triangle(n - 1); }
__device__ int square(int n) { return n * n; }

__device__ int (*functions[])(int) = {fibonacci, triangle, square};

__global__ void calls(int *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = functions[i % 3](i % 13);
}
