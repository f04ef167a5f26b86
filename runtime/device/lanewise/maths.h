// C's maths library in both precisions. `sinf` takes a float and `sin` a double.
// overloads.h adds C++'s overloads for `lanewise cc`. A CUDA program has those of the host's <cmath>.
#pragma once

// library-maths.cpp defines the same functions out of line, for the calls that the compiler makes itself.
#ifndef __LW_C
#define __LW_C __LW_FUNCTION
#endif

// The special-function unit. The simulator's table gives the functions these numbers.
template <int function> __LW_INLINE float __lw_special(float x, float y) {
    __LW_ASM(".insn r 0x0b, 2, %2, %0, %0, %1" : "+f"(x) : "f"(y), "i"(function));
    return x;
}
template <int function> __LW_INLINE double __lw_special(double x, double y) {
    __LW_ASM(".insn r 0x0b, 4, %2, %0, %0, %1" : "+f"(x) : "f"(y), "i"(function));
    return x;
}

#define __LW_UNARY_FUNCTIONS(F) \
    F(sin, 0) F(cos, 1) F(tan, 2) F(asin, 3) F(acos, 4) F(atan, 5) F(sinh, 6) F(cosh, 7) F(tanh, 8) F(asinh, 9) \
    F(acosh, 10) F(atanh, 11) F(exp, 12) F(exp2, 13) F(exp10, 14) F(expm1, 15) F(log, 16) F(log2, 17) F(log10, 18) \
    F(log1p, 19) F(cbrt, 20) F(rsqrt, 21) F(erf, 22) F(erfc, 23) F(tgamma, 24) F(lgamma, 25) F(floor, 26) F(ceil, 27) \
    F(trunc, 28) F(round, 29) F(rint, 30) F(nearbyint, 30) F(logb, 31) F(sinpi, 38) F(cospi, 39)
#define __LW_BINARY_FUNCTIONS(F) F(pow, 32) F(atan2, 33) F(hypot, 34) F(fmod, 35) F(remainder, 36)

#define __LW_UNARY(name, number) \
    __LW_C float name##f(float x) { return __lw_special<number>(x, x); } \
    __LW_C double name(double x) { return __lw_special<number>(x, x); }
#define __LW_BINARY(name, number) \
    __LW_C float name##f(float x, float y) { return __lw_special<number>(x, y); } \
    __LW_C double name(double x, double y) { return __lw_special<number>(x, y); }
__LW_UNARY_FUNCTIONS(__LW_UNARY)
__LW_BINARY_FUNCTIONS(__LW_BINARY)
// Kernels for `lanewise cc` may use these short names for variables.
#if !defined __LW_DEVICE_ONLY
__LW_UNARY(j0, 40)
__LW_UNARY(j1, 41)
__LW_UNARY(y0, 42)
__LW_UNARY(y1, 43)
__LW_C float jnf(int order, float x) { return __lw_special<44>(x, (float)order); }
__LW_C float ynf(int order, float x) { return __lw_special<45>(x, (float)order); }
__LW_C double jn(int order, double x) { return __lw_special<44>(x, (double)order); }
__LW_C double yn(int order, double x) { return __lw_special<45>(x, (double)order); }
#endif
#undef __LW_BINARY
#undef __LW_UNARY

// As on a GPU, a NaN gives the least value and the others saturate.
template <class Integer, class T> __LW_INLINE Integer __lw_to_integer(T whole) {
    const Integer least = (Integer)1 << (8 * sizeof(Integer) - 1);
    return !(whole > (T)least) ? least : whole >= -(T)least ? ~least : (Integer)whole;
}

#define __LW_PRECISION(T, f, Bits) \
    __LW_C T sqrt##f(T x) { return __builtin_sqrt##f(x); } \
    __LW_C T fabs##f(T x) { return __builtin_fabs##f(x); } \
    __LW_C T fmin##f(T x, T y) { return __builtin_fmin##f(x, y); } \
    __LW_C T fmax##f(T x, T y) { return __builtin_fmax##f(x, y); } \
    __LW_C T copysign##f(T x, T y) { return __builtin_copysign##f(x, y); } \
    __LW_C T fma##f(T x, T y, T z) { return __builtin_fma##f(x, y, z); } \
    __LW_C T fdim##f(T x, T y) { return x <= y ? 0 : x - y; } \
    __LW_C T nan##f(const char *) { return __builtin_nan##f(""); } \
    __LW_C T ldexp##f(T x, int exponent) { return __lw_special<37>(x, (T)exponent); } \
    __LW_C T scalbn##f(T x, int exponent) { return __lw_special<37>(x, (T)exponent); } \
    __LW_C T scalbln##f(T x, long exponent) { return __lw_special<37>(x, (T)exponent); } \
    __LW_C long lrint##f(T x) { return __lw_to_integer<long>(rint##f(x)); } \
    __LW_C long lround##f(T x) { return __lw_to_integer<long>(round##f(x)); } \
    __LW_C long long llrint##f(T x) { return __lw_to_integer<long long>(rint##f(x)); } \
    __LW_C long long llround##f(T x) { return __lw_to_integer<long long>(round##f(x)); } \
    __LW_C int ilogb##f(T x) { return __lw_to_integer<int>(logb##f(x)); } \
    __LW_C void sincos##f(T x, T *sine, T *cosine) { *sine = sin##f(x), *cosine = cos##f(x); } \
    __LW_C T modf##f(T x, T *whole) { \
        *whole = trunc##f(x); \
        return copysign##f(__builtin_isinf(x) ? 0 : x - *whole, x); \
    } \
    __LW_C T frexp##f(T x, int *exponent) { \
        *exponent = x != 0 && __builtin_isfinite(x) ? (int)logb##f(x) + 1 : 0; \
        return ldexp##f(x, -*exponent); \
    } \
    __LW_C T remquo##f(T x, T y, int *quotient) { \
        *quotient = (int)__lw_special<46>(x, y); \
        return remainder##f(x, y); \
    } \
    __LW_C T nextafter##f(T x, T towards) { \
        if (!(x < towards || x > towards)) return x == towards ? towards : x + towards; \
        if (x == 0) return copysign##f(__builtin_bit_cast(T, (Bits)1), towards); \
        return __builtin_bit_cast(T, __builtin_bit_cast(Bits, x) + ((x < towards) == (x > 0) ? 1 : -1)); \
    }
__LW_PRECISION(float, f, int)
__LW_PRECISION(double, , long long)
#undef __LW_PRECISION
