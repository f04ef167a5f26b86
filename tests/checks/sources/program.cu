// A CUDA program with one mistake for each first argument.
#include <cstdio>
#include <cstring>
#include <nvtx3/nvToolsExtMem.h>
#include <unistd.h>

struct Padded { int count; double weight; };
__constant__ int table[4];

__device__ __noinline__ void put(int *out, int index) { out[index] = index; } // @put
__global__ void fill(int *out) { put(out, threadIdx.x); __syncwarp(); } // @fill
__global__ void copy(int *to, const int *from) { to[threadIdx.x] = from[threadIdx.x]; } // @copy
__global__ void add(int *out) { out[0] += 1; } // @add
__global__ void pad(Padded *out) { out[threadIdx.x].count = 1, out[threadIdx.x].weight = 2; }
__global__ void vectors(float4 *out) { out[0] = out[1]; } // @vectors
__global__ void constant(int index) { table[index] = 1; }
__global__ void dynamic() {
    extern __shared__ int row[];
    row[threadIdx.x] = 1;
}
__global__ void neighbours(int *out) {
    __shared__ int first[8], second[8];
    first[threadIdx.x] = second[threadIdx.x % 8] = 1;
}
__global__ void heap(int *out, int count, bool reads_late, bool frees) {
    volatile int *own = (int *)malloc(12); // @malloc
    for (int i = 0; i < count; i++) own[i] = 1; // @heap
    out[threadIdx.x] = 2 * own[2];
    if (frees) free((void *)own);
    if (reads_late) out[threadIdx.x] = own[0];
}
__global__ void spin(volatile int *started) {
    for (*started = 1;;) {} // @spin
}

// Of four launches into a pool, all but the first are wrong.
void use_pool(int *pool) {
    nvtxMemVirtualRangeDesc_t all = {256, pool}, part = {32, pool + 4};
    nvtxMemHeapDesc_t heap = {.usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR, .type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS, .typeSpecificDesc = &all};
    nvtxMemRegionsRegisterBatch_t regions = {0, 0, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, nvtxMemHeapRegister(0, &heap), 1, sizeof part, &part};
    nvtxMemRegionsRegister(0, &regions);
    fill<<<1, 8>>>(pool + 4);
    fill<<<1, 9>>>(pool + 4);
    nvtxMemPermissionsAssignRegionDesc_t reading = {NVTX_MEM_PERMISSIONS_REGION_FLAGS_READ, NVTX_MEM_REGION_REF_TYPE_POINTER, {pool + 4}};
    nvtxMemPermissionsAssignBatch_t permissions = {.regionCount = 1, .regionElementSize = sizeof reading, .regionElements = &reading};
    nvtxMemPermissionsAssign(0, &permissions);
    add<<<1, 1>>>(pool + 4);
    nvtxMemHeapReset(0, regions.heap);
    add<<<1, 1>>>(pool + 4);
}

int main(int, char **argv) {
    auto is = [&](const char *name) { return strcmp(argv[1], name) == 0; };
    int host[64] = {}, *a, *b;
    cudaMalloc(&a, sizeof host); // @allocate
    cudaMalloc(&b, sizeof host);
    if (is("bounds") || is("two")) fill<<<1, 65>>>(a); // @launch
    if (is("vectors") || is("two")) vectors<<<1, 1>>>((float4 *)(a + 1));
    if (is("host")) copy<<<1, 32>>>(a, host);
    if (is("constant")) constant<<<1, 1>>>(2);
    if (is("dynamic")) dynamic<<<1, 32, 32>>>();
    if (is("neighbours")) neighbours<<<1, 9>>>(a);
    if (!strncmp(argv[1], "heap", 4)) heap<<<1, 2>>>(a, 3, false, true);
    if (is("heap-past")) heap<<<1, 1>>>(a, 4, false, true);
    if (is("heap-unwritten")) heap<<<1, 9>>>(a, 2, false, true);
    if (is("heap-freed")) heap<<<1, 1>>>(a, 3, true, true);
    if (is("heap-leak")) heap<<<1, 2>>>(a, 3, false, false);
    if (is("pool")) use_pool(a);
    if (is("race")) {
        cudaMemset(a, 0, 4);
        for (int i = 0; i < 3; i++) add<<<2, 1>>>(a); // @race
    }
    if (is("half") || is("moved") || is("sound")) {
        fill<<<1, 32>>>(a);
        if (is("moved")) cudaMemcpy(b, a, sizeof host, cudaMemcpyDeviceToDevice);
        else copy<<<1, 64>>>(b, a);
        cudaMemcpy(host, b, is("sound") ? 128 : 256, cudaMemcpyDeviceToHost); // @back
        pad<<<1, 16>>>((Padded *)a);
        cudaMemcpy(host, a, sizeof host, cudaMemcpyDeviceToHost);
    }
    if (is("spin")) {
        volatile int *started;
        cudaMallocManaged(&started, 4);
        spin<<<1, 1>>>(started);
        while (!*started) {}
        puts("started"), fflush(stdout);
        for (;;) pause();
    }
    cudaFree(b);
    if (is("reset")) cudaDeviceReset();
    else if (!is("leak")) cudaFree(a);
}
