/* Firmware that counts for ever, and the reset vector that leads to it. */
    .globl _start
_start:
    mov #0x400, r1
    clr r4
1:  inc r4
    inc r5
    mov r4, &0x200
    jmp 1b

    .section .reset, "a"
    .word _start
