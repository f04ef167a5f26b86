"""Runs CUDA kernels on NumPy arrays, on Lanewise's simulated GPU.

    import numpy as np
    from lanewise import RawKernel

    twice = RawKernel("__global__ void twice(float *x) { x[threadIdx.x] *= 2; }", "twice")
    x = np.arange(32, dtype=np.float32)
    twice((1,), (32,), (x,))

`lanewise debug python3 script.py` stops at breakpoints in such a kernel.
"""

from ._errors import CompileError, CudaError, Error, KernelFault
from ._raw import RawKernel, RawModule

__all__ = ["CompileError", "CudaError", "Error", "KernelFault", "RawKernel", "RawModule"]
