name: lldb-server 24
server: [lldb-server-24, gdbserver, "--fd={fd}", "--", "{program}"]
profiles: [wire, process]
