version: 1
profile: device
verbs:
  # Runs the host past this many marks of its plan, and stops the device.
  idle_at_mark:
    takes: [count]
    steps:
      - for: each in range(count)
        steps:
          - do: reach_mark()
      - do: halt()
        clause: DEVICE-10

scenarios:
  - id: run-to-end
    title: With no breakpoint, kernels run to the right result without a stop
    clauses: [DEVICE-12]
    plan: load kernels; launch kernels loop 2 4; sync; launch kernels loop 1 4; sync; mark
    steps:
      - do: finish_kernel()
      - check: results(9) == [6, 6, 6, 6, 3, 3, 3, 3, 0]
      - do: finish_program()

  - id: continue-by-c
    title: The plain c packet, which LLDB sends to resume every thread, runs to the next breakpoint
    clauses: [DEVICE-12]
    kernel: walk 1 1
    steps:
      - do: reach('first')
      - do: break(symbol('second'))
      - send: c
        expect: <stop>
      - check: pc() == symbol('second')

  - id: queued-kernels
    title: Kernels that are queued behind a stopped one wait, and then run
    clauses: [DEVICE-12]
    plan: load kernels; launch kernels walk 1 1; launch kernels loop 1 1; sync; mark
    steps:
      - do: await_module('kernels')
      - do: reach('second')
      - check: results(1) == [0x11223344]
      - do: finish_kernel()
      - check: results(1) == [0x11223344 + 3]

  - id: interrupt-kernel
    title: An interrupt stops a kernel that never ends, which can then go on
    clauses: [DEVICE-10]
    kernel: spin 1 4
    steps:
      - let: thread = reach('first')
      - do: go()
      - do: halt()
      - check: stop.kind == 'stopped'
      - check: thread in threads()
        says: the interrupted kernel's lane is not listed
      - do: release()
      - do: finish_program()
        clause: DEVICE-12

  - id: interrupt-again
    title: Each of several interrupts gets one stop
    clauses: [DEVICE-10]
    kernel: spin 1 4
    steps:
      - do: reach('first')
      - for: turn in range(5)
        steps:
          - do: go()
          - do: halt()
          - check: stop.kind == 'stopped'
          - check: peek(symbol('word')) == 0x11223344
            says: the reply after an interrupt belongs to another request

  - id: interrupt-idle
    title: An interrupt stops a device that has no work
    clauses: [DEVICE-10]
    plan: mark
    steps:
      - do: go()
      - do: halt()
      - check: stop.kind in ['stopped', 'library']
      - do: finish_program()
        clause: DEVICE-12

  - id: interrupt-races-breakpoint
    title: An interrupt that crosses a breakpoint's stop gives one stop, and the hit is not lost
    clauses: [DEVICE-10, DEVICE-04]
    kernel: walk 1 1
    steps:
      - let: thread = reach('first')
      - do: break(symbol('second'))
      - do: go()
      - do: halt()
      # A server may keep an interrupt that came too late for the next resume.
      - for: turn in range(2)
        steps:
          - do: resume()
            if: stop.kind == 'stopped' and pc(thread) != symbol('second')
      - check: stop.kind == 'stopped' and pc(thread) == symbol('second')
        clause: DEVICE-04

  - id: interrupt-signal
    title: An interrupted kernel reports SIGINT or SIGSTOP, and not its last stop
    clauses: [DEVICE-11]
    kernel: spin 1 4
    steps:
      - do: reach('first')
      - do: go()
      - do: halt()
        clause: DEVICE-10
      # GDB and Linux number SIGSTOP differently.
      - check: stop.signal in [2, 17, 19]
      - check: stop.reason not in ['breakpoint', 'trace', 'watchpoint', 'exception']

  - id: interrupt-while-stopped
    title: An interrupt that comes while the device is stopped is dropped
    clauses: [DEVICE-11]
    kernel: walk 1 1
    steps:
      - do: reach('first')
      - raw: "{unhex('03')}"
      - do: break(symbol('second'))
      - do: expect_hit(symbol('second'))

  - id: stop-repeats
    title: Asking again gives the same breakpoint stop, and then the same step
    clauses: [DEVICE-13]
    kernel: walk 1 4
    steps:
      - let: thread = reach('first')
      - for: turn in range(2)
        steps:
          - let: told = [stop.signal, stop.thread, stop.reason, pc(thread)]
          - send: "?"
            expect: <stop>
          - check: "[stop.signal, stop.thread, stop.reason, pc(thread)] == told"
            says: asking again gives another stop
          - do: step(thread)

  - id: still-while-host-runs
    title: Resuming the host does not resume the device
    clauses: [DEVICE-13]
    kernel: crowd 1 4
    steps:
      - let: thread = reach('first')
      - let: counts = results(4)
      - on: host
        clause: DEVICE-27
        steps:
          - do: halt()
          - do: go()
          - do: halt()
      - check: results(4) == counts
        says: lanes went on counting while the device was stopped
      - check: pc(thread) == symbol('first')

  - id: idle-thread
    title: An idle device lists a thread, and its stop names one that is listed
    clauses: [DEVICE-17]
    plan: load kernels; mark; launch kernels walk 1 4; sync; mark; launch kernels walk 1 4; sync; unload kernels; mark
    each: {at-first: 0, before-kernels: 1, between-kernels: 2, after-kernels: 3}
    steps:
      - do: idle_at_mark(it)
      - send: qfThreadInfo
        expect: /m.+/
        says: the idle device lists no thread
      - check: stop.thread in threads() + [null]

  - id: idle-thread-after-lanes
    title: Once the lanes that it showed have gone, each list of threads still has one
    clauses: [DEVICE-17]
    kernel: walk 1 4
    steps:
      - do: reach('first')
      - do: threads()
      - do: finish_kernel()
      - let: listed = threads()
      - check: len(listed) > 0 and stop.thread in listed + [null]
      - send: jThreadsInfo
        expect: [<json>, <empty>]
      - check: sorted([entry.tid for entry in body]) == sorted(listed)
        if: reply

  - id: idle-pc
    title: An idle device's thread has a pc that points at readable memory
    clauses: [DEVICE-18]
    kernel: walk 1 1
    steps:
      - do: finish_kernel()
      - check: try_read(pc(), 4) != null
        says: the memory at the idle thread's pc cannot be read
