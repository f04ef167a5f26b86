/* Which addresses the runtime knows, and how the device reaches each.
 *
 * Buffers are in the device's process, and the host faults if it touches them. Managed and pinned memory is one
 * mapping at the same address in both processes. Memory that the program already had, which is `__managed__`
 * variables and registered ranges, is mirrored: a copy on the device is brought up to date around each kernel. */

typedef enum { BUFFER, VARIABLE, MANAGED, PINNED, MANAGED_VARIABLE, REGISTERED } allocation_kind;

typedef struct allocation {
    char *start;
    size_t bytes;
    allocation_kind kind;
    unsigned flags;
    /* For mirrored memory: the copy's address, what both sides held when they last agreed, and the next such. */
    uint32_t mirror;
    char *agreed;
    struct allocation *next_mirrored;
} allocation;

static void *allocations;
static allocation *mirrored;
static size_t allocated_bytes;
/* How many allocations both the host and the device can touch. */
static size_t shared_allocations;
static bool is_range_reserved;

static uint32_t flat(const void *pointer) { return (uint32_t)(uintptr_t)pointer; }
static char *pointer_to(uint32_t address) { return (char *)(uintptr_t)address; }
static bool is_on_device(allocation_kind kind) { return kind <= VARIABLE; }
static bool takes_a_buffer(allocation_kind kind) { return kind == BUFFER || kind == MANAGED || kind == PINNED; }

/* Ranges that overlap count as equal, so that a search for one byte finds its allocation. */
static int compare_ranges(const void *left, const void *right) {
    const allocation *a = left, *b = right;
    return a->start >= b->start + b->bytes ? 1 : b->start >= a->start + a->bytes ? -1 : 0;
}

static allocation *overlapping(const void *start, size_t bytes) {
    allocation **found = tfind(&(allocation){.start = (char *)start, .bytes = bytes}, &allocations, compare_ranges);
    return found ? *found : NULL;
}

static allocation *holding(const void *pointer) { return overlapping(pointer, 1); }

static allocation *remember(void *start, size_t bytes, allocation_kind kind, unsigned flags) {
    allocation *added = zeroed(sizeof *added);
    *added = (allocation){.start = start, .bytes = bytes, .kind = kind, .flags = flags};
    tsearch(added, &allocations, compare_ranges);
    allocated_bytes += takes_a_buffer(kind) ? bytes : 0;
    shared_allocations += !is_on_device(kind);
    return added;
}

/* Keeps the host's own memory out of the addresses of the device's buffers. */
static void *cover(void *start, size_t bytes, int fixing) {
    return mmap(start, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | fixing, -1, 0);
}

static void reserve_device_range(void) {
    is_range_reserved = cover(pointer_to(FIRST_BUFFER), GLOBAL_BYTES, MAP_FIXED_NOREPLACE) == pointer_to(FIRST_BUFFER);
}

/* Only the program's own buffers can be leaks. */
typedef enum { FOR_PROGRAM, FOR_RUNTIME } buffer_owner;

static cudaError_t new_buffer(uint32_t *address, size_t bytes, buffer_owner whose) {
    NEED(bytes < GLOBAL_BYTES, cudaErrorMemoryAllocation, "%zu bytes are more than the device's %d MiB", bytes, GLOBAL_BYTES >> 20);
    return ask((request){ALLOC, whose, (uint32_t)bytes, 0}, NULL, address, NULL, cudaErrorMemoryAllocation);
}

/* What a reset frees, the program has leaked. */
static bool is_resetting;

static cudaError_t free_buffer(uint32_t address) {
    return ask((request){FREE, address, is_resetting, 0}, NULL, NULL, NULL, cudaErrorInvalidValue);
}

static cudaError_t new_shared_buffer(uint32_t *address, size_t bytes) {
    NEED(bytes < GLOBAL_BYTES, cudaErrorMemoryAllocation, "%zu bytes are more than the device's %d MiB", bytes, GLOBAL_BYTES >> 20);
    int file = memfd_create("cuda", MFD_CLOEXEC);
    NEED(file >= 0, cudaErrorMemoryAllocation, "cannot make shared memory: %s", strerror(errno));
    char path[64];
    int length = snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), file);
    /* The device gives the file its size. */
    cudaError_t error = ask((request){SHARE, 0, (uint32_t)bytes, (uint32_t)length}, path, address, NULL, cudaErrorMemoryAllocation);
    int fixing = is_range_reserved ? MAP_FIXED : MAP_FIXED_NOREPLACE;
    if (!error && mmap(pointer_to(*address), bytes, PROT_READ | PROT_WRITE, MAP_SHARED | fixing, file, 0) == MAP_FAILED) {
        error = refuse(cudaErrorMemoryAllocation, "cannot map memory at %#x: %s", *address, strerror(errno));
        free_buffer(*address);
    }
    close(file);
    return error;
}

/* Copies between the host and a buffer, with COPY_IN or COPY_OUT. */
static cudaError_t transfer_bytes(uint32_t operation, uint32_t address, const void *host, size_t bytes) {
    for (size_t done = 0; done < bytes; done += MAX_PAYLOAD) {
        uint32_t left = (uint32_t)(bytes - done), piece = left < MAX_PAYLOAD ? left : MAX_PAYLOAD;
        char *at = (char *)host + done;
        request asked = {operation, address + (uint32_t)done, left, operation == COPY_IN ? piece : 0};
        TRY(ask(asked, at, NULL, operation == COPY_IN ? NULL : at, cudaErrorInvalidValue));
    }
    return cudaSuccess;
}

/* `copy` already holds what the host does. */
static void start_mirroring(allocation *memory, uint32_t copy) {
    memory->mirror = copy;
    memory->agreed = memcpy(zeroed(memory->bytes), memory->start, memory->bytes);
    memory->next_mirrored = mirrored;
    mirrored = memory;
}

/* Gives the address by which a kernel reaches `pointer`, which lies in `memory` or just past it. */
static cudaError_t device_address(void **address, allocation *memory, const void *pointer) {
    if (memory->kind == REGISTERED && !memory->mirror) {
        uint32_t copy;
        TRY(new_buffer(&copy, memory->bytes, FOR_RUNTIME));
        TRY(transfer_bytes(COPY_IN, copy, memory->start, memory->bytes));
        start_mirroring(memory, copy);
    }
    *address = memory->mirror ? pointer_to(memory->mirror) + ((char *)pointer - memory->start) : (char *)pointer;
    return cudaSuccess;
}

/* The host's own address for a pointer into a mirror. Any other pointer stays as it is. */
static char *host_address(const void *pointer) {
    for (allocation *it = mirrored; it; it = it->next_mirrored) {
        uintptr_t offset = (uintptr_t)pointer - it->mirror;
        if (offset < it->bytes) return it->start + offset;
    }
    return (char *)pointer;
}

static void update_mirrors(void) {
    for (allocation *it = mirrored; it; it = it->next_mirrored)
        if (memcmp(it->agreed, it->start, it->bytes) != 0)
            transfer_bytes(COPY_IN, it->mirror, memcpy(it->agreed, it->start, it->bytes), it->bytes);
}

/* Takes only the bytes that a kernel changed, so that what the host wrote meanwhile stays. */
static void update_from_mirrors(void) {
    for (allocation *it = mirrored; it; it = it->next_mirrored) {
        char *now = zeroed(it->bytes);
        if (transfer_bytes(COPY_OUT, it->mirror, now, it->bytes) == cudaSuccess && memcmp(now, it->agreed, it->bytes) != 0)
            for (size_t i = 0; i < it->bytes; i++)
                if (now[i] != it->agreed[i]) it->start[i] = it->agreed[i] = now[i];
        free(now);
    }
}

static void release(allocation *memory) {
    tdelete(memory, &allocations, compare_ranges);
    allocated_bytes -= takes_a_buffer(memory->kind) ? memory->bytes : 0;
    shared_allocations -= !is_on_device(memory->kind);
    for (allocation **link = &mirrored; *link; link = &(*link)->next_mirrored) {
        if (*link != memory) continue;
        *link = memory->next_mirrored;
        break;
    }
    if (memory->kind == MANAGED || memory->kind == PINNED) cover(memory->start, memory->bytes, MAP_FIXED);
    if (takes_a_buffer(memory->kind)) free_buffer(flat(memory->start));
    if (memory->kind == REGISTERED && memory->mirror) free_buffer(memory->mirror);
    free(memory->agreed);
    free(memory);
}

static void release_all(void) {
    is_resetting = true;
    while (allocations) release(*(allocation **)allocations);
    is_resetting = false;
}
