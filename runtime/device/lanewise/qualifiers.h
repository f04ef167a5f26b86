/* CUDA's qualifiers. These headers are read in three modes: by clang's CUDA mode (`__CUDA__`), as plain C++ for the
 * device alone (`__LW_DEVICE_ONLY`, which is `lanewise cc`), and by a host compiler. */
#pragma once

#define __LANEWISE__ 1
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __forceinline__ __inline__ __attribute__((always_inline))

#if defined __CUDA__
#if defined __CUDA_ARCH__
#define __global__ __attribute__((global))
#else
/* The host's function of this name only launches the kernel. With debug info, it would catch the kernel's breakpoints. */
#define __global__ __attribute__((global, nodebug))
#endif
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
/* The runtime knows a managed variable by its section. */
#define __managed__ __attribute__((device, section("lw_managed")))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#else
#define __device__
#define __host__
#define __managed__
#endif

#if defined __LW_DEVICE_ONLY
/* The loader takes the functions of this section for the kernels. */
#define __global__ __attribute__((used, noinline, section(".kernels")))
/* `used` tells the optimiser that code which it cannot see, the other lanes, touches the variable. */
#define __shared__ static __attribute__((used, section(".lw.shared")))
#define __constant__ __attribute__((used, annotate("lanewise.constant")))
#define __launch_bounds__(threads, ...) __attribute__((annotate("lanewise.launch_bounds", (unsigned)(threads))))
#elif !defined __CUDA__
#define __global__
#define __shared__
#define __constant__
#define __launch_bounds__(...)
#endif

#if defined __CUDA__ || defined __LW_DEVICE_ONLY
/* Unlike `__attribute__((noinline))`, this spelling survives the standard library's `__attribute__((__noinline__))`. */
#define __noinline__ __declspec(noinline)
#define __grid_constant__
#define __maxnreg__(registers)
/* Inlined even at -O0 and without debug info, so that steps, frames and faults stay in the user's source. */
#define __LW_UNSEEN inline __attribute__((always_inline, nodebug))
#else
#define __LW_UNSEEN __inline__
#endif

#define __LW_MEMBER __device__ __LW_UNSEEN
#define __LW_INLINE static __LW_MEMBER
#define __LW_BOTH __host__ __device__ __LW_UNSEEN

/* A function that is no template to its callers. Kernels for `lanewise cc` may define their own, which is preferred. */
#if defined __LW_DEVICE_ONLY
#define __LW_FUNCTION template <int = 0> __LW_INLINE
#else
#define __LW_FUNCTION __LW_INLINE
#endif

/* An instruction of the device. The comment tells `lanewise cuda` that this is not the program's own PTX. */
#if defined __CUDA_ARCH__
#define __LW_ASM(...) __asm__("#lanewise\n" __VA_ARGS__)
#define __LW_VOLATILE_ASM(...) __asm__ volatile("#lanewise\n" __VA_ARGS__)
#else
#define __LW_ASM(...)
#define __LW_VOLATILE_ASM(...)
#endif
