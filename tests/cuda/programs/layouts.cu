// Prints the API's numbers and layouts, and what its host functions compute. It makes no call that needs a GPU, so
// nvcc's build of it runs anywhere: layouts.txt is that output, which scripts/check-cuda compares again.
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "../../../runtime/device/lanewise/numbers.h"

#define N(name) printf("%s %ld\n", #name, (long)name);
#define ERROR(name, ...) N(cudaError##name)
#define ATTRIBUTE(name, ...) N(cudaDevAttr##name)
#define TYPE(T) printf("%s: %zu bytes, aligned to %zu\n", #T, sizeof(T), alignof(T));
#define VECTORS(T) TYPE(T##1) TYPE(T##2) TYPE(T##3) TYPE(T##4)
#define M(member) printf("  %s at %zu\n", #member, offsetof(Struct, member));
#define STRUCT(T, ...) \
    { \
        typedef T Struct; \
        TYPE(T) __VA_ARGS__ \
    }

// A hash of an expression's results, for half a million floats `x`, integers `n` and pairs `a`, `b` of each small float.
#define HASH(T, expression) \
    { \
        unsigned long long hash = 0, n = 1; \
        for (unsigned i = 0; i < 1 << 19; i++) { \
            n = n * 6364136223846793005 + 1442695040888963407; \
            unsigned bits = i << 12 | (i & 1) << 31 | (i % 3 ? 0 : n >> 52), result = 0; \
            float x; \
            T a, b; \
            memcpy(&x, &bits, 4), memcpy((void *)&a, (char *)&n + 4, 2), memcpy((void *)&b, (char *)&n + 6, 2); \
            auto value = expression; \
            if (value == value) memcpy(&result, &value, sizeof value < 4 ? sizeof value : 4); \
            hash = hash * 31 + result; \
        } \
        printf("%s %s %llx\n", #T, #expression, hash); \
    }
#define SMALL_FLOAT(T, name) \
    HASH(T, __float2##name##_rn(x)) HASH(T, __float2##name##_rz(x)) HASH(T, __float2##name##_rd(x)) HASH(T, __float2##name##_ru(x)) \
    HASH(T, __double2##name(x * (1 + 1e-12))) HASH(T, __##name##2float(a)) HASH(T, __##name##2int_rz(a)) HASH(T, __##name##2ushort_rz(a)) \
    HASH(T, __ll2##name##_rn((long long)n >> i % 64)) HASH(T, a + b) HASH(T, a * b) HASH(T, a / b) HASH(T, a < b) HASH(T, __hmax(a, b))

int main() {
    __LW_ERRORS(ERROR)
    __LW_ATTRIBUTES(ATTRIBUTE)
    N(cudaComputeModeDefault) N(cudaComputeModeExclusive) N(cudaComputeModeProhibited) N(cudaComputeModeExclusiveProcess)
    N(cudaLimitStackSize) N(cudaLimitPrintfFifoSize) N(cudaLimitMallocHeapSize) N(cudaLimitDevRuntimeSyncDepth)
    N(cudaLimitDevRuntimePendingLaunchCount) N(cudaLimitMaxL2FetchGranularity) N(cudaLimitPersistingL2CacheSize)
    N(cudaFuncAttributeMaxDynamicSharedMemorySize) N(cudaFuncAttributePreferredSharedMemoryCarveout) N(cudaFuncCachePreferNone)
    N(cudaFuncCachePreferShared) N(cudaFuncCachePreferL1) N(cudaFuncCachePreferEqual) N(cudaSharedMemBankSizeDefault)
    N(cudaSharedMemBankSizeFourByte) N(cudaSharedMemBankSizeEightByte) N(cudaSharedmemCarveoutDefault) N(cudaSharedmemCarveoutMaxL1)
    N(cudaSharedmemCarveoutMaxShared) N(cudaAccessPropertyNormal) N(cudaAccessPropertyStreaming) N(cudaAccessPropertyPersisting)
    N(cudaLaunchAttributeAccessPolicyWindow) N(cudaLaunchAttributePriority) N(cudaMemcpyHostToHost) N(cudaMemcpyHostToDevice)
    N(cudaMemcpyDeviceToHost) N(cudaMemcpyDeviceToDevice) N(cudaMemcpyDefault) N(cudaMemoryTypeUnregistered) N(cudaMemoryTypeHost)
    N(cudaMemoryTypeDevice) N(cudaMemoryTypeManaged) N(cudaMemAdviseSetReadMostly) N(cudaMemAdviseUnsetReadMostly)
    N(cudaMemAdviseSetPreferredLocation) N(cudaMemAdviseUnsetPreferredLocation) N(cudaMemAdviseSetAccessedBy)
    N(cudaMemAdviseUnsetAccessedBy) N(cudaMemLocationTypeInvalid) N(cudaMemLocationTypeDevice) N(cudaMemLocationTypeHost)
    N(cudaMemPoolAttrReleaseThreshold) N(cudaChannelFormatKindSigned) N(cudaChannelFormatKindUnsigned) N(cudaChannelFormatKindFloat)
    N(cudaChannelFormatKindNone) N(cudaResourceTypeArray) N(cudaResourceTypeLinear) N(cudaResourceTypePitch2D)
    N(cudaAddressModeWrap) N(cudaAddressModeClamp) N(cudaAddressModeMirror) N(cudaAddressModeBorder) N(cudaFilterModePoint)
    N(cudaFilterModeLinear) N(cudaReadModeElementType) N(cudaReadModeNormalizedFloat) N(cudaBoundaryModeZero)
    N(cudaBoundaryModeClamp) N(cudaBoundaryModeTrap) N(cudaDeviceScheduleAuto) N(cudaDeviceScheduleSpin) N(cudaDeviceScheduleYield)
    N(cudaDeviceScheduleBlockingSync) N(cudaDeviceBlockingSync) N(cudaDeviceScheduleMask) N(cudaDeviceMapHost)
    N(cudaDeviceLmemResizeToMax) N(cudaCpuDeviceId) N(cudaInvalidDeviceId) N(cudaOccupancyDefault)
    N(cudaOccupancyDisableCachingOverride) N(cudaStreamDefault) N(cudaStreamNonBlocking) N(cudaStreamLegacy) N(cudaStreamPerThread)
    N(cudaEventDefault) N(cudaEventBlockingSync) N(cudaEventDisableTiming) N(cudaEventInterprocess) N(cudaEventRecordDefault)
    N(cudaEventWaitDefault) N(cudaHostAllocDefault) N(cudaHostAllocPortable) N(cudaHostAllocMapped) N(cudaHostAllocWriteCombined)
    N(cudaHostRegisterDefault) N(cudaHostRegisterPortable) N(cudaHostRegisterMapped) N(cudaMemAttachGlobal) N(cudaMemAttachHost)
    N(cudaMemAttachSingle) N(cudaArrayDefault) N(cudaArrayLayered) N(cudaArraySurfaceLoadStore) N(cudaArrayCubemap)
    N(cudaArrayTextureGather)
    VECTORS(char) VECTORS(uchar) VECTORS(short) VECTORS(ushort) VECTORS(int) VECTORS(uint) VECTORS(long) VECTORS(ulong)
    VECTORS(longlong) VECTORS(ulonglong) VECTORS(float) VECTORS(double) TYPE(double4_32a) TYPE(dim3) TYPE(half) TYPE(half2)
    TYPE(nv_bfloat16) TYPE(nv_bfloat162) TYPE(cudaError_t) TYPE(cudaStreamAttrValue) TYPE(cudaTextureObject_t)
    STRUCT(cudaDeviceProp, M(name) M(uuid) M(luid) M(luidDeviceNodeMask) M(totalGlobalMem) M(sharedMemPerBlock) M(regsPerBlock)
        M(warpSize) M(memPitch) M(maxThreadsPerBlock) M(maxThreadsDim) M(maxGridSize) M(totalConstMem) M(major) M(minor)
        M(textureAlignment) M(texturePitchAlignment) M(multiProcessorCount) M(integrated) M(canMapHostMemory) M(maxTexture1D)
        M(maxTexture1DMipmap) M(maxTexture2D) M(maxTexture2DMipmap) M(maxTexture2DLinear) M(maxTexture2DGather) M(maxTexture3D)
        M(maxTexture3DAlt) M(maxTextureCubemap) M(maxTexture1DLayered) M(maxTexture2DLayered) M(maxTextureCubemapLayered)
        M(maxSurface1D) M(maxSurface2D) M(maxSurface3D) M(maxSurface1DLayered) M(maxSurface2DLayered) M(maxSurfaceCubemap)
        M(maxSurfaceCubemapLayered) M(surfaceAlignment) M(concurrentKernels) M(ECCEnabled) M(pciBusID) M(pciDeviceID) M(pciDomainID)
        M(tccDriver) M(asyncEngineCount) M(unifiedAddressing) M(memoryBusWidth) M(l2CacheSize) M(persistingL2CacheMaxSize)
        M(maxThreadsPerMultiProcessor) M(streamPrioritiesSupported) M(globalL1CacheSupported) M(localL1CacheSupported)
        M(sharedMemPerMultiprocessor) M(regsPerMultiprocessor) M(managedMemory) M(isMultiGpuBoard) M(multiGpuBoardGroupID)
        M(hostNativeAtomicSupported) M(pageableMemoryAccess) M(concurrentManagedAccess) M(computePreemptionSupported)
        M(canUseHostPointerForRegisteredMem) M(cooperativeLaunch) M(sharedMemPerBlockOptin) M(pageableMemoryAccessUsesHostPageTables)
        M(directManagedMemAccessFromHost) M(maxBlocksPerMultiProcessor) M(accessPolicyMaxWindowSize) M(reservedSharedMemPerBlock)
        M(hostRegisterSupported) M(sparseCudaArraySupported) M(hostRegisterReadOnlySupported) M(timelineSemaphoreInteropSupported)
        M(memoryPoolsSupported) M(gpuDirectRDMASupported) M(gpuDirectRDMAFlushWritesOptions) M(gpuDirectRDMAWritesOrdering)
        M(memoryPoolSupportedHandleTypes) M(deferredMappingCudaArraySupported) M(ipcEventSupported) M(clusterLaunch)
        M(unifiedFunctionPointers) M(deviceNumaConfig) M(deviceNumaId) M(mpsEnabled) M(hostNumaId) M(gpuPciDeviceID)
        M(gpuPciSubsystemID) M(hostNumaMultinodeIpcSupported))
    STRUCT(cudaFuncAttributes, M(sharedSizeBytes) M(constSizeBytes) M(localSizeBytes) M(maxThreadsPerBlock) M(numRegs) M(ptxVersion)
        M(binaryVersion) M(cacheModeCA) M(maxDynamicSharedSizeBytes) M(preferredShmemCarveout))
    STRUCT(cudaAccessPolicyWindow, M(base_ptr) M(num_bytes) M(hitRatio) M(hitProp) M(missProp))
    STRUCT(cudaMemLocation, M(type) M(id))
    STRUCT(cudaPointerAttributes, M(type) M(device) M(devicePointer) M(hostPointer))
    STRUCT(cudaExtent, M(width) M(height) M(depth))
    STRUCT(cudaPos, M(x) M(y) M(z))
    STRUCT(cudaPitchedPtr, M(ptr) M(pitch) M(xsize) M(ysize))
    STRUCT(cudaMemcpy3DParms, M(srcArray) M(srcPos) M(srcPtr) M(dstArray) M(dstPos) M(dstPtr) M(extent) M(kind))
    STRUCT(cudaChannelFormatDesc, M(x) M(y) M(z) M(w) M(f))
    STRUCT(cudaResourceDesc, M(resType) M(res.array.array) M(res.linear.desc) M(res.linear.sizeInBytes) M(res.pitch2D.width)
        M(res.pitch2D.height) M(res.pitch2D.pitchInBytes) M(flags))
    STRUCT(cudaTextureDesc, M(addressMode) M(filterMode) M(readMode) M(sRGB) M(borderColor) M(normalizedCoords) M(maxAnisotropy)
        M(mipmapFilterMode) M(mipmapLevelBias) M(minMipmapLevelClamp) M(maxMipmapLevelClamp) M(disableTrilinearOptimization)
        M(seamlessCubemap))
    STRUCT(cudaLaunchConfig_t, M(gridDim) M(blockDim) M(dynamicSmemBytes) M(stream) M(attrs) M(numAttrs))
    SMALL_FLOAT(half, half)
    SMALL_FLOAT(nv_bfloat16, bfloat16)
}
