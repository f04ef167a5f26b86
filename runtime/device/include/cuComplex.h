/* Complex numbers in both precisions, for host and device. */
#pragma once

#include <math.h>

#include "../lanewise/vectors.h"

#define __LW_COMPLEX(Z, T, f) \
    typedef T##2 Z; \
    static __LW_BOTH Z make_##Z(T real, T imaginary) { return make_##T##2(real, imaginary); } \
    static __LW_BOTH T cuCreal##f(Z z) { return z.x; } \
    static __LW_BOTH T cuCimag##f(Z z) { return z.y; } \
    static __LW_BOTH T cuCabs##f(Z z) { return hypot##f(z.x, z.y); } \
    static __LW_BOTH Z cuConj##f(Z z) { return make_##Z(z.x, -z.y); } \
    static __LW_BOTH Z cuCadd##f(Z a, Z b) { return make_##Z(a.x + b.x, a.y + b.y); } \
    static __LW_BOTH Z cuCsub##f(Z a, Z b) { return make_##Z(a.x - b.x, a.y - b.y); } \
    static __LW_BOTH Z cuCmul##f(Z a, Z b) { return make_##Z(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); } \
    static __LW_BOTH Z cuCfma##f(Z a, Z b, Z c) { return cuCadd##f(cuCmul##f(a, b), c); } \
    static __LW_BOTH Z cuCdiv##f(Z a, Z b) { \
        /* Scaling first keeps the squares from overflowing. */ \
        T scale = fabs##f(b.x) + fabs##f(b.y); \
        Z unit = make_##Z(b.x / scale, -b.y / scale), product = cuCmul##f(make_##Z(a.x / scale, a.y / scale), unit); \
        T square = unit.x * unit.x + unit.y * unit.y; \
        return make_##Z(product.x / square, product.y / square); \
    }
__LW_COMPLEX(cuFloatComplex, float, f)
__LW_COMPLEX(cuDoubleComplex, double, )
#undef __LW_COMPLEX

typedef cuFloatComplex cuComplex;
#define make_cuComplex make_cuFloatComplex
static __LW_BOTH cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return make_double2(z.x, z.y); }
static __LW_BOTH cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) { return make_float2((float)z.x, (float)z.y); }
