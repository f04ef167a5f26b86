// Joins device code to the host's standard library, in clang's CUDA mode.
//
// A `__device__` function may overload a host function of the same signature. Ours come first, so that the
// `using ::sin` of <cmath> takes both. That header's own overloads are constexpr, and so serve on the device too.
#pragma once

#include "intrinsics.h"

extern "C" {
__device__ int printf(const char *format, ...);
__device__ void *malloc(size_t bytes) noexcept;
__device__ void free(void *pointer) noexcept;
__device__ int memcmp(const void *a, const void *b, size_t bytes) noexcept;
}

__LW_INLINE void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
__LW_INLINE void *memset(void *to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }

// The C library's `assert` calls this.
__LW_INLINE void __assert_fail(const char *condition, const char *, unsigned, const char *) { __lw_assert(false, condition); }

// The standard library has these overloads too, but not as constexpr.
__LW_INLINE int abs(int x) { return __lw_choose<int>(x < 0, 0u - x, x); }
__LW_INLINE long abs(long x) { return labs(x); }
__LW_INLINE long long abs(long long x) { return llabs(x); }
__LW_INLINE float frexp(float x, int *exponent) { return frexpf(x, exponent); }
__LW_INLINE float modf(float x, float *whole) { return modff(x, whole); }
__LW_INLINE float remquo(float x, float y, int *quotient) { return remquof(x, y, quotient); }
__LW_INLINE void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
__LW_INLINE float exp10(float x) { return exp10f(x); }

#define __LW_CLASSIFY(name, test) \
    __LW_INLINE int name(double x) { return test; } \
    __LW_INLINE int name##f(float x) { return test; }
__LW_CLASSIFY(__isnan, __builtin_isnan(x))
__LW_CLASSIFY(__isinf, __builtin_isinf(x))
__LW_CLASSIFY(__finite, __builtin_isfinite(x))
__LW_CLASSIFY(__signbit, __builtin_signbit(x))
#undef __LW_CLASSIFY

// nvcc includes as much, and programs rely on it.
#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <utility>

#include "extra_maths.h"

#define __LW_EXTREME(name, Result, A, B, value) \
    static __LW_BOTH Result name(A first, B second) { \
        Result a = first, b = second; \
        return value; \
    }
#define __LW_INTEGERS(Result, A, B) __LW_EXTREME(min, Result, A, B, __lw_choose(a < b, a, b)) __LW_EXTREME(max, Result, A, B, __lw_choose(a > b, a, b))
#define __LW_SIGNS(T) \
    __LW_INTEGERS(T, T, T) \
    __LW_INTEGERS(unsigned T, unsigned T, unsigned T) \
    __LW_INTEGERS(unsigned T, T, unsigned T) \
    __LW_INTEGERS(unsigned T, unsigned T, T)
#define __LW_FLOATS(Result, A, B, f) __LW_EXTREME(min, Result, A, B, fmin##f(a, b)) __LW_EXTREME(max, Result, A, B, fmax##f(a, b))
__LW_SIGNS(int)
__LW_SIGNS(long)
__LW_SIGNS(long long)
__LW_FLOATS(float, float, float, f)
__LW_FLOATS(double, double, double, )
__LW_FLOATS(double, float, double, )
__LW_FLOATS(double, double, float, )
#undef __LW_FLOATS
#undef __LW_SIGNS
#undef __LW_INTEGERS
#undef __LW_EXTREME
