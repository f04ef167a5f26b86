// The benchmark's kernels. kernels.cl and scalar.c do the same arithmetic.

__global__ void saxpy(const float *a, const float *b, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 2.5f * a[i] + b[i];
}

__global__ void matmul(const float *a, const float *b, float *out, int n) {
    __shared__ float left[16][16], right[16][16];
    int x = threadIdx.x, y = threadIdx.y;
    int column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
    float sum = 0;
    for (int tile = 0; tile < n; tile += 16) {
        left[y][x] = a[row * n + tile + x];
        right[y][x] = b[(tile + y) * n + column];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    out[row * n + column] = sum;
}

__global__ void reduce(const float *a, const float *b, float *out, int n) {
    __shared__ float sums[256];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    sums[t] = i < n ? a[i] : 0;
    __syncthreads();
    for (int span = blockDim.x / 2; span > 0; span /= 2) {
        if (t < span) sums[t] += sums[t + span];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = sums[0];
}

__global__ void mandelbrot(const float *a, const float *b, float *out, int n) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float cx = 3.0f * column / n - 2.0f, cy = 3.0f * row / n - 1.5f, x = 0, y = 0;
    int count = 0;
    for (; count < 256 && x * x + y * y <= 4.0f; count++) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
    }
    out[row * n + column] = count;
}
