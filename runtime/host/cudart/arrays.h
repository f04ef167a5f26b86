/* Arrays, textures and surfaces. An array is a buffer of rows with no padding, and an object points to a `__lw_texture`. */

struct cudaArray {
    struct cudaChannelFormatDesc format;
    /* As the program gave it, with 0 for an axis that the array lacks. */
    struct cudaExtent extent;
    unsigned flags;
    struct __lw_texture layout;
};

static void *arrays;

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, enum cudaChannelFormatKind kind) {
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

/* Describes texels of this format. A `pitch` of 0 means that the rows have no padding. */
static cudaError_t lay_out(struct __lw_texture *layout, struct cudaChannelFormatDesc format, struct cudaExtent extent, size_t pitch) {
    int bits = format.x, channels = 1 + (format.y != 0) + 2 * (format.z != 0);
    bool is_even = format.y == (channels > 1 ? bits : 0) && format.z == (channels > 2 ? bits : 0) && format.w == format.z;
    NEED(is_even && (unsigned)format.f <= cudaChannelFormatKindFloat && (bits == 32 || bits == 16 || (bits == 8 && format.f != cudaChannelFormatKindFloat)),
         cudaErrorInvalidChannelDescriptor, "a texel has 1, 2 or 4 equal channels of 8, 16 or 32 bits");
    size_t texel = (size_t)channels * bits / 8, height = extent.height ? extent.height : 1, depth = extent.depth ? extent.depth : 1;
    size_t row = product(extent.width, texel);
    NEED(extent.width > 0 && (!pitch || pitch >= row), cudaErrorInvalidValue, "the width is 0, or more than the pitch");
    if (pitch) row = pitch;
    NEED(product(product(row, height), depth) < GLOBAL_BYTES, cudaErrorMemoryAllocation, "the texels need more than the device's %d MiB", GLOBAL_BYTES >> 20);
    *layout = (struct __lw_texture){.extent = {(int)extent.width, (int)height, (int)depth}, .stride = {(int)texel, (int)row, (int)(row * height)},
                                    .channels = channels, .channel_bytes = bits / 8, .kind = format.f};
    return cudaSuccess;
}

static cudaError_t check_array(cudaArray_const_t array) {
    NEED(tfind(array, &arrays, compare_addresses), cudaErrorInvalidResourceHandle, "%p is no array, or has been freed", (void *)array);
    return cudaSuccess;
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format, struct cudaExtent extent, unsigned flags) {
    ENTER;
    NEED_POINTER(array);
    NEED_POINTER(format);
    NEED(flags < 16, cudaErrorInvalidValue, "%#x are no flags of an array", flags);
    NEED(!(flags & cudaArrayCubemap) || (extent.width == extent.height && extent.depth > 0 && extent.depth % 6 == 0), cudaErrorInvalidValue,
         "a cubemap has six square faces");
    struct cudaArray made = {.format = *format, .extent = extent, .flags = flags};
    TRY(lay_out(&made.layout, *format, extent, 0));
    TRY(allocate((void **)&made.layout.texels, (size_t)made.layout.stride[2] * made.layout.extent[2], BUFFER, 0));
    *(*array = zeroed(sizeof made)) = made;
    tsearch(*array, &arrays, compare_addresses);
    return cudaSuccess;
}

cudaError_t cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format, size_t width, size_t height, unsigned flags) {
    NAME_CALL;
    return cudaMalloc3DArray(array, format, make_cudaExtent(width, height, 0), flags);
}

cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc *format, struct cudaExtent *extent, unsigned *flags, cudaArray_t array) {
    ENTER;
    TRY(check_array(array));
    if (format) *format = array->format;
    if (extent) *extent = array->extent;
    if (flags) *flags = array->flags;
    return cudaSuccess;
}

cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc *format, cudaArray_const_t array) {
    NAME_CALL;
    NEED_POINTER(format);
    return cudaArrayGetInfo(format, NULL, NULL, (cudaArray_t)array);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
    ENTER;
    if (!array) return cudaSuccess;
    TRY(check_array(array));
    tdelete(array, &arrays, compare_addresses);
    char *texels = array->layout.texels;
    free(array);
    return cudaFree(texels);
}

/* The endpoint for a box within an array. `at.x` and the box's width are in bytes. */
static cudaError_t within(endpoint *result, cudaArray_const_t array, struct cudaPos at, struct cudaExtent box) {
    TRY(check_array(array));
    size_t row = array->layout.stride[1], height = array->layout.extent[1], depth = array->layout.extent[2];
    NEED(at.x <= row && box.width <= row - at.x && at.y <= height && box.height <= height - at.y && at.z <= depth && box.depth <= depth - at.z,
         cudaErrorInvalidValue, "the copy does not fit in the array");
    *result = (endpoint){.start = array->layout.texels + at.x + (at.y + at.z * height) * row, .pitch = row, .slice = row * height};
    return cudaSuccess;
}

TWINS(cudaMemcpy2DToArray, (cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height, enum cudaMemcpyKind kind),
      endpoint texels;
      TRY(within(&texels, to, make_cudaPos(x, y, 0), make_cudaExtent(width, height, 1)));
      return copy_rows(texels, rows(from, pitch), width, height, kind, stream))

TWINS(cudaMemcpy2DFromArray, (void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height, enum cudaMemcpyKind kind),
      endpoint texels;
      TRY(within(&texels, from, make_cudaPos(x, y, 0), make_cudaExtent(width, height, 1)));
      return copy_rows(rows(to, pitch), texels, width, height, kind, stream))

/* These two run on from one row into the next. */
TWINS(cudaMemcpyToArray, (cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes, enum cudaMemcpyKind kind),
      endpoint texels;
      TRY(within(&texels, to, make_cudaPos(x, y, 0), make_cudaExtent(0, 1, 1)));
      return copy_bytes(texels.start, from, bytes, kind, stream))

TWINS(cudaMemcpyFromArray, (void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, enum cudaMemcpyKind kind),
      endpoint texels;
      TRY(within(&texels, from, make_cudaPos(x, y, 0), make_cudaExtent(0, 1, 1)));
      return copy_bytes(to, texels.start, bytes, kind, stream))

/* One end of a 3D copy, which is an array or pitched memory. */
static cudaError_t end_of_box(endpoint *result, cudaArray_t array, struct cudaPitchedPtr memory, struct cudaPos at, struct cudaExtent box) {
    NEED(!array != !memory.ptr, cudaErrorInvalidValue, "each end of the copy must be either an array or a pointer");
    if (array) return within(result, array, make_cudaPos(product(at.x, array->layout.stride[0]), at.y, at.z), box);
    size_t slice = product(memory.pitch, memory.ysize);
    *result = (endpoint){.start = (char *)memory.ptr + at.x + at.y * memory.pitch + at.z * slice, .pitch = memory.pitch, .slice = slice};
    return cudaSuccess;
}

static cudaError_t copy_box(const struct cudaMemcpy3DParms *it, cudaStream_t stream) {
    NEED(it, cudaErrorInvalidValue, "the parameters are null");
    if (it->srcArray) TRY(check_array(it->srcArray));
    if (it->dstArray) TRY(check_array(it->dstArray));
    /* With an array at either end, the width counts its texels. */
    cudaArray_t array = it->srcArray ? it->srcArray : it->dstArray;
    copy whole = {.box = {product(it->extent.width, array ? array->layout.stride[0] : 1), it->extent.height, it->extent.depth}};
    TRY(end_of_box(&whole.to, it->dstArray, it->dstPtr, it->dstPos, whole.box));
    TRY(end_of_box(&whole.from, it->srcArray, it->srcPtr, it->srcPos, whole.box));
    return perform(whole, it->kind, stream);
}

TWINS(cudaMemcpy3D, (const struct cudaMemcpy3DParms *parameters), return copy_box(parameters, stream))

static cudaError_t describe(struct __lw_texture *layout, const struct cudaResourceDesc *resource) {
    NEED_POINTER(resource);
    if (resource->resType == cudaResourceTypeArray) {
        TRY(check_array(resource->res.array.array));
        *layout = resource->res.array.array->layout;
        return cudaSuccess;
    }
    NEED(resource->resType == cudaResourceTypeLinear || resource->resType == cudaResourceTypePitch2D, cudaErrorNotSupported,
         "a resource is an array, linear memory or pitched memory: there are no mipmaps");
    /* The two start alike. */
    __auto_type memory = resource->res.pitch2D;
    if (resource->resType == cudaResourceTypeLinear) {
        TRY(lay_out(layout, memory.desc, make_cudaExtent(1, 0, 0), 0));
        memory.width = resource->res.linear.sizeInBytes / layout->stride[0], memory.height = memory.pitchInBytes = 0;
    }
    NEED((uintptr_t)memory.devPtr % device_properties.texturePitchAlignment == 0 && memory.pitchInBytes % device_properties.texturePitchAlignment == 0,
         cudaErrorInvalidValue, "a texture's address and pitch must be multiples of %zu", device_properties.texturePitchAlignment);
    TRY(lay_out(layout, memory.desc, make_cudaExtent(memory.width, memory.height, 0), memory.pitchInBytes));
    char *texels = host_address(memory.devPtr);
    allocation *holder = holding(texels);
    NEED(holder, cudaErrorInvalidValue, "%p is not device memory", memory.devPtr);
    return device_address((void **)&layout->texels, holder, texels);
}

static cudaError_t publish(unsigned long long *object, const struct __lw_texture *texture) {
    NEED_POINTER(object);
    TRY(allocate((void **)object, sizeof *texture, BUFFER, 0));
    return transfer_bytes(COPY_IN, (uint32_t)*object, texture, sizeof *texture);
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *object, const struct cudaResourceDesc *resource,
                                    const struct cudaTextureDesc *sampling, const struct cudaResourceViewDesc *view) {
    ENTER;
    NEED_POINTER(sampling);
    NEED(!view && !sampling->sRGB && !sampling->seamlessCubemap, cudaErrorNotSupported, "there are no resource views, sRGB or seamless cubemaps");
    struct __lw_texture texture;
    TRY(describe(&texture, resource));
    texture.sampling = *sampling;
    bool is_float = texture.kind == cudaChannelFormatKindFloat;
    NEED(!sampling->readMode || is_float || texture.channel_bytes < 4, cudaErrorInvalidNormSetting, "integers of 32 bits cannot be read as normalised floats");
    NEED(!sampling->filterMode || is_float || sampling->readMode || resource->resType == cudaResourceTypeLinear, cudaErrorInvalidFilterSetting,
         "linear filtering needs texels that are read as floats");
    return publish(object, &texture);
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *object, const struct cudaResourceDesc *resource) {
    ENTER;
    struct __lw_texture surface;
    TRY(describe(&surface, resource));
    NEED(resource->resType == cudaResourceTypeArray, cudaErrorInvalidValue, "a surface needs an array");
    return publish(object, &surface);
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) {
    ENTER;
    return free_when_idle((void *)object, 1 << BUFFER, "cudaCreateTextureObject");
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t object) {
    ENTER;
    return free_when_idle((void *)object, 1 << BUFFER, "cudaCreateSurfaceObject");
}
