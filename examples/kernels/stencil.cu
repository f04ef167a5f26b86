// A seven-point Laplacian on the inside of an n by n by n cube, with a 3-D grid of 3-D blocks.
__constant__ float weights[2] = {-6.0f, 1.0f};

__global__ void stencil(int n, const float *in, float *out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (min(x, min(y, z)) < 1 || max(x, max(y, z)) > n - 2)
        return;
    int i = (z * n + y) * n + x;
    float around = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n];
    out[i] = weights[0] * in[i] + weights[1] * around;
}
