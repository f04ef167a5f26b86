# A microcontroller with the kit in plain C. In this folder:
#   lanewise init qemu-system.yaml --kit kit
#   clang -g --target=riscv32-unknown-elf -march=rv32ima -mno-relax -nostdlib -fuse-ld=lld \
#     -Wl,-N,-Ttext=0x80000000 riscv-start.S kit/firmware.c -o kit/kernels.elf
name: qemu-system-riscv32
bare: true
server: [
  qemu-system-riscv32, -machine, virt, -bios, none, -kernel, "{fixtures}/kernels.elf", -nodefaults, -display, none, -S,
  -chardev, "socket,id=debugger,path={socket},server=on,wait=off", -gdb, "chardev:debugger",
]
fixtures: kit
ram: 0x80200000
profiles: [wire, stub, device]
