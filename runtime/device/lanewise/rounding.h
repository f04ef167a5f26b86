// Intrinsics on floats: arithmetic and conversions that name their rounding, the fast functions, and reinterpreting bits.
#pragma once

#define __LW_BITS(name, To, From) \
    __LW_FUNCTION To name(From x) { return __builtin_bit_cast(To, x); }
__LW_BITS(__float_as_int, int, float)
__LW_BITS(__float_as_uint, unsigned, float)
__LW_BITS(__int_as_float, float, int)
__LW_BITS(__uint_as_float, float, unsigned)
__LW_BITS(__double_as_longlong, long long, double)
__LW_BITS(__longlong_as_double, double, long long)
#undef __LW_BITS
__LW_FUNCTION int __double2hiint(double x) { return (int)(__double_as_longlong(x) >> 32); }
__LW_FUNCTION int __double2loint(double x) { return (int)__double_as_longlong(x); }
__LW_FUNCTION double __hiloint2double(int high, int low) { return __builtin_bit_cast(double, make_int2(low, high)); }

// CUDA's fast intrinsics are as accurate here as the plain functions.
#define __LW_FAST(name) \
    __LW_FUNCTION float __##name(float x) { return name(x); }
__LW_FAST(sinf)
__LW_FAST(cosf)
__LW_FAST(tanf)
__LW_FAST(tanhf)
__LW_FAST(expf)
__LW_FAST(exp10f)
__LW_FAST(logf)
__LW_FAST(log2f)
__LW_FAST(log10f)
#undef __LW_FAST
__LW_FUNCTION float __powf(float x, float y) { return x < 0 ? __builtin_nanf("") : powf(x, y); }
__LW_FUNCTION void __sincosf(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
__LW_FUNCTION float fdividef(float x, float y) { return x / y; }
__LW_FUNCTION float __fdividef(float x, float y) { return fabsf(y) > 8.5070592e37f ? x * copysignf(0, y) : x / y; }
__LW_FUNCTION float __frsqrt_rn(float x) { return rsqrtf(x); }
__LW_FUNCTION float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f); }
__LW_FUNCTION double __int2double_rn(int x) { return x; }
__LW_FUNCTION double __uint2double_rn(unsigned x) { return x; }

// As instructions that the optimiser cannot see into, these are never fused with their neighbours.
#define __LW_OPERATION(name, T, instruction, mode) \
    __LW_FUNCTION T name(T x, T y) { \
        __LW_ASM(instruction " %0, %0, %1, " mode : "+f"(x) : "f"(y)); \
        return x; \
    }
#define __LW_ARITHMETIC(prefix, fused, T, format, suffix, mode) \
    __LW_OPERATION(prefix##add_##suffix, T, "fadd." format, mode) \
    __LW_OPERATION(prefix##sub_##suffix, T, "fsub." format, mode) \
    __LW_OPERATION(prefix##mul_##suffix, T, "fmul." format, mode) \
    __LW_OPERATION(prefix##div_##suffix, T, "fdiv." format, mode) \
    __LW_FUNCTION T prefix##rcp_##suffix(T x) { return prefix##div_##suffix(1, x); } \
    __LW_FUNCTION T prefix##sqrt_##suffix(T x) { \
        __LW_ASM("fsqrt." format " %0, %0, " mode : "+f"(x)); \
        return x; \
    } \
    __LW_FUNCTION T fused##_##suffix(T x, T y, T z) { \
        __LW_ASM("fmadd." format " %0, %0, %1, %2, " mode : "+f"(x) : "f"(y), "f"(z)); \
        return x; \
    }

#define __LW_CONVERT(name, To, to_class, From, from_class, instruction, mode) \
    __LW_FUNCTION To name(From from) { \
        To to; \
        __LW_ASM(instruction " %0, %1, " mode : to_class(to) : from_class(from)); \
        return to; \
    }
// A GPU saturates. For a NaN it gives zero where both types have 32 bits, and otherwise the top bit alone.
#define __LW_TO_INTEGER(name, To, From, f, round) \
    __LW_FUNCTION To name(From from) { \
        const To top = (To)1 << (8 * sizeof(To) - 1), least = (To)-1 < 0 ? top : 0, most = ~least; \
        if (from != from) return sizeof(To) == 4 && sizeof(From) == 4 ? 0 : top; \
        from = round##f(from); \
        return from <= (From)least ? least : from >= (From)most ? most : (To)from; \
    }
// Each half of the integer is exact as a double. Their sum is rounded twice only in one direction, which is harmless.
#define __LW_FROM_WIDE(name, Wide, suffix, nearest) \
    __LW_FUNCTION double __##name##2double_##suffix(Wide x) { \
        return __dadd_##suffix((double)(x >> 32) * 4294967296.0, (unsigned)x); \
    } \
    __LW_FUNCTION float __##name##2float_##suffix(Wide x) { \
        return nearest ? (float)x : __double2float_##suffix(__##name##2double_##suffix(x)); \
    }
#define __LW_TO_INTEGERS(name, From, f, suffix, round) \
    __LW_TO_INTEGER(name##2int_##suffix, int, From, f, round) \
    __LW_TO_INTEGER(name##2uint_##suffix, unsigned, From, f, round) \
    __LW_TO_INTEGER(name##2ll_##suffix, long long, From, f, round) \
    __LW_TO_INTEGER(name##2ull_##suffix, unsigned long long, From, f, round)

#define __LW_ROUNDING(suffix, mode, round, nearest) \
    __LW_ARITHMETIC(__f, __fmaf, float, "s", suffix, mode) \
    __LW_ARITHMETIC(__d, __fma, double, "d", suffix, mode) \
    __LW_CONVERT(__int2float_##suffix, float, "=f", int, "r", "fcvt.s.w", mode) \
    __LW_CONVERT(__uint2float_##suffix, float, "=f", unsigned, "r", "fcvt.s.wu", mode) \
    __LW_CONVERT(__double2float_##suffix, float, "=f", double, "f", "fcvt.s.d", mode) \
    __LW_FROM_WIDE(ll, long long, suffix, nearest) \
    __LW_FROM_WIDE(ull, unsigned long long, suffix, nearest) \
    __LW_TO_INTEGERS(__float, float, f, suffix, round) \
    __LW_TO_INTEGERS(__double, double, , suffix, round)
__LW_ROUNDING(rn, "rne", rint, true)
__LW_ROUNDING(rz, "rtz", trunc, false)
__LW_ROUNDING(rd, "rdn", floor, false)
__LW_ROUNDING(ru, "rup", ceil, false)
#undef __LW_ROUNDING
#undef __LW_TO_INTEGERS
#undef __LW_FROM_WIDE
#undef __LW_TO_INTEGER
#undef __LW_CONVERT
#undef __LW_ARITHMETIC
#undef __LW_OPERATION

// These keep subnormal numbers even with -ftz, as everything here does.
#define __fmaf_ieee_rn __fmaf_rn
#define __fmaf_ieee_rz __fmaf_rz
#define __fmaf_ieee_rd __fmaf_rd
#define __fmaf_ieee_ru __fmaf_ru
