# Launching, a crash, and killing.
file {TOUR}
target extended-remote {EMPTY_SOCKET}
set remote exec-file {TOUR}
set environment GREETING=hello
break mark
run launched two
  mark \(value=1\)
continue
  SIGSEGV
kill
info inferiors
  <null>
delete
disconnect
