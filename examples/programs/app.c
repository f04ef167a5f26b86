/* Squares eight numbers on the device.
 *   lanewise cc -g --host app.c -o app
 *   lanewise cc -g squares.cu -o squares.elf */
#include <lanewise.h>
#include <stdio.h>

int main(void) {
    int numbers[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    lw_module module;
    lw_ptr buffer;
    if (lw_init() || lw_module_load(&module, "squares.elf")) return 1;
    if (lw_alloc(&buffer, sizeof numbers) || lw_copy_to_device(buffer, numbers, sizeof numbers)) return 1;
    lw_arg argument = lw_arg_ptr(buffer);
    if (lw_launch(module, "squares", (lw_dim3){2, 1, 1}, (lw_dim3){4, 1, 1}, &argument, 1)) return 1;
    if (lw_copy_to_host(numbers, buffer, sizeof numbers)) return 1;
    printf("the last square is %d\n", numbers[7]);
    return 0;
}
