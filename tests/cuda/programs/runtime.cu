#include <cstring>
#include <thread>
#include <vector>

#include "check.h"

__global__ void add(int *items, int amount) { items[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void __launch_bounds__(128) bounded() {}
__global__ void with_shared(int *out) {
    __shared__ int fixed[1024];
    extern __shared__ int dynamic[];
    fixed[threadIdx.x] = dynamic[15000] = 9;
    *out = fixed[0] + dynamic[15000];
}
__global__ void wait_for(volatile int *flag) {
    while (!*flag) __nanosleep(100);
}
__device__ int variable = 5;

void limits() {
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    CHECK(device.warpSize == 32 && device.maxThreadsPerBlock == 1024 && device.sharedMemPerBlock == 49152);
    FAILS(cudaErrorInvalidDevice, cudaSetDevice(1000));
    int *out = managed<int>(1), grid, block;
    for (dim3 shape : {dim3(1025), dim3(33, 32), dim3(1, 1, 65), dim3(0)}) FAILS(cudaErrorInvalidConfiguration, (add<<<1, shape>>>(out, 0), cudaPeekAtLastError()));
    for (dim3 shape : {dim3(0), dim3(1, 65536)}) FAILS(cudaErrorInvalidConfiguration, (add<<<shape, 1>>>(out, 0), cudaPeekAtLastError()));
    FAILS(cudaErrorInvalidValue, (bounded<<<1, 129>>>(), cudaPeekAtLastError()));
    FAILS(cudaErrorInvalidValue, (with_shared<<<1, 1, 45057>>>(out), cudaPeekAtLastError()));
    OK(cudaFuncSetAttribute(with_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536));
    RUN(with_shared<<<1, 1, 65536>>>(out));
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, with_shared));
    OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, bounded));
    CHECK(*out == 18 && attributes.sharedSizeBytes == 4096 && block == 128 && grid >= 1);
}

void memory() {
    const int COUNT = 50000, BYTES = COUNT * sizeof(int);
    std::vector<int> host(COUNT, 3);
    int *first, *second, *pinned, *mapped;
    OK(cudaMalloc(&first, BYTES));
    OK(cudaMallocAsync(&second, BYTES, 0));
    OK(cudaMallocHost(&pinned, BYTES));
    OK(cudaMemcpy(first, host.data(), BYTES, cudaMemcpyDefault));
    OK(cudaMemset(first + 1, 1, BYTES - 8));
    OK(cudaMemcpy(second, first, BYTES, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpy(pinned, second, BYTES, cudaMemcpyDeviceToHost));
    RUN(add<<<1, 1>>>(pinned, 1));
    CHECK(pinned[0] == 4 && pinned[COUNT - 2] == 0x01010101 && pinned[COUNT - 1] == 3);

    OK(cudaHostRegister(host.data(), BYTES, cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&mapped, host.data() + 2, 0));
    host[2] = 10;
    RUN(add<<<1, 1>>>(mapped, 1));
    CHECK(host[2] == 11 && host[3] == 3);
    OK(cudaHostUnregister(host.data()));

    cudaPointerAttributes attributes;
    for (auto [pointer, type] : {std::pair(first + 9, cudaMemoryTypeDevice), {pinned, cudaMemoryTypeHost}, {host.data(), cudaMemoryTypeUnregistered}})
        CHECK(cudaPointerGetAttributes(&attributes, pointer) == cudaSuccess && attributes.type == type);
    FAILS(cudaErrorInvalidValue, cudaMemcpy(first + 1, host.data(), BYTES, cudaMemcpyHostToDevice));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(host.data(), first, 4, cudaMemcpyHostToDevice));
    FAILS(cudaErrorInvalidValue, cudaMemset(host.data(), 0, 4));
    FAILS(cudaErrorInvalidValue, cudaFree(first + 1));
    FAILS(cudaErrorInvalidValue, cudaFree(pinned));
    FAILS(cudaErrorInvalidValue, cudaMemcpyToSymbol(variable, pinned, 8));
    FAILS(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(first, pinned, 4));
    FAILS(cudaErrorMemoryAllocation, cudaMalloc(&mapped, (size_t)1 << 50));
    OK(cudaFree(first));
    FAILS(cudaErrorInvalidValue, cudaFree(first));
    OK(cudaFreeAsync(second, 0));
    OK(cudaFreeHost(pinned));

    char text[2][3][4] = {{"abc", "def", "ghi"}, {"jkl", "mno", "pqr"}}, rows[2][2];
    cudaMemcpy3DParms copy = {};
    OK(cudaMalloc3D(&copy.dstPtr, copy.extent = make_cudaExtent(3, 3, 2)));
    copy.srcPtr = make_cudaPitchedPtr(text, 4, 3, 3), copy.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&copy));
    size_t pitch = copy.dstPtr.pitch;
    char *corner = (char *)copy.dstPtr.ptr + 4 * pitch + 1;
    OK(cudaMemset2D(corner, pitch, '-', 1, 2));
    OK(cudaMemcpy2D(rows, 2, corner, pitch, 2, 2, cudaMemcpyDeviceToHost));
    CHECK(pitch > 3 && memcmp(rows, "-o-r", 4) == 0);
    FAILS(cudaErrorInvalidPitchValue, cudaMemcpy2D(rows, 1, corner, pitch, 2, 2, cudaMemcpyDeviceToHost));
}

// A kernel waits for the host, so nothing behind it in the stream can have happened until the host lets it go.
void streams() {
    int *flag, *items;
    cudaStream_t first, second;
    cudaEvent_t start, end;
    OK(cudaMallocHost(&flag, 3 * sizeof(int)));
    OK(cudaMalloc(&items, sizeof(int)));
    OK(cudaMemset(items, 0, sizeof(int)));
    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&end));
    memset(flag, 0, 3 * sizeof(int));
    OK(cudaEventRecord(start, first));
    wait_for<<<1, 1, 0, first>>>(flag);
    add<<<1, 1, 0, first>>>(items, 42);
    OK(cudaEventRecord(end, first));
    OK(cudaStreamWaitEvent(second, end));
    OK(cudaMemcpyAsync(flag + 1, items, sizeof(int), cudaMemcpyDeviceToHost, second));
    OK(cudaLaunchHostFunc(second, [](void *data) { ((int *)data)[2] = ((int *)data)[1] + 1; }, flag));
    CHECK(cudaStreamQuery(second) == cudaErrorNotReady && cudaEventQuery(end) == cudaErrorNotReady && flag[1] == 0);
    *(volatile int *)flag = 1;
    OK(cudaStreamSynchronize(second));
    float milliseconds;
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    CHECK(flag[2] == 43 && milliseconds > 0 && cudaStreamQuery(first) == cudaSuccess);
    OK(cudaEventDestroy(end));
    OK(cudaStreamDestroy(first));
}

void threads() {
    std::vector<std::thread> all;
    for (int i = 0; i < 4; i++)
        all.emplace_back([] {
            int *own, sum;
            OK(cudaMalloc(&own, sizeof(int)));
            OK(cudaMemset(own, 0, sizeof(int)));
            for (int launch = 0; launch < 400; launch++) add<<<1, 1>>>(own, 1);
            OK(cudaMemcpy(&sum, own, sizeof sum, cudaMemcpyDeviceToHost));
            CHECK(sum == 400);
        });
    for (auto &thread : all) thread.join();
}

int main() {
    limits(), memory(), streams(), threads();
    int value = 6, *items = managed<int>(64), devices[] = {0, 1};
    OK(cudaInitDevice(0, 0, 0));
    OK(cudaSetValidDevices(devices, 1));
    FAILS(cudaErrorInvalidDevice, cudaSetValidDevices(devices, 2));
    cudaLaunchConfig_t shape = {};
    shape.gridDim = 2, shape.blockDim = 32, items[63] = 1;
    RUN(OK(cudaLaunchKernelEx(&shape, add, items, 'a')));
    CHECK(items[63] == 98);
    size_t room;
    OK(cudaOccupancyAvailableDynamicSMemPerBlock(&room, add, 4, 32));
    for (int more : {0, 1}) {
        OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(items, add, 32, room + more));
        CHECK(*items == 4 - more);
    }

    OK(cudaMemcpyToSymbol(variable, &value, sizeof value));
    OK(cudaDeviceReset());
    OK(cudaMemcpyFromSymbol(&value, variable, sizeof value));
    CHECK(value == 5);
    puts("ok");
}
