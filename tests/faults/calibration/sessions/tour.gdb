# Breakpoints, steps, memory, registers, calls, watchpoints, threads, signals, children, a library and an exec.
file {TOUR}
target remote {TOUR_SOCKET}
break tick
continue
  Breakpoint \d+, tick \(round=1\)
bt
  #1 .* main \(count=1
next
print doubled
  = 2\b
stepi
finish
print $
  = 2\b
print add(20, 22)
  = 42\b
print half(5)
  = 2\.5\b
set var word = 4000
set var *(int *)text = 0x2a7d2423
print text
  "#\$\}\*n
set var $r11 = 0x1122334455667788
maintenance flush register-cache
print/x $r11
  0x1122334455667788
x/x 8
  Cannot access
x/i tick
  push
delete
watch counter
continue
  Old value = 2\s+New value = 6\b
delete
awatch word
continue
  Value = 4000\b
delete
hbreak mark
continue
  Breakpoint \d+, mark \(value=4125\)
delete
break mark
break in_worker
continue
  mark \(value=1\)
info threads
  \* 1 .*\n  2 .*\n  3 
continue
  Thread 3 .*hit Breakpoint \d+, in_worker \(index=1\)
thread apply 1 bt
  use_threads
next
  ^25\s+\}
continue
  received signal SIGUSR1
print handled
  = 14\b
continue
  mark \(value=10\)
continue
  mark \(value=9\)
break ns_get16
continue
  ns_get16 .*libresolv
continue
  mark \(value=4\)
continue
print $_exitcode
  = 42\b
delete
