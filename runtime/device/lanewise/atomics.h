// Atomics on global and shared memory, and fences. Each atomic returns the old value.
#pragma once

__LW_INLINE void __threadfence() { __LW_VOLATILE_ASM("fence rw, rw" ::: "memory"); }
__LW_INLINE void __threadfence_block() { __threadfence(); }
__LW_INLINE void __threadfence_system() { __threadfence(); }

#define __LW_ATOMIC(name, T, instruction)                                                       \
    __LW_FUNCTION T name(volatile T *address, T value) {                                        \
        unsigned old, operand = __builtin_bit_cast(unsigned, value);                            \
        __LW_VOLATILE_ASM(instruction : "=r"(old) : "r"(address), "r"(operand) : "memory");     \
        return __builtin_bit_cast(T, old);                                                      \
    }

#define __LW_INTEGER_ATOMICS(T, sign)                                                                       \
    __LW_ATOMIC(atomicAdd, T, "amoadd.w %0, %2, (%1)")                                                      \
    __LW_ATOMIC(atomicExch, T, "amoswap.w %0, %2, (%1)")                                                    \
    __LW_ATOMIC(atomicAnd, T, "amoand.w %0, %2, (%1)")                                                      \
    __LW_ATOMIC(atomicOr, T, "amoor.w %0, %2, (%1)")                                                        \
    __LW_ATOMIC(atomicXor, T, "amoxor.w %0, %2, (%1)")                                                      \
    __LW_ATOMIC(atomicMin, T, "amomin" sign ".w %0, %2, (%1)")                                              \
    __LW_ATOMIC(atomicMax, T, "amomax" sign ".w %0, %2, (%1)")                                              \
    __LW_FUNCTION T atomicSub(volatile T *address, T value) { return atomicAdd(address, (T)(0u - value)); } \
    __LW_FUNCTION T atomicCAS(volatile T *address, T expected, T value) {                                   \
        __LW_VOLATILE_ASM(".insn r 0x2f, 2, 0x14, %0, %1, %2" : "+r"(expected) : "r"(address), "r"(value) : "memory"); \
        return expected;                                                                                    \
    }

__LW_INTEGER_ATOMICS(int, "")
__LW_INTEGER_ATOMICS(unsigned, "u")
#if __SIZEOF_LONG__ == 4
__LW_INTEGER_ATOMICS(unsigned long, "u")
#endif
__LW_ATOMIC(atomicExch, float, "amoswap.w %0, %2, (%1)")
__LW_ATOMIC(atomicAdd, float, ".insn r 0x0b, 3, 0, %0, %1, %2")
__LW_ATOMIC(atomicInc, unsigned, ".insn r 0x0b, 3, 1, %0, %1, %2")
__LW_ATOMIC(atomicDec, unsigned, ".insn r 0x0b, 3, 2, %0, %1, %2")
#undef __LW_INTEGER_ATOMICS
#undef __LW_ATOMIC

// The operands are in float registers, which have 64 bits on RV32 too.
template <int operation, class T> __LW_INLINE T __lw_wide_atomic(volatile T *address, T value, T expected = 0) {
    double old = __builtin_bit_cast(double, expected), operand = __builtin_bit_cast(double, value);
    __LW_VOLATILE_ASM(".insn r 0x0b, 5, %3, %0, %1, %2" : "+f"(old) : "r"(address), "f"(operand), "i"(operation) : "memory");
    return __builtin_bit_cast(T, old);
}

#define __LW_WIDE_ATOMIC(name, T, operation) \
    __LW_FUNCTION T name(volatile T *address, T value) { return __lw_wide_atomic<operation>(address, value); }
__LW_WIDE_ATOMIC(atomicAdd, unsigned long long, 0)
__LW_WIDE_ATOMIC(atomicExch, unsigned long long, 1)
__LW_WIDE_ATOMIC(atomicXor, unsigned long long, 4)
__LW_WIDE_ATOMIC(atomicXor, long long, 4)
__LW_WIDE_ATOMIC(atomicOr, unsigned long long, 8)
__LW_WIDE_ATOMIC(atomicOr, long long, 8)
__LW_WIDE_ATOMIC(atomicAnd, unsigned long long, 12)
__LW_WIDE_ATOMIC(atomicAnd, long long, 12)
__LW_WIDE_ATOMIC(atomicMin, long long, 16)
__LW_WIDE_ATOMIC(atomicMax, long long, 20)
__LW_WIDE_ATOMIC(atomicMin, unsigned long long, 24)
__LW_WIDE_ATOMIC(atomicMax, unsigned long long, 28)
__LW_WIDE_ATOMIC(atomicAdd, double, 32)
#undef __LW_WIDE_ATOMIC

__LW_FUNCTION unsigned long long atomicCAS(volatile unsigned long long *address, unsigned long long expected, unsigned long long value) {
    return __lw_wide_atomic<5>(address, value, expected);
}

__LW_FUNCTION unsigned short atomicCAS(volatile unsigned short *address, unsigned short expected, unsigned short value) {
    unsigned old = expected;
    __LW_VOLATILE_ASM(".insn r 0x2f, 1, 0x14, %0, %1, %2" : "+r"(old) : "r"(address), "r"((unsigned)value) : "memory");
    return (unsigned short)old;
}

// Every atomic is as strong as the widest scope.
#define __LW_SCOPE(name, scoped) \
    template <class T, class... Values> __LW_INLINE auto scoped(T *address, Values... values) -> decltype(name(address, values...)) { \
        return name(address, values...); \
    }
#define __LW_SCOPES(name) __LW_SCOPE(name, name##_block) __LW_SCOPE(name, name##_system)
__LW_SCOPES(atomicAdd)
__LW_SCOPES(atomicSub)
__LW_SCOPES(atomicExch)
__LW_SCOPES(atomicMin)
__LW_SCOPES(atomicMax)
__LW_SCOPES(atomicInc)
__LW_SCOPES(atomicDec)
__LW_SCOPES(atomicCAS)
__LW_SCOPES(atomicAnd)
__LW_SCOPES(atomicOr)
__LW_SCOPES(atomicXor)
#undef __LW_SCOPES
#undef __LW_SCOPE
