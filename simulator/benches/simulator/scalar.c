// The arithmetic of kernels.cu as scalar loops, for qemu-riscv32. It talks as opencl.c does.

static float data[3][ITEMS];
static float *const a = data[0], *const b = data[1], *const out = data[2];

static void saxpy(int n) {
    for (int i = 0; i < n; i++) out[i] = 2.5f * a[i] + b[i];
}

static void matmul(int n) {
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++) {
            float sum = 0;
            for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
            out[row * n + column] = sum;
        }
}

static void reduce(int n) {
    for (int block = 0; block < n / 256; block++) {
        float sums[256];
        for (int t = 0; t < 256; t++) sums[t] = a[block * 256 + t];
        for (int span = 128; span > 0; span /= 2)
            for (int t = 0; t < span; t++) sums[t] += sums[t + span];
        out[block] = sums[0];
    }
}

static void mandelbrot(int n) {
    for (int i = 0; i < n * n; i++) {
        float cx = 3.0f * (i % n) / n - 2.0f, cy = 3.0f * (i / n) / n - 1.5f, x = 0, y = 0;
        int count = 0;
        for (; count < 256 && x * x + y * y <= 4.0f; count++) {
            float next = x * x - y * y + cx;
            y = 2.0f * x * y + cy;
            x = next;
        }
        out[i] = count;
    }
}

enum { READ = 63, WRITE = 64, EXIT = 93, CLOCK_GETTIME = 403, MONOTONIC = 1 };

static long call(long number, long first, void *second, long third) {
    register long a7 asm("a7") = number, a0 asm("a0") = first, a1 asm("a1") = (long)second, a2 asm("a2") = third;
    asm volatile("ecall" : "+r"(a0) : "r"(a7), "r"(a1), "r"(a2) : "memory");
    return a0;
}

static void transfer(long number, int file, void *start, long bytes) {
    for (long done = 0, moved; done < bytes; done += moved)
        if ((moved = call(number, file, (char *)start + done, bytes - done)) <= 0) call(EXIT, 1, 0, 0);
}

static long long now(void) {
    long long time[2];
    call(CLOCK_GETTIME, MONOTONIC, time, 0);
    return time[0] * 1000000000 + time[1];
}

void _start(void) {
    transfer(READ, 0, data, 2 * sizeof data[0]);
    long long best = 0;
    for (int run = 0; run < RUNS; run++) {
        long long start = now();
        KERNEL(N);
        long long elapsed = now() - start;
        if (run == 0 || elapsed < best) best = elapsed;
    }
    transfer(WRITE, 1, &best, sizeof best);
    transfer(WRITE, 1, out, sizeof data[2]);
    call(EXIT, 0, 0, 0);
}
