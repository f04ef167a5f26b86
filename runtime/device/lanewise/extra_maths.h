// The maths functions that CUDA adds to C's, for both host and device. Each is worked out in double precision.
#pragma once

// A template gives way to a function of the same name in a newer C library, or in the program.
#define __LW_EXTRA template <int = 0> static __LW_BOTH
#define __LW_BOTH_PRECISIONS(name) \
    __LW_EXTRA float name##f(float x) { return (float)name((double)x); } \
    __LW_EXTRA float name(float x) { return name##f(x); } \
    template <class Integer, class = decltype(Integer() % 1)> static __LW_BOTH double name(Integer x) { \
        return name((double)x); \
    }

#ifndef __LW_DEVICE_ONLY
// The device has these three in its special-function unit.
template <int = 0> static inline double rsqrt(double x) { return 1 / sqrt(x); }
template <int = 0> static inline double sinpi(double x) {
    double turn = remainder(x, 2.0);
    if (turn == trunc(turn)) return copysign(0.0, x);
    return sin(3.14159265358979323846 * (fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn));
}
template <int = 0> static inline double cospi(double x) { return sinpi(0.5 - fabs(remainder(x, 2.0))); }
#define __LW_ON_HOST_TOO(name) \
    template <int = 0> static inline float name##f(float x) { return (float)name((double)x); } \
    __LW_EXTRA float name(float x) { return name##f(x); }
__LW_ON_HOST_TOO(rsqrt)
__LW_ON_HOST_TOO(sinpi)
__LW_ON_HOST_TOO(cospi)
#undef __LW_ON_HOST_TOO
#endif

__LW_EXTRA void sincospi(double x, double *sine, double *cosine) { *sine = sinpi(x), *cosine = cospi(x); }
__LW_EXTRA void sincospif(float x, float *sine, float *cosine) { *sine = sinpif(x), *cosine = cospif(x); }
__LW_EXTRA void sincospi(float x, float *sine, float *cosine) { sincospif(x, sine, cosine); }

__LW_EXTRA double rcbrt(double x) { return 1 / cbrt(x); }
__LW_BOTH_PRECISIONS(rcbrt)

__LW_EXTRA double erfcx(double x) {
    if (x < -27) return __builtin_inf();
    if (x < 20) {
        // What rounding takes from the square would be magnified by `exp`.
        double square = x * x;
        return exp(square) * erfc(x) * (1 + fma(x, x, -square));
    }
    double fraction = x;
    for (int term = 12; term > 0; term--) fraction = x + 0.5 * term / fraction;
    return 0.56418958354775628695 / fraction;
}
__LW_BOTH_PRECISIONS(erfcx)

__LW_EXTRA double normcdf(double x) {
    const double high = 0.70710678118654757, low = -4.8336466567264567e-17;
    double scaled = -x * high, result = 0.5 * erfc(scaled);
    // Far out in the tail, what rounding takes from `scaled` matters.
    return x < -1 && x > -40 ? result - 2 * scaled * result * (fma(-x, high, -scaled) - x * low) : result;
}
__LW_BOTH_PRECISIONS(normcdf)

// Newton's method on `erf`, which converges quickly for |y| up to a half.
__LW_EXTRA double __lw_central_erfinv(double y) {
    double x = 0.88622692545275801365 * y;
    for (int step = 0; step < 5 && y != 0; step++) x -= (erf(x) - y) * exp(x * x) * 0.88622692545275801365;
    return x;
}

// Newton's method on the logarithm of `erfc`, for y up to a half.
__LW_EXTRA double __lw_tail_erfcinv(double y) {
    if (y == 0) return __builtin_inf();
    double x = sqrt(-log(y));
    for (int step = 0; step < 7; step++) {
        double scaled = erfcx(x), excess = x < 20 ? log(erfc(x) / y) : log(scaled) - x * x - log(y);
        x += excess * scaled * 0.88622692545275801365;
    }
    return x;
}

__LW_EXTRA double erfinv(double y) {
    return fabs(y) <= 0.5 ? __lw_central_erfinv(y) : copysign(__lw_tail_erfcinv(1 - fabs(y)), y);
}
__LW_BOTH_PRECISIONS(erfinv)

__LW_EXTRA double erfcinv(double y) { return y < 0.5 ? __lw_tail_erfcinv(y) : erfinv(1 - y); }
__LW_BOTH_PRECISIONS(erfcinv)

__LW_EXTRA double normcdfinv(double y) { return 0 - 1.41421356237309504880 * erfcinv(2 * y); }
__LW_BOTH_PRECISIONS(normcdfinv)

// The power series of a modified Bessel function of order 0 or 1. Its terms all have one sign.
__LW_EXTRA double __lw_bessel_i(int order, double x) {
    double term = order ? x / 2 : 1, sum = term;
    for (int k = 1; fabs(term) > 1e-18 * fabs(sum); k++) sum += term *= x * x / (4.0 * k * (k + order));
    return sum;
}
__LW_EXTRA double cyl_bessel_i0(double x) { return __lw_bessel_i(0, x); }
__LW_BOTH_PRECISIONS(cyl_bessel_i0)
__LW_EXTRA double cyl_bessel_i1(double x) { return __lw_bessel_i(1, x); }
__LW_BOTH_PRECISIONS(cyl_bessel_i1)

#define __LW_NORMS(T, f) \
    __LW_FUNCTION T rhypot##f(T x, T y) { return (T)(1 / hypot((double)x, (double)y)); } \
    __LW_FUNCTION T norm3d##f(T x, T y, T z) { return (T)hypot(hypot((double)x, (double)y), (double)z); } \
    __LW_FUNCTION T rnorm3d##f(T x, T y, T z) { return (T)(1 / norm3d(x, y, z)); } \
    __LW_FUNCTION T norm4d##f(T x, T y, T z, T w) { return (T)hypot(norm3d(x, y, z), (double)w); } \
    __LW_FUNCTION T rnorm4d##f(T x, T y, T z, T w) { return (T)(1 / norm4d(x, y, z, w)); } \
    __LW_FUNCTION T rnorm##f(int count, const T *items) { return (T)(1 / __lw_norm(count, items)); }
template <class T> __LW_INLINE double __lw_norm(int count, const T *items) {
    double length = 0;
    for (int i = 0; i < count; i++) length = hypot(length, (double)items[i]);
    return length;
}
__LW_NORMS(double, )
__LW_NORMS(float, f)
__LW_FUNCTION float normf(int count, const float *items) { return (float)__lw_norm(count, items); }
#ifndef __LW_DEVICE_ONLY
__LW_FUNCTION double norm(int count, const double *items) { return __lw_norm(count, items); }
#endif
#undef __LW_NORMS
#undef __LW_BOTH_PRECISIONS
#undef __LW_EXTRA
