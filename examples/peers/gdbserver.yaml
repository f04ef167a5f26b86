# Standard I/O, because on a port gdbserver listens on every interface.
name: gdbserver
server: [gdbserver, --once, --no-startup-with-shell, "-", "{program}"]
profiles: [wire, process]
