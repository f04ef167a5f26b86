__device__ int twice(int x) { return 2 * x; }

__global__ void mirror(int *out) {
    __shared__ int cells[64];
    int t = threadIdx.x; // start
    if (t % 2)
        cells[t] = twice(t); // odd
    else
        cells[t] = t + 1000; // even
    __syncthreads(); // barrier
    out[blockIdx.x * 64 + t] = cells[63 - t]; // out
}

__device__ __noinline__ int descend(int n) { return n ? descend(n - 1) * 3 ^ n : 1; }

__global__ void reconverge(unsigned *out) {
    volatile int sink = 0;
    unsigned together = ~0u, t = threadIdx.x;
    if (__builtin_expect(t % 3 == 0, 0))
        sink = descend(t);
    together &= __activemask();
    for (int i = 0; i < 4; i++) {
        together &= __activemask();
        if ((t + i) % 4 == 0)
            continue;
        for (int j = 0; j < t; j++)
            sink += j;
    }
    switch (t % 6) {
    case 0: sink += 5; break;
    case 1: sink *= 3; break;
    case 2: sink = descend(2); break;
    case 3: sink ^= 9; break;
    case 4: sink -= t; break;
    }
    out[t] = together & __activemask();
}

__device__ void spin_until_set(volatile int *flag, int setter) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    while (i == 0 && !*flag) {} // spin
    if (i == setter)
        *flag = 1;
}

template <int setter> __global__ void wait_for(volatile int *flag) { spin_until_set(flag, setter); }
template __global__ void wait_for<1>(volatile int *);
template __global__ void wait_for<63>(volatile int *);
template __global__ void wait_for<400>(volatile int *);

__global__ void careless(int *out) {
    out[0] = threadIdx.x + 1;
    out[threadIdx.x] = 7;
}
