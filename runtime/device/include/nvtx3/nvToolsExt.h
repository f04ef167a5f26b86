/* Marks for a profiler. As with NVIDIA's library when no profiler is attached, they do nothing. */
#pragma once

#include <stdint.h>

typedef uint64_t nvtxRangeId_t;
typedef struct nvtxDomain *nvtxDomainHandle_t;

enum { NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII };
typedef union {
    const char *ascii;
} nvtxMessageValue_t;

static __inline__ nvtxDomainHandle_t nvtxDomainCreateA(const char *name __attribute__((unused))) { return 0; }
static __inline__ void nvtxDomainDestroy(nvtxDomainHandle_t domain __attribute__((unused))) {}

static __inline__ void nvtxMarkA(const char *name __attribute__((unused))) {}
static __inline__ int nvtxRangePushA(const char *name __attribute__((unused))) { return -2; }
static __inline__ int nvtxRangePop(void) { return -2; }
static __inline__ nvtxRangeId_t nvtxRangeStartA(const char *name __attribute__((unused))) { return 0; }
static __inline__ void nvtxRangeEnd(nvtxRangeId_t range __attribute__((unused))) {}

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
