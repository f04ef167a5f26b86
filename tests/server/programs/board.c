/* Firmware for QEMU's `virt` board, which starts with no stack. */
volatile unsigned total;

void count(void) {
  for (unsigned sample = 1;; sample++)
    total += sample;
}

__attribute__((naked, section(".text.start"))) void _start(void) {
  __asm__("li sp, 0x80100000\n j count");
}
