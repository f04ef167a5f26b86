/* Firmware that counts for ever. */
    .globl _start
_start:
    ldi r16, 0
    ldi r17, 0
1:  inc r16
    inc r17
    mov r18, r16
    rjmp 1b
