/* What the device says of itself: one multiprocessor of compute capability 8.6. */

enum {
    MAX_THREADS = 1024,
    /* The simulator keeps this many blocks resident, which is what a cooperative launch needs. */
    RESIDENT_BLOCKS = 16,
    RESIDENT_THREADS = 1536,
    SHARED_BYTES = 48 << 10,
    OPT_IN_SHARED_BYTES = 99 << 10,
    RESIDENT_SHARED_BYTES = 100 << 10,
    RESERVED_SHARED_BYTES = 1 << 10,
    STACK_BYTES = 64 << 10,
    PITCH_ALIGNMENT = 512,
    FIRST_BUFFER = 0x10000000,
    GLOBAL_BYTES = 3 << 29,
};

static const struct cudaDeviceProp device_properties = {
    .name = "Lanewise simulated GPU",
    .uuid = {"lanewise-device"},
    .major = 8, .minor = 6, .multiProcessorCount = 1, .warpSize = 32,
    .maxThreadsPerBlock = MAX_THREADS, .maxThreadsDim = {1024, 1024, 64}, .maxGridSize = {INT_MAX, 65535, 65535},
    .maxThreadsPerMultiProcessor = RESIDENT_THREADS, .maxBlocksPerMultiProcessor = RESIDENT_BLOCKS,
    .regsPerBlock = 65536, .regsPerMultiprocessor = 65536,
    .totalGlobalMem = GLOBAL_BYTES, .totalConstMem = 64 << 10, .memPitch = INT_MAX,
    .sharedMemPerBlock = SHARED_BYTES, .sharedMemPerBlockOptin = OPT_IN_SHARED_BYTES,
    .sharedMemPerMultiprocessor = RESIDENT_SHARED_BYTES, .reservedSharedMemPerBlock = RESERVED_SHARED_BYTES,
    .textureAlignment = PITCH_ALIGNMENT, .texturePitchAlignment = 32, .surfaceAlignment = PITCH_ALIGNMENT,
    .maxTexture1D = 131072, .maxTexture1DLinear = 1 << 28, .maxTexture2D = {131072, 65536},
    .maxTexture2DLinear = {131072, 65000, 2097120}, .maxTexture2DGather = {32768, 32768},
    .maxTexture3D = {16384, 16384, 16384}, .maxTextureCubemap = 32768, .maxTextureCubemapLayered = {32768, 2046},
    .maxTexture1DLayered = {32768, 2048}, .maxTexture2DLayered = {32768, 32768, 2048},
    .maxSurface1D = 32768, .maxSurface2D = {131072, 65536}, .maxSurface3D = {16384, 16384, 16384},
    .maxSurface1DLayered = {32768, 2048}, .maxSurface2DLayered = {32768, 32768, 2048},
    .canMapHostMemory = 1, .unifiedAddressing = 1, .managedMemory = 1, .concurrentManagedAccess = 1,
    .hostRegisterSupported = 1, .cooperativeLaunch = 1, .memoryPoolsSupported = 1, .computePreemptionSupported = 1,
    .deviceOverlap = 1, .asyncEngineCount = 1, .singleToDoublePrecisionPerfRatio = 2,
    /* The simulator models no timing and no cache. Programs divide by these, so they are round numbers and not zero. */
    .clockRate = 100000, .memoryClockRate = 1000000, .memoryBusWidth = 64, .l2CacheSize = 1 << 20,
    .persistingL2CacheMaxSize = 1 << 19, .accessPolicyMaxWindowSize = 1 << 27,
};

/* Begins an API function that needs no device. */
#define NAME_CALL call_site = current_call ? call_site : __builtin_return_address(0); \
    current_call = current_call ? current_call : __func__; \
    __attribute__((cleanup(end_call), unused)) const char *this_call = __func__

static void end_call(const char **call_name) {
    if (current_call == *call_name) current_call = NULL;
}

static cudaError_t check_device(int device) {
    NEED(device == 0, cudaErrorInvalidDevice, "there is no device %d: the only one is 0", device);
    return cudaSuccess;
}

/* Defines a function that gives one number, which never changes. */
#define CONSTANT(function, Type, value) \
    cudaError_t function(Type *result) { \
        NAME_CALL; \
        NEED_POINTER(result); \
        *result = value; \
        return cudaSuccess; \
    }
CONSTANT(cudaGetDeviceCount, int, 1)
CONSTANT(cudaGetDevice, int, 0)
CONSTANT(cudaDriverGetVersion, int, CUDART_VERSION)
CONSTANT(cudaRuntimeGetVersion, int, CUDART_VERSION)
CONSTANT(cudaDeviceGetCacheConfig, enum cudaFuncCache, cudaFuncCachePreferNone)
#undef CONSTANT

cudaError_t cudaSetDevice(int device) {
    NAME_CALL;
    return check_device(device);
}

cudaError_t cudaSetValidDevices(int *devices, int count) {
    NAME_CALL;
    NEED(count == 0 || (count > 0 && devices), cudaErrorInvalidValue, "the list is null, or its length is negative");
    for (int i = 0; i < count; i++) TRY(check_device(devices[i]));
    return cudaSuccess;
}

cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted) {
    NAME_CALL;
    NEED_POINTER(wanted);
    return cudaGetDevice(device);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    NAME_CALL;
    NEED_POINTER(properties);
    TRY(check_device(device));
    *properties = device_properties;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    NAME_CALL;
    NEED_POINTER(value);
    TRY(check_device(device));
#define ATTRIBUTE(name, number, member) \
    case number: return *value = (int)device_properties.member, cudaSuccess;
    switch (attribute) { __LW_ATTRIBUTES(ATTRIBUTE) }
#undef ATTRIBUTE
    return refuse(cudaErrorInvalidValue, "there is no attribute %d", attribute);
}

cudaError_t cudaDeviceGetPCIBusId(char *id, int length, int device) {
    NAME_CALL;
    NEED(id && length > 0, cudaErrorInvalidValue, "there is no room for the result");
    TRY(check_device(device));
    snprintf(id, length, "0000:00:00.0");
    return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    if (least) *least = 0;
    if (greatest) *greatest = 0;
    return cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) {
    NAME_CALL;
    NEED_POINTER(can);
    *can = 0;
    TRY(check_device(device));
    return check_device(peer);
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
    NAME_CALL;
    return refuse(cudaErrorInvalidDevice, "device %d is no peer: there is only one device", peer);
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags __attribute__((unused))) {
    NAME_CALL;
    return cudaDeviceDisablePeerAccess(peer);
}

/* These tune caches and profilers, which change no result. */
cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache preference __attribute__((unused))) { return cudaSuccess; }
cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig banks __attribute__((unused))) { return cudaSuccess; }
cudaError_t cudaCtxResetPersistingL2Cache(void) { return cudaSuccess; }
cudaError_t cudaProfilerStart(void) { return cudaSuccess; }
cudaError_t cudaProfilerStop(void) { return cudaSuccess; }
