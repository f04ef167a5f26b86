__device__ int limit = 1000;
__device__ short table[4] = {-1, 2, -3, 4};

struct Counter {
    int limit;
    __device__ int next(int &count) {
        return count + limit + ::limit;
    }
};

__global__ void mixed(int *values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int negative = -i;
    unsigned low = i;
    unsigned char byte = 250 + i;
    long long wide = (long long)i << 31;
    float tenth = i * 0.1f;
    int &alias = negative;
    int *none = nullptr;
    Counter counter = {i};
    values[0] = counter.next(negative) + table[i % 4];
    if (threadIdx.x & 1)
        values[1] = 1;
    else
        values[1] = 0;
    for (int turn = 0; turn < 3; turn++)
        values[2] += turn;
    values[3] = 7;
}
