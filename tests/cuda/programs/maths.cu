// The device's maths against the host's C library, which works in `long double` and rounds as it is told.
#include <cfenv>
#include <cfloat>
#include <cmath>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "check.h"

const double INPUTS[] = {0, -0.0, 1e-310, 1e-40, 1e-9, 0.1, -0.3, 0.5, -0.75, 0.999, 1, -1, 1.5, 2.5, -3.5, 7.25, 20.1, -26.5, 80, 1e10, 1e300, INFINITY, -INFINITY, NAN};
const int COUNT = sizeof INPUTS / sizeof *INPUTS;

template <class T, class F> __global__ void apply(const T *in, double *out, F f) {
    out[blockIdx.x * COUNT + threadIdx.x] = f(in[threadIdx.x], in[blockIdx.x]);
}

// Within `ulps` places, or the very same if that is 0.
template <class T, class F, class G> void compare(const char *name, int ulps, F on_device, G on_host) {
    static T *in = managed<T>(COUNT);
    static double *out = managed<double>(COUNT * COUNT);
    for (int i = 0; i < COUNT; i++) in[i] = INPUTS[i];
    RUN(apply<<<COUNT, COUNT>>>(in, out, on_device));
    for (int i = 0; i < COUNT * COUNT; i++) {
        T x = in[i % COUNT], y = in[i / COUNT], expected = on_host(x, y), got = out[i];
        T place = std::nextafter(std::fabs(expected), (T)INFINITY) - std::fabs(expected);
        bool is_same = got == expected ? std::signbit(got) == std::signbit(expected) || ulps : got != got && expected != expected;
        if (!is_same && !(std::fabs(got - expected) <= ulps * place)) printf("%s(%a, %a) is %a, not %a\n", name, x, y, got, expected), exit(1);
    }
}

#define AGAINST(T, ulps, device, host) \
    compare<T>(#device, ulps, [] __device__(T x, T y) { return device; }, [](long double x, long double y) { return host; });
#define BOTH(ulps, name, arguments, host) AGAINST(float, ulps, name##f arguments, host) AGAINST(double, ulps, name arguments, host)
#define UNARY(ulps, name) BOTH(ulps, name, (x), name##l(x))
#define BINARY(ulps, name) BOTH(ulps, name, (x, y), name##l(x, y))

template <class T> T rounded(int mode, T x, T y, char operation) {
    volatile T a = x, b = y;
    fesetround(mode);
    volatile T result = operation == '+' ? a + b : operation == '*' ? a * b : operation == '/' ? a / b : operation == 'f' ? std::fma(a, b, a) : std::sqrt(a);
    fesetround(FE_TONEAREST);
    return result;
}
#define DIRECTED(suffix, mode) \
    AGAINST(float, 0, __fadd_##suffix(x, y), rounded<float>(mode, x, y, '+')) \
    AGAINST(double, 0, __dmul_##suffix(x, y), rounded<double>(mode, x, y, '*')) \
    AGAINST(double, 0, __ddiv_##suffix(x, y), rounded<double>(mode, x, y, '/')) \
    AGAINST(float, 0, __fmaf_##suffix(x, y, x), rounded<float>(mode, x, y, 'f')) \
    AGAINST(float, 0, __fsqrt_##suffix(x), rounded<float>(mode, x, y, 's'))

__device__ bool near(double a, double b, double error = 1e-14) { return fabs(a - b) <= error * fabs(b); }

__global__ void identities(double tenth, float nan) {
    for (double x : {1e-300, 1e-20, tenth, 0.5, 0.75, 0.999999}) {
        assert(near(erf(erfinv(x)), x) && near(erf(erfinv(-x)), -x) && near(erfc(erfcinv(x)), x, 1e-12) && near(normcdf(normcdfinv(x)), x, 1e-12));
        assert(x < 1e-30 || near(erfinvf(x), erfinv((double)(float)x), 1e-7));
    }
    assert(isinf(erfinv(10 * tenth)) && isnan(erfinv(2.0)) && normcdfinv(0.5) == 0 && near(erfcx(30.0), 0.018795888861416751));
    assert(near(cyl_bessel_i0(10 * tenth), 1.2660658777520084) && near(cyl_bessel_i1(-2.0), -1.5906368546373291));
    assert(near(j0(1.0), 0.76519768655796655) && near(yn(2, 3.0), -0.16040039348492373) && cospi(2.5) == 0 && sinpi(-3.5) == 1);
    assert(norm3d(1, 2, 2) == 3 && rhypotf(3, 4) == 0.2f && rcbrt(8.0) == 0.5 && rsqrtf(4) == 0.5f);
    int part;
    assert(frexp(80 * tenth, &part) == 0.5 && part == 4 && remquof(7, 2, &part) == -1 && part == 4 && ilogb(nextafter(8.0, 0.0)) == 2);
    assert(__float2int_rn(nan) == 0 && __float2int_rd(-0.5f) == -1 && __float2uint_rz(-3) == 0 && __double2int_ru(1e20) == INT_MAX);
    assert(__ll2float_ru((1ll << 40) + 1) == 0x1.000002p40f && __ull2double_rd(~0ull) == 0x1.fffffffffffffp63 && __double2float_rz(tenth) < tenth);
    assert(__hiloint2double(__double2hiint(tenth), __double2loint(tenth)) == tenth && llround(-2.5) == -3 && lrintf(2.5f) == 2);
    assert(__mul64hi(-1, 1) == -1 && __umul64hi(~0ull, ~0ull) == ~1ull && __fns(0xf0, 0, 2) == 5 && __rhadd(INT_MAX, INT_MAX) == INT_MAX);
    assert(__vaddus4(0xff01, 0x0202) == 0xff03 && __vsadu4(0x0105, 0x0401) == 7 && __vcmpgts2(0x10001, 0xffff0002) == 0xffff0000);
    assert(__dp4a(0x01ff0203, 0x01010101, 10) == 15 && cuCabs(cuCdiv(make_cuDoubleComplex(3, 4), make_cuDoubleComplex(0, 1))) == 5);
}

__global__ void small_floats(half *sum, __nv_bfloat162 *pair) {
    half one = 1, third = one / half(3.0f);
    assert(__half_as_ushort(third) == 0x3555 && (float)(half(2048) + one) == 2048 && __hisinf(half(65520.0f)) && hsqrt(half(9)) == half(3));
    half2 both = __hfma2(__floats2half2_rn(1.5f, -2), __float2half2_rn(2), __half2half2(one));
    assert(__low2float(both) == 4 && __high2float(both) == -3 && __hbgt2(__habs2(both), __half2half2(one)));
    assert(__half2int_rn(__shfl_xor_sync(~0u, half((int)threadIdx.x), 1)) == (threadIdx.x ^ 1));
    assert(__low2float(__shfl_sync(~0u, __floats2half2_rn(threadIdx.x, 0), 5)) == 5);
    assert(__bfloat16_as_ushort(__float2bfloat16(1.00390625f)) == 0x3f80 && (float)(__nv_bfloat16(3) * __nv_bfloat16(0.5f)) == 1.5f);
    atomicAdd(sum + 1, half(0.5f));
    atomicAdd(pair, __floats2bfloat162_rn(1, -2));
}

int main() {
    UNARY(2, sin) UNARY(2, cos) UNARY(2, tan) UNARY(2, asin) UNARY(2, acos) UNARY(2, atan) UNARY(2, sinh) UNARY(2, cosh) UNARY(2, tanh)
    UNARY(2, asinh) UNARY(2, acosh) UNARY(2, atanh) UNARY(1, exp) UNARY(1, exp2) UNARY(2, exp10) UNARY(1, expm1) UNARY(1, log)
    UNARY(1, log2) UNARY(1, log10) UNARY(1, log1p) UNARY(1, cbrt) UNARY(2, erf) UNARY(4, erfc) UNARY(10, tgamma) UNARY(4, lgamma)
    UNARY(0, sqrt) UNARY(0, floor) UNARY(0, ceil) UNARY(0, trunc) UNARY(0, round) UNARY(0, rint) UNARY(0, logb) UNARY(0, fabs)
    BINARY(2, pow) BINARY(2, atan2) BINARY(2, hypot) BINARY(0, fmod) BINARY(0, remainder) BINARY(1, fmin) BINARY(1, fmax) BINARY(1, fdim)
    AGAINST(float, 0, nextafterf(x, y), nextafterf(x, y))
    AGAINST(double, 0, nextafter(x, y), nextafter((double)x, (double)y))
    // The standard library's own overloads.
    AGAINST(float, 2, std::sin(x), sinl(x)) AGAINST(float, 2, std::pow(x, y), powl(x, y)) AGAINST(float, 0, floor(x), floorl(x))
    AGAINST(double, 1, std::exp(x), expl(x)) AGAINST(float, 0, isnan(x) + 2 * isinf(y), (x != x) + 2 * (fabsl(y) > DBL_MAX))
    DIRECTED(rz, FE_TOWARDZERO) DIRECTED(rd, FE_DOWNWARD) DIRECTED(ru, FE_UPWARD)
    RUN(identities<<<1, 1>>>(0.1, NAN));

    half *sum = managed<half>(2);
    __nv_bfloat162 *pair = managed<__nv_bfloat162>(1);
    sum[0] = sum[1] = 0, *pair = __floats2bfloat162_rn(0, 0);
    RUN(small_floats<<<2, 32>>>(sum, pair));
    CHECK((float)sum[0] == 0 && (float)sum[1] == 32 && __low2float(*pair) == 64 && __high2float(*pair) == -128);
    puts("ok");
}
