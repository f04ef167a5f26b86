// Conversions between double and the floats of 16 bits, for host and device. `fraction` is 10 for half and 7 for bfloat16.
#pragma once

#include "qualifiers.h"

enum __lw_rounding { __lw_rn, __lw_rz, __lw_rd, __lw_ru };

template <class To, class From> static __LW_BOTH To __lw_bits(From from) {
    To to;
    __builtin_memcpy((void *)&to, &from, sizeof to);
    return to;
}

template <int fraction> static __LW_BOTH float __lw_widen(unsigned short bits) {
    if (fraction == 7) return __lw_bits<float>((unsigned)bits << 16);
    // In a float's places, a half's bits are a number that is too small by 2^112.
    unsigned moved = (bits & 0x8000u) << 16 | (bits & 0x7fffu) << 13;
    return (bits & 0x7c00) == 0x7c00 ? __lw_bits<float>(moved | 0x7f800000) : __lw_bits<float>(moved) * __lw_bits<float>(239u << 23);
}

template <int fraction> static __LW_BOTH unsigned short __lw_narrow(double value, __lw_rounding rounding = __lw_rn) {
    typedef unsigned long long Wide;
    const int bias = (1 << (14 - fraction)) - 1;
    const Wide bits = __lw_bits<Wide>(value), magnitude = bits << 1 >> 1, infinity = (2 * bias + 1) << fraction;
    const unsigned sign = (unsigned)(bits >> 63 << 15);
    if (magnitude >> 52 == 0x7ff) return (unsigned short)(magnitude << 12 ? 0x7fff : sign | infinity);

    // Below the least exponent, the significand is shifted further instead.
    const int exponent = (int)(magnitude >> 52) - 1023 + bias, shift = 52 - fraction + (exponent < 1 ? 1 - exponent : 0);
    const Wide significand = magnitude ? magnitude << 12 >> 12 | 1ull << 52 : 0, unit = 1ull << (shift < 60 ? shift : 60);
    const Wide rest = significand % unit;
    Wide result = significand / unit + (exponent < 1 ? 0 : (Wide)(exponent - 1) << fraction);
    const bool outwards = rounding == (sign ? __lw_rd : __lw_ru);
    result += rounding == __lw_rn ? 2 * rest + (result & 1) > unit : outwards && rest;
    if (result >= infinity) result = rounding == __lw_rn || outwards ? infinity : infinity - 1;
    return (unsigned short)(sign | result);
}

// A 64-bit integer as a double that narrows as it would: the bits that do not fit stick to the lowest one that does.
template <class Integer> static __LW_BOTH double __lw_sticky(Integer x) {
    const Integer low = 0xfff;
    return (double)(sizeof x == 8 && (x / 0x10000 / 0x10000) && (x & low) ? (x & ~low) | 0x800 : x);
}
