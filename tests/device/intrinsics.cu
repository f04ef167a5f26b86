// What has no twin on the host checks itself, with `assert`. Blocks are 40 lanes, so the second warp is partial.
#include <cuda_runtime.h>

__global__ void warps() {
    int t = threadIdx.x, lane = t % warpSize, size = t < 32 ? 32 : 8;
    unsigned all = t < 32 ? ~0u : 0xff, even = all & 0x55555555;
    assert(__shfl_sync(all, t, 3) == t - lane + 3);
    assert(__shfl_sync(all, t, 1, 4) == t / 4 * 4 + 1);
    assert(__shfl_up_sync(all, t, 2, 8) == (t % 8 < 2 ? t : t - 2));
    assert(__shfl_down_sync(all, 0.5f * t, 3, 8) == 0.5f * (t % 8 < 5 ? t + 3 : t));
    assert(__shfl_xor_sync(all, (long long)t << 32 | t, 5) == ((long long)(t ^ 5) << 32 | (t ^ 5)));
    assert(__ballot_sync(all, t % 2 == 0) == even);
    assert(__any_sync(all, t == 35) == (t >= 32) && __all_sync(all, t != 35) == (t < 32));
    assert(__match_any_sync(all, t / 4) == 0xfu << lane / 4 * 4);
    assert(__reduce_add_sync(all, lane) == size * (size - 1) / 2);
    // Two groups work apart, and then meet from different instructions.
    if (t % 2 == 0) {
        assert(__ballot_sync(even, 1) == even);
        assert(__shfl_xor_sync(all, t, 1) == t + 1);
    } else {
        assert(__shfl_xor_sync(all, t, 1) == t - 1);
    }
    assert(__syncthreads_count(t % 4 == 0) == 10 && __syncthreads_or(t == 39) && !__syncthreads_and(t));
    if (t % 8 > 5) return;
    assert(__ballot_sync(~0u, 1) == (all & 0x3f3f3f3f));
    assert(__syncthreads_count(1) == 30);
}

struct Tally { int sum, least, most, swapped; unsigned bits, up, down; float real; unsigned long long wide; };
__device__ Tally everyone;

__device__ void tally(Tally *to, int t) {
    atomicAdd(&to->sum, 3 * t), atomicSub(&to->sum, t);
    atomicMin(&to->least, 5 - t), atomicMax(&to->most, t - 5);
    atomicOr(&to->bits, 1u << t % 16), atomicXor(&to->bits, t == 7 ? 1u << 20 : 0u), atomicAnd(&to->bits, ~(1u << 31));
    atomicInc(&to->up, 6u), atomicDec(&to->down, 6u);
    atomicAdd(&to->real, 0.25f), atomicAdd(&to->wide, 0xc0000000ull);
    for (int seen = 0, old; (old = atomicCAS(&to->swapped, seen, seen + 1)) != seen;) seen = old;
    __syncthreads();
    assert(to->sum == 40 * 39 && to->least == -34 && to->most == 34 && to->swapped == 40);
    assert(to->bits == 0x10ffff && to->up == 5 && to->down == 2 && to->real == 10 && to->wide == 30ull << 32);
}

__global__ void atomics() {
    __shared__ Tally block;
    if (threadIdx.x == 0) block = {};
    __syncthreads();
    tally(&block, threadIdx.x);
    tally(&everyone, threadIdx.x);
}

__global__ void scalars() {
    volatile unsigned x = 0x00f01200;
    volatile float half = 0.5f;
    assert(__popc(x) == 6 && __clz(x) == 8 && __ffs(x) == 10 && __brev(x) == 0x00480f00);
    assert(__umulhi(x, 1 << 16) == 0xf0 && __byte_perm(x, 0xab, 0x4012) == 0xab0012f0);
    assert(__float2int_rn(5 * half) == 2 && __float2int_ru(half) == 1 && __float2int_rd(-half) == -1);
    assert(rsqrtf(half * half) == 2 && sinpif(half) == 1 && cospif(half) == 0 && __saturatef(3 * half) == 1);
    assert(min(-1, 2) == -1 && max(half, 2) == 2 && abs(-half) == half);
}

// A kernel written before the device had these functions may have its own.
__device__ float erfinvf(float) { return 42; }
__device__ float y1;

struct Padded { float first; float4 rest; };
__device__ double total;
__device__ unsigned long long highest;

__global__ void as_in_cuda() {
#if !defined __CUDACC__ || !defined __CUDA_ARCH__
#error this is device code
#endif
    volatile int odd = 16777217, below_a_square = 4097 * 4097 - 1;
    volatile float tenth = 0.1f;
    volatile long long wide = -(1ll << 40) - odd;
    char minus_one = -1;
    assert(minus_one < 0 && sizeof(Padded) == 32 && tenth > 0.1 && sizeof(M_PI) == 8 && erfinvf(y1) == 42);
    assert((int)pow(3, 17) == 129140163 && (int)sqrt(below_a_square) == 4096 && (int)floor(odd) == odd && max(odd, 0.5) == odd);
    assert(sizeof(sin(tenth)) == 4 && sizeof(pow(tenth, 2)) == 8 && (long long)(wide * 0.5) == wide / 2 && abs(-0.1) == 0.1);
    assert(nextafterf(1, 2) == 1 + FLT_EPSILON && ilogbf(tenth) == -4 && isnan(nanf("")) && !isinf(1e300) && __float2int_rz(NAN) == 0);
    unsigned all = threadIdx.x < 32 ? ~0u : 0xff;
    assert(__match_any_sync(all, (long long)(threadIdx.x % 2) << 40) == (all & 0x55555555u << threadIdx.x % 2));
    atomicAdd(&total, 0x1p-30), atomicMax(&highest, (unsigned long long)threadIdx.x << 33);
    __syncthreads();
    assert(total == 40 * 0x1p-30 && highest == 39ull << 33);
}

// More arguments than the registers hold.
__global__ void arguments(int a, long long b, float c, unsigned d, int e, int f, int g, unsigned long long h, int i, long long j, const char *k, double l) {
    if (threadIdx.z == 1 && blockIdx.y == 2)
        printf("%d %lld %g %u %d %d %d %llu %d %lld %.2s %.17g in %d of %d\n", a, b, c, d, e, f, g, h, i, j, k, l, blockDim.z, gridDim.y);
}
