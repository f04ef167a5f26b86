__global__ void fill(int *out) {
    out[threadIdx.x] = 7;
}

__global__ void copy(const int *in, int *out) {
    *out = *in;
}

__global__ void greet() {
    printf("hello\n");
}

__global__ void chatter() {
    for (;;) printf("more\n");
}

__global__ void crash() {
    *(volatile int *)0 = 1;
}
