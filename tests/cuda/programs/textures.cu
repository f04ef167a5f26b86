#include "check.h"

cudaTextureObject_t texture_of(cudaResourceDesc resource, cudaTextureAddressMode mode, cudaTextureFilterMode filter, bool normalised,
                               cudaTextureReadMode read = cudaReadModeElementType) {
    cudaTextureDesc sampling = {};
    sampling.addressMode[0] = sampling.addressMode[1] = sampling.addressMode[2] = mode;
    sampling.filterMode = filter, sampling.normalizedCoords = normalised, sampling.readMode = read;
    cudaTextureObject_t texture;
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, NULL));
    return texture;
}

// The texel at (x, y, z) is x + 10 y + 100 z.
cudaResourceDesc array_of(cudaExtent extent, unsigned flags) {
    float texels[6][4][4];
    for (int i = 0; i < 96; i++) texels[i / 16][i / 4 % 4][i % 4] = i % 4 + i / 4 % 4 * 10 + i / 16 * 100;
    cudaResourceDesc resource = {};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    OK(cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags));
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(texels, sizeof texels[0][0], 4, 4), copy.dstArray = resource.res.array.array;
    copy.extent = make_cudaExtent(4, 4, extent.depth ? extent.depth : 1), copy.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&copy));
    return resource;
}

struct Textures { cudaTextureObject_t point, linear, wrap, mirror, border, volume, layers, cube, bytes, scaled; };

__global__ void sample(Textures t, cudaSurfaceObject_t surface) {
    assert(tex2D<float>(t.point, 1.9f, 2) == 21 && tex2D<float>(t.point, -5, 9) == 30 && tex2D<float>(t.linear, 1.75f, 2) == 16.25f);
    // The weight has eight bits.
    assert(tex2D<float>(t.linear, 0.5f + 1 / 3.0f, 0.5f) == 85 / 256.0f);
    assert(tex2D<float>(t.wrap, 1.3f, -0.1f) == 31 && tex2D<float>(t.mirror, 1.3f, -0.1f) == 2 && tex2D<float>(t.border, 4, 1) == 0);
    assert(tex3D<float>(t.volume, 1, 1, 1) == 55.5f && tex2DLayered<float>(t.layers, 1, 2, 5) == 521);
    assert(texCubemap<float>(t.cube, 1, 0.9f, 0.9f) == 0 && texCubemap<float>(t.cube, 0.9f, -0.9f, -1) == 530);
    float4 around = tex2Dgather<float4>(t.point, 1, 1);
    assert(around.x == 10 && around.y == 11 && around.z == 1 && around.w == 0);
    assert(tex1Dfetch<uchar4>(t.bytes, 1).z == 255 && tex1Dfetch<uchar4>(t.bytes, 2).x == 0 && tex1Dfetch<float4>(t.scaled, 1).y == 0.2f);
    surf2Dwrite(surf2Dread<float>(surface, 4, 3) + surf2Dread<float>(surface, 16, 0, cudaBoundaryModeZero) + 0.5f, surface, 12, 3);
}

int main() {
    cudaResourceDesc flat = array_of(make_cudaExtent(4, 4, 0), cudaArraySurfaceLoadStore), linear = {};
    const unsigned char bytes[] = {1, 2, 3, 4, 0, 51, 255, 7};
    linear.resType = cudaResourceTypeLinear, linear.res.linear.desc = cudaCreateChannelDesc<uchar4>(), linear.res.linear.sizeInBytes = 8;
    OK(cudaMalloc(&linear.res.linear.devPtr, 8));
    OK(cudaMemcpy(linear.res.linear.devPtr, bytes, 8, cudaMemcpyHostToDevice));
    Textures textures = {
        texture_of(flat, cudaAddressModeClamp, cudaFilterModePoint, false),
        texture_of(flat, cudaAddressModeClamp, cudaFilterModeLinear, false),
        texture_of(flat, cudaAddressModeWrap, cudaFilterModePoint, true),
        texture_of(flat, cudaAddressModeMirror, cudaFilterModePoint, true),
        texture_of(flat, cudaAddressModeBorder, cudaFilterModePoint, false),
        texture_of(array_of(make_cudaExtent(4, 4, 2), 0), cudaAddressModeClamp, cudaFilterModeLinear, false),
        texture_of(array_of(make_cudaExtent(4, 4, 6), cudaArrayLayered), cudaAddressModeClamp, cudaFilterModePoint, false),
        texture_of(array_of(make_cudaExtent(4, 4, 6), cudaArrayCubemap), cudaAddressModeClamp, cudaFilterModePoint, true),
        texture_of(linear, cudaAddressModeClamp, cudaFilterModePoint, false),
        texture_of(linear, cudaAddressModeClamp, cudaFilterModePoint, false, cudaReadModeNormalizedFloat),
    };
    cudaSurfaceObject_t surface;
    OK(cudaCreateSurfaceObject(&surface, &flat));
    RUN(sample<<<1, 1>>>(textures, surface));
    float corner;
    OK(cudaMemcpy2DFromArray(&corner, 4, flat.res.array.array, 12, 3, 4, 1, cudaMemcpyDeviceToHost));
    CHECK(corner == 31.5f);
    FAILS(cudaErrorInvalidValue, cudaMemcpy2DFromArray(&corner, 4, flat.res.array.array, 16, 3, 4, 1, cudaMemcpyDeviceToHost));
    OK(cudaDestroySurfaceObject(surface));
    OK(cudaDestroyTextureObject(textures.point));
    OK(cudaFreeArray(flat.res.array.array));
    puts("ok");
}
