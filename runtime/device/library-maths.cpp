// C's maths functions out of line. The compiler calls them for its built-in functions, and so for most of <cmath>.
#define __LW_DEVICE_ONLY 1
#define __CUDA_ARCH__ 860
#define __LW_C extern "C" __attribute__((weak, flatten))

#include "lanewise/qualifiers.h"

#include "lanewise/maths.h"

// The compiler makes these of `rint` and of `pow` with an integer exponent.
__LW_C float roundevenf(float x) { return rintf(x); }
__LW_C double roundeven(double x) { return rint(x); }
__LW_C float __powisf2(float x, int exponent) { return (float)pow(x, exponent); }
__LW_C double __powidf2(double x, int exponent) { return pow(x, exponent); }
