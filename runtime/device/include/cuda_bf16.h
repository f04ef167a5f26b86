// `bfloat16` and its pair.
#ifndef __CUDA_BF16_H__
#define __CUDA_BF16_H__

#include <math.h>

#include "../lanewise/sixteen.h"
#include "../lanewise/vectors.h"

#define __LW_T __nv_bfloat16
#define __LW_PAIR __nv_bfloat162
#define __LW_FRACTION 7
#define __LW_NAMED(before, after) before##bfloat16##after
#include "../lanewise/small_float.h"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#endif
