/* Unloads one module, and runs a kernel of the next. */
#include <lanewise.h>

int main(void) {
    lw_module module;
    lw_ptr buffer;
    if (lw_init() || lw_alloc(&buffer, 4)) return 1;
    if (lw_module_load(&module, "big.elf") || lw_module_unload(module)) return 1;
    if (lw_module_load(&module, "kernels.elf")) return 1;
    lw_arg argument = lw_arg_ptr(buffer);
    return lw_launch(module, "count", (lw_dim3){1, 1, 1}, (lw_dim3){1, 1, 1}, &argument, 1) || lw_sync();
}
