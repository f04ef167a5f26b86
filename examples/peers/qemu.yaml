# QEMU's user mode. A Unix socket, because on a port it listens on every interface.
name: QEMU
server: [qemu-x86_64, -g, "{socket}", "{program}"]
profiles: [wire, process]
