# QEMU's GDB stub as a second target. Build the firmware first: its source says how.
version: 1
name: qemu
hook: start_coprocessor
command: [qemu-riscv32, -g, "{socket}", "{program}"]
program: firmware.elf
triple: riscv32-unknown-unknown-elf
interrupt: signal # QEMU's user mode does not read its socket while it runs
