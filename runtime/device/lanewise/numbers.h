/* The numbers of CUDA's errors and device attributes, as tables for both the headers and the runtime. */
#pragma once

#define __LW_ERRORS(F) \
    F(InvalidValue, 1) F(MemoryAllocation, 2) F(InitializationError, 3) F(CudartUnloading, 4) F(ProfilerDisabled, 5) \
    F(ProfilerNotInitialized, 6) F(ProfilerAlreadyStarted, 7) F(ProfilerAlreadyStopped, 8) \
    F(InvalidConfiguration, 9) F(InvalidPitchValue, 12) F(InvalidSymbol, 13) F(InvalidHostPointer, 16) \
    F(InvalidDevicePointer, 17) F(InvalidTexture, 18) F(InvalidTextureBinding, 19) F(InvalidChannelDescriptor, 20) \
    F(InvalidMemcpyDirection, 21) F(AddressOfConstant, 22) F(TextureFetchFailed, 23) F(TextureNotBound, 24) \
    F(SynchronizationError, 25) F(InvalidFilterSetting, 26) F(InvalidNormSetting, 27) F(MixedDeviceExecution, 28) \
    F(NotYetImplemented, 31) F(MemoryValueTooLarge, 32) F(StubLibrary, 34) F(InsufficientDriver, 35) \
    F(CallRequiresNewerDriver, 36) F(InvalidSurface, 37) F(DuplicateVariableName, 43) F(DuplicateTextureName, 44) \
    F(DuplicateSurfaceName, 45) F(DevicesUnavailable, 46) F(IncompatibleDriverContext, 49) \
    F(MissingConfiguration, 52) F(PriorLaunchFailure, 53) F(LaunchMaxDepthExceeded, 65) F(LaunchFileScopedTex, 66) \
    F(LaunchFileScopedSurf, 67) F(SyncDepthExceeded, 68) F(LaunchPendingCountExceeded, 69) \
    F(InvalidDeviceFunction, 98) F(NoDevice, 100) F(InvalidDevice, 101) F(StartupFailure, 127) \
    F(InvalidKernelImage, 200) F(DeviceUninitialized, 201) F(MapBufferObjectFailed, 205) \
    F(UnmapBufferObjectFailed, 206) F(ArrayIsMapped, 207) F(AlreadyMapped, 208) F(NoKernelImageForDevice, 209) \
    F(AlreadyAcquired, 210) F(NotMapped, 211) F(NotMappedAsArray, 212) F(NotMappedAsPointer, 213) \
    F(ECCUncorrectable, 214) F(UnsupportedLimit, 215) F(DeviceAlreadyInUse, 216) F(PeerAccessUnsupported, 217) \
    F(InvalidPtx, 218) F(InvalidGraphicsContext, 219) F(NvlinkUncorrectable, 220) F(JitCompilerNotFound, 221) \
    F(UnsupportedPtxVersion, 222) F(InvalidSource, 300) F(FileNotFound, 301) F(SharedObjectSymbolNotFound, 302) \
    F(SharedObjectInitFailed, 303) F(OperatingSystem, 304) F(InvalidResourceHandle, 400) F(IllegalState, 401) \
    F(SymbolNotFound, 500) F(NotReady, 600) F(IllegalAddress, 700) F(LaunchOutOfResources, 701) \
    F(LaunchTimeout, 702) F(LaunchIncompatibleTexturing, 703) F(PeerAccessAlreadyEnabled, 704) \
    F(PeerAccessNotEnabled, 705) F(SetOnActiveProcess, 708) F(ContextIsDestroyed, 709) F(Assert, 710) \
    F(TooManyPeers, 711) F(HostMemoryAlreadyRegistered, 712) F(HostMemoryNotRegistered, 713) \
    F(HardwareStackError, 714) F(IllegalInstruction, 715) F(MisalignedAddress, 716) F(InvalidAddressSpace, 717) \
    F(InvalidPc, 718) F(LaunchFailure, 719) F(CooperativeLaunchTooLarge, 720) F(NotPermitted, 800) \
    F(NotSupported, 801) F(SystemNotReady, 802) F(SystemDriverMismatch, 803) F(Timeout, 909) F(Unknown, 999) \
    F(ApiFailureBase, 10000)

/* The third column is the member of `cudaDeviceProp` that has the value. */
#define __LW_ATTRIBUTES(F) \
    F(MaxThreadsPerBlock, 1, maxThreadsPerBlock) F(MaxBlockDimX, 2, maxThreadsDim[0]) \
    F(MaxBlockDimY, 3, maxThreadsDim[1]) F(MaxBlockDimZ, 4, maxThreadsDim[2]) F(MaxGridDimX, 5, maxGridSize[0]) \
    F(MaxGridDimY, 6, maxGridSize[1]) F(MaxGridDimZ, 7, maxGridSize[2]) \
    F(MaxSharedMemoryPerBlock, 8, sharedMemPerBlock) F(TotalConstantMemory, 9, totalConstMem) \
    F(WarpSize, 10, warpSize) F(MaxPitch, 11, memPitch) F(MaxRegistersPerBlock, 12, regsPerBlock) \
    F(ClockRate, 13, clockRate) F(TextureAlignment, 14, textureAlignment) F(GpuOverlap, 15, deviceOverlap) \
    F(MultiProcessorCount, 16, multiProcessorCount) F(KernelExecTimeout, 17, kernelExecTimeoutEnabled) \
    F(Integrated, 18, integrated) F(CanMapHostMemory, 19, canMapHostMemory) F(ComputeMode, 20, computeMode) \
    F(MaxTexture1DWidth, 21, maxTexture1D) F(MaxTexture2DWidth, 22, maxTexture2D[0]) \
    F(MaxTexture2DHeight, 23, maxTexture2D[1]) F(MaxTexture3DWidth, 24, maxTexture3D[0]) \
    F(MaxTexture3DHeight, 25, maxTexture3D[1]) F(MaxTexture3DDepth, 26, maxTexture3D[2]) \
    F(MaxTexture2DLayeredWidth, 27, maxTexture2DLayered[0]) F(MaxTexture2DLayeredHeight, 28, maxTexture2DLayered[1]) \
    F(MaxTexture2DLayeredLayers, 29, maxTexture2DLayered[2]) F(SurfaceAlignment, 30, surfaceAlignment) \
    F(ConcurrentKernels, 31, concurrentKernels) F(EccEnabled, 32, ECCEnabled) F(PciBusId, 33, pciBusID) \
    F(PciDeviceId, 34, pciDeviceID) F(TccDriver, 35, tccDriver) F(MemoryClockRate, 36, memoryClockRate) \
    F(GlobalMemoryBusWidth, 37, memoryBusWidth) F(L2CacheSize, 38, l2CacheSize) \
    F(MaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor) F(AsyncEngineCount, 40, asyncEngineCount) \
    F(UnifiedAddressing, 41, unifiedAddressing) F(MaxTexture1DLayeredWidth, 42, maxTexture1DLayered[0]) \
    F(MaxTexture1DLayeredLayers, 43, maxTexture1DLayered[1]) F(PciDomainId, 50, pciDomainID) \
    F(TexturePitchAlignment, 51, texturePitchAlignment) F(MaxTextureCubemapWidth, 52, maxTextureCubemap) \
    F(MaxTexture1DLinearWidth, 69, maxTexture1DLinear) F(MaxTexture2DLinearWidth, 70, maxTexture2DLinear[0]) \
    F(MaxTexture2DLinearHeight, 71, maxTexture2DLinear[1]) F(MaxTexture2DLinearPitch, 72, maxTexture2DLinear[2]) \
    F(ComputeCapabilityMajor, 75, major) F(ComputeCapabilityMinor, 76, minor) \
    F(StreamPrioritiesSupported, 78, streamPrioritiesSupported) \
    F(GlobalL1CacheSupported, 79, globalL1CacheSupported) F(LocalL1CacheSupported, 80, localL1CacheSupported) \
    F(MaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor) \
    F(MaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor) F(ManagedMemory, 83, managedMemory) \
    F(IsMultiGpuBoard, 84, isMultiGpuBoard) F(MultiGpuBoardGroupID, 85, multiGpuBoardGroupID) \
    F(HostNativeAtomicSupported, 86, hostNativeAtomicSupported) \
    F(SingleToDoublePrecisionPerfRatio, 87, singleToDoublePrecisionPerfRatio) \
    F(PageableMemoryAccess, 88, pageableMemoryAccess) F(ConcurrentManagedAccess, 89, concurrentManagedAccess) \
    F(ComputePreemptionSupported, 90, computePreemptionSupported) \
    F(CanUseHostPointerForRegisteredMem, 91, canUseHostPointerForRegisteredMem) \
    F(CooperativeLaunch, 95, cooperativeLaunch) F(MaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin) \
    F(HostRegisterSupported, 99, hostRegisterSupported) \
    F(PageableMemoryAccessUsesHostPageTables, 100, pageableMemoryAccessUsesHostPageTables) \
    F(DirectManagedMemAccessFromHost, 101, directManagedMemAccessFromHost) \
    F(MaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor) \
    F(MaxPersistingL2CacheSize, 108, persistingL2CacheMaxSize) \
    F(MaxAccessPolicyWindowSize, 109, accessPolicyMaxWindowSize) \
    F(ReservedSharedMemoryPerBlock, 111, reservedSharedMemPerBlock) \
    F(MemoryPoolsSupported, 115, memoryPoolsSupported) F(GPUDirectRDMASupported, 116, gpuDirectRDMASupported) \
    F(MemoryPoolSupportedHandleTypes, 119, memoryPoolSupportedHandleTypes) F(ClusterLaunch, 120, clusterLaunch) \
    F(IpcEventSupport, 125, ipcEventSupported)
