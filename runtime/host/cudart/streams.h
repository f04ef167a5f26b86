/* Streams, events and callbacks. All their work goes through the one queue, so each needs only its latest ticket. */

struct CUstream_st {
    unsigned flags;
    ticket latest;
};

struct CUevent_st {
    unsigned flags;
    /* Zero until it is recorded. */
    ticket recorded;
    struct timespec time;
};

static void *streams, *events;
static _Atomic int pending_callbacks;

static int compare_addresses(const void *a, const void *b) { return (a > b) - (a < b); }
static bool is_default(cudaStream_t stream) { return !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread; }

static cudaError_t check_stream(cudaStream_t stream) {
    NEED(is_default(stream) || tfind(stream, &streams, compare_addresses), cudaErrorInvalidResourceHandle,
         "%p is no stream, or has been destroyed", (void *)stream);
    return cudaSuccess;
}

static cudaError_t check_event(cudaEvent_t event) {
    NEED(tfind(event, &events, compare_addresses), cudaErrorInvalidResourceHandle, "%p is no event, or has been destroyed", (void *)event);
    return cudaSuccess;
}

/* The latest ticket of the default stream and of the blocking streams, for which it waits. */
static ticket latest_blocking;

static ticket latest_of(cudaStream_t stream) { return is_default(stream) ? latest_blocking : stream->latest; }

static ticket submit(cudaStream_t stream, void (*run)(void *data), const void *data, size_t bytes) {
    if (is_default(stream) || !(stream->flags & cudaStreamNonBlocking)) latest_blocking = issued + 1;
    if (!is_default(stream)) stream->latest = issued + 1;
    return enqueue(run, data, bytes);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    ENTER;
    NEED_POINTER(stream);
    NEED(flags <= cudaStreamNonBlocking, cudaErrorInvalidValue, "%#x are no flags of a stream", flags);
    (*stream = zeroed(sizeof **stream))->flags = flags;
    tsearch(*stream, &streams, compare_addresses);
    return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    NAME_CALL;
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

/* As in CUDA, a priority is brought into the device's range, which here holds only 0. */
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority __attribute__((unused))) {
    NAME_CALL;
    return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    ENTER;
    NEED(!is_default(stream), cudaErrorInvalidResourceHandle, "the default stream cannot be destroyed");
    TRY(check_stream(stream));
    tdelete(stream, &streams, compare_addresses);
    free(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) {
    ENTER;
    NEED_POINTER(flags);
    TRY(check_stream(stream));
    *flags = is_default(stream) ? cudaStreamDefault : stream->flags;
    return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority) {
    ENTER;
    NEED_POINTER(priority);
    *priority = 0;
    return check_stream(stream);
}

/* Both attributes are hints. */
cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaLaunchAttributeID attribute, const cudaLaunchAttributeValue *value) {
    ENTER;
    NEED_POINTER(value);
    NEED(attribute == cudaStreamAttributeAccessPolicyWindow || attribute == cudaStreamAttributePriority, cudaErrorInvalidValue,
         "a stream has no attribute %d", attribute);
    return check_stream(stream);
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    ENTER;
    TRY(check_stream(stream));
    return query(latest_of(stream));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    ENTER;
    TRY(check_stream(stream));
    return synchronize(latest_of(stream));
}

static void do_nothing(void *data __attribute__((unused))) {}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    ENTER;
    NEED(flags == 0, cudaErrorInvalidValue, "the flags must be 0");
    TRY(check_stream(stream));
    TRY(check_event(event));
    if (event->recorded > finished) submit(stream, do_nothing, &flags, 0);
    return cudaSuccess;
}

typedef struct {
    cudaStreamCallback_t with_status;
    cudaHostFn_t plain;
    cudaStream_t stream;
    void *data;
} callback;

static void run_callback(void *data) {
    callback *it = data;
    show_output();
    if (it->with_status) it->with_status(it->stream, fault, it->data);
    else if (!fault) it->plain(it->data);
    pending_callbacks--;
}

static cudaError_t add_callback(callback added) {
    NEED(added.with_status || added.plain, cudaErrorInvalidValue, "the function is null");
    TRY(check_stream(added.stream));
    pending_callbacks++;
    submit(added.stream, run_callback, &added, sizeof added);
    return cudaSuccess;
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void *data, unsigned flags) {
    ENTER;
    NEED(flags == 0, cudaErrorInvalidValue, "the flags must be 0");
    return add_callback((callback){.with_status = function, .stream = stream, .data = data});
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
    ENTER;
    return add_callback((callback){.plain = function, .stream = stream, .data = data});
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    ENTER;
    NEED_POINTER(event);
    NEED(flags < 8, cudaErrorInvalidValue, "%#x are no flags of an event", flags);
    (*event = zeroed(sizeof **event))->flags = flags;
    tsearch(*event, &events, compare_addresses);
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    NAME_CALL;
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

static void stamp_event(void *data) { clock_gettime(CLOCK_MONOTONIC, &(*(cudaEvent_t *)data)->time); }
static void free_event(void *data) { free(*(cudaEvent_t *)data); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    ENTER;
    TRY(check_event(event));
    tdelete(event, &events, compare_addresses);
    /* The queue may have yet to stamp it. */
    enqueue(free_event, &event, sizeof event);
    return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
    ENTER;
    NEED(flags == 0, cudaErrorInvalidValue, "the flags must be 0");
    TRY(check_event(event));
    TRY(check_stream(stream));
    event->recorded = issued + 1;
    bool is_idle = finished == issued;
    ticket stamped = submit(stream, stamp_event, &event, sizeof event);
    /* An idle GPU records an event within microseconds, and programs that time a copy count on it. */
    if (is_idle) await(stamped);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    NAME_CALL;
    return cudaEventRecordWithFlags(event, stream, 0);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    ENTER;
    TRY(check_event(event));
    return query(event->recorded);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    ENTER;
    TRY(check_event(event));
    return synchronize(event->recorded);
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    ENTER;
    NEED_POINTER(milliseconds);
    TRY(check_event(start));
    TRY(check_event(end));
    NEED(start->recorded && end->recorded, cudaErrorInvalidResourceHandle, "an event has not been recorded");
    NEED(!((start->flags | end->flags) & cudaEventDisableTiming), cudaErrorInvalidResourceHandle, "an event was made without timing");
    NEED(start->recorded <= finished && end->recorded <= finished, cudaErrorNotReady, "an event has not happened yet: call cudaEventSynchronize");
    *milliseconds = (float)((end->time.tv_sec - start->time.tv_sec) * 1e3 + (end->time.tv_nsec - start->time.tv_nsec) / 1e6);
    return cudaSuccess;
}
