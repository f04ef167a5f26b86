// CUDA's spelling of device code, for the Lanewise GPU. `lanewise cc` includes this in every kernel.
#pragma once

#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

// The loader takes the functions of this section for the kernels.
#define __global__ __attribute__((used, noinline, section(".kernels")))
// `used` tells the optimiser that code which it cannot see, the other lanes, touches the variable.
#define __shared__ static __attribute__((used, section(".lw.shared")))
#define __constant__ __attribute__((used))
#define __device__
#define __host__
#define __managed__
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __LANEWISE__ 1

// Inlined even at -O0 and without debug info, so that steps, frames and faults stay in the user's source.
#define __LW_MEMBER inline __attribute__((always_inline, nodebug))
#define __LW_INLINE static __LW_MEMBER

// Where `extern __shared__` arrays lie. `lanewise cc` turns each into a pointer to here.
extern "C" char __lw_dynamic_shared[];

#include "lanewise/vectors.h"

#include "lanewise/atomics.h"
#include "lanewise/integers.h"
#include "lanewise/lanes.h"
#include "lanewise/libc.h"
#include "lanewise/maths.h"
