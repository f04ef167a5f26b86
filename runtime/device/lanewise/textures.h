// Reading textures, and reading and writing surfaces. It is all done in software, from a `__lw_texture`.
#pragma once

#include "sixteen.h"

// Too large to inline at each use. A fault in one of these is reported at its caller's line.
#define __LW_ROUTINE static __device__ inline __attribute__((nodebug))

// Brings an index within an axis. Outside a texture with a border it gives -1.
__LW_INLINE int __lw_address(const __lw_texture *texture, int axis, int index) {
    const int extent = texture->extent[axis];
    if ((unsigned)index < (unsigned)extent) return index;
    const cudaTextureAddressMode mode = texture->sampling.addressMode[axis];
    if (mode == cudaAddressModeBorder) return -1;
    if (mode == cudaAddressModeClamp || !texture->sampling.normalizedCoords) return index < 0 ? 0 : extent - 1;
    const int period = mode == cudaAddressModeMirror ? 2 * extent : extent;
    index = (index % period + period) % period;
    return index < extent ? index : period - 1 - index;
}

// One channel of a texel, as the 32 bits of an integer or a float. A negative index means the border.
__LW_INLINE unsigned __lw_channel(const __lw_texture *texture, int channel, int x, int y, int z) {
    if ((x | y | z) < 0) return __float_as_uint(texture->sampling.borderColor[channel]);
    const bool is_float = texture->kind == cudaChannelFormatKindFloat, is_normalised = texture->sampling.readMode;
    if (channel >= texture->channels) return channel < 3 ? 0 : is_float || is_normalised ? __float_as_uint(1) : 1;
    const int bytes = texture->channel_bytes;
    const char *at = texture->texels + (x * texture->stride[0] + y * texture->stride[1] + z * texture->stride[2] + channel * bytes);
    if (bytes == 4) return *(const unsigned *)at;
    const bool is_signed = texture->kind == cudaChannelFormatKindSigned;
    const int unused = 32 - 8 * bytes, bits = bytes == 1 ? *(const unsigned char *)at : *(const unsigned short *)at;
    if (is_float) return __float_as_uint(__lw_widen<10>(bits));
    const int value = is_signed ? (int)((unsigned)bits << unused) >> unused : bits;
    return is_normalised ? __float_as_uint(fmaxf(value / (float)(~0u >> (unused + is_signed)), -1)) : value;
}

// The two texels between which a coordinate lies along an axis, and the second one's weight, which has 8 bits as on a GPU.
struct __lw_span { int first, second; float weight; };

__LW_INLINE __lw_span __lw_locate(const __lw_texture *texture, int axis, float coordinate, bool blends) {
    if (texture->sampling.normalizedCoords) coordinate *= texture->extent[axis];
    if (blends) coordinate -= 0.5f;
    coordinate = coordinate == coordinate ? fminf(fmaxf(coordinate, -1e9f), 1e9f) : 0;
    int index = (int)coordinate;
    index -= index > coordinate;
    const int first = __lw_address(texture, axis, index);
    if (!blends) return {first, first, 0};
    return {first, __lw_address(texture, axis, index + 1), (int)((coordinate - index) * 256 + 0.5f) / 256.0f};
}

// Samples along the first `axes` axes, in one layer.
template <int axes, int channels>
__LW_ROUTINE uint4 __lw_sample(const __lw_texture *texture, float x, float y, float z, int layer) {
    const bool blends = texture->sampling.filterMode == cudaFilterModeLinear;
    layer = axes < 3 ? min(max(layer, 0), texture->extent[2] - 1) : 0;
    const __lw_span i = __lw_locate(texture, 0, x, blends);
    const __lw_span j = axes > 1 ? __lw_locate(texture, 1, y, blends) : __lw_span{};
    const __lw_span k = axes > 2 ? __lw_locate(texture, 2, z, blends) : __lw_span{layer, layer, 0};
    unsigned words[4] = {};
    for (int channel = 0; channel < channels; channel++) {
        if (!blends || i.weight + j.weight + k.weight == 0) {
            words[channel] = __lw_channel(texture, channel, i.first, j.first, k.first);
            continue;
        }
        float sum = 0;
        for (int corner = 0; corner < 1 << axes; corner++) {
            const bool a = corner & 1, b = corner & 2, c = corner & 4;
            const float weight = (a ? i.weight : 1 - i.weight) * (b ? j.weight : 1 - j.weight) * (c ? k.weight : 1 - k.weight);
            const unsigned texel = __lw_channel(texture, channel, a ? i.second : i.first, b ? j.second : j.first, c ? k.second : k.first);
            if (weight != 0) sum += weight * __uint_as_float(texel);
        }
        words[channel] = __float_as_uint(sum);
    }
    return {words[0], words[1], words[2], words[3]};
}

template <class T> __LW_INLINE T __lw_as_texel(uint4 sampled) {
    using Channel = typename __lw_texel<T>::Channel;
    static_assert(__lw_texel<T>::channels > 0, "a texture gives 1, 2 or 4 of char, short, int or float");
    const unsigned words[] = {sampled.x, sampled.y, sampled.z, sampled.w};
    Channel channels[__lw_texel<T>::channels];
    for (int i = 0; i < __lw_texel<T>::channels; i++) channels[i] = __lw_bits<Channel>(words[i]);
    return __builtin_bit_cast(T, channels);
}

// Each function has a twin that stores its result through a pointer.
#define __LW_LIST(...) __VA_ARGS__
#define __LW_TEXTURE(name, parameters, arguments, ...) \
    template <class T> __LW_INLINE T name(cudaTextureObject_t object, __LW_LIST parameters) { \
        const __lw_texture *texture = (const __lw_texture *)object; \
        const int channels = __lw_texel<T>::channels; \
        return __lw_as_texel<T>(__VA_ARGS__); \
    } \
    template <class T> __LW_INLINE void name(T *texel, cudaTextureObject_t object, __LW_LIST parameters) { \
        *texel = name<T>(object, __LW_LIST arguments); \
    }

template <int channels> __LW_INLINE uint4 __lw_fetch(const __lw_texture *texture, int x) {
    unsigned words[4] = {};
    if ((unsigned)x < (unsigned)texture->extent[0])
        for (int channel = 0; channel < channels; channel++) words[channel] = __lw_channel(texture, channel, x, 0, 0);
    return {words[0], words[1], words[2], words[3]};
}

// The four texels that linear filtering would blend, anticlockwise from the upper left.
__LW_ROUTINE uint4 __lw_gather(const __lw_texture *texture, float x, float y, int channel) {
    const __lw_span i = __lw_locate(texture, 0, x, true), j = __lw_locate(texture, 1, y, true);
    return {__lw_channel(texture, channel, i.first, j.second, 0), __lw_channel(texture, channel, i.second, j.second, 0),
            __lw_channel(texture, channel, i.second, j.first, 0), __lw_channel(texture, channel, i.first, j.first, 0)};
}

// The largest coordinate chooses the face, and the other two the place on it.
template <int channels> __LW_INLINE uint4 __lw_sample_cube(const __lw_texture *texture, float x, float y, float z, int layer) {
    const float largest = fmaxf(fmaxf(fabsf(x), fabsf(y)), fabsf(z));
    const int face = fabsf(z) == largest ? 4 + (z < 0) : fabsf(y) == largest ? 2 + (y < 0) : x < 0;
    const float s = face == 0 ? -z : face == 1 ? z : face == 5 ? -x : x, t = face == 2 ? z : face == 3 ? -z : -y;
    const float half = texture->sampling.normalizedCoords ? 0.5f : 0.5f * texture->extent[0];
    return __lw_sample<2, channels>(texture, (s / largest + 1) * half, (t / largest + 1) * half, 0, 6 * layer + face);
}

__LW_TEXTURE(tex1Dfetch, (int x), (x), __lw_fetch<channels>(texture, x))
__LW_TEXTURE(tex1D, (float x), (x), __lw_sample<1, channels>(texture, x, 0, 0, 0))
__LW_TEXTURE(tex2D, (float x, float y), (x, y), __lw_sample<2, channels>(texture, x, y, 0, 0))
__LW_TEXTURE(tex3D, (float x, float y, float z), (x, y, z), __lw_sample<3, channels>(texture, x, y, z, 0))
__LW_TEXTURE(tex1DLayered, (float x, int layer), (x, layer), __lw_sample<1, channels>(texture, x, 0, 0, layer))
__LW_TEXTURE(tex2DLayered, (float x, float y, int layer), (x, y, layer), __lw_sample<2, channels>(texture, x, y, 0, layer))
__LW_TEXTURE(texCubemap, (float x, float y, float z), (x, y, z), __lw_sample_cube<channels>(texture, x, y, z, 0))
__LW_TEXTURE(texCubemapLayered, (float x, float y, float z, int layer), (x, y, z, layer), __lw_sample_cube<channels>(texture, x, y, z, layer))
__LW_TEXTURE(tex2Dgather, (float x, float y, int channel = 0), (x, y, channel), __lw_gather(texture, x, y, channel))

// Where a `T` lies in a surface, with `x` in bytes; or null if it is outside, and to be taken for zero.
template <class T> __LW_INLINE T *__lw_surface(cudaSurfaceObject_t object, int x, int y, int z, cudaSurfaceBoundaryMode mode) {
    const __lw_texture *surface = (const __lw_texture *)object;
    const int near_x = min(max(x, 0), surface->stride[1] - (int)sizeof(T));
    const int near_y = min(max(y, 0), surface->extent[1] - 1), near_z = min(max(z, 0), surface->extent[2] - 1);
    const bool is_inside = x == near_x && y == near_y && z == near_z;
    __lw_assert(is_inside || mode != cudaBoundaryModeTrap, "the coordinates are within the surface");
    if (!is_inside && mode == cudaBoundaryModeZero) return nullptr;
    return (T *)(surface->texels + (near_x + near_y * surface->stride[1] + near_z * surface->stride[2]));
}

#define __LW_MODE cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap
#define __LW_SURFACE(name, parameters, ...) \
    template <class T> __LW_INLINE void name##read(T *texel, cudaSurfaceObject_t object, __LW_LIST parameters, __LW_MODE) { \
        const T *at = __lw_surface<T>(object, __VA_ARGS__, mode); \
        *texel = at ? *at : T(); \
    } \
    template <class T> __LW_INLINE T name##read(cudaSurfaceObject_t object, __LW_LIST parameters, __LW_MODE) { \
        const T *at = __lw_surface<T>(object, __VA_ARGS__, mode); \
        return at ? *at : T(); \
    } \
    template <class T> __LW_INLINE void name##write(T texel, cudaSurfaceObject_t object, __LW_LIST parameters, __LW_MODE) { \
        if (T *at = __lw_surface<T>(object, __VA_ARGS__, mode)) *at = texel; \
    }
__LW_SURFACE(surf1D, (int x), x, 0, 0)
__LW_SURFACE(surf2D, (int x, int y), x, y, 0)
__LW_SURFACE(surf3D, (int x, int y, int z), x, y, z)
__LW_SURFACE(surf1DLayered, (int x, int layer), x, 0, layer)
__LW_SURFACE(surf2DLayered, (int x, int y, int layer), x, y, layer)
#undef __LW_SURFACE
#undef __LW_MODE
#undef __LW_TEXTURE
#undef __LW_LIST
#undef __LW_ROUTINE
