__device__ int total;

__global__ void spaces(int *values) {
    __shared__ int tile[64];
    int mine = 1000 + threadIdx.x;
    tile[threadIdx.x] = 100 * blockIdx.x + threadIdx.x;
    __syncthreads();
    if (threadIdx.x % 2)
        mine += tile[63 - threadIdx.x];
    else
        mine -= 1;
    values[blockIdx.x * 64 + threadIdx.x] = mine;
    atomicAdd(&total, 1);
}

__global__ void forever(int *values) {
    if (threadIdx.x + blockIdx.x == 0) printf("hello from a kernel that never ends\n");
    for (;;) atomicAdd(values, 1);
}

__global__ void overflow(int *values) {
    values[128 + threadIdx.x] = 1;
}

__global__ void greet(int *values) {
    printf("hello from lane %d\n", threadIdx.x);
}

__global__ void race(int *values) {
    values[0] = threadIdx.x;
}

__global__ void count(int *values) {
    atomicAdd(values, 1);
}

struct Particle {
    float mass;
    short charge[2];
};

__global__ void shapes(int *values) {
    Particle particle = {0.5f * threadIdx.x, {-1, (short)threadIdx.x}};
    Particle *pointer = &particle;
    values[threadIdx.x] = pointer->charge[1];
}

// The loop's body is shorter than a warp is wide.
__global__ void tight(int *values) {
    for (int i = 0; i < 3; i++)
        values[threadIdx.x] += 1;
}

__global__ void spin(int *values) {
    volatile int *flag = values;
    if (threadIdx.x == 32)
        *flag = 1;
    while (*flag == 0) {}
    values[1] = 7;
}

__global__ void bottomless(int *values) {
    int padding[200];
    padding[threadIdx.x] = 1;
    bottomless(padding);
}
