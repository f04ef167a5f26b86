// For `lanewise cc`, which has no standard library: what <math.h>, <cmath> and <cstdlib> add to C's functions.
#pragma once

#ifndef INFINITY
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#endif
#define HUGE_VALF INFINITY
#define HUGE_VAL __builtin_inf()
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

// A call is made in single precision only if every argument is a float. An integer counts as a double.
template <bool> struct __lw_if {};
template <> struct __lw_if<true> { using holds = void; };
#define __LW_FOR_NUMBERS(...) \
    template <class... T, class = typename __lw_if<sizeof...(T) == __VA_ARGS__ && (__is_arithmetic(T) && ...)>::holds> __LW_INLINE

#define __LW_RETURNING(Single, Double, name) \
    __LW_FUNCTION Single name(float x) { return name##f(x); } \
    template <class Integer, class = decltype(Integer() % 1)> __LW_INLINE Double name(Integer x) { return name((double)x); }
#define __LW_UNARY(name, ...) __LW_RETURNING(float, double, name)
#define __LW_BINARY(name, ...) \
    __LW_FUNCTION float name(float x, float y) { return name##f(x, y); } \
    __LW_FOR_NUMBERS(2) double name(T... values) { return name((double)values...); }
__LW_UNARY_FUNCTIONS(__LW_UNARY)
__LW_UNARY(sqrt)
__LW_UNARY(fabs)
__LW_RETURNING(int, int, ilogb)
__LW_RETURNING(long, long, lrint)
__LW_RETURNING(long, long, lround)
__LW_RETURNING(long long, long long, llrint)
__LW_RETURNING(long long, long long, llround)
__LW_BINARY_FUNCTIONS(__LW_BINARY)
__LW_BINARY(fmin)
__LW_BINARY(fmax)
__LW_BINARY(fdim)
__LW_BINARY(copysign)
__LW_BINARY(nextafter)

__LW_FUNCTION float fma(float x, float y, float z) { return fmaf(x, y, z); }
__LW_FOR_NUMBERS(3) double fma(T... values) { return fma((double)values...); }
__LW_FUNCTION float ldexp(float x, int exponent) { return ldexpf(x, exponent); }
__LW_FUNCTION float scalbn(float x, int exponent) { return ldexpf(x, exponent); }
template <class Integer, class = decltype(Integer() % 1)> __LW_INLINE double ldexp(Integer x, int exponent) {
    return ldexp((double)x, exponent);
}
template <class Integer, class = decltype(Integer() % 1)> __LW_INLINE double scalbn(Integer x, int exponent) {
    return ldexp((double)x, exponent);
}
__LW_FUNCTION float frexp(float x, int *exponent) { return frexpf(x, exponent); }
__LW_FUNCTION float modf(float x, float *whole) { return modff(x, whole); }
__LW_FUNCTION float remquo(float x, float y, int *quotient) { return remquof(x, y, quotient); }
__LW_FUNCTION void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }

#define __LW_CLASSIFY(name, test) \
    template <class T, class... None> __LW_INLINE bool name(T value, None...) { \
        auto x = value * 1.0f; \
        return test; \
    }
__LW_CLASSIFY(isnan, __builtin_isnan(x))
__LW_CLASSIFY(isinf, __builtin_isinf(x))
__LW_CLASSIFY(isfinite, __builtin_isfinite(x))
__LW_CLASSIFY(signbit, __builtin_signbit(x))
#undef __LW_CLASSIFY
#undef __LW_BINARY
#undef __LW_UNARY
#undef __LW_RETURNING
#undef __LW_FOR_NUMBERS

// Templates, so that mixed types need no cast, and a kernel's own `min`, `max` or `abs` is preferred.
template <class T, class... None> __LW_INLINE auto abs(T x, None...) {
    if constexpr (__is_floating_point(T)) return fabs(x);
    else return __lw_choose(x < 0, -x, +x);
}

template <class A, class B, class... None> __LW_INLINE auto min(A a, B b, None...) {
    using Common = decltype(a + b);
    if constexpr (__is_floating_point(Common)) return fmin((Common)a, (Common)b);
    else return __lw_choose<Common>(a < b, a, b);
}

template <class A, class B, class... None> __LW_INLINE auto max(A a, B b, None...) {
    using Common = decltype(a + b);
    if constexpr (__is_floating_point(Common)) return fmax((Common)a, (Common)b);
    else return __lw_choose<Common>(a > b, a, b);
}

namespace std {
using ::abs, ::ceil, ::cos, ::exp, ::fabs, ::floor, ::fmax, ::fmin, ::isinf, ::isnan, ::log, ::max, ::min;
using ::pow, ::round, ::sin, ::sqrt, ::tanh, ::size_t, ::int32_t, ::int64_t, ::uint8_t, ::uint32_t, ::uint64_t;
} // namespace std
