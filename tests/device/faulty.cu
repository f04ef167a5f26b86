// Each kernel takes a buffer of 255 bytes, and runs as two blocks of 64 lanes. One lane of the second is at fault.
#define CULPRIT (blockIdx.x == 1 && threadIdx.x == 37)

__global__ void one_byte_past(char *out) {
    out[CULPRIT ? 255 : 254] = 1;
}

__global__ void across_the_end(int *out) {
    out[threadIdx.x % 63] = out[CULPRIT ? 63 : 0];
}

__global__ void before_the_start(int *out) {
    atomicAdd(out - CULPRIT, 1);
}

__global__ void huge_index(int *out) {
    out[CULPRIT ? 100000 : 0] = 1;
}

__global__ void null_pointer(int *out) {
    int *volatile pointer = CULPRIT ? nullptr : out;
    pointer[2] = 1;
}

__global__ void past_shared(int *out) {
    __shared__ int cells[64];
    cells[threadIdx.x + 27 * CULPRIT] = 1;
}

extern "C" __global__ void before_shared(int *out) {
    __shared__ int cells[64];
    cells[threadIdx.x - 38 * CULPRIT] = 1;
}

__global__ void misaligned(char *out) {
    *(volatile int *)(out + 2 * CULPRIT) = 1;
}

__global__ void inside_memcpy(char *out) {
    memcpy(out, out + 128, CULPRIT ? 128 : 1);
    *out = 1;
}

__device__ __noinline__ int endless(volatile int *outer) { volatile int inner = *outer; return endless(&inner) + inner; }

__global__ void stack_overflow(int *out) {
    if (CULPRIT) *out = endless(out);
}

__global__ void foreign_private(int *out) {
    __shared__ volatile int *published;
    volatile int own = 1;
    if (threadIdx.x == 3) published = &own;
    __syncthreads();
    if (CULPRIT) *out = *published;
}

__global__ void read_only(int *out) {
    if (CULPRIT) *(volatile char *)"constant" = 1;
}

__global__ void bad_jump(int *out) {
    if (CULPRIT) ((void (*)())out)();
    *out = 1;
}

__global__ void illegal(int *out) {
    if (CULPRIT) asm volatile("ecall");
}

__global__ void failed_assert(int *out) {
    assert(threadIdx.x + 64 * blockIdx.x != 101);
}

__global__ void split_barrier(int *out) {
    if (CULPRIT) {
        __syncthreads();
        out[0] = 1;
    } else {
        out[1] = __syncthreads_count(1);
    }
}

__global__ void absent_voter(int *out) {
    if (CULPRIT)
        *out = __ballot_sync(~0u, 1);
    __syncthreads();
}
