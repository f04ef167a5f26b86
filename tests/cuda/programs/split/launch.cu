extern __constant__ int factor;
__device__ int scale(int x);

static __device__ int own = 1;
static __global__ void step(int *x) { *x = scale(*x) + own; }

void scale_twice(int *x) {
    step<<<1, 1>>>(x);
    int ten = 10;
    cudaMemcpyToSymbol(factor, &ten, sizeof ten);
    cudaMemcpyToSymbol(own, &ten, sizeof ten);
    step<<<1, 1>>>(x);
}
