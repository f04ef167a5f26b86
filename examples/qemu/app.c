/* cc -g app.c -o app */
#include <stdio.h>

/* The plugin's hook. A real driver would power the coprocessor up here. */
__attribute__((noinline)) void start_coprocessor(void) { __asm__ volatile(""); }

int main(void) {
  start_coprocessor();
  puts("the coprocessor is up");
  return 0;
}
