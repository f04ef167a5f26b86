name: client
about: >-
  A session with a real LLDB, which drives the plugin through its own accelerator support. The last four clauses
  bind a server that also claims `device`.
core: [CLIENT-01, CLIENT-02]
clauses:
  - id: CLIENT-01
    level: MUST
    title: The second target appears
    text: When LLDB runs the manifest's program, it creates a second target, which is connected and stopped.
    source: "LLDB, GDB Remote Protocol Extensions: `jAcceleratorPluginBreakpointHit`, on `connect_info`."
    symptom: "`target list` shows only the host."

  - id: CLIENT-02
    level: MUST
    title: The second target has threads and registers
    text: LLDB lists at least one thread of the device, and reads its pc and its registers.
    source: The session with LLDB itself.
    symptom: "`thread list` or `register read` shows nothing on the device."

  - id: CLIENT-03
    level: MUST
    title: A source breakpoint is hit
    text: A breakpoint that is set on a kernel's line before its code object loads stops the device at that line.
    source: The session with LLDB itself.
    symptom: The kernel runs past its breakpoints.

  - id: CLIENT-04
    level: MUST
    title: A local has its value
    text: At that breakpoint, LLDB shows the value that the kernel gave a local variable.
    source: The session with LLDB itself.
    symptom: "`frame variable` shows a wrong value, or an error."

  - id: CLIENT-05
    level: MUST
    title: A step moves
    text: "`next` takes the thread to the kernel's next line."
    source: The session with LLDB itself.
    symptom: A step stays where it was, runs away, or hangs.

  - id: CLIENT-06
    level: MUST
    title: The program ends
    text: Once both targets are continued, the host's program exits with the status 0.
    source: The session with LLDB itself.
    symptom: The session hangs, or the program fails under the debugger.
