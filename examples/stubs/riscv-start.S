/* Start-up code for the kit's firmware.c on QEMU's `virt` machine. qemu-system.yaml says how to build it. */
    .section .text.start, "ax"
    .globl _start
_start:
    li sp, 0x80100000
    call run_launch
