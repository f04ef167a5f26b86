// Atomics on global and shared memory, and fences. Each atomic returns the old value.
#pragma once

__LW_INLINE void __threadfence() { asm volatile("fence rw, rw" ::: "memory"); }
__LW_INLINE void __threadfence_block() { __threadfence(); }
__LW_INLINE void __threadfence_system() { __threadfence(); }

#define __LW_ATOMIC(name, T, instruction)                                           \
    __LW_INLINE T name(volatile T *address, T value) {                              \
        unsigned old, operand = __builtin_bit_cast(unsigned, value);                \
        asm volatile(instruction : "=r"(old) : "r"(address), "r"(operand) : "memory"); \
        return __builtin_bit_cast(T, old);                                          \
    }

#define __LW_INTEGER_ATOMICS(T, sign)                                                             \
    __LW_ATOMIC(atomicAdd, T, "amoadd.w %0, %2, (%1)")                                            \
    __LW_ATOMIC(atomicExch, T, "amoswap.w %0, %2, (%1)")                                          \
    __LW_ATOMIC(atomicAnd, T, "amoand.w %0, %2, (%1)")                                            \
    __LW_ATOMIC(atomicOr, T, "amoor.w %0, %2, (%1)")                                              \
    __LW_ATOMIC(atomicXor, T, "amoxor.w %0, %2, (%1)")                                            \
    __LW_ATOMIC(atomicMin, T, "amomin" sign ".w %0, %2, (%1)")                                    \
    __LW_ATOMIC(atomicMax, T, "amomax" sign ".w %0, %2, (%1)")                                    \
    __LW_INLINE T atomicSub(volatile T *address, T value) { return atomicAdd(address, (T)(0u - value)); } \
    __LW_INLINE T atomicCAS(volatile T *address, T expected, T value) {                           \
        asm volatile(".insn r 0x2f, 2, 0x14, %0, %1, %2" : "+r"(expected) : "r"(address), "r"(value) : "memory"); \
        return expected;                                                                          \
    }

__LW_INTEGER_ATOMICS(int, "")
__LW_INTEGER_ATOMICS(unsigned, "u")
__LW_INTEGER_ATOMICS(unsigned long, "u")
__LW_ATOMIC(atomicExch, float, "amoswap.w %0, %2, (%1)")
__LW_ATOMIC(atomicAdd, float, ".insn r 0x0b, 3, 0, %0, %1, %2")
__LW_ATOMIC(atomicInc, unsigned, ".insn r 0x0b, 3, 1, %0, %1, %2")
__LW_ATOMIC(atomicDec, unsigned, ".insn r 0x0b, 3, 2, %0, %1, %2")
#undef __LW_INTEGER_ATOMICS
#undef __LW_ATOMIC

// Two atomics with a carry. The sum is exact; the high word of the result may lag behind another lane's carry.
__LW_INLINE unsigned long long atomicAdd(volatile unsigned long long *address, unsigned long long value) {
    volatile unsigned *words = (volatile unsigned *)address;
    unsigned low = atomicAdd(words, (unsigned)value);
    unsigned carry = low + (unsigned)value < low;
    return (unsigned long long)atomicAdd(words + 1, (unsigned)(value >> 32) + carry) << 32 | low;
}

#define atomicAdd_block atomicAdd
#define atomicAdd_system atomicAdd
