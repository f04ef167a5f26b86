name: golden
about: Whole sessions, kept as transcripts. Each runs under the profile that it names.
clauses:
  - id: GOLDEN-01
    level: MUST
    title: The contract's sessions
    text: >-
      The server gives one of the listed replies at each line of each transcript in `golden/contract/`.
    source: >-
      GDB manual, Remote Protocol: Packets. The sessions hold what LLDB and GDB send to connect, to read and
      write memory, and to run to a breakpoint.
    symptom: The debugger cannot connect, or its simplest session fails.

  - id: GOLDEN-02
    level: MUST
    title: The server's own sessions
    text: The server still gives the replies of each golden transcript that its manifest lists.
    source: The vendor's own recordings. A manifest that lists none is not bound.
    symptom: Behaviour that was recorded as right has changed.
