name: plugin
about: >-
  Initialising, hooks, actions, the second connection, and a stopped device with a thread. The device need not
  execute anything. Packets are named in LLDB's own dialect, and the fork's are judged alike.
core: [PLUGIN-01, PLUGIN-02, PLUGIN-04, PLUGIN-05, PLUGIN-06, PLUGIN-07, PLUGIN-08]
clauses:
  - id: PLUGIN-01
    level: MUST
    title: Plugins are announced
    text: Each reply to `qSupported` on the host's connection has `accelerator-plugins+`, or the fork's `gpu-plugins+`.
    source: "LLDB, GDB Remote Protocol Extensions: `jAcceleratorPluginInitialize`."
    symptom: LLDB never asks for the plugins, and no device appears.

  - id: PLUGIN-02
    level: MUST
    title: Plugins initialise
    text: >-
      On any connection that announces plugins, `jAcceleratorPluginInitialize` gets an array of actions, and
      leaves the process where it was.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `jAcceleratorPluginInitialize`. LLDB 23 sends it to each connection
      with the feature.
    symptom: LLDB says nothing, and no device appears.

  - id: PLUGIN-03
    level: MUST
    title: A hit is answered
    text: >-
      `jAcceleratorPluginBreakpointHit` gets its reply while the host stays stopped at the hook. The client is
      the one to resume it.
    source: "LLDB, GDB Remote Protocol Extensions: `jAcceleratorPluginBreakpointHit`."
    symptom: The debugger stalls at a breakpoint that the user never set, or loses track of the host.

  - id: PLUGIN-04
    level: MUST
    title: The plugin asks for a connection
    text: >-
      When the client carries out each action and reports each hit, a plugin returns `connect_info` before the
      manifest's program ends.
    source: "LLDB, GDB Remote Protocol Extensions: `jAcceleratorPluginBreakpointHit`. Nothing else creates the second target."
    symptom: The program runs to its end, and no device appears.

  - id: PLUGIN-05
    level: MUST
    title: The device can be reached at once
    text: >-
      `connect_url` is listening by the time that it is sent. The device answers LLDB's opening there, while the
      host is still stopped.
    source: >-
      GDB manual, Remote Protocol: Overview, by which each request gets a reply. LLDB 23 dials and shakes hands
      while it handles the host's stop.
    symptom: The second target is dead, or the debugger hangs while it connects.

  - id: PLUGIN-06
    level: MUST
    title: The device arrives stopped
    text: With no launch or attach, the device answers `?` with a stop reply, and stays so until it is resumed.
    source: >-
      GDB manual, Remote Protocol: Packets, `?`. LLDB 23 sends neither a launch nor an attach on the second
      connection.
    symptom: The second target has no process.

  - id: PLUGIN-07
    level: MUST
    title: The device has a thread
    text: >-
      Even with no kernel, the device lists at least one thread. Its stop reply and each way of listing threads
      agree on them.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `QListThreadsInStopReply`, `jThreadsInfo`. LLDB needs a thread to show a
      stop, so the AMD, NVIDIA and Intel plugins each invent a placeholder.
    symptom: The second target cannot be inspected or resumed.

  - id: PLUGIN-08
    level: MUST
    title: The device's thread has a pc
    text: >-
      Each listed thread's program counter can be read, and is the same in every packet that carries it. Other
      registers have their described size, or are refused.
    source: >-
      GDB manual, Remote Protocol: Packets, `p`; Stop Reply Packets. LLDB 23 reads `target.xml`, `p0` and
      `jThreadsInfo` as it connects, and builds frame 0 from the pc.
    symptom: The second target shows no frame.

  - id: PLUGIN-09
    level: MUST
    title: A hook lies on an instruction
    text: A plugin's breakpoint names a function, or the first byte of an instruction in the host's code.
    source: LLDB 23 writes a trap at exactly that place, with `Z0`.
    symptom: The host crashes or computes wrong results, but only under the debugger.

  - id: PLUGIN-10
    level: SHOULD
    title: Hooks can be told apart
    text: A plugin gives each of its breakpoints its own identifier, and asks for each only once.
    source: LLDB 23 sets every breakpoint that it is given, and reports each hit with the identifier.
    symptom: The plugin takes one hook for another, or hears of one hit twice.

  - id: PLUGIN-11
    level: SHOULD
    title: A bad hit gets an error
    text: >-
      A hit that is not JSON, lacks a required key or names an unknown plugin gets an error. The plugin works
      afterwards.
    source: lldb-server 23 answers each with an error. LLDB itself sends only hits that a plugin asked for.
    symptom: One plugin acts on another's breakpoint, or a bad packet ends the session.

  - id: PLUGIN-12
    level: MUST
    title: A hit is read as JSON
    text: >-
      A hit means the same with the unused locator absent or `null`, with unknown keys, and in any order of keys. An
      unresolved symbol has the value `null`, and still gets a reply.
    source: >-
      LLDB's `AcceleratorGDBRemotePackets.h` makes the locators and a symbol's value optional, and its parser
      ignores unknown keys. LLDB 23 sends optional keys in both forms.
    symptom: The plugin works with one build of LLDB, and silently not with the next.

  - id: PLUGIN-13
    level: MUST
    title: A plugin keeps its name
    text: Actions that set breakpoints carry the name under which their plugin initialised.
    source: LLDB 23 sends each hit to the `plugin_name` of the actions that set the breakpoint.
    symptom: The later hooks reach no plugin, and LLDB silently resumes.

  - id: PLUGIN-14
    level: SHOULD
    title: "`connect_info` fits the device"
    text: >-
      `platform_name` is `host` or empty. `triple` is empty, or has the architecture that the device reports.
      `exe_path` is absent or absolute.
    source: >-
      LLDB 23.1 refused `remote-gdb-server`, `remote-linux` and `qemu-user` for a device's triple, and opens
      `exe_path` from its own folder.
    symptom: LLDB creates no second target, or disassembles for the wrong machine.

  - id: PLUGIN-15
    level: MUST
    title: Both connections are served together
    text: Each connection is answered whatever the other is doing.
    source: LLDB 23 drives the two targets from separate threads, in no fixed order.
    symptom: The debugger hangs when the user switches target.

  - id: PLUGIN-16
    level: MUST
    title: The device is its own process
    text: >-
      The device's connection has its own modes and its own process. What is agreed or selected there does not
      change the host's.
    source: LLDB 23 keeps a separate client, with its own handshake, for each target.
    symptom: The host loses step, or shows the device's threads, once the device has connected.

  - id: PLUGIN-17
    level: MUST
    title: Each device has its own address
    text: No two sessions are given one `connect_url` at the same time, and a session is given each only once.
    source: LLDB 23 dials each `connect_info`, and creates a target for it.
    symptom: Two users on one machine get each other's device, or a second, dead target appears.

  - id: PLUGIN-18
    level: MUST
    title: The program still runs
    text: >-
      The program runs to its end when both targets are resumed, and also under a client that never asks for the
      plugins.
    source: GDB, and LLDB before 23, have no accelerator packets.
    symptom: The program hangs or crashes, but only under this server.

  - id: PLUGIN-19
    level: SHOULD
    title: The host outlives the device's connection
    text: The host can still be debugged if the client never dials the device, or hangs up on it.
    source: LLDB 23 carries on with the host after a bad platform, triple or path, and after `target delete`.
    symptom: A failure in the second target takes the whole session with it.

  - id: PLUGIN-20
    level: MUST
    title: The device answers what it cannot do
    text: A device that lacks memory, breakpoints or an optional packet says so, by an error or the empty reply.
    source: >-
      GDB manual, Remote Protocol: Standard Replies. LLDB 23 reads memory at the pc and probes optional packets
      at each new target.
    symptom: Each stop costs several timeouts, or the device's connection drops.

  - id: PLUGIN-21
    level: SHOULD
    title: An odd hit does no harm
    text: >-
      The server survives a hit with an unknown identifier, a repeated hit and a second initialisation. In LLDB's own
      dialect it takes a hit with no locator, and a `load_address` written as a negative number.
    source: LLDB 23 echoes an address of 2^63 or more as a negative number. The rest come from scripts that drive plugins.
    symptom: A hook at a high address never works, or the session ends.

  - id: PLUGIN-22
    level: MUST
    title: LLDB knows the device's architecture
    text: >-
      In LLDB's own dialect, `triple` is empty or starts with an architecture that LLDB knows. A vendor whose own
      LLDB knows another one claims `client`, and that LLDB then decides.
    source: Observed with LLDB 23 and 24, whose `help arch` lists the architectures.
    symptom: LLDB prints an error, and no second target appears.

  - id: PLUGIN-23
    level: SHOULD
    title: A device is offered in its plugin's name
    text: Actions that give `connect_info` carry the name under which their plugin initialised.
    source: Our own design. LLDB 23 and 24 connect whatever the name.
    symptom: Logs put the device down to another plugin.
