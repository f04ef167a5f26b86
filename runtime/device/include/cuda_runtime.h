/* The CUDA runtime API, and in a CUDA source the language's own functions. `lanewise cuda` includes this in each. */
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__

#include "cuda_runtime_api.h"

#ifdef __cplusplus
#include "../lanewise/typed_api.h"
#endif

#ifdef __CUDA__
#include "../lanewise/standard.h"
#include "../lanewise/textures.h"
#endif

#endif
