"""Run it with `python3 saxpy.py`, or debug it with `lanewise debug python3 saxpy.py`."""

import numpy as np
from lanewise import RawKernel

saxpy = RawKernel(
    r"""
extern "C" __global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
""",
    "saxpy",
)

x, y = np.arange(100, dtype=np.float32), np.ones(100, dtype=np.float32)
saxpy((2,), (64,), (len(x), 2.0, x, y))
print(f"y[99] = {y[99]:g}")
