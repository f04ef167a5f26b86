// The programs here check themselves, and print "ok" at the end. scripts/check-cuda has nvcc compile each of them.
#pragma once

#include <cassert>
#include <cstdio>
#include <cstdlib>

#define CHECK(...) \
    do { \
        if (!(__VA_ARGS__)) printf("%s:%d: %s is false\n", __FILE__, __LINE__, #__VA_ARGS__), exit(1); \
    } while (0)
#define OK(...) CHECK((__VA_ARGS__) == cudaSuccess)
// The call fails, and its error is the last one until that is read.
#define FAILS(error, ...) CHECK((__VA_ARGS__) == error && cudaGetLastError() == error && cudaGetLastError() == cudaSuccess)
#define RUN(...) \
    do { \
        __VA_ARGS__; \
        OK(cudaGetLastError()); \
        OK(cudaDeviceSynchronize()); \
    } while (0)

template <class T> T *managed(size_t count) {
    T *items;
    OK(cudaMallocManaged(&items, count * sizeof(T)));
    return items;
}
