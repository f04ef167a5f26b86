name: lanes
about: >-
  Lanes as threads: identity, lockstep, divergence and barriers. A device may have any warp size, and may list
  every resident lane or only some.
core: [LANES-01, LANES-02, LANES-04, LANES-08, LANES-10, LANES-12, LANES-14, LANES-17]
clauses:
  - id: LANES-01
    level: MUST
    title: Each lane is a thread
    text: >-
      A lane that stands at a breakpoint is listed as one thread, with that lane's registers. That holds for a
      partial warp, and in any block of a grid of any size.
    source: >-
      GDB manual, Remote Protocol: `qfThreadInfo`. LLDB has no notion of a lane but a thread, and the AMD,
      NVIDIA and Intel plugins all list one for each.
    symptom: Some lanes cannot be selected, or two threads show the same lane.

  - id: LANES-02
    level: MUST
    title: A lane keeps its id
    text: A lane has the same thread id at each stop of its kernel.
    source: >-
      GDB manual, Remote Protocol: Packets, on thread ids. LLDB keeps the selection, steps in progress and
      thread-specific breakpoints by id.
    symptom: "`next` ends in another lane, and a breakpoint for one lane is hit by another."

  - id: LANES-03
    level: SHOULD
    title: Ids are not recycled
    text: A finished lane is no longer listed or alive, and its id is not given to another lane.
    source: >-
      GDB manual, Remote Protocol: Packets, `T`; `qfThreadInfo`. LLDB takes a known id for the same thread.
    symptom: Dead lanes pile up, or a new lane inherits the steps and breakpoints of an old one.

  - id: LANES-04
    level: MUST
    title: Requests reach the chosen lane
    text: >-
      Register packets act on the lane of their thread suffix, or else of the last `Hg`, and on no other. Where
      lanes' locals have different addresses, each address reads as its own lane's.
    source: >-
      GDB manual, Remote Protocol: Packets, `H`. LLDB, GDB Remote Protocol Extensions: `QThreadSuffixSupported`.
      LLDB 23 sends no thread with a memory read.
    symptom: Each lane shows the same variables, or a change to one lane lands in another.

  - id: LANES-05
    level: MUST
    title: Every view of the lanes agrees
    text: >-
      `qfThreadInfo`, `jThreadsInfo`, `qThreadStopInfo`, `qC`, `T` and the lists in a stop reply give the same
      threads, with the same pcs and reasons.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `jThreadsInfo`, `qThreadStopInfo`, `QListThreadsInStopReply`. LLDB
      uses whichever it has first.
    symptom: Lanes come and go, or are shown at another lane's pc.

  - id: LANES-06
    level: MUST
    title: What a lane says of itself is true
    text: >-
      Where a thread's name or registers give block and thread coordinates, they are that lane's. Where the
      fork's `lane` and `simd` keys are given, no two lanes share both.
    source: >-
      LLDB, GDB Remote Protocol Extensions: Stop reply packet extensions, `name`. The NVIDIA and Intel plugins
      name lanes by coordinates, and the fork groups them by `simd`.
    symptom: Each warp claims to be the first, so the user debugs the wrong block.

  - id: LANES-07
    level: SHOULD
    title: Lanes have names
    text: Each lane has a name, which is its own and does not change.
    source: >-
      LLDB, GDB Remote Protocol Extensions: Stop reply packet extensions, `name`. The AMD, NVIDIA and Intel
      plugins all name their lanes.
    symptom: "`thread list` is a column of numbers."

  - id: LANES-08
    level: MUST
    title: Each lane meets each breakpoint
    text: >-
      Every lane stops at a breakpoint each time that it reaches it, and only then, whichever warp or block it
      is in.
    source: "GDB manual, Remote Protocol: Packets, `Z0`."
    symptom: A breakpoint works for the first warp only, or is hit twice by one lane.

  - id: LANES-09
    level: SHOULD
    title: A stop's reason is on the right lanes
    text: >-
      Each active lane at a breakpoint that was hit says so. A lane that is elsewhere, or has moved on, does
      not.
    source: >-
      Observed with LLDB 23.1, which evaluates a condition only on threads that report the hit. Intel's plugin
      gives the reason to one lane.
    symptom: A condition such as `threadIdx.x == 5` is never true, or an old hit is shown again.

  - id: LANES-10
    level: MUST
    title: A step moves a warp once
    text: >-
      A step moves the lanes that it names by one instruction, however many of one warp it names. Only lanes in
      lockstep with them may move too.
    source: >-
      GDB manual, Remote Protocol: Packets, `vCont`. Observed with LLDB 23.1: it steps off a breakpoint by
      naming every lane that hit it in one `vCont`.
    symptom: Continuing from a breakpoint skips instructions, or stepping one lane lets the others run away.

  - id: LANES-11
    level: MUST
    title: Resuming one lane makes progress
    text: "`vCont;c` for one lane runs that lane, with its warp if need be, to its next breakpoint."
    source: >-
      LLDB 23 and 24 send it for `next` and `finish`, and hang if the lane waits for its warp. That the warp may move
      with it is our own design.
    symptom: "`next` and `finish` hang."

  - id: LANES-12
    level: MUST
    title: Diverged lanes are told apart
    text: >-
      A stop in one arm of a branch names a lane that took it, and each lane that took it is there. Where the
      fork's `inactive` key is given, it is on no lane that is running that arm.
    source: "GDB manual, Remote Protocol: Stop Reply Packets, `thread`. The fork's `inactive` key."
    symptom: The debugger shows a lane in code that it never ran, with meaningless variables.

  - id: LANES-13
    level: MUST
    title: Stepping an inactive lane is answered
    text: >-
      A step of a lane that is waiting for the other arm of a branch gets a stop or an error, and does not make
      it run that arm.
    source: >-
      Our own design: no document has inactive lanes. LLDB lets the user step any thread, and hangs without a reply.
    symptom: The debugger hangs, or the kernel's results are corrupted.

  - id: LANES-14
    level: MUST
    title: A barrier holds under the debugger
    text: >-
      No lane passes a barrier before its block has arrived. A lane can be stepped across one while the others
      are continued, and lanes that wait at one can be read.
    source: >-
      Our own design: no document has barriers. A kernel that passes one early computes other results under the
      debugger.
    symptom: Stepping over `__syncthreads` hangs, or brings in a race that the program does not have.

  - id: LANES-15
    level: SHOULD
    title: A lone step crosses a barrier
    text: >-
      A step that resumes no other thread still ends when its lane must wait at a barrier: the device runs the
      rest of the block up to it.
    source: >-
      GDB manual, Remote Protocol: Packets, `vCont`, by which the others stay stopped and the step waits until
      it is interrupted. LLDB's `stepi` resumes one thread.
    symptom: "`stepi` at `__syncthreads` hangs until Ctrl-C."

  - id: LANES-16
    level: MUST
    title: All warps stop together
    text: When one warp stops, every warp has stopped by the time of the stop reply.
    source: "GDB manual: All-Stop Mode. LLDB reads each thread once for each stop."
    symptom: Other lanes' pcs and variables change from one command to the next.

  - id: LANES-17
    level: MUST
    title: The lanes of a warp run in lockstep
    text: Lanes of one warp that take the same path reach a breakpoint together, and are all listed there at that stop.
    source: Our own design. It is what this profile is about, and a device of independent cores claims `device` without it.
    symptom: A breakpoint stops once for each lane, and no stop shows a whole warp.
