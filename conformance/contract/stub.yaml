name: stub
about: >-
  Registers, memory, breakpoints and steps of a bare stub that runs its own firmware. It needs no fixture, and its
  cases test the clauses of `device`.
core: [DEVICE-01, DEVICE-08, DEVICE-19, DEVICE-23]
clauses: []
