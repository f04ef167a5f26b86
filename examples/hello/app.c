/* Computes y = 2x + y on the device. Run it in the folder that holds saxpy.elf. */
#include <lanewise.h>
#include <stdio.h>

enum { N = 100, BLOCK = 64 };

int main(void) {
    float x[N], y[N];
    for (int i = 0; i < N; i++) {
        x[i] = i;
        y[i] = 1;
    }

    /* A call that fails has already said why. */
    lw_module module;
    lw_ptr device_x, device_y;
    if (lw_init() || lw_module_load(&module, "saxpy.elf")) return 1;
    if (lw_alloc(&device_x, sizeof x) || lw_copy_to_device(device_x, x, sizeof x)) return 1;
    if (lw_alloc(&device_y, sizeof y) || lw_copy_to_device(device_y, y, sizeof y)) return 1;

    lw_dim3 grid = {(N + BLOCK - 1) / BLOCK, 1, 1}, block = {BLOCK, 1, 1};
    lw_arg args[] = {lw_arg_i32(N), lw_arg_f32(2), lw_arg_ptr(device_x), lw_arg_ptr(device_y)};
    if (lw_launch(module, "saxpy", grid, block, args, 4) || lw_sync()) return 1;

    if (lw_copy_to_host(y, device_y, sizeof y)) return 1;
    printf("y[0] = %g, y[%d] = %g\n", y[0], N - 1, y[N - 1]);
    return 0;
}
