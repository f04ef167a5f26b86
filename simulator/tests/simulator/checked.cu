// Each kernel runs as two blocks of 64 lanes. Comments mark the lines that a report must name.
#define T threadIdx.x
#define I (blockIdx.x * 64 + T)

__global__ void missing_barrier(int *out) {
    __shared__ int cells[64];
    cells[T] = 0;
    __syncthreads();
    cells[T] = T; // missing_barrier 1
    out[I] = cells[63 - T]; // missing_barrier 2
}

__global__ void barrier_in_one_block(int *out) {
    if (I == 0) out[0] = 1; // barrier_in_one_block 1
    __syncthreads();
    if (I == 64) out[1] = out[0]; // barrier_in_one_block 2
}

__global__ void lockstep(volatile int *out) {
    out[I] = T; // lockstep 1
    out[128 + I] = out[I ^ 1]; // lockstep 2
}

__global__ void atomic_and_plain(int *out) {
    atomicAdd(out, 1); // atomic_and_plain 1
    if (I == 127) out[1] = out[0]; // atomic_and_plain 2
}

__global__ void overlapping_bytes(int *out) {
    if (I == 0) ((char *)out)[3] = 1; // overlapping_bytes 1
    if (I == 40) out[1] = out[0]; // overlapping_bytes 2
}

__global__ void half_locked(int *out) {
    if (I == 0) {
        while (atomicCAS(out, 0, 1)) {}
        out[1] = 5; // half_locked 1
        atomicExch(out, 0);
    }
    if (I == 64) out[2] = out[1]; // half_locked 2
}

__global__ void overwritten(volatile int *out) {
    out[128 + I] = out[0]; // overwritten 1
    if (I == 127) out[0] = 1; // overwritten 2
}

__global__ void unwritten_global(int *out) {
    out[I] = out[I + 128]; // global
}

__global__ void unwritten_shared(int *out) {
    __shared__ int cells[64];
    if (blockIdx.x == 0) cells[T] = 1;
    __syncthreads();
    out[I] = cells[T]; // shared
}

__global__ void unwritten_private(int *out) {
    volatile int own[4];
    own[T % 2] = 1;
    out[I] = own[T % 4]; // private
}

__global__ void warp_synchronised(int *out) {
    out[I] = T;
    __syncwarp();
    out[128 + I] = out[I ^ 1];
}

__global__ void neighbouring_bytes(char *out) { out[I] += T; }

__global__ void same_value(int *out) { out[0] = 1; }

__global__ void last_block_sums(volatile int *out) {
    __shared__ bool is_last;
    if (T == 0) {
        out[1 + blockIdx.x] = 7;
        __threadfence();
        is_last = atomicAdd(out, 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last) out[128 + T] = out[1] + out[2];
}

__global__ void padded_copy(int *out) {
    struct Padded { char tag; short value; } own = {1, 2};
    ((Padded *)out)[128 + I] = own;
}
