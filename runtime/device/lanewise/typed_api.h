// The runtime API's overloads for C++, which take typed pointers, kernels and variables as they are.
#pragma once

#define __LW_HOST static __LW_UNSEEN cudaError_t

template <class T> __LW_HOST cudaMalloc(T **pointer, size_t bytes) { return cudaMalloc((void **)pointer, bytes); }
template <class T> __LW_HOST cudaMallocAsync(T **pointer, size_t bytes, cudaStream_t stream) {
    return cudaMallocAsync((void **)pointer, bytes, stream);
}
template <class T> __LW_HOST cudaMallocPitch(T **pointer, size_t *pitch, size_t width, size_t height) {
    return cudaMallocPitch((void **)pointer, pitch, width, height);
}
template <class T> __LW_HOST cudaMallocManaged(T **pointer, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
    return cudaMallocManaged((void **)pointer, bytes, flags);
}
template <class T> __LW_HOST cudaHostAlloc(T **pointer, size_t bytes, unsigned flags) {
    return cudaHostAlloc((void **)pointer, bytes, flags);
}
template <class T> __LW_HOST cudaMallocHost(T **pointer, size_t bytes, unsigned flags = 0) {
    return cudaHostAlloc((void **)pointer, bytes, flags);
}
template <class T> __LW_HOST cudaHostGetDevicePointer(T **on_device, void *pointer, unsigned flags) {
    return cudaHostGetDevicePointer((void **)on_device, pointer, flags);
}
__LW_HOST cudaEventCreate(cudaEvent_t *event, unsigned flags) { return cudaEventCreateWithFlags(event, flags); }

// Before CUDA 13 these two named a place by a device's number.
static __LW_UNSEEN cudaMemLocation __lw_location(int device) {
    return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}
__LW_HOST cudaMemPrefetchAsync(const void *pointer, size_t bytes, int device, cudaStream_t stream = 0) {
    return cudaMemPrefetchAsync(pointer, bytes, __lw_location(device), 0, stream);
}
__LW_HOST cudaMemAdvise(const void *pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
    return cudaMemAdvise(pointer, bytes, advice, __lw_location(device));
}

template <class T> __LW_HOST cudaGetSymbolAddress(void **pointer, const T &symbol) {
    return cudaGetSymbolAddress(pointer, (const void *)&symbol);
}
template <class T> __LW_HOST cudaGetSymbolSize(size_t *bytes, const T &symbol) {
    return cudaGetSymbolSize(bytes, (const void *)&symbol);
}
template <class T>
__LW_HOST cudaMemcpyToSymbol(const T &symbol, const void *from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    return cudaMemcpyToSymbol((const void *)&symbol, from, bytes, offset, kind);
}
template <class T>
__LW_HOST cudaMemcpyFromSymbol(void *to, const T &symbol, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    return cudaMemcpyFromSymbol(to, (const void *)&symbol, bytes, offset, kind);
}
template <class T>
__LW_HOST cudaMemcpyToSymbolAsync(const T &symbol, const void *from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
    return cudaMemcpyToSymbolAsync((const void *)&symbol, from, bytes, offset, kind, stream);
}
template <class T>
__LW_HOST cudaMemcpyFromSymbolAsync(void *to, const T &symbol, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
    return cudaMemcpyFromSymbolAsync(to, (const void *)&symbol, bytes, offset, kind, stream);
}

template <class T> __LW_HOST cudaLaunchKernel(T *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0, cudaStream_t stream = 0) {
    return cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream);
}
template <class T>
__LW_HOST cudaLaunchCooperativeKernel(T *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0, cudaStream_t stream = 0) {
    return cudaLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, shared, stream);
}
template <class... Parameters, class... Arguments>
__LW_HOST cudaLaunchKernelEx(const cudaLaunchConfig_t *shape, void (*kernel)(Parameters...), Arguments &&...arguments) {
    return [&](Parameters... converted) {
        void *addresses[] = {(void *)&converted..., nullptr};
        return cudaLaunchKernelExC(shape, (const void *)kernel, addresses);
    }(static_cast<Arguments &&>(arguments)...);
}
template <class T> __LW_HOST cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared, T *kernel, int blocks, int threads) {
    return cudaOccupancyAvailableDynamicSMemPerBlock(shared, (const void *)kernel, blocks, threads);
}
template <class T> __LW_HOST cudaFuncGetAttributes(cudaFuncAttributes *attributes, T *kernel) {
    return cudaFuncGetAttributes(attributes, (const void *)kernel);
}
template <class T> __LW_HOST cudaFuncSetAttribute(T *kernel, cudaFuncAttribute attribute, int value) {
    return cudaFuncSetAttribute((const void *)kernel, attribute, value);
}
template <class T> __LW_HOST cudaFuncSetCacheConfig(T *kernel, cudaFuncCache preference) {
    return cudaFuncSetCacheConfig((const void *)kernel, preference);
}
template <class T> __LW_HOST cudaFuncSetSharedMemConfig(T *kernel, cudaSharedMemConfig banks) {
    return cudaFuncSetSharedMemConfig((const void *)kernel, banks);
}
template <class T> __LW_HOST cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T kernel, int threads, size_t shared) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared);
}
template <class T>
__LW_HOST cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, T kernel, int threads, size_t shared, unsigned) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared);
}

// Finds the largest block that keeps the most threads resident. The device has one multiprocessor.
template <class T, class Shared>
__LW_HOST cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *grid, int *block, T kernel, Shared shared_for, int limit = 0) {
    cudaFuncAttributes attributes;
    if (cudaError_t error = cudaFuncGetAttributes(&attributes, (const void *)kernel)) return error;
    if (!grid || !block || limit < 0) return cudaErrorInvalidValue;
    *grid = *block = 0;
    int threads = limit && limit < attributes.maxThreadsPerBlock ? limit : attributes.maxThreadsPerBlock;
    for (int blocks; threads > 0; threads = (threads - 1) / 32 * 32) {
        if (cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_for(threads))) return error;
        if (blocks * threads > *grid * *block) *grid = blocks, *block = threads;
    }
    return cudaSuccess;
}
template <class T> __LW_HOST cudaOccupancyMaxPotentialBlockSize(int *grid, int *block, T kernel, size_t shared = 0, int limit = 0) {
    return cudaOccupancyMaxPotentialBlockSizeVariableSMem(grid, block, kernel, [=](int) { return shared; }, limit);
}
#undef __LW_HOST

// The type of a texel's channels, and how many it has. Other types are no texels.
template <class T> struct __lw_texel { static constexpr int channels = 0; using Channel = char; };
#define __LW_TEXEL(T, Of, count) \
    template <> struct __lw_texel<T> { static constexpr int channels = count; using Channel = Of; };
#define __LW_TEXELS(name, Of) __LW_TEXEL(Of, Of, 1) __LW_TEXEL(name##1, Of, 1) __LW_TEXEL(name##2, Of, 2) __LW_TEXEL(name##4, Of, 4)
__LW_TEXEL(char, signed char, 1)
__LW_TEXELS(char, signed char)
__LW_TEXELS(uchar, unsigned char)
__LW_TEXELS(short, short)
__LW_TEXELS(ushort, unsigned short)
__LW_TEXELS(int, int)
__LW_TEXELS(uint, unsigned)
__LW_TEXELS(float, float)
#undef __LW_TEXELS
#undef __LW_TEXEL

template <class T> static __LW_UNSEEN cudaChannelFormatDesc cudaCreateChannelDesc() {
    using Channel = typename __lw_texel<T>::Channel;
    const int count = __lw_texel<T>::channels, bits = 8 * sizeof(Channel);
    cudaChannelFormatKind integer = (Channel)-1 < 0 ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
    cudaChannelFormatKind kind = count == 0 ? cudaChannelFormatKindNone : (Channel)1 / 2 > 0 ? cudaChannelFormatKindFloat : integer;
    return {count > 0 ? bits : 0, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind};
}
static __LW_UNSEEN cudaChannelFormatDesc cudaCreateChannelDescHalf() { return {16, 0, 0, 0, cudaChannelFormatKindFloat}; }
static __LW_UNSEEN cudaChannelFormatDesc cudaCreateChannelDescHalf2() { return {16, 16, 0, 0, cudaChannelFormatKindFloat}; }
static __LW_UNSEEN cudaChannelFormatDesc cudaCreateChannelDescHalf4() { return {16, 16, 16, 16, cudaChannelFormatKindFloat}; }
