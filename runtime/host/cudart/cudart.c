/* The CUDA runtime API. It is one translation unit, so that a program sees none of its names but the API's.
 * Each part uses only those above it. */
#define _GNU_SOURCE
#define LANEWISE_WIDTH 64

#include "../connection.h"

#include <cuda_runtime_api.h>
#include <elf.h>
#include <nvtx3/nvToolsExtMem.h>
#include <search.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <time.h>

#include "errors.h"

#include "queue.h"

#include "properties.h"

#include "allocations.h"

#include "modules.h"

#include "context.h"

#include "streams.h"

#include "memory.h"

#include "copies.h"

#include "arrays.h"

#include "launch.h"

#include "annotations.h"
