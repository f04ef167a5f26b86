import numpy as np
from lanewise import RawKernel

twice = RawKernel(
    r"""
__global__ void twice(float *x) {
    int i = threadIdx.x;
    x[i] = 2 * x[i];
}
""",
    "twice",
)

x = np.array([1.0, 2.0, 3.0])
twice((1,), (4,), (x,))
print(x.tolist())
