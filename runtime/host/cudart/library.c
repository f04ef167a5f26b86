/* The CUDA runtime as a shared library, with what another language needs in order to use it: loading device code
 * that was compiled apart, and taking the runtime's complaints instead of having them printed. */
#define LANEWISE_KEEPS_COMPLAINTS
#include "cudart.c"

static pthread_mutex_t complaining = PTHREAD_MUTEX_INITIALIZER;
static char first_complaint[sizeof last_error];

static void complain(const char *sentence) {
    pthread_mutex_lock(&complaining);
    if (!first_complaint[0]) snprintf(first_complaint, sizeof first_complaint, "%s", sentence);
    pthread_mutex_unlock(&complaining);
}

/* Copies out, and forgets, the first reason that has been given for a failure on any thread. */
void lw_cuda_take_complaint(char *sentence, size_t bytes) {
    pthread_mutex_lock(&complaining);
    snprintf(sentence, bytes, "%s", first_complaint);
    first_complaint[0] = '\0';
    pthread_mutex_unlock(&complaining);
}

/* The symbol of a module's kernel number `index`, or null after the last. `cudaLaunchKernel` takes it as the kernel. */
const char *lw_cuda_kernel(const source *in, size_t index) {
    const char *elf = in->module->code->elf, prefix[] = "__lw_kernel.";
    const Elf64_Ehdr *header = (const void *)elf;
    const Elf64_Shdr *sections = (const void *)(elf + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB) continue;
        const Elf64_Sym *it = (const void *)(elf + table->sh_offset), *end = it + table->sh_size / sizeof *it;
        for (; it < end; it++) {
            const char *name = elf + sections[table->sh_link].sh_offset + it->st_name;
            if (strncmp(name, prefix, sizeof prefix - 1) == 0 && index-- == 0) return name + sizeof prefix - 1;
        }
    }
    return NULL;
}

/* Adds a module from what `lanewise cuda --device-code` wrote. The device loads it at the next call that needs one. */
source *lw_cuda_add_module(const void *code, size_t bytes) {
    source *added = add_source(memcpy(zeroed(bytes), code, bytes), "");
    const char *name;
    for (size_t index = 0; (name = lw_cuda_kernel(added, index)); index++) __cudaRegisterFunction(added, name, name);
    end_registration(added->module);
    return added;
}

/* The kind of a kernel's parameter number `index`, as in `kernel_fact`, and its size. After the last, the kind is 0. */
cudaError_t lw_cuda_parameter(const char *kernel, size_t index, uint32_t *kind, uint32_t *bytes) {
    ENTER;
    symbol *found;
    TRY(find_kernel(&found, kernel));
    bool exists = index < (size_t)(found->parameters_end - found->parameters);
    *kind = exists ? found->parameters[index].kind : 0;
    *bytes = exists ? found->parameters[index].amount : 0;
    return cudaSuccess;
}

/* The address and size of a module's function or variable, which `cudaMemcpy` then takes. Both are 0 if there is none. */
cudaError_t lw_cuda_symbol(const source *in, const char *name, uint32_t *address, uint32_t *bytes) {
    ENTER;
    elf_symbol found = look_up(in->module, "", name, "");
    *address = found.address, *bytes = found.bytes;
    if (found.bytes && !holding(pointer_to(found.address))) remember(pointer_to(found.address), found.bytes, VARIABLE, 0);
    return cudaSuccess;
}

/* Like `cudaDeviceSynchronize`, but returns `cudaErrorNotReady` after a tenth of a second, so that signals can be handled. */
cudaError_t lw_cuda_wait(void) {
    ENTER;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += 100000000;
    deadline.tv_sec += deadline.tv_nsec / 1000000000, deadline.tv_nsec %= 1000000000;
    show_output();
    while (finished < issued && pthread_cond_timedwait(&progress, &tables, &deadline) == 0) continue;
    return query(issued);
}
