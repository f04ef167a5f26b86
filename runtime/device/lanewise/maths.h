// Single-precision maths. The names without an `f` take and return `float` too.
#pragma once

#ifndef INFINITY
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#endif
#define HUGE_VALF INFINITY
#define CUDART_INF_F INFINITY
#define CUDART_NAN_F NAN
#define CUDART_PI_F M_PI
#define M_E 2.718281828f
#define M_LOG2E 1.442695041f
#define M_LN2 0.693147181f
#define M_LN10 2.302585093f
#define M_PI 3.141592654f
#define M_PI_2 1.570796327f
#define M_PI_4 0.785398163f
#define M_1_PI 0.318309886f
#define M_2_PI 0.636619772f
#define M_2_SQRTPI 1.128379167f
#define M_SQRT2 1.414213562f
#define M_SQRT1_2 0.707106781f

// The special-function unit. The simulator's table gives the functions these numbers.
template <int function> __LW_INLINE float __lw_special(float x, float y) {
    asm(".insn r 0x0b, 2, %2, %0, %0, %1" : "+f"(x) : "f"(y), "i"(function));
    return x;
}

#define __LW_UNARY(name, value)                          \
    __LW_INLINE float name##f(float x) { return value; } \
    __LW_INLINE float name(float x) { return value; }
#define __LW_BINARY(name, value)                                  \
    __LW_INLINE float name##f(float x, float y) { return value; } \
    __LW_INLINE float name(float x, float y) { return value; }

__LW_UNARY(sin, __lw_special<0>(x, x))
__LW_UNARY(cos, __lw_special<1>(x, x))
__LW_UNARY(tan, __lw_special<2>(x, x))
__LW_UNARY(asin, __lw_special<3>(x, x))
__LW_UNARY(acos, __lw_special<4>(x, x))
__LW_UNARY(atan, __lw_special<5>(x, x))
__LW_UNARY(sinh, __lw_special<6>(x, x))
__LW_UNARY(cosh, __lw_special<7>(x, x))
__LW_UNARY(tanh, __lw_special<8>(x, x))
__LW_UNARY(asinh, __lw_special<9>(x, x))
__LW_UNARY(acosh, __lw_special<10>(x, x))
__LW_UNARY(atanh, __lw_special<11>(x, x))
__LW_UNARY(exp, __lw_special<12>(x, x))
__LW_UNARY(exp2, __lw_special<13>(x, x))
__LW_UNARY(exp10, __lw_special<14>(x, x))
__LW_UNARY(expm1, __lw_special<15>(x, x))
__LW_UNARY(log, __lw_special<16>(x, x))
__LW_UNARY(log2, __lw_special<17>(x, x))
__LW_UNARY(log10, __lw_special<18>(x, x))
__LW_UNARY(log1p, __lw_special<19>(x, x))
__LW_UNARY(cbrt, __lw_special<20>(x, x))
__LW_UNARY(rsqrt, __lw_special<21>(x, x))
__LW_UNARY(erf, __lw_special<22>(x, x))
__LW_UNARY(erfc, __lw_special<23>(x, x))
__LW_UNARY(tgamma, __lw_special<24>(x, x))
__LW_UNARY(lgamma, __lw_special<25>(x, x))
__LW_UNARY(floor, __lw_special<26>(x, x))
__LW_UNARY(ceil, __lw_special<27>(x, x))
__LW_UNARY(trunc, __lw_special<28>(x, x))
__LW_UNARY(round, __lw_special<29>(x, x))
__LW_UNARY(rint, __lw_special<30>(x, x))
__LW_UNARY(logb, __lw_special<31>(x, x))
__LW_BINARY(pow, __lw_special<32>(x, y))
__LW_BINARY(atan2, __lw_special<33>(x, y))
__LW_BINARY(hypot, __lw_special<34>(x, y))
__LW_BINARY(fmod, __lw_special<35>(x, y))
__LW_BINARY(remainder, __lw_special<36>(x, y))
__LW_BINARY(ldexp, __lw_special<37>(x, y))
__LW_UNARY(sinpi, __lw_special<38>(x, x))
__LW_UNARY(cospi, __lw_special<39>(x, x))

__LW_UNARY(sqrt, __builtin_sqrtf(x))
__LW_UNARY(fabs, __builtin_fabsf(x))
__LW_UNARY(nearbyint, rintf(x))
__LW_UNARY(normcdf, 0.5f * erfcf(-x * M_SQRT1_2))
__LW_BINARY(fmin, __builtin_fminf(x, y))
__LW_BINARY(fmax, __builtin_fmaxf(x, y))
__LW_BINARY(copysign, __builtin_copysignf(x, y))
__LW_BINARY(fdim, x <= y ? 0.0f : x - y)
__LW_BINARY(scalbn, ldexpf(x, y))
#undef __LW_UNARY
#undef __LW_BINARY

__LW_INLINE float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
__LW_INLINE float fma(float x, float y, float z) { return fmaf(x, y, z); }
__LW_INLINE bool isnan(float x) { return __builtin_isnan(x); }
__LW_INLINE bool isinf(float x) { return __builtin_isinf(x); }
__LW_INLINE bool isfinite(float x) { return __builtin_isfinite(x); }
__LW_INLINE bool signbit(float x) { return __float_as_int(x) < 0; }
__LW_INLINE long lrintf(float x) { return rintf(x); }
__LW_INLINE long lroundf(float x) { return roundf(x); }
__LW_INLINE void sincosf(float x, float *sine, float *cosine) { *sine = sinf(x), *cosine = cosf(x); }

__LW_INLINE float modff(float x, float *whole) {
    *whole = truncf(x);
    return copysignf(isinf(x) ? 0.0f : x - *whole, x);
}

__LW_INLINE float frexpf(float x, int *exponent) {
    *exponent = x != 0 && isfinite(x) ? (int)logbf(x) + 1 : 0;
    return ldexpf(x, -*exponent);
}

// CUDA's fast intrinsics are as accurate here as the plain functions.
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __fsqrt_rn sqrtf
#define __frsqrt_rn rsqrtf
#define __fmaf_rn fmaf
#define __fdividef __fdiv_rn
#define fdividef __fdiv_rn
__LW_INLINE float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f); }
__LW_INLINE float __fadd_rn(float x, float y) { return x + y; }
__LW_INLINE float __fsub_rn(float x, float y) { return x - y; }
__LW_INLINE float __fmul_rn(float x, float y) { return x * y; }
__LW_INLINE float __fdiv_rn(float x, float y) { return x / y; }
__LW_INLINE float __frcp_rn(float x) { return 1.0f / x; }

#define __LW_CONVERT(name, To, From, operands, instruction) \
    __LW_INLINE To name(From from) {                        \
        To to;                                              \
        asm(instruction : operands);                        \
        return to;                                          \
    }
#define __LW_TO_INTEGER "=r"(to) : "f"(from)
#define __LW_TO_FLOAT "=f"(to) : "r"(from)
#define __LW_CONVERSIONS(suffix, mode)                                                            \
    __LW_CONVERT(__float2int_##suffix, int, float, __LW_TO_INTEGER, "fcvt.w.s %0, %1, " mode)        \
    __LW_CONVERT(__float2uint_##suffix, unsigned, float, __LW_TO_INTEGER, "fcvt.wu.s %0, %1, " mode) \
    __LW_CONVERT(__int2float_##suffix, float, int, __LW_TO_FLOAT, "fcvt.s.w %0, %1, " mode)          \
    __LW_CONVERT(__uint2float_##suffix, float, unsigned, __LW_TO_FLOAT, "fcvt.s.wu %0, %1, " mode)
__LW_CONVERSIONS(rn, "rne")
__LW_CONVERSIONS(rz, "rtz")
__LW_CONVERSIONS(rd, "rdn")
__LW_CONVERSIONS(ru, "rup")
#undef __LW_CONVERSIONS
#undef __LW_TO_FLOAT
#undef __LW_TO_INTEGER
#undef __LW_CONVERT

namespace std {
using ::abs, ::ceil, ::cos, ::exp, ::fabs, ::floor, ::fmax, ::fmin, ::isinf, ::isnan, ::log, ::max, ::min;
using ::pow, ::round, ::sin, ::sqrt, ::tanh, ::size_t, ::int32_t, ::int64_t, ::uint8_t, ::uint32_t, ::uint64_t;
} // namespace std
