// CUDA's spelling of device code, for the Lanewise GPU. `lanewise cc` includes this in every kernel.
#pragma once

#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#define __LW_DEVICE_ONLY 1
#define __CUDACC__ 1
#define __CUDA_ARCH__ 860

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;

// Where `extern __shared__` arrays lie. `lanewise cc` turns each into a pointer to here.
extern "C" char __lw_dynamic_shared[];

#include "lanewise/intrinsics.h"

#include "include/math_constants.h"
#include "lanewise/libc.h"
#include "lanewise/overloads.h"

#include "lanewise/extra_maths.h"
