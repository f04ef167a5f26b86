// The loop of examples/qemu/firmware.c, as a kernel.
__device__ volatile unsigned total;

__device__ void accumulate(unsigned sample) {
    total += sample;
}

__global__ void start() {
    for (unsigned sample = 1;; sample++) accumulate(sample);
}
