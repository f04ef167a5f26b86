/* app BLOCKS: runs `big` in that many blocks of 256 lanes. */
#include <lanewise.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    lw_module module;
    lw_ptr sums;
    if (argc != 2 || lw_init() || lw_module_load(&module, "big.elf") || lw_alloc(&sums, 4)) return 1;
    lw_arg argument = lw_arg_ptr(sums);
    return lw_launch(module, "big", (lw_dim3){atoi(argv[1]), 1, 1}, (lw_dim3){256, 1, 1}, &argument, 1) || lw_sync();
}
