// Arithmetic on the two halves or four bytes of a word, and dot products of them.
#pragma once

// Applies `value` to each element `a` of `x` and `b` of `y`, which have the type `T`.
#define __LW_EACH(name, T, parameters, y, value) \
    __LW_FUNCTION unsigned name parameters { \
        const int bits = 8 * sizeof(T), least = (T)-1 < 0 ? -(1 << (bits - 1)) : 0, most = least + (1 << bits) - 1; \
        unsigned result = 0; \
        for (int at = 0; at < 32; at += bits) { \
            int a = (T)(x >> at), b = (T)(y >> at); \
            result |= ((unsigned)(value) & ((1 << bits) - 1)) << at; \
        } \
        return result; \
    }
#define __LW_UNARY(name, T, value) __LW_EACH(name, T, (unsigned x), 0, value)
#define __LW_BINARY(name, T, value) __LW_EACH(name, T, (unsigned x, unsigned y), y, value)
#define __LW_CLAMP(value) ((value) < least ? least : (value) > most ? most : (value))
#define __LW_COMPARISON(name, T, test) \
    __LW_BINARY(__vcmp##name, T, -(test)) \
    __LW_BINARY(__vset##name, T, test)
#define __LW_WITH_SIGN(suffix, T) \
    __LW_BINARY(__vabsdiff##suffix, T, a > b ? a - b : b - a) \
    __LW_BINARY(__vavg##suffix, T, (a + b + (a + b >= 0)) >> 1) \
    __LW_BINARY(__vmax##suffix, T, a > b ? a : b) \
    __LW_BINARY(__vmin##suffix, T, a < b ? a : b) \
    __LW_COMPARISON(ge##suffix, T, a >= b) \
    __LW_COMPARISON(gt##suffix, T, a > b) \
    __LW_COMPARISON(le##suffix, T, a <= b) \
    __LW_COMPARISON(lt##suffix, T, a < b) \
    __LW_FUNCTION unsigned __vsad##suffix(unsigned x, unsigned y) { \
        unsigned sum = 0; \
        for (int at = 0; at < 32; at += 8 * sizeof(T)) sum = __sad((T)(x >> at), (T)(y >> at), sum); \
        return sum; \
    }
#define __LW_PACKED(count, Signed, Unsigned) \
    __LW_WITH_SIGN(s##count, Signed) \
    __LW_WITH_SIGN(u##count, Unsigned) \
    __LW_UNARY(__vabs##count, Signed, a < 0 ? -a : a) \
    __LW_UNARY(__vabsss##count, Signed, __LW_CLAMP(a < 0 ? -a : a)) \
    __LW_UNARY(__vneg##count, Signed, -a) \
    __LW_UNARY(__vnegss##count, Signed, __LW_CLAMP(-a)) \
    __LW_BINARY(__vadd##count, Signed, a + b) \
    __LW_BINARY(__vaddss##count, Signed, __LW_CLAMP(a + b)) \
    __LW_BINARY(__vaddus##count, Unsigned, __LW_CLAMP(a + b)) \
    __LW_BINARY(__vsub##count, Signed, a - b) \
    __LW_BINARY(__vsubss##count, Signed, __LW_CLAMP(a - b)) \
    __LW_BINARY(__vsubus##count, Unsigned, __LW_CLAMP(a - b)) \
    __LW_BINARY(__vhaddu##count, Unsigned, (a + b) >> 1) \
    __LW_COMPARISON(eq##count, Signed, a == b) \
    __LW_COMPARISON(ne##count, Signed, a != b)
__LW_PACKED(2, short, unsigned short)
__LW_PACKED(4, signed char, unsigned char)

// The intrinsics for dynamic programming. `Whole` holds one `Part` or two, and `_relu` makes a negative part zero.
#define __LW_PARTS(name, Whole, Part, parameters, result) \
    __LW_FUNCTION Whole name parameters { \
        unsigned all = 0; \
        for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(Part)) { \
            auto part = [=](unsigned whole) { return (Part)(whole >> shift); }; \
            all |= ((unsigned)(result) & ~0u >> (32 - 8 * sizeof(Part))) << shift; \
        } \
        return all; \
    }
template <class T> __LW_INLINE T __lw_max(T a, T b) { return __lw_choose(a > b, a, b); }
template <class T> __LW_INLINE T __lw_min(T a, T b) { return __lw_choose(a < b, a, b); }
#define __LW_OF_THREE(which, suffix, Whole, Part, floor) \
    __LW_PARTS(__vi##which##3_##suffix, Whole, Part, (Whole a, Whole b, Whole c), __lw_max(floor, __lw_##which(__lw_##which(+part(a), +part(b)), +part(c)))) \
    __LW_PARTS(__viadd##which##_##suffix, Whole, Part, (Whole a, Whole b, Whole c), __lw_max(floor, __lw_##which(+(Part)(0u + part(a) + part(b)), +part(c))))
#define __LW_EXTREMES(which) \
    __LW_OF_THREE(which, u32, unsigned, unsigned, 0u) \
    __LW_OF_THREE(which, u16x2, unsigned, unsigned short, 0) \
    __LW_OF_THREE(which, s32, int, int, -__INT_MAX__ - 1) \
    __LW_OF_THREE(which, s16x2, unsigned, short, -__INT_MAX__ - 1) \
    __LW_OF_THREE(which, s32_relu, int, int, 0) \
    __LW_OF_THREE(which, s16x2_relu, unsigned, short, 0) \
    __LW_PARTS(__vi##which##_s32_relu, int, int, (int a, int b), __lw_max(0, __lw_##which(part(a), part(b)))) \
    __LW_PARTS(__vi##which##_s16x2_relu, unsigned, short, (unsigned a, unsigned b), __lw_max(0, __lw_##which(+part(a), +part(b))))
__LW_EXTREMES(max)
__LW_EXTREMES(min)
#undef __LW_EXTREMES
#undef __LW_OF_THREE
#undef __LW_PARTS

#define __LW_DOT_PRODUCTS(Word, Halves, Bytes) \
    __LW_FUNCTION Word __dp4a(Bytes a, Bytes b, Word sum) { \
        return 0u + sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; \
    } \
    __LW_FUNCTION Word __dp2a_lo(Halves a, Bytes b, Word sum) { return 0u + sum + a.x * b.x + a.y * b.y; } \
    __LW_FUNCTION Word __dp2a_hi(Halves a, Bytes b, Word sum) { return 0u + sum + a.x * b.z + a.y * b.w; } \
    __LW_OF_WORDS(__dp4a, Word, Bytes, Bytes) \
    __LW_OF_WORDS(__dp2a_lo, Word, Halves, Bytes) \
    __LW_OF_WORDS(__dp2a_hi, Word, Halves, Bytes)
#define __LW_OF_WORDS(name, Word, A, B) \
    __LW_FUNCTION Word name(Word a, Word b, Word sum) { \
        return name(__builtin_bit_cast(A, a), __builtin_bit_cast(B, b), sum); \
    }
__LW_DOT_PRODUCTS(int, short2, char4)
__LW_DOT_PRODUCTS(unsigned, ushort2, uchar4)
#undef __LW_OF_WORDS
#undef __LW_DOT_PRODUCTS
#undef __LW_PACKED
#undef __LW_WITH_SIGN
#undef __LW_COMPARISON
#undef __LW_CLAMP
#undef __LW_BINARY
#undef __LW_UNARY
#undef __LW_EACH
