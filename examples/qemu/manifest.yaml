# Build app and firmware.elf, then: lanewise certify examples/qemu/manifest.yaml
name: qemu-riscv32
server: ["{lanewise}", gdbserver, "127.0.0.1:{port}", --no-simulator, --plugin, plugin.yaml, "--", "{program}"]
program: ./app
profiles: [wire, process, plugin, client]
