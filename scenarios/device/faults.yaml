version: 1
profile: device
verbs:
  expect_fault:
    steps:
      - clause: DEVICE-14
        steps:
          - do: resume()
          - check: stop.kind == 'stopped'
            says: the kernel faulted, and the device did not stop
          - check: stop.reason not in ['trace', 'breakpoint', 'watchpoint']
          - check: stop.signal not in [0, 2, 17, 19]
            if: stop.reason != 'exception'
            says: the fault has neither its own signal nor `reason:exception`

  expect_bad_access:
    steps:
      - do: expect_fault()
      - check: stop.signal != 5
        if: stop.reason != 'exception'
        clause: DEVICE-14
        says: a bad access is reported as a bare SIGTRAP

scenarios:
  - id: fault-on-store
    title: A store to unmapped memory stops the device
    clauses: [DEVICE-14]
    kernel: bad_store 1 4
    steps:
      - do: expect_bad_access()

  - id: fault-on-load
    title: A load from unmapped memory, in a later block, stops the device
    clauses: [DEVICE-14]
    kernel: bad_load 3 4
    steps:
      - do: expect_bad_access()

  - id: fault-on-trap
    title: A trap instruction stops the device, and is no breakpoint
    clauses: [DEVICE-14]
    kernel: give_up 1 4
    steps:
      - do: expect_fault()

  - id: fault-during-step
    title: A fault is reported when it comes of stepping
    clauses: [DEVICE-14]
    kernel: bad_store 1 1
    steps:
      - let: thread = reach_address(line('fault'))
      - do: step(thread)
      - let: count = 0
      - while: is_step(stop) and pc(thread) != symbol('never')
        steps:
          - check: count < step_limit()
            says: the faulting instruction is reported as a step, again and again
          - do: step(thread)
          - let: count = count + 1
      - check: stop.kind == 'stopped'
      # Hardware may report a fault some instructions late.
      - do: expect_bad_access()
        if: is_step(stop)

  - id: fault-described
    title: A fault has a description
    clauses: [DEVICE-15]
    kernel: bad_store 1 4
    steps:
      - do: expect_fault()
      - check: stop.description
        says: the stop has no `description`

  - id: fault-names-lane
    title: A fault names the one lane that made it, at its line
    clauses: [DEVICE-15]
    kernel: bad_store 2 6
    steps:
      - let: culprit = reach('odd')
      - do: expect_fault()
      - check: stop.thread == culprit
        says: the stop names another lane than the one that faulted
      - check: pc() >= line('fault') and pc() < line('survived')
        says: the pc is not on the line that faulted

  - id: fault-inspected
    title: After a fault, the stop repeats, and registers and memory can be read
    clauses: [DEVICE-16, DEVICE-13]
    kernel: bad_store 1 4
    steps:
      - do: expect_fault()
      - let: told = [stop.signal, stop.thread, stop.reason]
      - check: stop.thread in threads() + [null]
      - check: try_read(pc(), 4) != null
        says: the code at the faulting pc cannot be read
      - check: peek(symbol('word')) == 0x11223344
      - send: "?"
        expect: <stop>
      - check: "[stop.signal, stop.thread, stop.reason] == told"
        clause: DEVICE-13
        says: asking again gives another stop than the fault

  - id: fault-continued
    title: A continue after a fault leads to a stop or an exit
    clauses: [DEVICE-16]
    kernel: bad_store 1 4
    steps:
      - do: expect_fault()
      # The fault may come again, or the host's runtime may return an error or abort.
      - do: resume_either()

  - id: fault-signal-passed
    title: A continue that passes the fault's signal back leads to a stop or an exit
    clauses: [DEVICE-16]
    kernel: bad_store 1 4
    steps:
      - do: needs_vcont('C')
      - do: expect_fault()
      - needs: stop.signal and stop.thread
        says: the fault has no signal to pass back
      - post: vCont;C{digits(stop.signal, 1)}:{stop.thread};c
      - do: resume_either()
