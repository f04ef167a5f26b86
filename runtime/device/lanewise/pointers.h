// Loads and stores with cache hints, which change nothing here, and questions about addresses.
#pragma once

#define __LW_LOAD(name) \
    template <class T> __LW_INLINE T name(const T *address) { return *address; }
#define __LW_STORE(name) \
    template <class T, class Value> __LW_INLINE void name(T *address, Value value) { *address = value; }
__LW_LOAD(__ldg)
__LW_LOAD(__ldca)
__LW_LOAD(__ldcs)
__LW_LOAD(__ldlu)
__LW_STORE(__stwb)
__LW_STORE(__stcg)
__LW_STORE(__stcs)
__LW_STORE(__stwt)
#undef __LW_STORE
#undef __LW_LOAD

// These two bypass a GPU's nearest cache, so programs poll with them. The optimiser must not reuse an earlier load.
template <class T> __LW_INLINE T __ldcv(const T *address) {
    __LW_VOLATILE_ASM("" ::: "memory");
    return *address;
}
template <class T> __LW_INLINE T __ldcg(const T *address) { return __ldcv(address); }

// module.ld defines these.
extern "C" __device__ char __lw_constants[], __lw_constants_end[], __lw_shared[];

__LW_FUNCTION unsigned __isLocal(const void *address) { return (__UINTPTR_TYPE__)address >> 31 == 1; }
__LW_FUNCTION unsigned __isShared(const void *address) {
    return (__UINTPTR_TYPE__)address - (__UINTPTR_TYPE__)__lw_shared < 1 << 20;
}
#ifdef __CUDA__
__LW_FUNCTION unsigned __isConstant(const void *address) {
    return (__UINTPTR_TYPE__)address - (__UINTPTR_TYPE__)__lw_constants <
           (__UINTPTR_TYPE__)__lw_constants_end - (__UINTPTR_TYPE__)__lw_constants;
}
__LW_FUNCTION unsigned __isGlobal(const void *address) {
    return !__isLocal(address) && !__isShared(address) && !__isConstant(address);
}
#endif
