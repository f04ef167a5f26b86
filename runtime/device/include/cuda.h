/* Programs include this by habit. It would declare the driver API, which Lanewise does not have. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 13000
