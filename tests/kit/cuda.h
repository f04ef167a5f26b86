// What the CUDA toolkit's headers would give the kernels. Clang has `__syncthreads` built in.
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))

#include <__clang_cuda_builtin_vars.h>
