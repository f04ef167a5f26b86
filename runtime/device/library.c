// The helpers that clang calls. The linker keeps those that a module needs.
// None calls another, so the return address always leads to the user's line.
#include <stddef.h>
#include <stdint.h>

#define HELPER __attribute__((weak))
#define INLINE static inline __attribute__((always_inline))

typedef uint32_t __attribute__((may_alias)) word;

INLINE void copy_upwards(char *to, const char *from, size_t bytes) {
    if ((((uintptr_t)to | (uintptr_t)from) & 3) == 0)
        for (; bytes >= 4; bytes -= 4, to += 4, from += 4) *(word *)to = *(const word *)from;
    while (bytes--) *to++ = *from++;
}

HELPER void *memcpy(void *to, const void *from, size_t bytes) {
    copy_upwards(to, from, bytes);
    return to;
}

HELPER void *memmove(void *to, const void *from, size_t bytes) {
    if ((uintptr_t)to <= (uintptr_t)from) copy_upwards(to, from, bytes);
    else while (bytes--) ((char *)to)[bytes] = ((const char *)from)[bytes];
    return to;
}

HELPER void *memset(void *start, int byte, size_t bytes) {
    char *to = start;
    if (((uintptr_t)to & 3) == 0)
        for (; bytes >= 4; bytes -= 4, to += 4) *(word *)to = (uint8_t)byte * 0x01010101u;
    while (bytes--) *to++ = byte;
    return start;
}

HELPER int memcmp(const void *left, const void *right, size_t bytes) {
    for (const uint8_t *a = left, *b = right; bytes--; a++, b++)
        if (*a != *b) return *a - *b;
    return 0;
}

// Division of integers that are twice as wide as a register.
#if __riscv_xlen == 32
typedef uint64_t udouble;
typedef int64_t sdouble;
#define WIDE(name) name##di3
#else
typedef unsigned __int128 udouble;
typedef __int128 sdouble;
#define WIDE(name) name##ti3
#endif

typedef struct { udouble quotient, remainder; } division;

// Division by zero gives what the instructions give: all ones, and the dividend.
INLINE division divide(udouble dividend, udouble divisor) {
    if (divisor == 0) return (division){-1, dividend};
    if ((dividend | divisor) >> __riscv_xlen == 0)
        return (division){(size_t)dividend / (size_t)divisor, (size_t)dividend % (size_t)divisor};
    udouble quotient = 0, bit = 1;
    for (; divisor < dividend && (sdouble)divisor > 0; bit <<= 1) divisor <<= 1;
    for (; bit; bit >>= 1, divisor >>= 1)
        if (dividend >= divisor) dividend -= divisor, quotient |= bit;
    return (division){quotient, dividend};
}

INLINE udouble negate_if(int negative, udouble x) { return negative ? -x : x; }
INLINE udouble magnitude(sdouble x) { return negate_if(x < 0, x); }

HELPER udouble WIDE(__udiv)(udouble a, udouble b) { return divide(a, b).quotient; }
HELPER udouble WIDE(__umod)(udouble a, udouble b) { return divide(a, b).remainder; }
HELPER sdouble WIDE(__div)(sdouble a, sdouble b) { return negate_if(b && (a ^ b) < 0, divide(magnitude(a), magnitude(b)).quotient); }
HELPER sdouble WIDE(__mod)(sdouble a, sdouble b) { return negate_if(a < 0, divide(magnitude(a), magnitude(b)).remainder); }

// RV64 has instructions for these conversions.
#if __riscv_xlen == 32
INLINE float to_float(uint64_t x) {
    float scale = 1;
    // Bits that are shifted out stick to the lowest one, so that the value is rounded once.
    for (; x >> 32; scale *= 2) x = x >> 1 | (x & 1);
    return (uint32_t)x * scale;
}

INLINE uint64_t to_integer(float x) {
    if (x >= 0x1p64f) return UINT64_MAX;
    uint32_t high = x * 0x1p-32f;
    return (uint64_t)high << 32 | (uint32_t)(x - high * 0x1p32f);
}

HELPER float __floatundisf(uint64_t x) { return to_float(x); }
HELPER float __floatdisf(int64_t x) { return x < 0 ? -to_float(magnitude(x)) : to_float(x); }
HELPER uint64_t __fixunssfdi(float x) { return x > 0 ? to_integer(x) : 0; }

HELPER int64_t __fixsfdi(float x) {
    if (!(__builtin_fabsf(x) < 0x1p63f)) return x < 0 ? INT64_MIN : INT64_MAX;
    return negate_if(x < 0, to_integer(__builtin_fabsf(x)));
}

// Each half is exact as a double, so the sum is rounded once.
HELPER double __floatundidf(uint64_t x) { return (uint32_t)(x >> 32) * 0x1p32 + (uint32_t)x; }
HELPER double __floatdidf(int64_t x) { return (int32_t)(x >> 32) * 0x1p32 + (uint32_t)x; }

INLINE uint64_t double_to_integer(double x) {
    if (x >= 0x1p64) return UINT64_MAX;
    uint32_t high = x * 0x1p-32;
    return (uint64_t)high << 32 | (uint32_t)(x - high * 0x1p32);
}

HELPER uint64_t __fixunsdfdi(double x) { return x > 0 ? double_to_integer(x) : 0; }

HELPER int64_t __fixdfdi(double x) {
    if (!(__builtin_fabs(x) < 0x1p63)) return x < 0 ? INT64_MIN : INT64_MAX;
    return negate_if(x < 0, double_to_integer(__builtin_fabs(x)));
}
#endif

// Marks where the static shared variables end. A module has it only if it uses `extern __shared__`.
__attribute__((section(".lw.dynamic"), aligned(16))) char __lw_dynamic_shared[1];

HELPER void __cxa_pure_virtual(void) { __builtin_trap(); }
