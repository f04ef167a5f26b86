/* Copying and filling. Every form becomes a box of rows, which is checked at once and moved now or in its turn. */

/* One end of a copy: its first byte, and the bytes from one row and from one slice to the next. */
typedef struct {
    char *start;
    size_t pitch, slice;
    bool is_on_device;
} endpoint;

typedef struct {
    endpoint to, from;
    /* The width is in bytes. */
    struct cudaExtent box;
    /* A fill has no source but this byte. */
    bool is_fill;
    char byte;
} copy;

/* Stands for the stream of a call that has none, and returns when its copy is done. */
#define BLOCKING ((cudaStream_t) - 1)

/* Defines an API function and its twin that ends in `Async`. The body sees the twin's `stream`, or BLOCKING. */
#define LIST(...) __VA_ARGS__
#define TWINS(name, parameters, ...) \
    cudaError_t name(LIST parameters) { \
        ENTER; \
        cudaStream_t stream = BLOCKING; \
        __VA_ARGS__; \
    } \
    cudaError_t name##Async(LIST parameters, cudaStream_t stream) { \
        ENTER; \
        TRY(check_stream(stream)); \
        __VA_ARGS__; \
    }

static cudaError_t move_row(const copy *it, char *to, const char *from, size_t bytes) {
    if (it->is_fill && it->to.is_on_device)
        return ask((request){FILL, flat(to), (uint32_t)bytes, 1}, &it->byte, NULL, NULL, cudaErrorInvalidValue);
    if (it->to.is_on_device && it->from.is_on_device)
        return ask((request){MOVE, flat(to), (uint32_t)bytes, 4}, &(uint32_t){flat(from)}, NULL, NULL, cudaErrorInvalidValue);
    if (it->to.is_on_device) return transfer_bytes(COPY_IN, flat(to), from, bytes);
    if (it->from.is_on_device) return transfer_bytes(COPY_OUT, flat(from), to, bytes);
    if (it->is_fill) memset(to, it->byte, bytes);
    else memmove(to, from, bytes);
    return cudaSuccess;
}

static cudaError_t move_box(const copy *it) {
    struct cudaExtent box = it->box;
    if (it->to.pitch == box.width && (it->is_fill || it->from.pitch == box.width)) box.width *= box.height, box.height = 1;
    for (size_t z = 0; z < box.depth; z++)
        for (size_t y = 0; y < box.height; y++)
            TRY(move_row(it, it->to.start + z * it->to.slice + y * it->to.pitch, it->from.start + z * it->from.slice + y * it->from.pitch, box.width));
    return cudaSuccess;
}

static void move_in_turn(void *data) {
    /* Only a buffer that was freed meanwhile can make it fail. */
    if (!fault && move_box(data) && !fault) fault = cudaErrorIllegalAddress;
}

typedef enum { ANY_SIDE, HOST_SIDE, DEVICE_SIDE } side;

/* Finds where an endpoint lies, and checks that the box fits there. Pageable memory is what the runtime does not know. */
static cudaError_t locate(endpoint *it, struct cudaExtent box, side said, const char *role, bool *is_pageable) {
    NEED(it->start, cudaErrorInvalidValue, "the %s is null", role);
    NEED(box.height == 1 || box.width <= it->pitch, cudaErrorInvalidPitchValue, "the %s's pitch of %zu is less than the width of %zu", role, it->pitch, box.width);
    it->start = host_address(it->start);
    allocation *memory = holding(it->start);
    if (!memory) {
        bool is_device_address = is_range_reserved && (uintptr_t)it->start - FIRST_BUFFER < GLOBAL_BYTES;
        NEED(!is_device_address, cudaErrorInvalidValue, "the %s, %p, is in no allocation: has it been freed?", role, it->start);
        NEED(said != DEVICE_SIDE, cudaErrorInvalidValue, "the %s, %p, is host memory, where the call needs device memory", role, it->start);
        *is_pageable = true;
        return cudaSuccess;
    }
    it->is_on_device = is_on_device(memory->kind);
    NEED(said != HOST_SIDE || !it->is_on_device, cudaErrorInvalidValue, "the %s, %p, is device memory, where the call needs host memory", role, it->start);
    size_t room = memory->bytes - (it->start - memory->start);
    unsigned __int128 span = (unsigned __int128)product(box.depth - 1, it->slice) + product(box.height - 1, it->pitch) + box.width;
    NEED(span <= room, cudaErrorInvalidValue, "the %s, %p, has %zu bytes left in its allocation, and %zu are needed", role, it->start, room, (size_t)span);
    return cudaSuccess;
}

static cudaError_t perform(copy it, enum cudaMemcpyKind kind, cudaStream_t stream) {
    NEED((unsigned)kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection, "%d is no direction", kind);
    if (!it.box.width || !it.box.height || !it.box.depth) return cudaSuccess;
    bool is_pageable = false, is_free = kind == cudaMemcpyDefault;
    TRY(locate(&it.to, it.box, is_free ? ANY_SIDE : kind & 1 ? DEVICE_SIDE : HOST_SIDE, "destination", &is_pageable));
    if (!it.is_fill) TRY(locate(&it.from, it.box, is_free ? ANY_SIDE : kind & 2 ? DEVICE_SIDE : HOST_SIDE, "source", &is_pageable));
    /* As in CUDA, the program may reuse pageable memory as soon as the call returns. */
    if (stream == BLOCKING || is_pageable) {
        TRY(synchronize_all());
        return move_box(&it);
    }
    submit(stream, move_in_turn, &it, sizeof it);
    return cudaSuccess;
}

static endpoint rows(const void *start, size_t pitch) { return (endpoint){.start = (char *)start, .pitch = pitch}; }

static cudaError_t copy_rows(endpoint to, endpoint from, size_t width, size_t height, enum cudaMemcpyKind kind, cudaStream_t stream) {
    NEED(width <= to.pitch && width <= from.pitch, cudaErrorInvalidPitchValue, "a pitch is less than the width of %zu bytes", width);
    return perform((copy){.to = to, .from = from, .box = {width, height, 1}}, kind, stream);
}

static cudaError_t copy_bytes(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream) {
    return copy_rows(rows(to, bytes), rows(from, bytes), bytes, 1, kind, stream);
}

static cudaError_t fill(struct cudaPitchedPtr to, int byte, struct cudaExtent box, cudaStream_t stream) {
    endpoint target = {.start = to.ptr, .pitch = to.pitch, .slice = product(to.pitch, to.ysize)};
    return perform((copy){.to = target, .box = box, .is_fill = true, .byte = (char)byte}, cudaMemcpyHostToDevice, stream);
}

TWINS(cudaMemcpy, (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind), return copy_bytes(to, from, bytes, kind, stream))

TWINS(cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t bytes),
      TRY(check_device(to_device));
      TRY(check_device(from_device));
      return copy_bytes(to, from, bytes, cudaMemcpyDeviceToDevice, stream))

TWINS(cudaMemcpy2D, (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, enum cudaMemcpyKind kind),
      return copy_rows(rows(to, to_pitch), rows(from, from_pitch), width, height, kind, stream))

TWINS(cudaMemset, (void *to, int byte, size_t bytes),
      return fill(make_cudaPitchedPtr(to, bytes, bytes, 1), byte, make_cudaExtent(bytes, 1, 1), stream))

TWINS(cudaMemset2D, (void *to, size_t pitch, int byte, size_t width, size_t height),
      return fill(make_cudaPitchedPtr(to, pitch, width, height), byte, make_cudaExtent(width, height, 1), stream))

TWINS(cudaMemset3D, (struct cudaPitchedPtr to, int byte, struct cudaExtent extent), return fill(to, byte, extent, stream))

/* Finds `bytes` of a variable, from `offset` on. */
static cudaError_t find_variable(void **pointer, const void *handle, size_t offset, size_t bytes) {
    symbol *variable = find_symbol(handle);
    NEED(variable && variable->address, cudaErrorInvalidSymbol, "%p is no `__device__` or `__constant__` variable: pass the variable itself, not its address or name", handle);
    NEED(offset <= variable->bytes && bytes <= variable->bytes - offset, cudaErrorInvalidValue,
         "%zu bytes from offset %zu do not fit in a variable of %zu", bytes, offset, variable->bytes);
    *pointer = pointer_to(variable->address) + offset;
    return cudaSuccess;
}

cudaError_t cudaGetSymbolAddress(void **pointer, const void *handle) {
    ENTER;
    NEED_POINTER(pointer);
    return find_variable(pointer, handle, 0, 0);
}

cudaError_t cudaGetSymbolSize(size_t *bytes, const void *handle) {
    ENTER;
    NEED_POINTER(bytes);
    TRY(find_variable(&(void *){NULL}, handle, 0, 0));
    *bytes = find_symbol(handle)->bytes;
    return cudaSuccess;
}

TWINS(cudaMemcpyToSymbol, (const void *handle, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
      void *to;
      TRY(find_variable(&to, handle, offset, bytes));
      NEED(kind & 1 || kind == cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection, "a copy to a variable goes to the device");
      return copy_bytes(to, from, bytes, kind, stream))

TWINS(cudaMemcpyFromSymbol, (void *to, const void *handle, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
      void *from;
      TRY(find_variable(&from, handle, offset, bytes));
      NEED(kind >= cudaMemcpyDeviceToHost, cudaErrorInvalidMemcpyDirection, "a copy from a variable comes from the device");
      return copy_bytes(to, from, bytes, kind, stream))
