// Sorts each block's items with a bitonic network. The block's size is a power of two.
__global__ void bitonic(int *data) {
    __shared__ int items[1024];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    items[t] = data[i];
    __syncthreads();
    for (int run = 2; run <= blockDim.x; run *= 2) {
        for (int distance = run / 2; distance > 0; distance /= 2) {
            int other = t ^ distance;
            if (other > t && (items[t] > items[other]) == ((t & run) == 0)) {
                int own = items[t];
                items[t] = items[other];
                items[other] = own;
            }
            __syncthreads();
        }
    }
    data[i] = items[t];
}
