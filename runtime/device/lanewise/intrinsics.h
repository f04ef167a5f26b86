// What device code has without an include, in both `lanewise cuda` and `lanewise cc`.
#pragma once

#include "vectors.h"

#include "integers.h"
#include "maths.h"

#include "atomics.h"
#include "lanes.h"
#include "pointers.h"
#include "rounding.h"
#include "simd.h"
