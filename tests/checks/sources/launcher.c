/* Launches the kernels of launched.cu, with one mistake for each first argument. */
#include <lanewise.h>
#include <string.h>

int main(int count, char **argv) {
    float host[32] = {1};
    lw_module module;
    lw_ptr buffer;
    if (lw_init() || lw_module_load(&module, "launched.elf") || lw_alloc(&buffer, sizeof host)) return 2;
    lw_dim3 grid = {1, 1, 1}, block = {32, 1, 1};
    lw_arg args[] = {lw_arg_ptr(buffer), lw_arg_ptr((lw_ptr)(uintptr_t)host)};
    if (strcmp(argv[1], "host") == 0) lw_launch(module, "twice", grid, block, args, 2); // @twice
    if (strcmp(argv[1], "half") == 0) lw_launch(module, "first_half", grid, block, args, 1);
    if (strcmp(argv[1], "short") == 0) lw_launch_shared(module, "flip", grid, block, 32, args, 1); // @flip
    if (strcmp(argv[1], "sound") == 0) lw_launch_shared(module, "flip", grid, block, 128, args, 1);
    return lw_copy_to_host(host, buffer, sizeof host) || lw_free(buffer); // @back
}
