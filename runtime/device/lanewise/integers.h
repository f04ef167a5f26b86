// Integer intrinsics.
#pragma once

__LW_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
__LW_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__LW_INLINE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
__LW_INLINE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
__LW_INLINE int __ffs(int x) { return __builtin_ffs(x); }
__LW_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
__LW_INLINE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__LW_INLINE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
__LW_INLINE int __mulhi(int a, int b) { return (long long)a * b >> 32; }
__LW_INLINE unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
__LW_INLINE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
__LW_INLINE int __mul24(int a, int b) { return (unsigned)(a << 8 >> 8) * (unsigned)(b << 8 >> 8); }
__LW_INLINE unsigned __sad(int a, int b, unsigned sum) { return sum + (a > b ? 0u + a - b : 0u + b - a); }
__LW_INLINE unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (a > b ? a - b : b - a); }

__LW_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return ((unsigned long long)high << 32 | low) << (shift & 31) >> 32;
}

__LW_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return ((unsigned long long)high << 32 | low) >> (shift & 31);
}

__LW_INLINE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned long long bytes = (unsigned long long)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= (unsigned)(bytes >> (selector >> 4 * i & 7) * 8 & 0xff) << 8 * i;
    return result;
}

__LW_INLINE long labs(long x) { return x < 0 ? -x : x; }
__LW_INLINE long long llabs(long long x) { return x < 0 ? -x : x; }

// Templates, so that mixed types need no cast, and a kernel's own `min`, `max` or `abs` is preferred.
template <class T, class... None> __LW_INLINE auto abs(T x, None...) {
    if constexpr (__is_floating_point(T)) return __builtin_fabsf(x);
    else return x < 0 ? -x : +x;
}

template <class A, class B, class... None> __LW_INLINE auto min(A a, B b, None...) {
    if constexpr (__is_floating_point(decltype(a + b))) return __builtin_fminf(a, b);
    else return +(a < b ? a : b);
}

template <class A, class B, class... None> __LW_INLINE auto max(A a, B b, None...) {
    if constexpr (__is_floating_point(decltype(a + b))) return __builtin_fmaxf(a, b);
    else return +(a > b ? a : b);
}

__LW_INLINE unsigned umin(unsigned a, unsigned b) { return min(a, b); }
__LW_INLINE unsigned umax(unsigned a, unsigned b) { return max(a, b); }
