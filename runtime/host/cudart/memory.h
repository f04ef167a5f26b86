/* The API for allocating, freeing and asking about memory. */

static uint64_t pool_release_threshold;
#define DEFAULT_POOL ((cudaMemPool_t) & pool_release_threshold)

static cudaError_t allocate(void **pointer, size_t bytes, allocation_kind kind, unsigned flags) {
    NEED_POINTER(pointer);
    *pointer = NULL;
    if (bytes == 0) return cudaSuccess;
    uint32_t address;
    TRY(kind == BUFFER ? new_buffer(&address, bytes, FOR_PROGRAM) : new_shared_buffer(&address, bytes));
    *pointer = remember(pointer_to(address), bytes, kind, flags)->start;
    return cudaSuccess;
}

/* Saturates, so that a size which overflows is refused as too large. */
static size_t product(size_t a, size_t b) { return b && a > SIZE_MAX / b ? SIZE_MAX : a * b; }

cudaError_t cudaMalloc(void **pointer, size_t bytes) {
    ENTER;
    return allocate(pointer, bytes, BUFFER, 0);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
    ENTER;
    NEED_POINTER(pitch);
    *pitch = product(width / PITCH_ALIGNMENT + (width % PITCH_ALIGNMENT != 0), PITCH_ALIGNMENT);
    return allocate(pointer, product(*pitch, height), BUFFER, 0);
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *pointer, struct cudaExtent extent) {
    ENTER;
    NEED_POINTER(pointer);
    pointer->xsize = extent.width, pointer->ysize = extent.height;
    return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width, product(extent.height, extent.depth));
}

cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned flags) {
    ENTER;
    NEED(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost, cudaErrorInvalidValue, "%#x are no flags of managed memory", flags);
    return allocate(pointer, bytes, MANAGED, flags);
}

cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags) {
    ENTER;
    NEED(flags < 8, cudaErrorInvalidValue, "%#x are no flags of pinned memory", flags);
    return allocate(pointer, bytes, PINNED, flags);
}

cudaError_t cudaMallocHost(void **pointer, size_t bytes) {
    NAME_CALL;
    return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t stream) {
    ENTER;
    TRY(check_stream(stream));
    return allocate(pointer, bytes, BUFFER, 0);
}

/* `kinds` has a bit for each kind that the caller may free, and `maker` names the functions that make those. */
static cudaError_t find_to_free(allocation **memory, void *pointer, unsigned kinds, const char *maker) {
    *memory = holding(pointer);
    NEED(*memory && (*memory)->start == pointer && kinds >> (*memory)->kind & 1, cudaErrorInvalidValue,
         "%p did not come from %s, or has been freed", pointer, maker);
    return cudaSuccess;
}

static cudaError_t free_when_idle(void *pointer, unsigned kinds, const char *maker) {
    if (!pointer) return cudaSuccess;
    allocation *memory;
    TRY(synchronize_all());
    TRY(find_to_free(&memory, pointer, kinds, maker));
    release(memory);
    return cudaSuccess;
}

cudaError_t cudaFree(void *pointer) {
    ENTER;
    return free_when_idle(pointer, 1 << BUFFER | 1 << MANAGED, "cudaMalloc or cudaMallocManaged");
}

cudaError_t cudaFreeHost(void *pointer) {
    ENTER;
    return free_when_idle(pointer, 1 << PINNED, "cudaMallocHost or cudaHostAlloc");
}

static void free_in_turn(void *data) {
    pthread_mutex_lock(&tables);
    allocation *memory = holding(*(void **)data);
    if (memory) release(memory);
    pthread_mutex_unlock(&tables);
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream) {
    ENTER;
    TRY(check_stream(stream));
    if (!pointer) return cudaSuccess;
    allocation *memory;
    TRY(find_to_free(&memory, pointer, 1 << BUFFER, "cudaMallocAsync"));
    submit(stream, free_in_turn, &pointer, sizeof pointer);
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned flags) {
    ENTER;
    NEED(pointer && bytes > 0 && bytes <= ~(uintptr_t)pointer && flags < 4, cudaErrorInvalidValue, "the range or the flags are invalid");
    NEED(!overlapping(pointer, bytes), cudaErrorHostMemoryAlreadyRegistered, "CUDA already knows some of the memory at %p", pointer);
    remember(pointer, bytes, REGISTERED, flags);
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *pointer) {
    ENTER;
    allocation *memory = holding(pointer);
    NEED(memory && memory->kind == REGISTERED, cudaErrorHostMemoryNotRegistered, "%p is not registered", pointer);
    return free_when_idle(pointer, 1 << REGISTERED, "cudaHostRegister");
}

static cudaError_t find_pinned(allocation **memory, const void *pointer) {
    *memory = holding(pointer);
    NEED(*memory && ((*memory)->kind == PINNED || (*memory)->kind == REGISTERED), cudaErrorInvalidValue, "%p is not pinned memory", pointer);
    return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **on_device, void *pointer, unsigned flags) {
    ENTER;
    NEED_POINTER(on_device);
    NEED(flags == 0, cudaErrorInvalidValue, "the flags must be 0");
    allocation *memory;
    TRY(find_pinned(&memory, pointer));
    return device_address(on_device, memory, pointer);
}

cudaError_t cudaHostGetFlags(unsigned *flags, void *pointer) {
    ENTER;
    NEED_POINTER(flags);
    allocation *memory;
    TRY(find_pinned(&memory, pointer));
    *flags = memory->flags | cudaHostAllocMapped;
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer) {
    ENTER;
    NEED_POINTER(attributes);
    char *own = host_address(pointer);
    allocation *memory = holding(own);
    *attributes = (struct cudaPointerAttributes){.type = cudaMemoryTypeUnregistered, .device = cudaInvalidDeviceId, .hostPointer = own};
    if (!memory) return cudaSuccess;
    bool is_managed = memory->kind == MANAGED || memory->kind == MANAGED_VARIABLE;
    attributes->type = is_on_device(memory->kind) ? cudaMemoryTypeDevice : is_managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost;
    attributes->device = 0;
    if (is_on_device(memory->kind)) attributes->hostPointer = NULL;
    return device_address(&attributes->devicePointer, memory, own);
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
    ENTER;
    if (available) *available = GLOBAL_BYTES - allocated_bytes;
    if (total) *total = GLOBAL_BYTES;
    return cudaSuccess;
}

/* Managed memory never moves here, so the calls that steer it only check their arguments. */
static cudaError_t check_managed(const void *pointer, size_t bytes) {
    char *own = host_address(pointer);
    allocation *memory = holding(own);
    NEED(memory && (memory->kind == MANAGED || memory->kind == MANAGED_VARIABLE) && bytes <= memory->bytes - (own - memory->start),
         cudaErrorInvalidValue, "the %zu bytes at %p are not managed memory", bytes, pointer);
    return cudaSuccess;
}

static cudaError_t check_location(struct cudaMemLocation location) {
    NEED(location.type == cudaMemLocationTypeDevice || location.type == cudaMemLocationTypeHost, cudaErrorInvalidValue,
         "%d is no type of location", location.type);
    return location.type == cudaMemLocationTypeDevice ? check_device(location.id) : cudaSuccess;
}

cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, struct cudaMemLocation to, unsigned flags, cudaStream_t stream) {
    ENTER;
    NEED(flags == 0, cudaErrorInvalidValue, "the flags must be 0");
    TRY(check_stream(stream));
    TRY(check_location(to));
    return check_managed(pointer, bytes);
}

cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, enum cudaMemoryAdvise advice, struct cudaMemLocation where) {
    ENTER;
    NEED(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy, cudaErrorInvalidValue, "%d is no advice", advice);
    if (advice > cudaMemAdviseUnsetReadMostly && advice != cudaMemAdviseUnsetPreferredLocation) TRY(check_location(where));
    return check_managed(pointer, bytes);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t bytes, unsigned flags) {
    ENTER;
    NEED(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost || flags == cudaMemAttachSingle, cudaErrorInvalidValue,
         "%#x are no flags of managed memory", flags);
    TRY(check_stream(stream));
    return check_managed(pointer, bytes);
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
    ENTER;
    NEED_POINTER(pool);
    *pool = DEFAULT_POOL;
    return check_device(device);
}

static cudaError_t check_pool_attribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value) {
    NEED(pool == DEFAULT_POOL && attribute == cudaMemPoolAttrReleaseThreshold && value, cudaErrorInvalidValue,
         "there is only the default pool, and its release threshold");
    return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value) {
    ENTER;
    TRY(check_pool_attribute(pool, attribute, value));
    pool_release_threshold = *(uint64_t *)value;
    return cudaSuccess;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value) {
    ENTER;
    TRY(check_pool_attribute(pool, attribute, value));
    *(uint64_t *)value = pool_release_threshold;
    return cudaSuccess;
}
