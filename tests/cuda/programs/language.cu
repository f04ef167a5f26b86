#include <algorithm>
#include <iostream>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "check.h"

using namespace std;

struct Empty {};
struct Mixed { char tag; double weight; float4 four; int *out; };
struct alignas(64) Aligned { int items[40]; };
enum class Colour : unsigned char { red, green = 200 };

// More than the registers hold, of every kind. Each lane may change its own copy of a struct.
__global__ void arguments(bool flag, char c, unsigned char u, short s, unsigned w, Colour colour, Empty, Mixed mixed, size_t size,
                          Aligned aligned, float f0, double d1, float f2, double d3, float f4, double d5, float f6, double d7,
                          float f8, double d9, long long last) {
    mixed.weight += threadIdx.x, aligned.items[threadIdx.x] += 1;
    __syncthreads();
    assert(flag && c == -3 && u == 250 && s == -300 && w == 4000000000u && colour == Colour::green && size == 5000000000);
    assert(mixed.tag == 'x' && mixed.weight == 0.1 + threadIdx.x && mixed.four.w == 4 && (size_t)&aligned % 64 == 0);
    assert(aligned.items[threadIdx.x] == threadIdx.x + 1 && aligned.items[(threadIdx.x + 1) % 40] == (threadIdx.x + 1) % 40);
    assert(f0 + d1 + f2 + d3 + f4 + d5 + f6 + d7 == 28 && f8 == 8 && d9 == 9.1 && last == -6000000000);
    atomicAdd(mixed.out, 1);
}

template <class F> __global__ void each(int count, F f) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) f(i);
}

__host__ __device__ int side() {
#ifdef __CUDA_ARCH__
    return 1;
#else
    return 0;
#endif
}

struct Shape {
    __device__ virtual double area() const = 0;
    __device__ virtual ~Shape() {}
};
struct Square : Shape {
    double side;
    __device__ Square(double side) : side(side) {}
    __device__ double area() const override { return side * side; }
};
struct Dot : Shape {
    __device__ double area() const override { return 0.1; }
};

__global__ void make_shapes(Shape **shapes) { shapes[threadIdx.x] = threadIdx.x % 2 ? (Shape *)new Square(threadIdx.x) : new Dot; }
__global__ void use_shapes(Shape **shapes, double *total) {
    assert(shapes[threadIdx.x]->area() == (threadIdx.x % 2 ? threadIdx.x * threadIdx.x : 0.1));
    atomicAdd(total, threadIdx.x % 2 ? shapes[threadIdx.x]->area() : 0);
    delete shapes[threadIdx.x];
}

// Together the rounds ask for far more than the heap has, so freed chunks must be joined and used again.
__global__ void churn() {
    for (int round = 1; round < 6; round++) {
        int *own = (int *)malloc(round * 20000 + threadIdx.x);
        assert(own && (size_t)own % 16 == 0);
        own[0] = own[round * 5000 - 1] = threadIdx.x;
        __syncthreads();
        assert(own[0] == threadIdx.x && own[round * 5000 - 1] == threadIdx.x);
        free(own);
        __syncthreads();
    }
    assert(!malloc(9 << 20));
}

extern __shared__ char at_file_scope[];
template <class T> struct Dynamic {
    __device__ operator T *() {
        extern __shared__ int words[];
        return (T *)words;
    }
};

template <class T, int Size> __global__ void __launch_bounds__(Size) reverse_and_sum(T *items) {
    __shared__ T fixed[Size];
    T *dynamic = Dynamic<T>();
    fixed[threadIdx.x] = dynamic[threadIdx.x] = items[threadIdx.x];
    __syncthreads();
    assert((void *)dynamic == at_file_scope && __isShared(dynamic) && __isShared(fixed) && __isGlobal(items) && __isLocal(&dynamic));
    items[threadIdx.x] = fixed[Size - 1 - threadIdx.x] + dynamic[0];
}

// Every lane stores the same value first, so a compiler that took `flag` for a local variable would be wrong.
static __global__ void one_tells_all() {
    __shared__ int flag, *place;
    flag = 0, place = &flag;
    __syncthreads();
    if (threadIdx.x == 37) *place = 5;
    __syncthreads();
    assert(flag == 5);
}

__constant__ double weights[3] = {1, 2, 3};
__constant__ int never_used[4];
static __device__ int counter = 10;
__device__ __managed__ int total = 7;
__managed__ float halves[8];
__device__ __noinline__ int twice(int x) { return 2 * x; }
__device__ int (*chosen)(int) = twice;
namespace inner {
__global__ void variables(float *same, int (*function)(int)) {
    assert(__isConstant(weights) && weights[0] == 1 && weights[1] == 0.25 && __ldg(&counter) == 10);
    total += function(counter++);
    halves[1] = same[0] + 0.5f;
    same[2] = 3;
}
} // namespace inner

extern "C" __global__ void types(char minus_one) {
    static_assert(alignof(float4) == 16 && alignof(int2) == 8 && alignof(double2) == 16 && sizeof(float3) == 12, "");
    assert(minus_one < 0 && sizeof(long) == 8 && min(-1, 2) == -1 && max(0.5f, 2.0) == 2 && std::abs(-2.5f) == 2.5f);
    assert(abs(-5000000000 * minus_one) == 5000000000 && std::pow(2, -minus_one) == 2 && (((__int128)7 << 70) / -minus_one) >> 70 == 7);
    // C++ leaves these undefined, but a GPU does not.
    volatile int width = 32;
    volatile float nan = NAN;
    assert((1u << width) - 1 == ~0u && -8 >> width == -1 && ~0ull >> 2 * width == 0 && 1ll << width == 0x100000000 && (int)nan == 0);
    assert(isnan((double)nan) && __isnanf(nan) && !isinf(1e300 * minus_one));
    int count = printf("%d %5.2f %s %lld %c %#x %zu %%\n", -1, 2.5f, "text", -5000000000ll, 'c', 255, sizeof(Mixed));
    assert(count == 7);
}

__global__ void wide_atomics(unsigned long long *wide, long long *least, unsigned short *narrow) {
    __shared__ unsigned long long own;
    if (threadIdx.x == 0) own = 0;
    __syncthreads();
    // Both halves change at once, so they are always equal.
    unsigned long long old = atomicAdd(wide, 0x100000001ull);
    assert(old >> 32 == (unsigned)old);
    atomicMin(least, -(long long)old);
    for (unsigned long long seen = 0; (old = atomicCAS(&own, seen, seen + (1ull << 31))) != seen;) seen = old;
    for (unsigned short seen = 0, was; (was = atomicCAS(narrow + 1, seen, (unsigned short)(seen + 1))) != seen;) seen = was;
    __syncthreads();
    assert(own == 1ull * blockDim.x << 31 && __match_any_sync(~0u, (long long)(threadIdx.x % 2) << 40) == 0x55555555u << threadIdx.x % 2);
}

// C++ leaves these undefined, and nvcc's programs get away with them.
#pragma clang diagnostic ignored "-Wreturn-type"
__host__ __device__ int forgets_to_return(int *place) { *place = 1; }
__global__ void slips(int *out, float large, double larger) {
    forgets_to_return(out);
    asm volatile("// only a comment");
    unsigned char byte = large;
    short half = larger;
    out[1] = byte, out[2] = half;
    volatile unsigned long long widened = (unsigned)(large * 1e7f);
    assert(widened == 3000000000 && (unsigned)(large * 1e9f) == ~0u && __float2uint_rn(large * 1e7f) + 0ull == widened);
    assert(__vimax3_s32(-3, -1, -2) == -1 && __vimin3_u32(3, ~0u, 2) == 2 && __viaddmax_s32_relu(-5, 2, -1) == 0);
    assert(__viaddmin_s16x2(0x7fff0001, 0x00010002, 0x00050005) == 0x80000003 && __vimax_s16x2_relu(0xffff0001, 0xfffe0002) == 2);
}

// Kernels and variables are ready before a global's constructor runs.
__constant__ int early_amount;
__global__ void early_kernel(int *out) { *out = early_amount + 1; }
struct Early {
    int *result = managed<int>(3);
    Early() {
        int amount = 7;
        OK(cudaMemcpyToSymbol(early_amount, &amount, sizeof amount));
        RUN(early_kernel<<<1, 1>>>(result));
    }
} early;

int main() {
    CHECK(total == 7 && side() == 0);
    int *out = managed<int>(100);
    Aligned aligned;
    iota(aligned.items, aligned.items + 40, 0);
    *out = 0;
    RUN(arguments<<<2, 40>>>(true, -3, 250, -300, 4000000000u, Colour::green, {}, {'x', 0.1, {1, 2, 3, 4}, out}, 5000000000, aligned,
                             0, 1, 2, 3, 4, 5, 6, 7, 8, 9.1, -6000000000));
    CHECK(*out == 80);

    double scale = 1.5;
    RUN(each<<<3, 7>>>(100, [=] __device__(int i) { out[i] = i * scale + side(); }));
    CHECK(out[0] == 1 && out[99] == 149);

    Shape **shapes;
    double *area = managed<double>(1);
    OK(cudaMalloc(&shapes, 8 * sizeof *shapes));
    *area = 0;
    make_shapes<<<1, 8>>>(shapes);
    RUN(use_shapes<<<1, 8>>>(shapes, area));
    CHECK(*area == 1 + 9 + 25 + 49);
    RUN(churn<<<1, 40>>>());

    double *items = managed<double>(64);
    iota(items, items + 64, 0.5);
    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    RUN(reverse_and_sum<double, 64><<<1, 64, 64 * sizeof(double), stream>>>(items));
    CHECK(items[0] == 64 && items[63] == 1);
    RUN(one_tells_all<<<1, 64>>>());

    vector<double> quarter = {0.25};
    int (*function)(int), count;
    OK(cudaMemcpyToSymbol(weights, quarter.data(), sizeof(double), sizeof(double)));
    OK(cudaMemcpyToSymbol(never_used, out, sizeof never_used));
    OK(cudaMemcpyFromSymbol(&function, chosen, sizeof function));
    total = 100, halves[0] = 2;
    RUN(inner::variables<<<1, 1>>>(halves, function));
    OK(cudaMemcpyFromSymbol(&count, counter, sizeof count));
    CHECK(total == 120 && count == 11 && halves[1] == 2.5f && halves[2] == 3);

    CHECK(*early.result == 8);
    RUN(slips<<<1, 1>>>(early.result, 300.f, 40000.));
    forgets_to_return(&count);
    CHECK(count == 1 && early.result[0] == 1 && early.result[1] == 44 && early.result[2] == -25536);

    RUN(types<<<1, 1>>>(-1));
    auto *wide = managed<unsigned long long>(3);
    fill(wide, wide + 3, 0);
    RUN(wide_atomics<<<8, 64>>>(wide, (long long *)wide + 1, (unsigned short *)(wide + 2)));
    CHECK(wide[0] == 512 * 0x100000001ull && (long long)wide[1] == -511 * 0x100000001ll && wide[2] == 512 << 16);
    cout << *make_shared<string>("ok") << endl;
}
