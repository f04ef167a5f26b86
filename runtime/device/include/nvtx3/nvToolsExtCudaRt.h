/* Names for a profiler to show. Like the marks, they do nothing. */
#pragma once

#include "../cuda_runtime_api.h"
#include "nvToolsExt.h"

#define __LW_NAMES(function, Thing) \
    static __inline__ void function(Thing thing __attribute__((unused)), const char *name __attribute__((unused))) {}
__LW_NAMES(nvtxNameCudaDeviceA, int)
__LW_NAMES(nvtxNameCudaStreamA, cudaStream_t)
__LW_NAMES(nvtxNameCudaEventA, cudaEvent_t)
#undef __LW_NAMES

#define nvtxNameCudaDevice nvtxNameCudaDeviceA
#define nvtxNameCudaStream nvtxNameCudaStreamA
#define nvtxNameCudaEvent nvtxNameCudaEventA
