/* The code objects in the program, and their kernels and variables. Clang's constructors register them. */

/* What `lanewise cuda` embeds for each source, and for each device link: see its cuda/embedded.rs. */
typedef struct {
    char magic[8];
    uint64_t version, bytes;
    char name[104];
    /* What is added to the names that are private to a source, when several are linked into one code object. */
    char suffix[32];
    char elf[];
} embedded;

/* Clang wraps it in this. */
typedef struct {
    int magic, version;
    const embedded *contents;
} wrapper;

typedef struct module {
    struct module *next;
    const embedded *code;
    /* Zero until the device has loaded it. */
    uint32_t id, slide;
    /* The addresses of the device library's `__lw_heap` and `__lw_grid`, or zero. */
    uint32_t heap, grid;
} module;

typedef struct {
    module *module;
    const char *suffix;
} source;

/* One row of the table that describes a kernel: see `lanewise cuda`'s cuda/kernels.rs. */
typedef struct {
    enum { THREAD_LIMIT, STATIC_SHARED, SIGNED, UNSIGNED, POINTER, FLOAT, DOUBLE, STRUCTURE } kind;
    uint32_t amount, alignment;
} kernel_fact;

/* A kernel or a variable, by the address that stands for it on the host. */
typedef struct symbol {
    const void *handle;
    struct symbol *next;
    source *source;
    const char *name;
    bool is_kernel;
    /* A variable's size, and once it is loaded its address. */
    size_t bytes;
    uint32_t address;
    /* For a kernel, once it is loaded: its symbol, its parameters, and its limits. */
    const char *linkage_name;
    const kernel_fact *parameters, *parameters_end;
    uint32_t max_threads, static_shared, max_dynamic_shared;
} symbol;

static module *modules;
static symbol *all_symbols;
static void *symbols;
static bool has_unloaded_modules;
static size_t heap_bytes = 8 << 20;
static uint32_t device_heap;

static int compare_handles(const void *left, const void *right) {
    uintptr_t a = *(const uintptr_t *)left, b = *(const uintptr_t *)right;
    return (a > b) - (a < b);
}

static symbol *find_symbol(const void *handle) {
    symbol **found = tfind(&handle, &symbols, compare_handles);
    return found ? *found : NULL;
}

typedef struct {
    const char *name, *contents;
    uint32_t address, bytes;
} elf_symbol;

/* Finds a symbol whose name is these three parts. The result's name is null if there is none. */
static elf_symbol look_up(const module *in, const char *prefix, const char *name, const char *suffix) {
    const char *elf = in->code->elf;
    const Elf64_Ehdr *header = (const void *)elf;
    const Elf64_Shdr *sections = (const void *)(elf + header->e_shoff);
    size_t name_at = strlen(prefix), suffix_at = name_at + strlen(name);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB) continue;
        const Elf64_Sym *it = (const void *)(elf + table->sh_offset), *end = it + table->sh_size / sizeof *it;
        for (; it < end; it++) {
            const char *text = elf + sections[table->sh_link].sh_offset + it->st_name;
            if (strncmp(text, prefix, name_at) || strncmp(text + name_at, name, suffix_at - name_at) || strcmp(text + suffix_at, suffix))
                continue;
            if (it->st_shndx == SHN_UNDEF || it->st_shndx >= header->e_shnum) continue;
            const Elf64_Shdr *section = sections + it->st_shndx;
            const char *contents = elf + section->sh_offset + (it->st_value - section->sh_addr);
            return (elf_symbol){text, contents, (uint32_t)it->st_value + in->slide, (uint32_t)it->st_size};
        }
    }
    return (elf_symbol){0};
}

static void resolve_kernel(symbol *kernel) {
    const char *prefix = "__lw_kernel.";
    elf_symbol table = look_up(kernel->source->module, prefix, kernel->name, kernel->source->suffix);
    if (!table.name) return;
    kernel->linkage_name = table.name + strlen(prefix);
    kernel->parameters_end = (const void *)(table.contents + table.bytes);
    kernel->max_threads = MAX_THREADS, kernel->static_shared = 0;
    const kernel_fact *fact = (const void *)table.contents;
    for (; fact < kernel->parameters_end && fact->kind <= STATIC_SHARED; fact++) {
        if (fact->kind == STATIC_SHARED) kernel->static_shared += fact->amount;
        else if (fact->amount < MAX_THREADS) kernel->max_threads = fact->amount;
    }
    kernel->parameters = fact;
    kernel->max_dynamic_shared = kernel->static_shared < SHARED_BYTES ? SHARED_BYTES - kernel->static_shared : 0;
}

static cudaError_t resolve_variable(symbol *variable) {
    const module *in = variable->source->module;
    elf_symbol found = look_up(in, "", variable->name, variable->source->suffix);
    variable->address = (found.name ? found : look_up(in, "", variable->name, "")).address;
    if (!variable->address || !variable->bytes) return cudaSuccess;
    if (!look_up(in, "__lw_managed.", variable->name, variable->source->suffix).name) {
        if (!holding(pointer_to(variable->address))) remember(pointer_to(variable->address), variable->bytes, VARIABLE, 0);
        return cudaSuccess;
    }
    /* Only the device's side has the variable's first value. */
    TRY(transfer_bytes(COPY_OUT, variable->address, variable->handle, variable->bytes));
    start_mirroring(remember((void *)variable->handle, variable->bytes, MANAGED_VARIABLE, 0), variable->address);
    return cudaSuccess;
}

/* Resolves the symbols of one of a module's sources, or of all. */
static cudaError_t resolve_symbols(const module *in, const source *only) {
    for (symbol *each = all_symbols; each; each = each->next) {
        if (each->source->module != in || (only && each->source != only)) continue;
        if (each->is_kernel) resolve_kernel(each);
        else TRY(resolve_variable(each));
    }
    return cudaSuccess;
}

static cudaError_t load(module *it) {
    const embedded *code = it->code;
    NEED(memcmp(code->magic, "LANEWISE", 8) == 0 && code->version == 1, cudaErrorNoKernelImageForDevice,
         "the program has device code that this `lanewise cuda` did not compile");
    for (uint32_t done = 0; done < code->bytes; done += MAX_PAYLOAD) {
        uint32_t piece = code->bytes - done < MAX_PAYLOAD ? (uint32_t)code->bytes - done : MAX_PAYLOAD;
        TRY(ask((request){STAGE, done, 0, piece}, code->elf + done, NULL, NULL, cudaErrorInvalidKernelImage));
    }
    TRY(ask((request){LOAD_STAGED, 0, 0, (uint32_t)strlen(code->name)}, code->name, &it->id, &it->slide, cudaErrorInvalidKernelImage));
    it->heap = look_up(it, "", "__lw_heap", "").address;
    it->grid = look_up(it, "", "__lw_grid", "").address;
    return resolve_symbols(it, NULL);
}

static cudaError_t load_modules(void) {
    for (module *it = modules; has_unloaded_modules && it; it = it->next)
        if (it->code && !it->id) TRY(load(it));
    has_unloaded_modules = false;
    return cudaSuccess;
}

static void unload_modules(void) {
    for (module *it = modules; it; it = it->next) {
        if (it->id) ask((request){UNLOAD, it->id, 0, 0}, NULL, NULL, NULL, cudaErrorUnknown);
        it->id = 0;
    }
    has_unloaded_modules = true;
    device_heap = 0;
}

/* Gives a module that calls `malloc` the heap, which is made when it is first needed. Its layout is in library-cuda.c. */
static cudaError_t provide_heap(module *it) {
    if (!it->heap) return cudaSuccess;
    if (!device_heap) {
        const uint32_t bytes = (uint32_t)heap_bytes & -16u, free_chunk = 0x66726565, header[] = {0, bytes, 0, 0, bytes, free_chunk};
        TRY(new_buffer(&device_heap, heap_bytes + 32, FOR_RUNTIME));
        remember(pointer_to(device_heap), sizeof header, BUFFER, 0);
        TRY(transfer_bytes(COPY_IN, device_heap, header, sizeof header));
    }
    TRY(transfer_bytes(COPY_IN, it->heap, &(uint64_t){device_heap}, sizeof(uint64_t)));
    it->heap = 0;
    return cudaSuccess;
}

static source *add_source(const embedded *code, const char *suffix) {
    pthread_mutex_lock(&tables);
    module **it = &modules;
    while (*it && (*it)->code != code) it = &(*it)->next;
    if (!*it) (*it = zeroed(sizeof **it))->code = code;
    source *added = zeroed(sizeof *added);
    *added = (source){*it, suffix};
    pthread_mutex_unlock(&tables);
    return added;
}

/* A template's kernel may be in several sources, under one handle. Any of them serves. */
static void add_symbol(symbol described) {
    pthread_mutex_lock(&tables);
    if (!find_symbol(described.handle)) {
        symbol *added = zeroed(sizeof *added);
        *added = described;
        /* For relocatable code, newer clangs add to private names on the host's side. The source's suffix does that job. */
        const char *addition = strstr(added->name, added->is_kernel ? "__intern__" : "__static__");
        if (addition) added->name = memcpy(zeroed(strlen(added->name)), added->name, addition - added->name);
        added->next = all_symbols;
        all_symbols = added;
        tsearch(added, &symbols, compare_handles);
    }
    pthread_mutex_unlock(&tables);
}

/* Says that a module's symbols are all registered, and whether it has a managed variable. */
static bool end_registration(const module *it) {
    pthread_mutex_lock(&tables);
    has_unloaded_modules = true;
    pthread_mutex_unlock(&tables);
    return look_up(it, "", "__lw_has_managed", "").name;
}

void **__cudaRegisterFatBinary(const wrapper *wrapped) { return (void **)add_source(wrapped->contents, ""); }

/* Clang passes more arguments to these two, which say nothing that the code object does not. */
int __cudaRegisterFunction(source *in, const void *handle, const char *name) {
    add_symbol((symbol){.handle = handle, .source = in, .name = name, .is_kernel = true});
    return 0;
}

void __cudaRegisterVar(source *in, const void *handle, const char *name, const char *again, int is_extern, size_t bytes) {
    (void)again;
    if (!is_extern) add_symbol((symbol){.handle = handle, .source = in, .name = name, .bytes = bytes});
}

/* The program is ending, or a library is being closed. */
void __cudaUnregisterFatBinary(source *leaving) {
    if (is_worker || current_call || (owner && owner != getpid())) return;
    finish_work();
    pthread_mutex_lock(&tables);
    for (symbol **link = &all_symbols, *it; (it = *link);) {
        if (it->source != leaving) {
            link = &it->next;
            continue;
        }
        *link = it->next;
        tdelete(it, &symbols, compare_handles);
        allocation *managed = it->is_kernel ? NULL : holding(it->handle);
        if (managed) release(managed);
        free(it);
    }
    leaving->module->code = NULL;
    pthread_mutex_unlock(&tables);
}
