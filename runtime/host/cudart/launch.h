/* Launching kernels, within a real GPU's limits. */

enum { MAX_ARGUMENT_BYTES = 32764, MAX_NESTED_LAUNCHES = 16 };

typedef struct {
    dim3 grid, block;
    size_t shared;
    cudaStream_t stream;
    /* Where the `<<<…>>>` is. The stub that launches has no line. */
    void *site;
} configuration;

/* `<<<…>>>` pushes its configuration, evaluates the arguments, which may launch too, and calls a stub that pops it. */
static __thread configuration configurations[MAX_NESTED_LAUNCHES];
static __thread int configured;
static __thread void *popped_site;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
    NAME_CALL;
    NEED(configured < MAX_NESTED_LAUNCHES, cudaErrorInvalidConfiguration, "launches are nested too deeply in one another's arguments");
    configurations[configured++] = (configuration){grid, block, shared, stream, call_site};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, cudaStream_t *stream) {
    configuration it = configured ? configurations[--configured] : (configuration){.shared = 0};
    *grid = it.grid, *block = it.block, *shared = it.shared, *stream = it.stream, popped_site = it.site;
    return cudaSuccess;
}

static cudaError_t find_kernel(symbol **kernel, const void *handle) {
    *kernel = find_symbol(handle);
    NEED(*kernel && (*kernel)->linkage_name, cudaErrorInvalidDeviceFunction, "%p is no kernel, or was not compiled for the device", handle);
    return cudaSuccess;
}

static int resident_blocks(const symbol *kernel, unsigned threads, size_t shared) {
    if (threads > kernel->max_threads || shared > kernel->max_dynamic_shared) return 0;
    int by_threads = RESIDENT_THREADS / ((threads + 31) / 32 * 32);
    int by_memory = RESIDENT_SHARED_BYTES / ((kernel->static_shared + shared + RESERVED_SHARED_BYTES + 127) / 128 * 128);
    int blocks = by_threads < by_memory ? by_threads : by_memory;
    return blocks < RESIDENT_BLOCKS ? blocks : RESIDENT_BLOCKS;
}

static bool fits(dim3 shape, const int most[3]) {
    return shape.x - 1 < (unsigned)most[0] && shape.y - 1 < (unsigned)most[1] && shape.z - 1 < (unsigned)most[2];
}

static cudaError_t check_configuration(const symbol *kernel, configuration it, bool is_cooperative) {
    const int *most = device_properties.maxGridSize;
    NEED(fits(it.grid, most), cudaErrorInvalidConfiguration, "a grid of (%u,%u,%u) blocks is not between (1,1,1) and (%d,%d,%d)",
         it.grid.x, it.grid.y, it.grid.z, most[0], most[1], most[2]);
    unsigned threads = it.block.x * it.block.y * it.block.z;
    NEED(fits(it.block, device_properties.maxThreadsDim) && threads <= MAX_THREADS, cudaErrorInvalidConfiguration,
         "a block has from 1 to %d threads, and at most 64 along z, not (%u,%u,%u)", MAX_THREADS, it.block.x, it.block.y, it.block.z);
    NEED(threads <= kernel->max_threads, cudaErrorInvalidValue, "a block of %u threads exceeds the kernel's __launch_bounds__ of %u", threads, kernel->max_threads);
    NEED(it.shared <= kernel->max_dynamic_shared, cudaErrorInvalidValue,
         "%zu bytes of dynamic shared memory exceed the %u that the kernel may have; cudaFuncSetAttribute raises that", it.shared, kernel->max_dynamic_shared);
    unsigned resident = resident_blocks(kernel, threads, it.shared);
    NEED(!is_cooperative || 1ull * it.grid.x * it.grid.y * it.grid.z <= resident, cudaErrorCooperativeLaunchTooLarge,
         "only %u such blocks can be resident at once", resident);
    return check_stream(it.stream);
}

/* The request that starts a kernel, and its payload. */
typedef struct {
    request asked;
    /* Where the module keeps whether the launch is cooperative, if it needs to know. */
    uint32_t grid_state, is_cooperative;
    char payload[MAX_PAYLOAD];
} launch;

static void run_kernel(void *data) {
    launch *it = data;
    if (fault) return;
    pthread_mutex_lock(&tables);
    update_mirrors();
    pthread_mutex_unlock(&tables);
    if (it->grid_state) transfer_bytes(COPY_IN, it->grid_state, &it->is_cooperative, sizeof it->is_cooperative);
    cudaError_t error = ask(it->asked, it->payload, NULL, NULL, cudaErrorLaunchFailure);
    if (!error) error = ask((request){SYNC, 0, 0, 0}, NULL, NULL, NULL, cudaErrorLaunchFailure);
    if (error && !fault) fault = error;
    pthread_mutex_lock(&tables);
    update_from_mirrors();
    pthread_mutex_unlock(&tables);
}

/* Redirects each pointer into mirrored memory to the device's copy. */
static cudaError_t redirect(char *words, size_t bytes) {
    for (char *at = words; shared_allocations && at + sizeof(void *) <= words + bytes; at += sizeof(void *)) {
        void *pointer;
        memcpy(&pointer, at, sizeof pointer);
        if ((uintptr_t)pointer <= UINT32_MAX >> 16 || (intptr_t)pointer < 0) continue;
        allocation *memory = holding(pointer);
        if (!memory) memory = holding((char *)pointer - 1);
        if (!memory) continue;
        TRY(device_address(&pointer, memory, pointer));
        memcpy(at, &pointer, sizeof pointer);
    }
    return cudaSuccess;
}

/* Appends one argument in the link's form: its kind, size and alignment, and then its bytes. */
static cudaError_t pack(char **end, kernel_fact parameter, const void *value) {
    enum { INTEGER_ARGUMENT, FLOAT_ARGUMENT, DOUBLE_ARGUMENT, STRUCTURE_ARGUMENT };
    bool is_integer = parameter.kind <= POINTER;
    uint32_t header[] = {is_integer ? INTEGER_ARGUMENT : FLOAT_ARGUMENT + parameter.kind - FLOAT, is_integer ? 8 : parameter.amount, parameter.alignment};
    char *bytes = mempcpy(*end, header, sizeof header);
    bool is_negative = parameter.kind == SIGNED && ((const signed char *)value)[parameter.amount - 1] < 0;
    memcpy(memset(bytes, -is_negative, header[1]), value, parameter.amount);
    *end = bytes + header[1];
    return parameter.kind == POINTER || (parameter.kind == STRUCTURE && parameter.alignment >= 8) ? redirect(bytes, header[1]) : cudaSuccess;
}

/* Under a debugger a launch waits for its kernel, so that a stop in the kernel finds the host at the launch.
 * It does not if the program could tell: through memory that both sides touch, or a callback. */
static bool launches_wait(void) {
    const char *setting = getenv("CUDA_LAUNCH_BLOCKING");
    return setting ? strcmp(setting, "1") == 0 : lw_device_socket[0] && !shared_allocations && !pending_callbacks;
}

static cudaError_t start_kernel(const void *handle, configuration shape, void **arguments, bool is_cooperative) {
    symbol *kernel;
    TRY(find_kernel(&kernel, handle));
    TRY(check_configuration(kernel, shape, is_cooperative));
    size_t count = kernel->parameters_end - kernel->parameters, bytes = 0;
    NEED(arguments || count == 0, cudaErrorInvalidValue, "the arguments are null");
    for (size_t i = 0; i < count; i++) bytes += kernel->parameters[i].amount;
    NEED(bytes <= MAX_ARGUMENT_BYTES && bytes + 20 * count + strlen(kernel->linkage_name) + 28 <= MAX_PAYLOAD, cudaErrorInvalidValue,
         "a kernel's arguments take at most %d bytes", MAX_ARGUMENT_BYTES);
    module *in = kernel->source->module;
    TRY(provide_heap(in));

    static launch it;
    uint32_t header[] = {shape.grid.x, shape.grid.y, shape.grid.z, shape.block.x, shape.block.y, shape.block.z, (uint32_t)shape.shared};
    char *end = mempcpy(it.payload, header, sizeof header);
    for (size_t i = 0; i < count; i++) TRY(pack(&end, kernel->parameters[i], arguments[i]));
    end = mempcpy(end, kernel->linkage_name, strlen(kernel->linkage_name));
    it.asked = (request){LAUNCH_PACKED, in->id, (uint32_t)count, (uint32_t)(end - it.payload)};
    it.grid_state = in->grid, it.is_cooperative = is_cooperative;
    ticket launched = submit(shape.stream, run_kernel, &it, end - (char *)&it);
    if (!launches_wait()) return cudaSuccess;
    if (getenv("CUDA_LAUNCH_BLOCKING")) return synchronize(launched);
    await(launched);
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream) {
    ENTER;
    if (popped_site) call_site = popped_site;
    popped_site = NULL;
    return start_kernel(kernel, (configuration){grid, block, shared, stream, call_site}, arguments, false);
}

cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream) {
    ENTER;
    return start_kernel(kernel, (configuration){grid, block, shared, stream, call_site}, arguments, true);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *shape, const void *kernel, void **arguments) {
    ENTER;
    NEED_POINTER(shape);
    NEED(shape->numAttrs == 0, cudaErrorNotSupported, "Lanewise has no attributes of a launch");
    return cudaLaunchKernel(kernel, shape->gridDim, shape->blockDim, arguments, shape->dynamicSmemBytes, shape->stream);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *handle) {
    ENTER;
    NEED_POINTER(attributes);
    symbol *kernel;
    TRY(find_kernel(&kernel, handle));
    *attributes = (struct cudaFuncAttributes){
        .sharedSizeBytes = kernel->static_shared, .maxThreadsPerBlock = (int)kernel->max_threads,
        .maxDynamicSharedSizeBytes = (int)kernel->max_dynamic_shared, .preferredShmemCarveout = cudaSharedmemCarveoutDefault,
        .numRegs = 32, .ptxVersion = 86, .binaryVersion = 86,
    };
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *handle, enum cudaFuncAttribute attribute, int value) {
    ENTER;
    symbol *kernel;
    TRY(find_kernel(&kernel, handle));
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout && value >= -1 && value <= 100) return cudaSuccess;
    NEED(attribute == cudaFuncAttributeMaxDynamicSharedMemorySize, cudaErrorInvalidValue, "attribute %d cannot be %d", attribute, value);
    NEED(value >= 0 && value + kernel->static_shared <= OPT_IN_SHARED_BYTES, cudaErrorInvalidValue,
         "a block has at most %d bytes of shared memory", OPT_IN_SHARED_BYTES);
    kernel->max_dynamic_shared = value;
    return cudaSuccess;
}

cudaError_t cudaFuncSetCacheConfig(const void *handle, enum cudaFuncCache preference __attribute__((unused))) {
    ENTER;
    return find_kernel(&(symbol *){NULL}, handle);
}

cudaError_t cudaFuncSetSharedMemConfig(const void *handle, enum cudaSharedMemConfig banks __attribute__((unused))) {
    ENTER;
    return find_kernel(&(symbol *){NULL}, handle);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *handle, int threads, size_t shared) {
    ENTER;
    NEED(blocks && threads > 0, cudaErrorInvalidValue, "the result is null, or the block is empty");
    symbol *kernel;
    TRY(find_kernel(&kernel, handle));
    *blocks = resident_blocks(kernel, threads, shared);
    return cudaSuccess;
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared, const void *handle, int blocks, int threads) {
    ENTER;
    NEED(shared && threads > 0 && blocks > 0, cudaErrorInvalidValue, "the result is null, or there are no threads");
    symbol *kernel;
    TRY(find_kernel(&kernel, handle));
    NEED(resident_blocks(kernel, threads, 0) >= blocks, cudaErrorInvalidValue, "%d such blocks cannot be resident", blocks);
    for (*shared = kernel->max_dynamic_shared; resident_blocks(kernel, threads, *shared) < blocks;) --*shared;
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel, int threads, size_t shared, unsigned flags) {
    NAME_CALL;
    NEED(flags <= cudaOccupancyDisableCachingOverride, cudaErrorInvalidValue, "%#x are no flags of occupancy", flags);
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared);
}
