// `half` and its pair.
#ifndef __CUDA_FP16_H__
#define __CUDA_FP16_H__

#include <math.h>

#include "../lanewise/sixteen.h"
#include "../lanewise/vectors.h"

#define __LW_T __half
#define __LW_PAIR __half2
#define __LW_FRACTION 10
#define __LW_NAMED(before, after) before##half##after
#include "../lanewise/small_float.h"

typedef __half half;
typedef __half2 half2;
typedef __half nv_half;
typedef __half2 nv_half2;

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

#endif
