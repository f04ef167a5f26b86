/* cc -g app.c -o app */
#include <stdint.h>
#include <stdio.h>

/* The plugin copies these to the DSP when the job is submitted. */
int64_t dsp_samples[8];

/* The driver's entry points, which the plugin hooks. */
__attribute__((noinline)) void dsp_open(void) { __asm__ volatile(""); }
__attribute__((noinline)) void dsp_submit(void) { __asm__ volatile("" ::: "memory"); }

int main(void) {
  dsp_open();
  for (int i = 0; i < 8; i++)
    dsp_samples[i] = i + 1;
  dsp_submit();
  puts("submitted");
  return 0;
}
