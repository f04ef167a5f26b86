name: process
about: The host's registers, memory, threads, breakpoints, run control, signals and exit.
core: [PROCESS-01, PROCESS-02, PROCESS-03, PROCESS-09, PROCESS-10, PROCESS-16, PROCESS-20, PROCESS-21, PROCESS-29,
  PROCESS-31, PROCESS-32, PROCESS-33]
clauses:
  - id: PROCESS-01
    level: MUST
    title: Registers are described
    text: >-
      A target describes its registers, by `target.xml` or `qRegisterInfo`. Each has its own name and number,
      and a size. The program counter is among them, and no two have one generic role or DWARF number.
      A DWARF number that is given is the ABI's.
    source: "GDB manual: Target Descriptions. LLDB, GDB Remote Protocol Extensions: `qRegisterInfo`."
    symptom: LLDB shows no frame and no registers.

  - id: PROCESS-02
    level: MUST
    title: Memory is written
    text: >-
      `M` changes the bytes that it names and no others, in code as in data. Later reads and the program both
      see them.
    source: "GDB manual, Remote Protocol: Packets, `M`."
    symptom: Setting a variable does nothing, or damages its neighbour.

  - id: PROCESS-03
    level: MUST
    title: Memory is read
    text: >-
      `m` returns what the program's memory holds now, at any alignment, wherever the program itself can read.
      `qCRC` and `qSearch:memory` work on the same bytes.
    source: "GDB manual, Remote Protocol: Packets, `m`; General Query Packets."
    symptom: Variables show wrong or stale values, or cannot be read.

  - id: PROCESS-04
    level: MUST
    title: A bad address is an error
    text: >-
      A read whose first byte is unmapped, or a write with any byte unmapped, gets an error. A read never
      invents bytes.
    source: "GDB manual, Remote Protocol: Packets, `m` and `M`; Standard Replies."
    symptom: A wild pointer shows plausible data, or a failed write seems to have worked.

  - id: PROCESS-05
    level: SHOULD
    title: A read returns its readable part
    text: A read that runs off the end of a mapping returns the bytes before that end.
    source: "GDB manual, Remote Protocol: Packets, `m`, allows a short reply. LLDB reads whole cache lines."
    symptom: A string or a stack near the end of a mapping cannot be shown.

  - id: PROCESS-06
    level: MUST
    title: Memory maps are true
    text: >-
      `qMemoryRegionInfo` and the memory map cover all the memory that the program uses. A region has the
      permissions and bounds of its mapping, and a gap has no permissions.
    source: "GDB manual: Memory Map Format. LLDB, GDB Remote Protocol Extensions: `qMemoryRegionInfo`."
    symptom: GDB refuses to read live memory, and LLDB cuts backtraces short.

  - id: PROCESS-07
    level: MUST
    title: "`MultiMemRead` answers each range"
    text: The ranges are answered in order. One that cannot be read has the length 0, and does not affect the rest.
    source: "LLDB, GDB Remote Protocol Extensions: `MultiMemRead`."
    symptom: One bad pointer hides other values, or shifts them.

  - id: PROCESS-08
    level: MUST
    title: Allocated memory is usable
    text: >-
      `_M` returns memory of the size asked for that overlaps no other, and leaves the program as it was. `_m`
      frees it.
    source: "LLDB, GDB Remote Protocol Extensions: `_M`, `_m`."
    symptom: Evaluating an expression fails, or corrupts the program.

  - id: PROCESS-09
    level: MUST
    title: Registers are read
    text: >-
      `p`, `g` and the registers in a stop reply give the thread's present values, in the target's byte order,
      at the sizes and offsets that were described.
    source: >-
      GDB manual, Remote Protocol: Packets, `g` and `p`; Stop Reply Packets. LLDB, GDB Remote Protocol
      Extensions: `qRegisterInfo`.
    symptom: The pc is nonsense, or registers show each other's values.

  - id: PROCESS-10
    level: MUST
    title: Registers are written
    text: "`P` and `G` change what they name and nothing else, and the thread resumes with the new values."
    source: "GDB manual, Remote Protocol: Packets, `G` and `P`."
    symptom: "`jump`, `return` and calls in expressions do nothing, or crash the program."

  - id: PROCESS-11
    level: SHOULD
    title: What does not exist is refused
    text: >-
      A request that names a register or thread that does not exist, or puts a breakpoint in unmapped memory,
      gets an error.
    source: "GDB manual, Remote Protocol: Packets, gives each an error reply, and does not say when it is due."
    symptom: The user sees another thread's values, or waits at a breakpoint that was never set.

  - id: PROCESS-12
    level: MUST
    title: Saved registers come back
    text: "`QRestoreRegisterState` restores the registers that `QSaveRegisterState` saved under that id."
    source: "LLDB, GDB Remote Protocol Extensions: `QSaveRegisterState`, `QRestoreRegisterState`."
    symptom: The program crashes after an expression has called a function.

  - id: PROCESS-13
    level: SHOULD
    title: The byte order is declared
    text: "`qProcessInfo` or `qHostInfo` gives the target's byte order and pointer size."
    source: "LLDB, GDB Remote Protocol Extensions: `qHostInfo`, `qProcessInfo`. Without them LLDB infers both."
    symptom: With no executable at hand, LLDB may show each value with its bytes reversed.

  - id: PROCESS-14
    level: MUST
    title: Facts about the process are true
    text: >-
      What a server says of the process is so: its id, byte order and pointer size, its executable, auxiliary
      vector and libraries, and whether it was attached to.
    source: >-
      GDB manual, Remote Protocol: `qAttached`, `qXfer`; Library List Format for SVR4 Targets. LLDB, GDB Remote
      Protocol Extensions: `qProcessInfo`.
    symptom: Symbols land at wrong addresses, or quitting the debugger leaves the program running.

  - id: PROCESS-15
    level: MUST
    title: The target description follows its format
    text: >-
      `target.xml` has a `target` element. Each `feature` in it has a name, and each register's type is
      predefined or defined there. A vector type has a count, by which it fills its register.
    source: "GDB manual: Target Description Format."
    symptom: GDB rejects the description, guesses a register layout, and then cannot read registers.

  - id: PROCESS-16
    level: MUST
    title: Thread lists are complete
    text: >-
      Each way of listing threads gives the live ones, and no others, under ids that do not change. With no
      threads, `qfThreadInfo` does not get the empty reply.
    source: >-
      GDB manual, Remote Protocol: `qfThreadInfo`, `T`; Thread List Format. LLDB, GDB Remote Protocol
      Extensions: `jThreadsInfo`, `QListThreadsInStopReply`.
    symptom: Threads are missing, or dead ones linger and give errors.

  - id: PROCESS-17
    level: MUST
    title: Requests reach the chosen thread
    text: >-
      Register packets act on the thread of their suffix, or else of the last `Hg` or stop, whichever is later.
      `H` takes 0 for any thread.
    source: >-
      GDB manual, Remote Protocol: Packets, on thread ids and `H`. LLDB, GDB Remote Protocol Extensions:
      `QThreadSuffixSupported`. That a stop selects its thread is in neither: GDB 18 relies on it, and sends no `Hg`
      before it reads that thread.
    symptom: Every thread shows the same backtrace, or a write lands in another thread.

  - id: PROCESS-18
    level: MUST
    title: Each thread has its own stop
    text: >-
      A stop names the thread that caused it. `qThreadStopInfo` and `jThreadsInfo` give each thread's own name,
      registers and reason, and no stale one.
    source: >-
      GDB manual, Remote Protocol: Stop Reply Packets. LLDB, GDB Remote Protocol Extensions: `qThreadStopInfo`,
      `jThreadsInfo`.
    symptom: A crash is shown in the wrong thread, or a breakpoint seems to be hit twice.

  - id: PROCESS-19
    level: MUST
    title: A stop stops everything
    text: From a stop reply until the next resume, no thread runs, and `?` repeats that stop.
    source: "GDB manual: All-Stop Mode; Remote Protocol: Packets, `?`."
    symptom: Values change while the user looks at them.

  - id: PROCESS-20
    level: MUST
    title: A breakpoint stops before its instruction
    text: >-
      Each time that any thread reaches a `Z0` breakpoint, it stops with SIGTRAP. Its pc is the breakpoint's
      address, and the instruction there has not run.
    source: >-
      GDB manual, Remote Protocol: Packets, `Z0`; Stop Reply Packets, `swbreak`. LLDB 23 finds the breakpoint by
      the pc.
    symptom: Breakpoints are missed, or are shown as a stray SIGTRAP.

  - id: PROCESS-21
    level: MUST
    title: A removed breakpoint is gone
    text: After `z0` the program runs as if that breakpoint had never been set. The others stay.
    source: "GDB manual, Remote Protocol: Packets, `z0`."
    symptom: The program stops at a deleted breakpoint, or crashes there.

  - id: PROCESS-22
    level: MUST
    title: Reads do not show breakpoints
    text: A read of memory under a `Z0` breakpoint returns the program's own bytes.
    source: LLDB 23 masks only the traps that it wrote itself, and reads code to disassemble, step and unwind.
    symptom: Disassembly shows trap instructions, and stepping and backtraces go wrong near a breakpoint.

  - id: PROCESS-23
    level: SHOULD
    title: Setting a breakpoint is idempotent
    text: A second `Z0` at one address gets `OK` and changes nothing, so one `z0` clears it. A spare `z0` does no harm.
    source: "GDB manual, Remote Protocol: Packets, `Z`, whose implementation notes recommend this."
    symptom: After a resent packet, a deleted breakpoint still stops the program.

  - id: PROCESS-24
    level: SHOULD
    title: A write keeps the breakpoint under it
    text: >-
      A write over a `Z0` breakpoint leaves it set. Reads show the new bytes, and `z0` leaves them in place.
    source: The GDB manual leaves it open. gdbserver 13 does this, and LLDB does it for traps that it wrote itself.
    symptom: Patching or reloading code silently disables its breakpoints, or is undone later.

  - id: PROCESS-25
    level: MUST
    title: The client steps over breakpoints
    text: >-
      A thread that is continued with its pc at an inserted breakpoint stops there at once. To get past, the
      client removes it, steps, and sets it again.
    source: >-
      GDB manual: Continuing at a Different Address, where `jump` stops at once at a breakpoint. LLDB 23 and GDB
      13 both step over for themselves.
    symptom: A breakpoint is skipped after a jump, or when it directly follows another.

  - id: PROCESS-26
    level: MUST
    title: Hardware breakpoints work
    text: >-
      A `Z1` breakpoint that gets `OK` stops the thread at its address until `z1`. It has no effect on reads and
      writes.
    source: "GDB manual, Remote Protocol: Packets, `Z1`."
    symptom: A hardware breakpoint is missed, or a write near one hangs the session.

  - id: PROCESS-27
    level: MUST
    title: Watchpoints work
    text: >-
      A watchpoint that gets `OK` stops any thread that makes its kind of access to its bytes, until it is
      removed. The stop gives an address in the watched range: to GDB, under `watch`, `rwatch` or `awatch`.
      A `description` gives the range's start, by which LLDB 24 finds the watchpoint.
    source: >-
      GDB manual, Remote Protocol: Packets, `Z2` to `Z4`; Stop Reply Packets. LLDB, GDB Remote Protocol
      Extensions: Stop reply packet extensions.
    symptom: A variable changes unseen, or the stop is shown as a stray SIGTRAP.

  - id: PROCESS-28
    level: MUST
    title: "`jMultiBreakpoint` runs each request"
    text: The requests are carried out in order, each with its own result, and a failure does not stop the rest.
    source: "LLDB, GDB Remote Protocol Extensions: `jMultiBreakpoint`."
    symptom: One bad location silently disables other breakpoints.

  - id: PROCESS-29
    level: MUST
    title: A step runs one instruction
    text: >-
      `s` and `vCont;s` run one instruction of the chosen thread, and report SIGTRAP for that thread, every
      time.
    source: "GDB manual, Remote Protocol: Packets, `s` and `vCont`."
    symptom: Stepping skips code, runs away, or moves another thread.

  - id: PROCESS-30
    level: MUST
    title: "`vCont` moves the threads that it names"
    text: >-
      Each thread takes the leftmost action that matches it, and `pPID.-1` matches each thread of that process.
      A thread that none matches stays stopped.
    source: "GDB manual, Remote Protocol: Packets, `vCont`."
    symptom: Other threads run past a breakpoint while the debugger has it lifted.

  - id: PROCESS-31
    level: MUST
    title: A continue runs to the next event
    text: >-
      `c` and `vCont;c` are answered when the program next stops or ends, and not before. Its output, threads
      and children are no such events. A `c` with an address resumes there, or is refused.
    source: "GDB manual, Remote Protocol: Packets, `c`; Stop Reply Packets."
    symptom: The program stops for no reason, or the debugger waits for ever.

  - id: PROCESS-32
    level: MUST
    title: The end is reported truly
    text: A program that exits is reported by `W` and its status in hex. One that a signal ends gets `X` and that signal.
    source: "GDB manual, Remote Protocol: Stop Reply Packets."
    symptom: A failing program seems to have passed, or the session ends with a lost connection.

  - id: PROCESS-33
    level: MUST
    title: An interrupt stops the program
    text: >-
      The byte 0x03 stops a running program, and the resume gets its one stop reply. The program can then go on
      unharmed.
    source: >-
      LLDB 23 and 24 interrupt to set a breakpoint in a running program, as they and GDB do for Ctrl-C. The GDB manual
      (Remote Protocol: Interrupts) gives the byte, and does not oblige a stub to heed it.
    symptom: Ctrl-C does nothing, or the session loses step after it.

  - id: PROCESS-34
    level: MUST
    title: Signals are reported
    text: >-
      A signal stops the program before it is handled, and the stop gives its number. Numbers are GDB's, or the
      target's own with `native-signals+` or thread suffixes.
    source: "GDB manual, Remote Protocol: Stop Reply Packets. LLDB 23 picks its table of signals in this way."
    symptom: A crash is missed, or is shown as another signal.

  - id: PROCESS-35
    level: MUST
    title: The client decides on delivery
    text: >-
      `C` and `vCont;C` deliver their signal, and a plain continue discards the pending one. A signal in
      `QPassSignals` is delivered with no stop.
    source: "GDB manual, Remote Protocol: Packets, `C` and `vCont`; `QPassSignals`."
    symptom: Handlers never run under the debugger, or a signal that the user dismissed kills the program.

  - id: PROCESS-36
    level: MUST
    title: Killing ends the program
    text: "`vKill` gets `OK` before the server shuts down. After `k` the server reports the exit or closes the connection."
    source: >-
      GDB manual, Remote Protocol: Packets, `vKill`. It leaves the effect of `k` unspecified and gives it no reply,
      but LLDB 23 and 24 wait for an exit or for the connection to close.
    symptom: Killing or quitting hangs until a timeout, or says that it failed.

  - id: PROCESS-37
    level: MUST
    title: A detached program runs on
    text: "`D` gets `OK` before the server shuts down, and the program then runs on with no debugger."
    source: "GDB manual, Remote Protocol: Packets, `D`."
    symptom: Detaching gives an error, or leaves the program frozen.

  - id: PROCESS-38
    level: MUST
    title: Stop reasons are true
    text: >-
      A `reason` tells a breakpoint from a step and from a signal. Once both sides have said `swbreak+`, each
      stop at a software breakpoint has the `swbreak` key. The same goes for `hwbreak`.
    source: >-
      GDB manual, Remote Protocol: Stop Reply Packets. LLDB, GDB Remote Protocol Extensions: Stop reply packet
      extensions.
    symptom: "`next` runs through a breakpoint, or stops at one that is not there."

  - id: PROCESS-39
    level: MUST
    title: Agreed fork events are reported
    text: >-
      Once both sides have said `fork-events+`, a fork stops the parent with the child's id. Breakpoints can be
      taken out of the child, and it can be detached. With `vfork-events+` the same holds for a vfork, whose end is
      reported by `vforkdone`, as a key or, to LLDB, as the reason.
    source: "GDB manual, Remote Protocol: Stop Reply Packets, `fork`; Packets, `D`."
    symptom: The child inherits the parent's breakpoints, and dies at the first.

  - id: PROCESS-40
    level: SHOULD
    title: "`Hc` takes all threads"
    text: "`Hc-1` gets `OK`."
    source: "GDB manual, Remote Protocol: Packets, on thread ids. GDB 13 sends it as it connects, and ignores an error."
    symptom: A client without `vCont` cannot resume every thread.

  - id: PROCESS-41
    level: SHOULD
    title: "`vCont` takes any thread"
    text: An action for the thread 0 is carried out, for a thread of the server's choosing.
    source: "GDB manual, Remote Protocol: Packets, on thread ids. Neither GDB 18 nor LLDB 24 sends it."
    symptom: A client that names no particular thread cannot continue.

  - id: PROCESS-42
    level: MUST
    title: A launch starts what was asked for
    text: >-
      `vRun` starts the named program, stopped, with the given arguments, and with the variables that
      `QEnvironment` or `QEnvironmentHexEncoded` confirmed.
    source: "GDB manual, Remote Protocol: `vRun`, `QEnvironmentHexEncoded`. LLDB, GDB Remote Protocol Extensions: `QEnvironment`."
    symptom: "`run` fails, or the program gets other arguments or variables."

  - id: PROCESS-43
    level: MUST
    title: An attach stops the whole process
    text: "`vAttach` stops each thread of the named process, and gets a stop reply. The process can then be debugged."
    source: "GDB manual, Remote Protocol: Packets, `vAttach`."
    symptom: Attaching fails, or shows only some of the threads.

  - id: PROCESS-44
    level: MUST
    title: An exec is reported
    text: >-
      An exec stops the program. Once both sides have said `exec-events+`, the stop has SIGTRAP, and the new path
      under `exec`. A server that gives LLDB reasons gives it `reason:exec`. The new program can then be debugged.
    source: >-
      GDB manual, Remote Protocol: Stop Reply Packets, `exec`. LLDB, GDB Remote Protocol Extensions: Stop reply
      packet extensions.
    symptom: Breakpoints are lost after an exec, or the session ends there.
