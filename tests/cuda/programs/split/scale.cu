__constant__ int factor = FACTOR;
__device__ int scale(int x) { return factor * x; }

// launch.cu has a kernel and a variable of the same names.
static __device__ int own = 100;
static __global__ void step(int *x) { *x += own; }
void add_hundred(int *x) { step<<<1, 1>>>(x); }
