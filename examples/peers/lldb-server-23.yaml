# Takes `lldb-server` from PATH, so put release 23 first there.
name: lldb-server 23
server: [lldb-server, gdbserver, "--fd={fd}", "--", "{program}"]
profiles: [wire, process]
