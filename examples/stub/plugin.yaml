# The simulated GPU as a separate stub, with lanes, libraries and address spaces. It needs `lanewise` on PATH.
version: 1
name: gpu-stub
hook: lw_debugger_hook
stop_host: true
host_socket: lw_device_socket
command: [lanewise, device, --host-socket, "{host_socket}", --lldb, "-"]
triple: riscv32-unknown-unknown-elf
