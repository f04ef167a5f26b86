// Integer intrinsics.
#pragma once

// Chooses between two integers with no branch, which would part the lanes, and which a checker would take for the program's decision.
template <class T> static __LW_BOTH T __lw_choose(bool is_first, T first, T second) {
    int mask = -is_first;
    if (!__builtin_constant_p(mask)) { __LW_ASM("" : "+r"(mask)); }
    return second ^ ((first ^ second) & mask);
}

__LW_FUNCTION int __popc(unsigned x) { return __builtin_popcount(x); }
__LW_FUNCTION int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__LW_FUNCTION int __clz(int x) { return x ? __builtin_clz(x) : 32; }
__LW_FUNCTION int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
__LW_FUNCTION int __ffs(int x) { return __builtin_ffs(x); }
__LW_FUNCTION int __ffsll(long long x) { return __builtin_ffsll(x); }
__LW_FUNCTION unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__LW_FUNCTION unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
__LW_FUNCTION int __mulhi(int a, int b) { return (long long)a * b >> 32; }
__LW_FUNCTION unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
__LW_FUNCTION unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
__LW_FUNCTION int __mul24(int a, int b) { return (unsigned)(a << 8 >> 8) * (unsigned)(b << 8 >> 8); }
__LW_FUNCTION unsigned __sad(int a, int b, unsigned sum) { return sum + (a > b ? 0u + a - b : 0u + b - a); }
__LW_FUNCTION unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (a > b ? a - b : b - a); }

__LW_FUNCTION unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return ((unsigned long long)high << 32 | low) << (shift & 31) >> 32;
}

__LW_FUNCTION unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return ((unsigned long long)high << 32 | low) >> (shift & 31);
}

__LW_FUNCTION unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned long long bytes = (unsigned long long)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= (unsigned)(bytes >> (selector >> 4 * i & 7) * 8 & 0xff) << 8 * i;
    return result;
}

__LW_FUNCTION unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}

__LW_FUNCTION unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}

__LW_FUNCTION unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    unsigned long long a_low = (unsigned)a, b_low = (unsigned)b;
    unsigned long long middle = (a >> 32) * b_low + (a_low * b_low >> 32);
    return (a >> 32) * (b >> 32) + (middle >> 32) + ((a_low * (b >> 32) + (unsigned)middle) >> 32);
}

__LW_FUNCTION long long __mul64hi(long long a, long long b) { return __umul64hi(a, b) - (a < 0 ? b : 0) - (b < 0 ? a : 0); }

// The position of the `offset`th set bit from `base`: upwards, or downwards if `offset` is negative.
__LW_FUNCTION unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return mask >> base & 1 ? base : ~0u;
    for (int step = offset < 0 ? -1 : 1; base < 32; base += step)
        if (mask >> base & 1 && (offset -= step) == 0) return base;
    return ~0u;
}

__LW_FUNCTION int __hadd(int a, int b) { return (int)(((long long)a + b) >> 1); }
__LW_FUNCTION int __rhadd(int a, int b) { return (int)(((long long)a + b + 1) >> 1); }
__LW_FUNCTION unsigned __uhadd(unsigned a, unsigned b) { return (unsigned)((0ull + a + b) >> 1); }
__LW_FUNCTION unsigned __urhadd(unsigned a, unsigned b) { return (unsigned)((1ull + a + b) >> 1); }
__LW_FUNCTION long labs(long x) { return __lw_choose<long>(x < 0, 0ul - x, x); }
__LW_FUNCTION long long llabs(long long x) { return __lw_choose<long long>(x < 0, 0ull - x, x); }

#define __LW_EXTREMES(prefix, T) \
    template <int = 0> static __LW_BOTH T prefix##min(T a, T b) { return __lw_choose(a < b, a, b); } \
    template <int = 0> static __LW_BOTH T prefix##max(T a, T b) { return __lw_choose(a > b, a, b); }
__LW_EXTREMES(u, unsigned)
__LW_EXTREMES(ll, long long)
__LW_EXTREMES(ull, unsigned long long)
#undef __LW_EXTREMES
