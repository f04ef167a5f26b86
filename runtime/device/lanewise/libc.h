// For `lanewise cc`, which has no standard library: the parts of the C library that kernels have.
#pragma once

extern "C" {
void *memcpy(void *to, const void *from, size_t bytes);
void *memmove(void *to, const void *from, size_t bytes);
void *memset(void *to, int byte, size_t bytes);
int memcmp(const void *a, const void *b, size_t bytes);
}

__LW_MEMBER void *operator new(size_t, void *place) noexcept { return place; }

// Ends the calling lane, from any depth of calls.
__LW_INLINE __attribute__((noreturn)) void __exit() {
    asm volatile(".insn r 0x0b, 0, 0, x0, x0, x0" ::: "memory");
    __builtin_unreachable();
}

#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) __lw_assert(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__)
#endif

// C's `...` would widen each float to a double, so `printf` is a template that tags its arguments.
struct __lw_argument {
    enum : unsigned { END, WORD, WIDE, FLOAT, DOUBLE } kind;
    unsigned low, high;
};

template <class T> __LW_INLINE __lw_argument __lw_tag(T value) {
    if constexpr (__is_same(T, float)) {
        return {__lw_argument::FLOAT, __float_as_uint(value), 0};
    } else if constexpr (sizeof(T) == 8) {
        uint2 words = __builtin_bit_cast(uint2, value);
        return {__is_same(T, double) ? __lw_argument::DOUBLE : __lw_argument::WIDE, words.x, words.y};
    } else {
        return {__lw_argument::WORD, (unsigned)(uintptr_t)value, 0};
    }
}

template <class... T> __LW_INLINE int printf(const char *format, T... values) {
    static_assert(sizeof...(T) <= 32, "printf takes at most 32 values");
    const __lw_argument arguments[] = {__lw_tag(values)..., {__lw_argument::END, 0, 0}};
    asm volatile(".insn r 0x0b, 0, 5, x0, %0, %1" ::"r"(format), "r"(arguments) : "memory");
    return sizeof...(T);
}
