# Standard I/O, because on a port gdbserver listens on every interface.
name: gdbserver 18
server: [gdbserver-18, --once, --no-startup-with-shell, "-", "{program}"]
server_without_program: [gdbserver-18, --multi, --no-startup-with-shell, "-"]
profiles: [wire, process]
