name: device
about: >-
  The device's breakpoints, steps, interrupts, faults, memory and registers, and host and device together.
core: [DEVICE-01, DEVICE-02, DEVICE-03, DEVICE-08, DEVICE-10, DEVICE-12, DEVICE-14, DEVICE-19, DEVICE-20, DEVICE-23]
clauses:
  - id: DEVICE-01
    level: MUST
    title: A breakpoint stops the device
    text: >-
      `Z0` in a loaded code object gets `OK`, before or during a kernel. A lane that reaches it stops the device with
      `reason:breakpoint`, or with SIGTRAP if it gives no reason. So does `Z1`, if it gets `OK`.
    source: >-
      GDB manual, Remote Protocol: Packets, `Z0`. LLDB, GDB Remote Protocol Extensions: Stop reply packet extensions.
      LLDB 23 shows a hit by its reason, whatever the signal.
    symptom: A breakpoint in a kernel is never hit, or shows up as a crash.

  - id: DEVICE-02
    level: MUST
    title: The pc is the breakpoint's address
    text: >-
      At a breakpoint, the thread that the stop names has the breakpoint's address as its pc, and has not run
      the instruction there.
    source: >-
      GDB manual, Remote Protocol: Stop Reply Packets, `swbreak`. LLDB finds the breakpoint that was hit by the
      thread's pc.
    symptom: >-
      The stop shows as a bare SIGTRAP on the wrong line, conditions are not evaluated, and an instruction is
      skipped.

  - id: DEVICE-03
    level: MUST
    title: A removed breakpoint is gone
    text: After `z0` or `z1` the kernel runs as if that breakpoint had never been set. The others stay.
    source: "GDB manual, Remote Protocol: Packets, `z0`."
    symptom: The kernel stops at a deleted breakpoint, or runs past one that is still set.

  - id: DEVICE-04
    level: MUST
    title: A breakpoint stays until it is removed
    text: >-
      A breakpoint outlasts its hits and its kernel.
    source: >-
      LLDB and GDB set a breakpoint once, and expect each later hit. The GDB manual (Remote Protocol: Packets, `z0`)
      gives no other way for one to go.
    symptom: Hits are missed, in a loop, in a later launch, or after a jump to a breakpoint.

  - id: DEVICE-05
    level: MUST
    title: Reads do not show breakpoints
    text: A read of code under a breakpoint returns the code object's own bytes.
    source: LLDB and GDB hide only the traps that they write themselves, and leave those of `Z0` to the server.
    symptom: The disassembly shows traps, and stepping and unwinding go wrong near a breakpoint.

  - id: DEVICE-06
    level: SHOULD
    title: Setting a breakpoint is idempotent
    text: >-
      A second `Z0` at one address gets `OK` and changes nothing, so one `z0` clears it. A spare `z0` does no
      harm.
    source: >-
      GDB manual, Remote Protocol: Packets, `z`, which asks for this in case a packet is sent twice. QEMU and
      `lldb-server` 22 count instead.
    symptom: A deleted breakpoint is still hit.

  - id: DEVICE-07
    level: SHOULD
    title: A write keeps the breakpoint under it
    text: >-
      A write to code that gets `OK` leaves a breakpoint in that code set. Reads show the new bytes, and `z0`
      leaves them in place.
    source: "GDB manual, Remote Protocol: Packets, `M` and `Z0`, which leave this open."
    symptom: A patch to a kernel is undone, or its breakpoint is lost.

  - id: DEVICE-08
    level: MUST
    title: A step runs one instruction
    text: >-
      `vCont;s` and `s` run one instruction of the chosen lane, and report that lane with `reason:trace`, or with
      SIGTRAP if they give no reason. That holds for each step of a series.
    source: >-
      GDB manual, Remote Protocol: Packets, `s` and `vCont`. LLDB, GDB Remote Protocol Extensions: Stop reply
      packet extensions.
    symptom: "`step` and `next` skip lines, stand still, or let the kernel run away."

  - id: DEVICE-09
    level: MUST
    title: A step always ends
    text: >-
      A step gets a stop or exit reply even when it has no next instruction: on the lane's last one, and on an
      idle device, which may also refuse it.
    source: >-
      Our own design: no document says what such a step does. LLDB and GDB wait for the reply to any step, and hang
      without one.
    symptom: Stepping off the end of a kernel hangs the debugger.

  - id: DEVICE-10
    level: MUST
    title: An interrupt stops the device
    text: The byte 0x03 stops a running device, busy or idle, and the resume gets its one stop reply.
    source: >-
      LLDB 23 and 24 interrupt a running device to set a breakpoint, to kill it and for Ctrl-C. The GDB manual (Remote
      Protocol: Interrupts) gives the byte, and does not oblige a stub to heed it.
    symptom: Ctrl-C does nothing, so a kernel that hangs cannot be looked at.

  - id: DEVICE-11
    level: SHOULD
    title: An interrupt looks like one
    text: >-
      An interrupted device reports SIGINT or SIGSTOP, and no breakpoint, step or fault. An 0x03 that comes
      while it is stopped is dropped.
    source: >-
      LLDB takes these two signals for its own interrupt. Dropping a late 0x03 is what `lldb-server` does, and spares
      the user a stop with no cause. The GDB manual (Remote Protocol: Interrupts) has it queued, as `gdbserver` does.
    symptom: Ctrl-C shows as a crash, or the next `continue` stops at once.

  - id: DEVICE-12
    level: MUST
    title: A continue runs to the next event
    text: >-
      `c` and `vCont;c` are answered when the device next stops or ends, and not before. The start and the end
      of a kernel are no such events, and no stop changes what the program computes.
    source: "GDB manual, Remote Protocol: Packets, `c` and `vCont`; Stop Reply Packets."
    symptom: The device stops for no reason, or the program gives another result under the debugger.

  - id: DEVICE-13
    level: MUST
    title: A stopped device stands still
    text: >-
      From a stop reply until the next resume on its own connection, no lane runs, and `?` repeats that stop.
    source: >-
      GDB manual, Remote Protocol: Packets, `?`. GDB manual: All-Stop Mode. LLDB caches registers and memory
      until it resumes.
    symptom: Variables change while the user looks at them, and breakpoints are missed.

  - id: DEVICE-14
    level: MUST
    title: A fault stops the device
    text: >-
      A bad access or a trap in a kernel stops the device with a signal or `reason:exception`. It is not
      reported as a step, a breakpoint or an exit, and a bad access is not a bare SIGTRAP.
    source: >-
      GDB manual, Remote Protocol: Stop Reply Packets. LLDB, GDB Remote Protocol Extensions: Stop reply packet
      extensions.
    symptom: The kernel dies unseen, or its crash is passed over as a stray trap.

  - id: DEVICE-15
    level: SHOULD
    title: A fault says what and where
    text: A fault's stop has a `description`, and names the lane that faulted, with its pc on the line that did.
    source: >-
      LLDB, GDB Remote Protocol Extensions: Stop reply packet extensions. Hardware may report a fault late, and
      for a whole warp.
    symptom: The user is shown the wrong lane or line, or only a signal's number.

  - id: DEVICE-16
    level: MUST
    title: A fault can be looked at, and left
    text: >-
      After a fault, registers and memory can be read. A resume gets a stop or an exit, and the session can be
      brought to its end.
    source: "GDB manual, Remote Protocol: Stop Reply Packets."
    symptom: There is no backtrace after a crash, or `continue` hangs.

  - id: DEVICE-17
    level: MUST
    title: An idle device has a thread
    text: >-
      Before, between and after kernels, the device lists at least one thread, and its stop names one that is
      listed.
    source: LLDB needs a thread in a stopped process. The AMD, NVIDIA and Intel plugins each invent one.
    symptom: LLDB shows no stop, and cannot resume the device.

  - id: DEVICE-18
    level: SHOULD
    title: An idle thread has a readable pc
    text: The pc of an idle device's thread can be read, and so can the memory that it points to.
    source: Observed with LLDB 23.1, which disassembles at each stop.
    symptom: Each stop of an idle device prints `memory read failed`.

  - id: DEVICE-19
    level: MUST
    title: Device memory is read
    text: >-
      `m`, and `x` and `MultiMemRead` where offered, return what the device's memory holds now: code, variables
      and allocations, at any alignment. A memory map or region, where offered, covers them.
    source: >-
      GDB manual, Remote Protocol: Packets, `m`. GDB manual: Memory Map Format. LLDB, GDB Remote Protocol
      Extensions: `x`, `MultiMemRead`, `qMemoryRegionInfo`.
    symptom: Device variables show wrong or stale values, or cannot be read.

  - id: DEVICE-20
    level: MUST
    title: Device memory is written
    text: >-
      `M`, and `X` where offered, change the bytes that they name and no others. Later reads, the kernel and the
      host's copies all see them.
    source: "GDB manual, Remote Protocol: Packets, `M` and `X`."
    symptom: Setting a device variable does nothing, or damages its neighbour.

  - id: DEVICE-21
    level: MUST
    title: A bad request is refused
    text: >-
      A read or write of unmapped device memory gets an error, and an address is never cut down to the device's
      width. The device works afterwards.
    source: "GDB manual, Remote Protocol: Packets, `m` and `M`; Standard Replies."
    symptom: A wild pointer shows believable data, or a write through it damages something else.

  - id: DEVICE-22
    level: SHOULD
    title: A read returns its readable part
    text: A read that runs off the end of a mapping returns the bytes before that end.
    source: >-
      GDB manual, Remote Protocol: Packets, `m`. LLDB reads whole cache lines. `gdbserver` and QEMU refuse the
      whole read.
    symptom: A variable near the end of a mapping cannot be read.

  - id: DEVICE-23
    level: MUST
    title: Device registers are read
    text: >-
      `p`, `g` and the registers in a stop reply give the lane's present values, at the described sizes and
      offsets, in the byte order that the device declares.
    source: >-
      GDB manual, Remote Protocol: Packets, `g` and `p`; Stop Reply Packets. LLDB, GDB Remote Protocol
      Extensions: `qProcessInfo`.
    symptom: Arguments, frames and the pc are wrong, or are those of an earlier stop.

  - id: DEVICE-24
    level: MUST
    title: Device registers are written
    text: >-
      `P`, or else `G`, changes the register that it is meant to and no other, and the lane resumes with the new
      value.
    source: "GDB manual, Remote Protocol: Packets, `P` and `G`."
    symptom: "`register write`, `thread jump` and setting a variable do nothing."

  - id: DEVICE-25
    level: MUST
    title: Device watchpoints work
    text: >-
      A watchpoint that gets `OK` stops the device at its kind of access to its bytes, and at no other, until it
      is removed. The stop gives an address in the watched range.
    source: >-
      GDB manual, Remote Protocol: Packets, `Z2` to `Z4`; Stop Reply Packets, `watch`. LLDB, GDB Remote Protocol
      Extensions: Stop reply packet extensions.
    symptom: A watchpoint is never hit, or its hit shows as a bare SIGTRAP.

  - id: DEVICE-26
    level: MUST
    title: Running backwards ends in a stop
    text: >-
      On a device that advertises them, `bs` undoes one step, and `bc` runs back to a breakpoint or to the start
      of its history. Each gets a stop reply, which says so when history has run out.
    source: "GDB manual, Remote Protocol: Packets, `bc` and `bs`; Stop Reply Packets, `replaylog`."
    symptom: A reverse command hangs the debugger, or shows a state that never was.

  - id: DEVICE-27
    level: MUST
    title: Each target is controlled by itself
    text: >-
      While a kernel is in flight, either target can be stopped, read and stepped, whatever the other is doing.
      A request on one connection acts on that target.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `jAcceleratorPluginBreakpointHit`, on `connect_info`. LLDB 23 drives
      the two as separate targets.
    symptom: The host cannot be debugged while a kernel runs, or one target's command hangs the other.

  - id: DEVICE-28
    level: SHOULD
    title: The host stops with its device
    text: When the device stops, a running host stops too.
    source: Observed with LLDB 23.1. NVIDIA's plugin does it.
    symptom: What the user types goes to the host program, and LLDB's prompt never returns.

  - id: DEVICE-29
    level: MUST
    title: The device ends with its host
    text: >-
      Once the host has exited, been killed or been detached, a device that is running or is then resumed
      reports an exit or closes its connection. The host's own end is reported truly.
    source: >-
      Our own design, which the fork follows: it relays the host's exit to each plugin. LLDB otherwise shows a running
      target for a program that has gone.
    symptom: The device's target runs for ever, and a script that waits for it hangs.

  - id: DEVICE-30
    level: MUST
    title: Killing or detaching the device is answered
    text: >-
      `D` gets `OK` or an error, and after `OK` the program runs on. `vKill`, where offered, gets `OK` or an
      error. After `k` the device reports an exit or closes its connection. The host can still be brought to its
      end.
    source: >-
      GDB manual, Remote Protocol: Packets, `D` and `vKill`. It leaves the effect of `k` unspecified and gives it no
      reply, but LLDB 23 and 24 wait for an exit or for the connection to close.
    symptom: "`detach`, `kill` or `quit` hangs, or takes the host's session with it."

  - id: DEVICE-31
    level: SHOULD
    title: The program outlives the device's connection
    text: If the client hangs up on a stopped device, the host's program does not wait for it for ever.
    source: "GDB manual, Remote Protocol: Packets, `D`, gives the orderly way. A lost connection is left open."
    symptom: After the device's target is deleted, the host hangs in its next call.

  - id: DEVICE-32
    level: SHOULD
    title: The client steps over breakpoints
    text: >-
      A lane that is continued while it stands on a breakpoint stops there again at once, unless `connect_info` has
      `should_step_over_breakpoints_on_resume` false.
    source: >-
      Convention: `lldb-server`, `gdbserver` and QEMU all trap again. LLDB and GDB step over with `z0`, a step and
      `Z0`, and so cope with either.
    symptom: A jump to a line with a breakpoint does not stop there.
