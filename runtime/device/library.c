// The helpers that clang calls on RV32IMAF. The linker keeps those that a module needs.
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

typedef struct { uint64_t quotient, remainder; } division;

// Division by zero gives what the 32-bit instructions give: all ones, and the dividend.
INLINE division divide(uint64_t dividend, uint64_t divisor) {
    if (divisor == 0) return (division){UINT64_MAX, dividend};
    if ((dividend | divisor) >> 32 == 0)
        return (division){(uint32_t)dividend / (uint32_t)divisor, (uint32_t)dividend % (uint32_t)divisor};
    uint64_t quotient = 0, bit = 1;
    for (; divisor < dividend && (int64_t)divisor > 0; bit <<= 1) divisor <<= 1;
    for (; bit; bit >>= 1, divisor >>= 1)
        if (dividend >= divisor) dividend -= divisor, quotient |= bit;
    return (division){quotient, dividend};
}

INLINE uint64_t negate_if(int negative, uint64_t x) { return negative ? -x : x; }
INLINE uint64_t magnitude(int64_t x) { return negate_if(x < 0, x); }

HELPER uint64_t __udivdi3(uint64_t a, uint64_t b) { return divide(a, b).quotient; }
HELPER uint64_t __umoddi3(uint64_t a, uint64_t b) { return divide(a, b).remainder; }
HELPER int64_t __divdi3(int64_t a, int64_t b) { return negate_if(b && (a ^ b) < 0, divide(magnitude(a), magnitude(b)).quotient); }
HELPER int64_t __moddi3(int64_t a, int64_t b) { return negate_if(a < 0, divide(magnitude(a), magnitude(b)).remainder); }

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

// Widens a float to the bits of a double, for `printf("%f", (double)x)`. No arithmetic takes the result.
HELPER uint64_t __extendsfdf2(float x) {
    int subnormal = __builtin_fabsf(x) < 0x1p-126f;
    union { float value; uint32_t bits; } scaled = {subnormal ? x * 0x1p32f : x};
    uint32_t exponent = scaled.bits >> 23 & 0xff;
    exponent = exponent == 0 ? 0 : exponent == 0xff ? 0x7ff : exponent + 1023 - 127 - 32 * subnormal;
    return (uint64_t)(scaled.bits >> 31 << 11 | exponent) << 52 | (uint64_t)(scaled.bits & 0x7fffff) << 29;
}

// Marks where the static shared variables end. A module has it only if it uses `extern __shared__`.
__attribute__((section(".lw.dynamic"), aligned(16))) char __lw_dynamic_shared[1];

HELPER void __cxa_pure_virtual(void) { __builtin_trap(); }
