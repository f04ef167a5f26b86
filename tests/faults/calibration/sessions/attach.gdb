# Attaching, interrupting and detaching.
!spawn
file {TOUR}
target extended-remote {EMPTY_SOCKET}
attach {CHILD}
info threads
  1 +Thread.*2 +Thread
!interrupt
  received signal SIG(INT|STOP)
thread apply all bt
  await_release
set var released = 5
detach
!reap
  it exited with 5
disconnect
