/* The Lanewise host API: allocate, copy, launch and wait.
 *
 * Every call returns LW_SUCCESS, which is 0, or prints the cause on standard error and returns another status.
 * Calls may come from any thread; they take turns. */
#ifndef LANEWISE_H
#define LANEWISE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    LW_SUCCESS = 0,
    LW_ERROR_NOT_INITIALIZED = 1, /* lw_init has not succeeded in this process */
    LW_ERROR_NO_DEVICE = 2,       /* the device could not be started, or is gone */
    LW_ERROR_REFUSED = 3,         /* a bad module, kernel, grid, argument, pointer or size */
    LW_ERROR_KERNEL_FAULT = 4     /* an earlier launch faulted; those queued behind it were dropped */
} lw_status;

/* A loaded code object. */
typedef uint32_t lw_module;

/* A device address. Add a byte count to it to point inside an allocation. */
typedef uint32_t lw_ptr;

/* The size of a grid in blocks, or of a block in lanes. Each of the three is at least 1. */
typedef struct {
    uint32_t x, y, z;
} lw_dim3;

/* A kernel argument: make it with one of the four functions below. */
typedef struct {
    enum { LW_ARG_PTR, LW_ARG_I32, LW_ARG_U32, LW_ARG_F32 } kind;
    union {
        uint32_t u32;
        float f32;
    } value;
} lw_arg;

lw_arg lw_arg_ptr(lw_ptr value);
lw_arg lw_arg_i32(int32_t value);
lw_arg lw_arg_u32(uint32_t value);
lw_arg lw_arg_f32(float value);

/* Starts the device. A second call does nothing. */
lw_status lw_init(void);

/* Loads a code object that `lanewise cc` made. */
lw_status lw_module_load(lw_module *module, const char *path);

/* Allocates global memory. */
lw_status lw_alloc(lw_ptr *ptr, size_t bytes);

/* Queues a kernel and returns at once. Launches run one after another, in order. */
lw_status lw_launch(lw_module module, const char *kernel, lw_dim3 grid, lw_dim3 block, const lw_arg *args, size_t count);

/* The same, with `shared` bytes of `extern __shared__` memory for each block in place of 48 KiB. */
lw_status lw_launch_shared(lw_module module, const char *kernel, lw_dim3 grid, lw_dim3 block, size_t shared, const lw_arg *args, size_t count);

/* Each of these first waits for every launch, prints what the kernels printed, and reports a fault once. */
lw_status lw_sync(void);
lw_status lw_copy_to_device(lw_ptr ptr, const void *source, size_t bytes);
lw_status lw_copy_to_host(void *destination, lw_ptr ptr, size_t bytes);
lw_status lw_free(lw_ptr ptr);
lw_status lw_module_unload(lw_module module);

/* The cause of this thread's latest failure, as a sentence. */
const char *lw_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
