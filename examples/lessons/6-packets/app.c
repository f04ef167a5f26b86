#include <lanewise.h>
#include <stdio.h>

int main(void) {
    int values[4] = {0};
    lw_module module;
    lw_ptr buffer;
    if (lw_init() || lw_module_load(&module, "count.elf") || lw_alloc(&buffer, sizeof values)) return 1;
    lw_arg args[] = {lw_arg_ptr(buffer)};
    if (lw_launch(module, "count", (lw_dim3){1, 1, 1}, (lw_dim3){4, 1, 1}, args, 1)) return 1;
    if (lw_copy_to_host(values, buffer, 4)) return 1;
    printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);
    return 0;
}
