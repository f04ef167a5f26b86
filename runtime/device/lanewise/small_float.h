// One float of 16 bits, its pair, and their functions. <cuda_fp16.h> and <cuda_bf16.h> each include this, after defining:
//
//   __LW_T, __LW_PAIR         the two types, whose raw forms end in `_raw`
//   __LW_FRACTION             the bits of the fraction
//   __LW_NAMED(before, after) a name with `half` or `bfloat16` in the middle
//
// Arithmetic is done in a wider type and rounded once more, which for these widths gives the nearest result.

#define __LW_DO static __LW_BOTH
#define __LW_JOIN(a, b) __LW_PASTE(a, b)
#define __LW_PASTE(a, b) a##b
#define __LW_RAW __LW_JOIN(__LW_T, _raw)
#define __LW_RAW_PAIR __LW_JOIN(__LW_PAIR, _raw)

struct __LW_RAW { unsigned short x; };
struct __align__(4) __LW_RAW_PAIR { unsigned short x, y; };

struct __LW_T {
    unsigned short __x;
    __LW_T() = default;
    __LW_BOTH constexpr __LW_T(const __LW_RAW &raw) : __x(raw.x) {}
    __LW_BOTH __LW_T(float value) : __x(__lw_narrow<__LW_FRACTION>(value)) {}
    __LW_BOTH __LW_T(double value) : __x(__lw_narrow<__LW_FRACTION>(value)) {}
#define __LW_FROM(Integer) \
    __LW_BOTH __LW_T(Integer value) : __x(__lw_narrow<__LW_FRACTION>(__lw_sticky(value))) {}
    __LW_FROM(int) __LW_FROM(unsigned) __LW_FROM(long) __LW_FROM(unsigned long) __LW_FROM(long long) __LW_FROM(unsigned long long)
#undef __LW_FROM
    __LW_BOTH operator __LW_RAW() const { return {__x}; }
    __LW_BOTH operator float() const { return __lw_widen<__LW_FRACTION>(__x); }
};

struct __align__(4) __LW_PAIR {
    __LW_T x, y;
    __LW_PAIR() = default;
    __LW_BOTH constexpr __LW_PAIR(const __LW_T &low, const __LW_T &high) : x(low), y(high) {}
    __LW_BOTH constexpr __LW_PAIR(const __LW_RAW_PAIR &raw) : x(__LW_RAW{raw.x}), y(__LW_RAW{raw.y}) {}
    __LW_BOTH operator __LW_RAW_PAIR() const { return {x.__x, y.__x}; }
};

// Conversions

#define __LW_FROM_INTEGER(name, Integer, mode) \
    __LW_DO __LW_T __LW_NAMED(__##name##2, _##mode)(Integer x) { return __LW_RAW{__lw_narrow<__LW_FRACTION>(__lw_sticky(x), __lw_##mode)}; }
#define __LW_TO_INTEGER(name, Integer, mode, round) \
    __LW_DO Integer __LW_NAMED(__, 2##name##_##mode)(__LW_T x) { \
        const Integer top = (Integer)(1ull << (8 * sizeof(Integer) - 1)), least = (Integer)-1 < 0 ? top : 0, most = (Integer)~least; \
        const float whole = round(x); \
        return whole != whole ? (sizeof top == 8 ? top : 0) : whole <= (float)least ? least : whole >= (float)most ? most : (Integer)whole; \
    }
#define __LW_INTEGER(name, Integer, mode, round) __LW_FROM_INTEGER(name, Integer, mode) __LW_TO_INTEGER(name, Integer, mode, round)
#define __LW_ROUNDING(mode, round) \
    __LW_DO __LW_T __LW_NAMED(__float2, _##mode)(float x) { return __LW_RAW{__lw_narrow<__LW_FRACTION>(x, __lw_##mode)}; } \
    __LW_INTEGER(short, short, mode, round) \
    __LW_INTEGER(ushort, unsigned short, mode, round) \
    __LW_INTEGER(int, int, mode, round) \
    __LW_INTEGER(uint, unsigned, mode, round) \
    __LW_INTEGER(ll, long long, mode, round) \
    __LW_INTEGER(ull, unsigned long long, mode, round)
__LW_ROUNDING(rn, rintf)
__LW_ROUNDING(rz, truncf)
__LW_ROUNDING(rd, floorf)
__LW_ROUNDING(ru, ceilf)

__LW_DO __LW_T __LW_NAMED(__float2, )(float x) { return x; }
__LW_DO __LW_T __LW_NAMED(__double2, )(double x) { return x; }
__LW_DO float __LW_NAMED(__, 2float)(__LW_T x) { return x; }
__LW_DO short __LW_NAMED(__, _as_short)(__LW_T x) { return (short)x.__x; }
__LW_DO unsigned short __LW_NAMED(__, _as_ushort)(__LW_T x) { return x.__x; }
__LW_DO __LW_T __LW_NAMED(__short_as_, )(short x) { return __LW_RAW{(unsigned short)x}; }
__LW_DO __LW_T __LW_NAMED(__ushort_as_, )(unsigned short x) { return __LW_RAW{x}; }

__LW_DO __LW_PAIR __LW_NAMED(make_, 2)(__LW_T low, __LW_T high) { return {low, high}; }
__LW_DO __LW_PAIR __LW_NAMED(__halves2, 2)(__LW_T low, __LW_T high) { return {low, high}; }
__LW_DO __LW_PAIR __LW_JOIN(__LW_NAMED(__, 2), __LW_NAMED(, 2))(__LW_T x) { return {x, x}; }
__LW_DO __LW_PAIR __LW_NAMED(__float2, 2_rn)(float x) { return {x, x}; }
__LW_DO __LW_PAIR __LW_NAMED(__floats2, 2_rn)(float low, float high) { return {low, high}; }
__LW_DO __LW_PAIR __LW_NAMED(__float22, 2_rn)(float2 pair) { return {pair.x, pair.y}; }
__LW_DO float2 __LW_NAMED(__, 22float2)(__LW_PAIR pair) { return {pair.x, pair.y}; }
__LW_DO float __low2float(__LW_PAIR pair) { return pair.x; }
__LW_DO float __high2float(__LW_PAIR pair) { return pair.y; }
__LW_DO __LW_T __LW_NAMED(__low2, )(__LW_PAIR pair) { return pair.x; }
__LW_DO __LW_T __LW_NAMED(__high2, )(__LW_PAIR pair) { return pair.y; }
__LW_DO __LW_PAIR __LW_NAMED(__low2, 2)(__LW_PAIR pair) { return {pair.x, pair.x}; }
__LW_DO __LW_PAIR __LW_NAMED(__high2, 2)(__LW_PAIR pair) { return {pair.y, pair.y}; }
__LW_DO __LW_PAIR __LW_NAMED(__lows2, 2)(__LW_PAIR a, __LW_PAIR b) { return {a.x, b.x}; }
__LW_DO __LW_PAIR __LW_NAMED(__highs2, 2)(__LW_PAIR a, __LW_PAIR b) { return {a.y, b.y}; }
__LW_DO __LW_PAIR __lowhigh2highlow(__LW_PAIR pair) { return {pair.y, pair.x}; }

// Arithmetic. In each `value`, the operands are the floats `a`, `b` and `c`.

#define __LW_UNARY(qualifiers, name, paired, value) \
    qualifiers __LW_T name(__LW_T x) { \
        const float a = x; \
        return value; \
    } \
    qualifiers __LW_PAIR paired(__LW_PAIR p) { return {name(p.x), name(p.y)}; }
#define __LW_BINARY(name, paired, value) \
    __LW_DO __LW_T name(__LW_T x, __LW_T y) { \
        const float a = x, b = y; \
        return value; \
    } \
    __LW_DO __LW_PAIR paired(__LW_PAIR p, __LW_PAIR q) { return {name(p.x, q.x), name(p.y, q.y)}; }
#define __LW_TERNARY(name, paired, value) \
    __LW_DO __LW_T name(__LW_T x, __LW_T y, __LW_T z) { \
        const double sum = (double)(float)x * (float)y + (float)z; \
        return value; \
    } \
    __LW_DO __LW_PAIR paired(__LW_PAIR p, __LW_PAIR q, __LW_PAIR r) { return {name(p.x, q.x, r.x), name(p.y, q.y, r.y)}; }
#define __LW_SATURATED(x) ((x) > 1 ? 1 : (x) > 0 ? (x) : 0)
#define __LW_OPERATOR(Type, symbol, name) \
    __LW_DO Type operator symbol(const Type &x, const Type &y) { return name(x, y); } \
    __LW_DO Type &operator symbol##=(Type &x, const Type &y) { return x = name(x, y); }
#define __LW_ARITHMETIC(name, symbol) \
    __LW_BINARY(name, name##2, a symbol b) \
    __LW_BINARY(name##_rn, name##2_rn, a symbol b) \
    __LW_BINARY(name##_sat, name##2_sat, __LW_SATURATED(a symbol b)) \
    __LW_OPERATOR(__LW_T, symbol, name) \
    __LW_OPERATOR(__LW_PAIR, symbol, name##2)
__LW_ARITHMETIC(__hadd, +)
__LW_ARITHMETIC(__hsub, -)
__LW_ARITHMETIC(__hmul, *)
__LW_BINARY(__hdiv, __h2div, a / b)
__LW_OPERATOR(__LW_T, /, __hdiv)
__LW_OPERATOR(__LW_PAIR, /, __h2div)
__LW_BINARY(__hmax, __hmax2, fmaxf(a, b))
__LW_BINARY(__hmin, __hmin2, fminf(a, b))
__LW_BINARY(__hmax_nan, __hmax2_nan, a != a || b != b ? a + b : fmaxf(a, b))
__LW_BINARY(__hmin_nan, __hmin2_nan, a != a || b != b ? a + b : fminf(a, b))
__LW_TERNARY(__hfma, __hfma2, sum)
__LW_TERNARY(__hfma_sat, __hfma2_sat, __LW_SATURATED(sum))
__LW_TERNARY(__hfma_relu, __hfma2_relu, sum < 0 ? 0 : sum)
__LW_UNARY(__LW_DO, __hneg, __hneg2, -a)
__LW_UNARY(__LW_DO, __habs, __habs2, fabsf(a))

#define __LW_SIGNS(Type, negate, one) \
    __LW_DO Type operator+(const Type &x) { return x; } \
    __LW_DO Type operator-(const Type &x) { return negate(x); } \
    __LW_DO Type &operator++(Type &x) { return x += one; } \
    __LW_DO Type &operator--(Type &x) { return x -= one; } \
    __LW_DO Type operator++(Type &x, int) { Type old = x; return ++x, old; } \
    __LW_DO Type operator--(Type &x, int) { Type old = x; return --x, old; }
__LW_SIGNS(__LW_T, __hneg, __LW_T(1))
__LW_SIGNS(__LW_PAIR, __hneg2, __LW_PAIR(1, 1))

// Comparisons

#define __LW_TEST(name, test) \
    __LW_DO bool __h##name(__LW_T x, __LW_T y) { \
        const float a = x, b = y; \
        return test; \
    } \
    __LW_DO __LW_PAIR __h##name##2(__LW_PAIR p, __LW_PAIR q) { return {(int)__h##name(p.x, q.x), (int)__h##name(p.y, q.y)}; } \
    __LW_DO unsigned __h##name##2_mask(__LW_PAIR p, __LW_PAIR q) { return __h##name(p.x, q.x) * 0xffffu | __h##name(p.y, q.y) * 0xffff0000u; } \
    __LW_DO bool __hb##name##2(__LW_PAIR p, __LW_PAIR q) { return __h##name(p.x, q.x) && __h##name(p.y, q.y); }
#define __LW_COMPARISON(name, symbol, unordered) \
    __LW_TEST(name, a == a && b == b && a symbol b) \
    __LW_TEST(name##u, a != a || b != b || a symbol b) \
    __LW_DO bool operator symbol(const __LW_T &x, const __LW_T &y) { return __h##name##unordered(x, y); } \
    __LW_DO bool operator symbol(const __LW_PAIR &p, const __LW_PAIR &q) { return __hb##name##unordered##2(p, q); }
__LW_COMPARISON(eq, ==, )
__LW_COMPARISON(ne, !=, u)
__LW_COMPARISON(lt, <, )
__LW_COMPARISON(le, <=, )
__LW_COMPARISON(gt, >, )
__LW_COMPARISON(ge, >=, )
__LW_DO bool __hisnan(__LW_T x) { return x != x; }
__LW_DO __LW_PAIR __hisnan2(__LW_PAIR p) { return __hneu2(p, p); }
__LW_DO int __hisinf(__LW_T x) { return ((float)x == __builtin_inff()) - ((float)x == -__builtin_inff()); }

#ifdef __CUDACC__
#define __LW_MATHS(name) __LW_UNARY(__LW_INLINE, h##name, h2##name, name((double)a))
__LW_MATHS(sqrt) __LW_MATHS(rsqrt) __LW_MATHS(sin) __LW_MATHS(cos) __LW_MATHS(tanh) __LW_MATHS(exp) __LW_MATHS(exp2)
__LW_MATHS(exp10) __LW_MATHS(log) __LW_MATHS(log2) __LW_MATHS(log10) __LW_MATHS(ceil) __LW_MATHS(floor) __LW_MATHS(trunc)
__LW_MATHS(rint)
__LW_UNARY(__LW_INLINE, hrcp, h2rcp, 1 / a)
#undef __LW_MATHS

__LW_INLINE __LW_T atomicAdd(__LW_T *address, __LW_T value) {
    unsigned short old = 0, expected;
    do {
        expected = old;
        old = atomicCAS(&address->__x, expected, (__LW_T(__LW_RAW{expected}) + value).__x);
    } while (old != expected);
    return __LW_RAW{old};
}

// As in CUDA, each half is added atomically, and not the two as one.
__LW_INLINE __LW_PAIR atomicAdd(__LW_PAIR *address, __LW_PAIR value) {
    return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};
}
#endif

#undef __LW_COMPARISON
#undef __LW_TEST
#undef __LW_SIGNS
#undef __LW_ARITHMETIC
#undef __LW_OPERATOR
#undef __LW_SATURATED
#undef __LW_TERNARY
#undef __LW_BINARY
#undef __LW_UNARY
#undef __LW_ROUNDING
#undef __LW_INTEGER
#undef __LW_TO_INTEGER
#undef __LW_FROM_INTEGER
#undef __LW_RAW_PAIR
#undef __LW_RAW
#undef __LW_PASTE
#undef __LW_JOIN
#undef __LW_DO
#undef __LW_NAMED
#undef __LW_FRACTION
#undef __LW_PAIR
#undef __LW_T
