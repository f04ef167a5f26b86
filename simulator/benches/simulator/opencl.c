// Runs one kernel of kernels.cl on the first OpenCL device, RUNS times. The launch comes as macros.
// Reads both inputs from standard input; writes the best time in nanoseconds, then the output.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define TEXT(name) #name
#define NAME(name) TEXT(name)
#define CHECK(call) ((call) == CL_SUCCESS || (fprintf(stderr, "%s failed\n", #call), exit(1), 0))

static float data[3][ITEMS];

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(int argc, char **argv) {
    if (argc != 2 || fread(data, sizeof data[0], 2, stdin) != 2) return 1;
    cl_platform_id platform;
    cl_device_id device;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&argv[1], NULL, NULL);
    CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, NAME(KERNEL), NULL);
    cl_mem buffers[3];
    for (int i = 0; i < 3; i++) {
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data[i], data[i], NULL);
        CHECK(clSetKernelArg(kernel, i, sizeof buffers[i], &buffers[i]));
    }
    CHECK(clSetKernelArg(kernel, 3, sizeof(int), &(int){N}));

    size_t global[] = {GRID_X * BLOCK_X, GRID_Y * BLOCK_Y}, local[] = {BLOCK_X, BLOCK_Y};
    long long best = 0;
    for (int run = 0; run < RUNS; run++) {
        long long start = now();
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL));
        CHECK(clFinish(queue));
        long long elapsed = now() - start;
        if (run == 0 || elapsed < best) best = elapsed;
    }
    CHECK(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof data[2], data[2], 0, NULL, NULL));
    fwrite(&best, sizeof best, 1, stdout);
    fwrite(data[2], sizeof data[2], 1, stdout);
}
