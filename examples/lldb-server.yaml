# Debian's lldb-server, which has no accelerator plugin. docs/peers.md explains what it fails.
name: lldb-server 22
server: [lldb-server-22, gdbserver, "--fd={fd}", "--", "{program}"]
profiles: [wire, process]
