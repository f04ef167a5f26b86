// kernels.cu, spelled in OpenCL C.

kernel void saxpy(global const float *a, global const float *b, global float *out, int n) {
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i < n) out[i] = 2.5f * a[i] + b[i];
}

kernel void matmul(global const float *a, global const float *b, global float *out, int n) {
    local float left[16][16], right[16][16];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_group_id(0) * 16 + x, row = get_group_id(1) * 16 + y;
    float sum = 0;
    for (int tile = 0; tile < n; tile += 16) {
        left[y][x] = a[row * n + tile + x];
        right[y][x] = b[(tile + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + column] = sum;
}

kernel void reduce(global const float *a, global const float *b, global float *out, int n) {
    local float sums[256];
    int t = get_local_id(0), i = get_group_id(0) * get_local_size(0) + t;
    sums[t] = i < n ? a[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int span = get_local_size(0) / 2; span > 0; span /= 2) {
        if (t < span) sums[t] += sums[t + span];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) out[get_group_id(0)] = sums[0];
}

kernel void mandelbrot(global const float *a, global const float *b, global float *out, int n) {
    int column = get_group_id(0) * get_local_size(0) + get_local_id(0), row = get_group_id(1) * get_local_size(1) + get_local_id(1);
    float cx = 3.0f * column / n - 2.0f, cy = 3.0f * row / n - 1.5f, x = 0, y = 0;
    int count = 0;
    for (; count < 256 && x * x + y * y <= 4.0f; count++) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
    }
    out[row * n + column] = count;
}
