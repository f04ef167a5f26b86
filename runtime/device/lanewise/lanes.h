// Coordinates, barriers, votes and shuffles. docs/isa.md gives the encodings.
#pragma once

constexpr int warpSize = 32;

template <int csr> __LW_INLINE unsigned __lw_constant() {
    unsigned value;
    asm("csrr %0, %1" : "=r"(value) : "i"(csr));
    return value;
}

template <int csr> __LW_INLINE unsigned __lw_variable() {
    unsigned value;
    asm volatile("csrr %0, %1" : "=r"(value) : "i"(csr));
    return value;
}

template <int csr> struct __lw_coordinates {
    __declspec(property(get = get_x)) unsigned x;
    __declspec(property(get = get_y)) unsigned y;
    __declspec(property(get = get_z)) unsigned z;
    __LW_INLINE unsigned get_x() { return __lw_constant<csr>(); }
    __LW_INLINE unsigned get_y() { return __lw_constant<csr + 1>(); }
    __LW_INLINE unsigned get_z() { return __lw_constant<csr + 2>(); }
    __LW_MEMBER operator uint3() const { return {get_x(), get_y(), get_z()}; }
    __LW_MEMBER operator dim3() const { return {get_x(), get_y(), get_z()}; }
};

static constexpr __attribute__((nodebug)) __lw_coordinates<0xcc0> threadIdx{};
static constexpr __attribute__((nodebug)) __lw_coordinates<0xcc4> blockIdx{};
static constexpr __attribute__((nodebug)) __lw_coordinates<0xcc8> blockDim{};
static constexpr __attribute__((nodebug)) __lw_coordinates<0xccc> gridDim{};

__LW_INLINE unsigned __lane_id() { return __lw_constant<0xcd0>(); }
__LW_INLINE unsigned __activemask() { return __lw_variable<0xcd1>(); }
__LW_INLINE unsigned clock() { return __lw_variable<0xcd2>(); }
__LW_INLINE long long clock64() { return clock(); }

// The `nop` takes a breakpoint on this line. Stepping off the barrier itself would let the other warps pass unseen.
__LW_INLINE void __syncthreads() { asm volatile("nop\n.insn r 0x0b, 0, 1, x0, x0, x0" ::: "memory"); }

__LW_INLINE int __syncthreads_count(int predicate) {
    int count;
    asm volatile(".insn r 0x0b, 0, 1, %0, %1, x0" : "=r"(count) : "r"(predicate) : "memory");
    return count;
}

__LW_INLINE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__LW_INLINE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

__LW_INLINE void __syncwarp(unsigned mask = ~0u) {
    asm volatile(".insn r 0x0b, 0, 2, x0, x0, %0" ::"r"(mask) : "memory");
}

__LW_INLINE unsigned __ballot_sync(unsigned mask, int predicate) {
    unsigned lanes;
    asm volatile(".insn r 0x0b, 0, 3, %0, %1, %2" : "=r"(lanes) : "r"(predicate), "r"(mask) : "memory");
    return lanes;
}

__LW_INLINE int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
__LW_INLINE int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }

template <class T> __LW_INLINE unsigned __match_any_sync(unsigned mask, T value) {
    unsigned lanes, bits = __builtin_bit_cast(unsigned, +value);
    asm volatile(".insn r 0x0b, 0, 4, %0, %1, %2" : "=r"(lanes) : "r"(bits), "r"(mask) : "memory");
    return lanes;
}

__LW_INLINE void __nanosleep(unsigned) { asm volatile(".insn r 0x0b, 0, 7, x0, x0, x0" ::: "memory"); }

template <int mode> __LW_INLINE unsigned __lw_shuffle_word(unsigned mask, unsigned word, unsigned selector) {
    asm volatile(".insn r4 0x0b, 1, %3, %0, %0, %1, %2" : "+r"(word) : "r"(mask), "r"(selector), "i"(mode) : "memory");
    return word;
}

template <int mode, class T> __LW_INLINE T __lw_shuffle(unsigned mask, T value, unsigned lane, int width) {
    unsigned selector = (lane & 0xffff) | width << 16;
    if constexpr (sizeof(T) == 8) {
        uint2 words = __builtin_bit_cast(uint2, value);
        words.x = __lw_shuffle_word<mode>(mask, words.x, selector);
        words.y = __lw_shuffle_word<mode>(mask, words.y, selector);
        return __builtin_bit_cast(T, words);
    } else {
        return __builtin_bit_cast(T, __lw_shuffle_word<mode>(mask, __builtin_bit_cast(unsigned, value), selector));
    }
}

// The unary plus widens `bool`, `char` and `short` to a word.
#define __LW_SHUFFLE(name, mode)                                                                          \
    template <class T> __LW_INLINE auto name(unsigned mask, T value, unsigned lane, int width = warpSize) { \
        return __lw_shuffle<mode>(mask, +value, lane, width);                                             \
    }
__LW_SHUFFLE(__shfl_sync, 0)
__LW_SHUFFLE(__shfl_up_sync, 1)
__LW_SHUFFLE(__shfl_down_sync, 2)
__LW_SHUFFLE(__shfl_xor_sync, 3)
#undef __LW_SHUFFLE

#define __LW_REDUCE(name, combined)                                              \
    template <class T> __LW_INLINE T name(unsigned mask, T value) {              \
        unsigned rest = __ballot_sync(mask, 1);                                  \
        T a = __shfl_sync(mask, value, __ffs(rest) - 1);                         \
        while (rest &= rest - 1) {                                               \
            T b = __shfl_sync(mask, value, __ffs(rest) - 1);                     \
            a = combined;                                                        \
        }                                                                        \
        return a;                                                                \
    }
__LW_REDUCE(__reduce_add_sync, a + b)
__LW_REDUCE(__reduce_min_sync, a < b ? a : b)
__LW_REDUCE(__reduce_max_sync, a > b ? a : b)
__LW_REDUCE(__reduce_and_sync, a & b)
__LW_REDUCE(__reduce_or_sync, a | b)
__LW_REDUCE(__reduce_xor_sync, a ^ b)
#undef __LW_REDUCE
