#include <lanewise.h>
#include <stdio.h>

int main(void) {
    int values[40] = {0}, n = 40;
    lw_module module;
    lw_ptr buffer;
    if (lw_init() || lw_module_load(&module, "square.elf")) return 1;
    if (lw_alloc(&buffer, sizeof values) || lw_copy_to_device(buffer, values, sizeof values)) return 1;

    unsigned blocks = n / 32;
    lw_arg args[] = {lw_arg_i32(n), lw_arg_ptr(buffer)};
    if (lw_launch(module, "square", (lw_dim3){blocks, 1, 1}, (lw_dim3){32, 1, 1}, args, 2)) return 1;
    if (lw_copy_to_host(values, buffer, sizeof values)) return 1;
    printf("31 squared is %d, 39 squared is %d\n", values[31], values[39]);
    return 0;
}
