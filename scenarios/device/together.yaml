version: 1
profile: device
verbs:
  # With a plan that launches `spin` and then marks: leaves the host at the mark, and the device in the loop.
  stop_both:
    steps:
      - clause: DEVICE-27
        steps:
          - do: reach_mark()
          - do: halt()
          - do: break(symbol('waiting'))
          - do: go()
          - receive: <stop>
            says: the device does not run while the host is stopped
          - check: pc() == symbol('waiting')
          - do: unbreak(symbol('waiting'))

  expect_device_end:
    steps:
      - check: resume_either().kind in ['exited', 'killed', 'closed']
        clause: DEVICE-29
        says: the device outlives its host

  # Kills the current target, and hangs up as a debugger does.
  kill_target:
    steps:
      - send: k
        expect: [<exit>, <closed>, OK]
      - do: disconnect()

scenarios:
  - id: host-breakpoint-in-flight
    title: The host stops at a breakpoint while a kernel runs, and the device then runs without it
    clauses: [DEVICE-27]
    plan: load kernels; launch kernels spin 1 4; mark; sync
    steps:
      - do: stop_both()
      - check: pc() == symbol('mark')
        on: host
        says: the host moved when the device was resumed
      - do: release()
      - do: finish_program()

  - id: host-step-in-flight
    title: The host is read and stepped while the device runs
    clauses: [DEVICE-27]
    plan: load kernels; launch kernels spin 1 4; mark; sync
    steps:
      - do: stop_both()
      - do: go()
      - on: host
        steps:
          - check: peek(symbol('parcel')) == 0x01020304
          - do: step()
          - check: stop.signal == 5 and pc() != symbol('mark')
      - do: release()
      - do: finish_program()

  - id: host-interrupt-in-flight
    title: A host that waits for a kernel is interrupted, and later finishes its wait
    clauses: [DEVICE-27]
    plan: load kernels; launch kernels spin 1 4; mark; sync
    steps:
      - do: stop_both()
      - do: go()
      - on: host
        steps:
          - do: go()
          - do: halt()
          - check: stop.kind == 'stopped'
      - do: release()
      - do: finish_program()

  - id: interrupt-both
    title: Interrupts on both connections at once give each its one stop
    clauses: [DEVICE-27, DEVICE-10]
    plan: load kernels; launch kernels spin 1 4; mark; sync
    steps:
      - do: stop_both()
      - do: go()
      - on: host
        steps:
          - do: go()
          - raw: "{unhex('03')}"
      - do: halt()
        clause: DEVICE-10
      - receive: <stop>
        on: host
      - do: release()
      - do: finish_program()

  - id: host-stack-at-device-stop
    title: The host's stack and variables can be read while the device is at a breakpoint
    clauses: [DEVICE-27]
    kernel: walk 1 4
    steps:
      - let: thread = reach('first')
      - on: host
        steps:
          - check: try_read(sp(), 16) != null
          - check: peek(symbol('parcel')) == 0x01020304
      - check: pc(thread) == symbol('first')

  - id: host-stops-with-device
    title: A running host stops when the device hits a breakpoint
    clauses: [DEVICE-28]
    # Requests on two connections may overtake each other, so it is the launch that shows the host to be running.
    plan: load kernels; mark; launch kernels walk 1 4; sync
    steps:
      - do: reach_mark()
      - do: halt()
        clause: DEVICE-10
      - do: break(symbol('second'))
      - do: go()
        on: host
      - do: go()
      - receive: <stop>
        clause: DEVICE-01
      - receive: <stop>
        on: host

  - id: host-exit
    title: The device ends when the host exits, and the host keeps its status
    clauses: [DEVICE-29]
    plan: load kernels; launch kernels walk 1 4; sync; exit 7
    steps:
      - on: host
        steps:
          - do: resume()
          - check: stop.kind == 'exited' and stop.status == 7
      - do: expect_device_end()

  - id: host-exit-in-flight
    title: The device ends when the host exits with a kernel in flight
    clauses: [DEVICE-29]
    plan: load kernels; launch kernels spin 1 4; mark; exit 7
    each: {device-running: true, device-stopped: false}
    steps:
      - do: stop_both()
      - do: go()
        if: it
      - on: host
        steps:
          - do: go()
          - receive: <exit>
          - check: stop.status == 7
      - do: expect_device_end()

  - id: host-dies-in-flight
    title: The device ends when a signal ends the host
    clauses: [DEVICE-29]
    plan: load kernels; launch kernels spin 1 4; mark; die
    steps:
      - do: stop_both()
      - on: host
        steps:
          - do: resume()
          - check: stop.kind == 'killed' and stop.signal == 9
      - do: expect_device_end()

  - id: kill-host
    title: The device ends when the debugger kills the host
    clauses: [DEVICE-29]
    plan: load kernels; launch kernels spin 1 4; mark; sync
    each: {device-running: true, device-stopped: false}
    steps:
      - do: stop_both()
      - do: go()
        if: it
      - do: kill_target()
        on: host
      - do: expect_device_end()

  - id: detach-host
    title: The device ends after the host is detached with a kernel stopped
    clauses: [DEVICE-29]
    kernel: walk 1 4
    steps:
      - do: reach('first')
      - on: host
        steps:
          - send: D
            expect: OK
          - do: disconnect()
      - do: expect_device_end()

  - id: detach-device
    title: The program runs to its end after the device is detached at a breakpoint
    clauses: [DEVICE-30]
    plan: load kernels; launch kernels walk 1 4; sync; load extra; launch extra visit 1 4; sync
    steps:
      - do: await_module('kernels')
      - do: reach('first')
      - send: D
        expect: [OK, <error>]
      - do: disconnect()
        if: reply == 'OK'
      - do: finish_program()

  - id: kill-device
    title: k on the device is answered, and the host can still be killed
    clauses: [DEVICE-30]
    plan: load kernels; launch kernels spin 1 4; mark; sync
    steps:
      - do: stop_both()
      - do: kill_target()
      - do: kill_target()
        on: host

  - id: vkill-device
    title: vKill on the device is answered
    clauses: [DEVICE-30]
    kernel: spin 1 4
    steps:
      - do: reach('first')
      - send: vKill;{fields(ask('qProcessInfo')).pid or 1}
        optional: true
        expect: [OK, <error>]

  - id: hang-up-on-device
    title: The program ends after the client hangs up on a stopped device
    clauses: [DEVICE-31]
    kernel: walk 1 4
    steps:
      - do: reach('first')
      - do: disconnect()
      # Its kernel may have been abandoned, so the program may fail.
      - do: resume_either()
        on: host
