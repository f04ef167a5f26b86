/* Wakes QEMU's plugin, and then runs the kernel in argv[1] on the simulated GPU. */
#include <lanewise.h>

__attribute__((noinline)) void start_coprocessor(void) { __asm__ volatile(""); }

int main(int argc, char **argv) {
  start_coprocessor();
  lw_module module;
  lw_ptr data;
  if (lw_init() || lw_module_load(&module, argv[1]) || lw_alloc(&data, sizeof(float))) return 1;
  lw_dim3 one = {1, 1, 1};
  lw_arg args[] = {lw_arg_i32(1), lw_arg_f32(2), lw_arg_ptr(data), lw_arg_ptr(data)};
  return lw_launch(module, "saxpy", one, one, args, 4) || lw_sync();
}
