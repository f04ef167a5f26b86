/* Vector types, with CUDA's alignments. */
#pragma once

#include "qualifiers.h"

#define __LW_VECTOR(name, alignment, members, parameters, ...) \
    typedef struct __align__(alignment) name { members; } name; \
    static __LW_BOTH name make_##name parameters { \
        name vector = {__VA_ARGS__}; \
        return vector; \
    }
#define __LW_COMMAS(...) __VA_ARGS__
#define __LW_VECTOR4(name, T, alignment) \
    __LW_VECTOR(name, alignment, __LW_COMMAS(T x, y, z, w), (T x, T y, T z, T w), x, y, z, w)
#define __LW_VECTORS(name, T) \
    __LW_VECTOR(name##1, sizeof(T), T x, (T x), x) \
    __LW_VECTOR(name##2, 2 * sizeof(T), __LW_COMMAS(T x, y), (T x, T y), x, y) \
    __LW_VECTOR(name##3, sizeof(T), __LW_COMMAS(T x, y, z), (T x, T y, T z), x, y, z) \
    __LW_VECTOR4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)
#define __LW_WIDE_VECTORS(name, T) \
    __LW_VECTORS(name, T) \
    __LW_VECTOR4(name##4_16a, T, 16) \
    __LW_VECTOR4(name##4_32a, T, 32)

__LW_VECTORS(char, signed char)
__LW_VECTORS(uchar, unsigned char)
__LW_VECTORS(short, short)
__LW_VECTORS(ushort, unsigned short)
__LW_VECTORS(int, int)
__LW_VECTORS(uint, unsigned)
__LW_VECTORS(float, float)
__LW_WIDE_VECTORS(long, long)
__LW_WIDE_VECTORS(ulong, unsigned long)
__LW_WIDE_VECTORS(longlong, long long)
__LW_WIDE_VECTORS(ulonglong, unsigned long long)
__LW_WIDE_VECTORS(double, double)
#undef __LW_WIDE_VECTORS
#undef __LW_VECTORS
#undef __LW_VECTOR4
#undef __LW_COMMAS
#undef __LW_VECTOR

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    __LW_BOTH constexpr dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) : x(nx), y(ny), z(nz) {}
    __LW_BOTH constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    __LW_BOTH constexpr operator uint3() const { return {x, y, z}; }
#endif
} dim3;
