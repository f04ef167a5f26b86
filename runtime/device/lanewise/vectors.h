// Vector types, and reinterpreting bits.
#pragma once

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;

#define __LW_VECTORS(name, T)                                                        \
    struct name##1 { T x; };                                                         \
    struct name##2 { T x, y; };                                                      \
    struct name##3 { T x, y, z; };                                                   \
    struct name##4 { T x, y, z, w; };                                                \
    __LW_INLINE name##1 make_##name##1(T x) { return {x}; }                          \
    __LW_INLINE name##2 make_##name##2(T x, T y) { return {x, y}; }                  \
    __LW_INLINE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }          \
    __LW_INLINE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

__LW_VECTORS(char, signed char)
__LW_VECTORS(uchar, unsigned char)
__LW_VECTORS(short, short)
__LW_VECTORS(ushort, unsigned short)
__LW_VECTORS(int, int)
__LW_VECTORS(uint, unsigned)
__LW_VECTORS(long, long)
__LW_VECTORS(ulong, unsigned long)
__LW_VECTORS(longlong, long long)
__LW_VECTORS(ulonglong, unsigned long long)
__LW_VECTORS(float, float)
#undef __LW_VECTORS

struct dim3 {
    unsigned x, y, z;
    __LW_MEMBER constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    __LW_MEMBER constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    __LW_MEMBER constexpr operator uint3() const { return {x, y, z}; }
};

__LW_INLINE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
__LW_INLINE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
__LW_INLINE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
__LW_INLINE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }

template <class T> __LW_INLINE T __ldg(const T *address) { return *address; }
