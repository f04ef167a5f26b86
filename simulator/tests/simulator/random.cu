// Runs a random program. Each lane has STEPS steps: what to do, and to which of a few words. It prints each before it takes it.
#define STEPS 6
#define STEP(letter, deed) \
    case letter: \
        printf(#letter " %d %d %d\n", blockIdx.x, threadIdx.x, step); \
        deed; \
        break;

template <bool has_warp_operations, bool has_releases> __device__ __forceinline__ void interpret(unsigned *buffer) {
    __shared__ unsigned shared[8];
    for (int step = 0; step < STEPS; step++) {
        const unsigned *code = buffer + 16 + 2 * ((blockIdx.x * blockDim.x + threadIdx.x) * STEPS + step);
        unsigned kind = code[0] & 0xff, place = code[0] >> 8, operand = code[1];
        volatile unsigned *word = (place < 8 ? buffer : shared) + place % 8;
        if (kind == 'B') __syncthreads();
        switch (kind) {
            STEP('r', (void)+*word)
            STEP('w', *word = operand * 0x01010101)
            STEP('b', ((volatile char *)word)[operand / 2] = operand % 2)
            STEP('a', atomicAdd(word, 1))
            STEP('x', if (has_releases) atomicExch(word, 1))
            STEP('f', if (has_releases) __threadfence())
            STEP('W', if (has_warp_operations) __syncwarp(operand))
        }
    }
}

__global__ void plain(unsigned *buffer) { interpret<false, false>(buffer); }
__global__ void warps(unsigned *buffer) { interpret<true, false>(buffer); }
__global__ void locks(unsigned *buffer) { interpret<true, true>(buffer); }
