# Standard I/O, because on a port gdbserver listens on every interface.
name: gdbserver 13
server: [gdbserver, --once, --no-startup-with-shell, "-", "{program}"]
server_without_program: [gdbserver, --multi, --no-startup-with-shell, "-"]
profiles: [wire, process]
