/* Starting and resetting the device, and what every call that uses it does first. */

/* Begins an API function that uses the device. It holds `tables` until it returns, and may call other such functions. */
#define ENTER_EVEN_AFTER_FAULT \
    NAME_CALL; \
    NEED(!is_worker, cudaErrorNotPermitted, "a callback may not call CUDA"); \
    NEED(!owner || owner == getpid(), cudaErrorInitializationError, "the process was forked after CUDA had started"); \
    __attribute__((cleanup(unlock_tables), unused)) bool is_outermost = lock_tables()
#define ENTER \
    ENTER_EVEN_AFTER_FAULT; \
    TRY(make_ready())

static __thread bool holds_tables;

/* Says whether it had to. */
static bool lock_tables(void) {
    if (holds_tables) return false;
    pthread_mutex_lock(&tables);
    return holds_tables = true;
}

static void unlock_tables(bool *is_outermost) {
    if (!*is_outermost) return;
    holds_tables = false;
    pthread_mutex_unlock(&tables);
}

static unsigned device_flags;
static size_t limits[cudaLimitPersistingL2CacheSize + 1] = {[cudaLimitPrintfFifoSize] = 1 << 20, [cudaLimitMaxL2FetchGranularity] = 64};

static cudaError_t make_ready(void) {
    if (sticky_error) return thread_error = sticky_error;
    if (!owner) {
        if (initialize() != LW_SUCCESS) return thread_error = cudaErrorNoDevice;
        reserve_device_range();
        if (!start_worker()) {
            fault = refuse(cudaErrorOperatingSystem, "cannot start a thread");
            return report_fault();
        }
        atexit(finish_program);
    }
    return load_modules();
}

/* The host may read a managed variable before any call, so the device must start now and give it its value. */
static cudaError_t start_for_managed_variables(void) {
    ENTER;
    return cudaSuccess;
}

void __cudaRegisterFatBinaryEnd(source *registered) {
    if (end_registration(registered->module)) start_for_managed_variables();
}

/* Each source of relocatable device code calls this through the object that the device link made. */
void __lw_register_linked(const embedded *linked, void (*register_symbols)(source *), const wrapper *own) {
    source *added = add_source(linked, own->contents->suffix);
    register_symbols(added);
    if (added->module->id) {
        /* The device started before this source's turn came. */
        pthread_mutex_lock(&tables);
        resolve_symbols(added->module, added);
        pthread_mutex_unlock(&tables);
    }
    __cudaRegisterFatBinaryEnd(added);
}

cudaError_t cudaDeviceSynchronize(void) {
    ENTER;
    return synchronize_all();
}

cudaError_t cudaDeviceReset(void) {
    ENTER_EVEN_AFTER_FAULT;
    if (!owner) return cudaSuccess;
    synchronize_all();
    release_all();
    unload_modules();
    forget_fault();
    return cudaSuccess;
}

cudaError_t cudaThreadSynchronize(void) { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit(void) { return cudaDeviceReset(); }

cudaError_t cudaSetDeviceFlags(unsigned flags) {
    ENTER_EVEN_AFTER_FAULT;
    NEED(flags < 32, cudaErrorInvalidValue, "%#x are no flags of a device", flags);
    device_flags = flags;
    return cudaSuccess;
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
    ENTER;
    TRY(check_device(device));
    NEED(flags <= cudaInitDeviceFlagsAreValid, cudaErrorInvalidValue, "%#x are no flags of cudaInitDevice", flags);
    return flags ? cudaSetDeviceFlags(device_flags) : cudaSuccess;
}

cudaError_t cudaGetDeviceFlags(unsigned *flags) {
    ENTER_EVEN_AFTER_FAULT;
    NEED_POINTER(flags);
    *flags = device_flags | cudaDeviceMapHost;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit) {
    ENTER;
    NEED_POINTER(value);
    NEED((unsigned)limit <= cudaLimitPersistingL2CacheSize, cudaErrorUnsupportedLimit, "there is no limit %d", limit);
    *value = limit == cudaLimitStackSize ? STACK_BYTES : limit == cudaLimitMallocHeapSize ? heap_bytes : limits[limit];
    return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value) {
    ENTER;
    NEED((unsigned)limit <= cudaLimitPersistingL2CacheSize, cudaErrorUnsupportedLimit, "there is no limit %d", limit);
    NEED(limit != cudaLimitStackSize || value <= STACK_BYTES, cudaErrorInvalidValue, "a stack has %d KiB at most", STACK_BYTES >> 10);
    if (limit == cudaLimitMallocHeapSize) {
        NEED(!device_heap, cudaErrorInvalidValue, "a kernel that uses the heap has already been launched");
        NEED(value < GLOBAL_BYTES, cudaErrorMemoryAllocation, "the device has %d MiB in all", GLOBAL_BYTES >> 20);
        heap_bytes = value;
    }
    limits[limit] = value;
    return cudaSuccess;
}
