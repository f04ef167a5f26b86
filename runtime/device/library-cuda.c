// What device code needs of the CUDA runtime: `printf`, the heap, and the barrier of a cooperative launch.
#include <stddef.h>
#include <stdint.h>

// Clang's CUDA mode turns `printf` into a call of this, with the values packed in order.
int vprintf(const char *format, const void *values) {
    int count;
    __asm__ volatile(".insn r 0x0b, 0, 8, %0, %1, %2" : "=r"(count) : "r"(format), "r"(values) : "memory");
    return count;
}

// The runtime sets the first word for a cooperative launch. <cooperative_groups.h> uses the others.
unsigned __lw_grid[3];

// The heap is a row of chunks, each a header and then its bytes. The runtime writes the first chunk's header.
typedef struct {
    uint32_t bytes;
    enum : uint32_t { FREE = 0x66726565, USED = 0x75736564 } state;
    uint64_t padding;
} chunk;

typedef struct {
    uint32_t lock;
    // The chunks take this many bytes. The next search starts at the offset `rover`.
    uint32_t bytes, rover, padding;
    char chunks[];
} heap;

// The runtime sets this in each module that has it, and all share one heap.
heap *__lw_heap;

#define INLINE static inline __attribute__((always_inline))

INLINE void lock(heap *pool) {
    while (__atomic_exchange_n(&pool->lock, 1, __ATOMIC_ACQUIRE)) {}
}

INLINE void unlock(heap *pool) { __atomic_exchange_n(&pool->lock, 0, __ATOMIC_ACQ_REL); }

INLINE chunk *chunk_at(heap *pool, uint32_t offset) { return (chunk *)(pool->chunks + offset); }

// Takes the first chunk that is large enough, from `offset` on. Free neighbours are joined on the way.
INLINE chunk *take(heap *pool, uint32_t offset, uint32_t bytes) {
    for (chunk *it; offset < pool->bytes; offset += it->bytes) {
        it = chunk_at(pool, offset);
        if (it->state != FREE) continue;
        while (offset + it->bytes < pool->bytes && chunk_at(pool, offset + it->bytes)->state == FREE)
            it->bytes += chunk_at(pool, offset + it->bytes)->bytes;
        pool->rover = offset;
        if (it->bytes < bytes) continue;
        if (it->bytes > bytes) {
            chunk *rest = chunk_at(pool, offset + bytes);
            rest->bytes = it->bytes - bytes, rest->state = FREE;
        }
        it->bytes = bytes, it->state = USED;
        return it;
    }
    return NULL;
}

void *malloc(size_t wanted) {
    heap *pool = __lw_heap;
    if (wanted > pool->bytes) return NULL;
    uint32_t bytes = (wanted + 2 * sizeof(chunk) - 1) & -sizeof(chunk);
    lock(pool);
    chunk *taken = take(pool, pool->rover, bytes);
    if (!taken) taken = take(pool, 0, bytes);
    unlock(pool);
    return taken ? taken + 1 : NULL;
}

void free(void *pointer) {
    if (!pointer) return;
    heap *pool = __lw_heap;
    chunk *it = (chunk *)pointer - 1;
    lock(pool);
    unsigned is_live = (uintptr_t)it - (uintptr_t)pool->chunks < pool->bytes && it->state == USED;
    const char *condition = "the pointer given to free came from the device's malloc, and has not been freed";
    __asm__ volatile(".insn r 0x0b, 0, 6, x0, %0, %1" ::"r"(is_live), "r"(condition) : "memory");
    it->state = FREE;
    unlock(pool);
}
