/* There is one device, and one set of permissions. */
#pragma once

#include "nvToolsExtMem.h"

static __inline__ nvtxMemPermissionsHandle_t nvtxMemCudaGetProcessWidePermissions(nvtxDomainHandle_t domain __attribute__((unused))) {
    return NVTX_MEM_PERMISSIONS_HANDLE_PROCESS_WIDE;
}
