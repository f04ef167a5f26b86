// Coordinates, barriers, votes and shuffles. docs/isa.md gives the encodings.
#pragma once

constexpr int warpSize = 32;

template <int csr> __LW_INLINE unsigned __lw_constant() {
    unsigned value;
    __LW_ASM("csrr %0, %1" : "=r"(value) : "i"(csr));
    // Told that `threadIdx` and `blockDim` are small, the compiler need not keep widening them to 64 bits.
    return sizeof(void *) == 8 && !(csr & 4) ? value & 0x7ff : value;
}

template <int csr> __LW_INLINE unsigned __lw_variable() {
    unsigned value;
    __LW_VOLATILE_ASM("csrr %0, %1" : "=r"(value) : "i"(csr));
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
__LW_INLINE long clock() { return __lw_variable<0xcd2>(); }
__LW_INLINE long long clock64() { return __lw_variable<0xcd2>(); }

__LW_INLINE __attribute__((noreturn)) void __trap() { __builtin_trap(); }
__LW_FUNCTION void __brkpt() { __builtin_trap(); }

__LW_INLINE void __lw_assert(bool holds, const char *condition) {
    __LW_VOLATILE_ASM(".insn r 0x0b, 0, 6, x0, %0, %1" ::"r"((unsigned)holds), "r"(condition) : "memory");
}

// In clang's CUDA mode the name is taken by a built-in function for NVIDIA's GPUs.
#define __syncthreads __lw_syncthreads

// The `nop` takes a breakpoint on this line. Stepping off the barrier itself would let the other warps pass unseen.
__LW_INLINE void __syncthreads() { __LW_VOLATILE_ASM("nop\n.insn r 0x0b, 0, 1, x0, x0, x0" ::: "memory"); }

__LW_INLINE int __syncthreads_count(int predicate) {
    int count;
    __LW_VOLATILE_ASM(".insn r 0x0b, 0, 1, %0, %1, x0" : "=r"(count) : "r"(predicate) : "memory");
    return count;
}

__LW_INLINE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__LW_INLINE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

__LW_INLINE void __syncwarp(unsigned mask = ~0u) {
    __LW_VOLATILE_ASM(".insn r 0x0b, 0, 2, x0, x0, %0" ::"r"(mask) : "memory");
}

__LW_INLINE unsigned __ballot_sync(unsigned mask, int predicate) {
    unsigned lanes;
    __LW_VOLATILE_ASM(".insn r 0x0b, 0, 3, %0, %1, %2" : "=r"(lanes) : "r"(predicate), "r"(mask) : "memory");
    return lanes;
}

__LW_INLINE int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
__LW_INLINE int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }

__LW_FUNCTION int __uni_sync(unsigned mask, int predicate) { return __all_sync(mask, predicate) | !__any_sync(mask, predicate); }

// A value of any type, as the words that warp operations move.
template <class T> struct __lw_words {
    static constexpr int count = (sizeof(T) + 3) / 4;
    unsigned words[count];
    __LW_MEMBER explicit __lw_words(const T &value) {
        words[count - 1] = 0;
        __builtin_memcpy(words, &value, sizeof value);
    }
};

__LW_INLINE unsigned __lw_match_word(unsigned mask, unsigned bits) {
    unsigned lanes;
    __LW_VOLATILE_ASM(".insn r 0x0b, 0, 4, %0, %1, %2" : "=r"(lanes) : "r"(bits), "r"(mask) : "memory");
    return lanes;
}

template <class T> __LW_INLINE unsigned __match_any_sync(unsigned mask, T value) {
    __lw_words<T> bits(value);
    unsigned lanes = __lw_match_word(mask, bits.words[0]);
    for (int i = 1; i < bits.count; i++) lanes &= __lw_match_word(mask, bits.words[i]);
    return lanes;
}

template <class T> __LW_INLINE unsigned __match_all_sync(unsigned mask, T value, int *all_match) {
    *all_match = __match_any_sync(mask, value) == __ballot_sync(mask, 1);
    return *all_match ? mask : 0;
}

__LW_INLINE void __nanosleep(unsigned) { __LW_VOLATILE_ASM(".insn r 0x0b, 0, 7, x0, x0, x0" ::: "memory"); }

template <int mode> __LW_INLINE unsigned __lw_shuffle_word(unsigned mask, unsigned word, unsigned selector) {
    __LW_VOLATILE_ASM(".insn r4 0x0b, 1, %3, %0, %0, %1, %2" : "+r"(word) : "r"(mask), "r"(selector), "i"(mode) : "memory");
    return word;
}

template <int mode, class T> __LW_INLINE T __lw_shuffle(unsigned mask, T value, unsigned lane, int width) {
    unsigned selector = (lane & 31) | width << 16;
    __lw_words<T> bits(value);
    for (int i = 0; i < bits.count; i++) bits.words[i] = __lw_shuffle_word<mode>(mask, bits.words[i], selector);
    __builtin_memcpy((void *)&value, bits.words, sizeof value);
    return value;
}

// The unary plus widens `bool`, `char` and `short` to a word.
#define __LW_SHUFFLE(name, mode)                                                                                 \
    template <class T>                                                                                           \
    __LW_INLINE auto name(unsigned mask, T value, unsigned lane, int width = warpSize) -> decltype(+value) {     \
        return __lw_shuffle<mode>(mask, +value, lane, width);                                                    \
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
