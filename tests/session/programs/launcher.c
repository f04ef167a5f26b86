/* launcher KERNEL LANES [TIMES]: runs a kernel of kernels.elf in two blocks, and prints the first value. */
#include <lanewise.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc < 3) return 7;
    int values[128] = {0}, times = argc > 3 ? atoi(argv[3]) : 1;
    lw_module module;
    lw_ptr buffer;
    if (lw_init() || lw_module_load(&module, "kernels.elf") || lw_alloc(&buffer, sizeof values)) return 3;
    if (lw_copy_to_device(buffer, values, sizeof values)) return 3;
    lw_arg args[] = {lw_arg_ptr(buffer)};
    for (int i = 0; i < times; i++)
        if (lw_launch(module, argv[1], (lw_dim3){2, 1, 1}, (lw_dim3){atoi(argv[2]), 1, 1}, args, 1)) return 4;
    puts("launched");
    fflush(stdout);
    lw_status status = lw_sync();
    if (lw_copy_to_host(values, buffer, sizeof values)) return 5;
    printf("status %d, value %d\n", status, values[0]);
    return 0;
}
