#include <cstdio>

__global__ void louder(short *samples) {
    short level = samples[threadIdx.x];
    level *= 3;
    if (level > 30000)
        level = 30000;
    samples[threadIdx.x] = level;
}

int main() {
    short sound[8] = {1000, 4000, 7000, 10500, 12000, 15000, 10200, 9000}, *samples;
    cudaMalloc(&samples, sizeof sound);
    cudaMemcpy(samples, sound, sizeof sound, cudaMemcpyHostToDevice);
    louder<<<1, 8>>>(samples);
    cudaMemcpy(sound, samples, sizeof sound, cudaMemcpyDeviceToHost);
    for (short sample : sound) printf("%d ", sample);
    printf("\n");
}
