/* clang -g --target=riscv32-unknown-elf -march=rv32imaf -mabi=ilp32f -nostdlib -fuse-ld=lld firmware.c -o firmware.elf */
volatile unsigned total;

void accumulate(unsigned sample) {
  total += sample;
}

void _start(void) {
  for (unsigned sample = 1;; sample++)
    accumulate(sample);
}
