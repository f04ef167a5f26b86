/* Errors. A call's error is its thread's last one until that is read. A kernel's fault sticks until the device is reset. */

#define TRY(step) \
    do { \
        cudaError_t failure = (step); \
        if (failure) return failure; \
    } while (0)
#define NEED(condition, error, ...) TRY((condition) ? cudaSuccess : refuse(error, __VA_ARGS__))
#define NEED_POINTER(pointer) NEED(pointer, cudaErrorInvalidValue, "`%s` is null", #pointer)

static __thread cudaError_t thread_error;
/* The API function that this thread is in. */
static __thread const char *current_call;
/* The first fault. The program hears of it only when it waits for the device, so that it always does at the same call. */
static _Atomic cudaError_t fault, sticky_error;

/* Says why the current call fails, since a program that checks no errors would otherwise just compute nothing. */
__attribute__((format(printf, 2, 3))) static cudaError_t refuse(cudaError_t error, const char *format, ...) {
    char reason[512];
    va_list values;
    va_start(values, format);
    vsnprintf(reason, sizeof reason, format, values);
    va_end(values);
    fail(LW_ERROR_REFUSED, "%s returns %s: %s", current_call, cudaGetErrorName(error), reason);
    return thread_error = error;
}

/* Makes a request of the device, which explains any failure itself. `refusal` is the error for one that it declines. */
static cudaError_t ask(request asked, const void *payload, uint32_t *value, void *data, cudaError_t refusal) {
    lw_status status = call(asked, payload, value, data);
    if (status == LW_SUCCESS) return cudaSuccess;
    if (status == LW_ERROR_REFUSED) return thread_error = refusal;
    if (!fault) fault = status == LW_ERROR_KERNEL_FAULT ? (cudaError_t)fault_code : cudaErrorDevicesUnavailable;
    return thread_error = fault;
}

static cudaError_t report_fault(void) {
    sticky_error = fault;
    return sticky_error ? thread_error = sticky_error : cudaSuccess;
}

static void forget_fault(void) { fault = sticky_error = thread_error = cudaSuccess; }

static void *zeroed(size_t bytes) {
    void *memory = calloc(1, bytes);
    if (!memory) {
        fputs("lanewise: the host is out of memory\n", stderr);
        abort();
    }
    return memory;
}

cudaError_t cudaPeekAtLastError(void) { return sticky_error ? sticky_error : thread_error; }

cudaError_t cudaGetLastError(void) {
    cudaError_t error = cudaPeekAtLastError();
    thread_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorName(cudaError_t error) {
#define NAME(name, number) \
    case number: return "cudaError" #name;
    switch (error) {
        __LW_ERRORS(NAME)
    case cudaSuccess: return "cudaSuccess";
    }
#undef NAME
    return "unrecognized error code";
}

/* The errors that programs meet have the words that their authors know from CUDA. The others have their names. */
const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInitializationError: return "initialization error";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorInvalidPitchValue: return "invalid pitch argument";
    case cudaErrorInvalidSymbol: return "invalid device symbol";
    case cudaErrorInvalidChannelDescriptor: return "invalid channel descriptor";
    case cudaErrorInvalidMemcpyDirection: return "invalid copy direction for memcpy";
    case cudaErrorInvalidDeviceFunction: return "invalid device function";
    case cudaErrorInvalidDevice: return "invalid device ordinal";
    case cudaErrorInvalidResourceHandle: return "invalid resource handle";
    case cudaErrorNotReady: return "device not ready";
    case cudaErrorIllegalAddress: return "an illegal memory access was encountered";
    case cudaErrorAssert: return "device-side assert triggered";
    case cudaErrorIllegalInstruction: return "an illegal instruction was encountered";
    case cudaErrorMisalignedAddress: return "misaligned address";
    case cudaErrorInvalidPc: return "invalid program counter";
    case cudaErrorLaunchFailure: return "unspecified launch failure";
    case cudaErrorCooperativeLaunchTooLarge: return "too many blocks in cooperative launch";
    case cudaErrorNotPermitted: return "operation not permitted";
    case cudaErrorNotSupported: return "operation not supported";
    case cudaErrorUnknown: return "unknown error";
    default: return cudaGetErrorName(error);
    }
}
