version: 1
profile: device
scenarios:
  - id: one-step
    title: A step moves a lane, and is reported as a step
    clauses: [DEVICE-08]
    kernel: walk 1 1
    steps:
      - do: step_lane(reach('first'))

  - id: three-steps
    title: Each of three steps in a row moves the lane, and is reported as a step
    clauses: [DEVICE-08]
    kernel: loop 1 4
    steps:
      - let: thread = reach('first')
      - let: own = lane_of(thread)
      - let: path = [step_lane(thread) for turn in range(3)]
      - check: len(set(path)) == 3
        says: steps through straight code came back to one pc
      - check: results(4)[own] == 0
        says: a step ran on to a later line

  - id: step-misses-nothing
    title: Steps land on each line and each function on the way, and skip a branch that is not taken
    clauses: [DEVICE-08]
    kernel: walk 1 1
    steps:
      - let: thread = reach('walk')
      - let: path = []
      - while: symbol('second') not in path and len(path) < step_limit()
        steps:
          - let: path = path + [step_lane(thread)]
      - for: address in [symbol('first'), line('load'), line('test'), line('store'), line('call'), symbol('second')]
        steps:
          - check: address in path
            says: the steps passed over this address, so one ran more than one instruction
      - check: symbol('never') not in path

  - id: step-has-effect
    title: Stepping over a store writes memory
    clauses: [DEVICE-08]
    kernel: walk 1 1
    steps:
      - let: thread = reach_address(line('store'))
      - let: count = 0
      - while: pc(thread) != symbol('second') and count < step_limit()
        steps:
          - do: step_lane(thread)
          - let: count = count + 1
      - check: results(1) == [0x11223344]
        says: the steps moved the pc without running the instructions

  - id: step-by-s
    title: The plain s packet steps as vCont does
    clauses: [DEVICE-08]
    kernel: loop 1 1
    steps:
      - let: next = step_lane(reach('first'))
      - let: thread = reach('first')
      - send: Hc{thread}
        expect: [OK, <empty>]
      - send: s
        optional: true
        expect: <stop>
      - check: (is_step(stop) or is_hit(stop)) and pc(thread) == next

  - id: step-onto-breakpoint
    title: A step that lands on a breakpoint stops before that instruction
    clauses: [DEVICE-08, DEVICE-04]
    kernel: loop 1 1
    steps:
      - let: next = step_lane(reach('first'))
      - let: thread = reach('first')
      - do: break(next)
      - do: step(thread)
      - check: (is_step(stop) or is_hit(stop)) and pc(thread) == next
      - clause: DEVICE-04
        steps:
          - do: expect_hit(next)
          - check: results(1) == [1]
            says: the breakpoint that the step landed on was passed over

  - id: step-after-interrupt
    title: An interrupted lane can be stepped
    clauses: [DEVICE-08]
    kernel: spin 1 1
    steps:
      - let: thread = reach('waiting')
      - do: go()
      - do: halt()
        clause: DEVICE-10
      - do: step_lane(thread)

  - id: continue-after-step
    title: A continue after a step is not another step
    clauses: [DEVICE-12]
    kernel: walk 1 4
    steps:
      - do: step_lane(reach('first'))
        clause: DEVICE-08
      - do: break(symbol('second'))
      - do: expect_hit(symbol('second'))

  - id: step-off-the-end
    title: Each step is answered, up to and over a kernel's last instruction
    clauses: [DEVICE-09]
    kernel: relay 1 1
    steps:
      - let: thread = reach('keep')
      - let: path = [null]
      # The kit in plain C never ends: it waits in `done`.
      - let: end = symbol('done') if has_done() else null
      - while: stop.kind != 'exited' and thread in threads() and try_register('pc', thread) not in [path[-1], null, end]
        steps:
          - let: path = path + [pc(thread)]
          - do: step(thread)
          - check: stop.kind != 'killed' and len(path) < step_limit()
      - do: finish_program()
        clause: DEVICE-12

  - id: step-idle
    title: A step of an idle device is answered
    clauses: [DEVICE-09]
    kernel: walk 1 1
    steps:
      - do: needs_vcont('s')
      - do: finish_kernel()
      - send: vCont;s:{threads()[0]}
        expect: [<stop>, <error>]
      - do: finish_program()
        clause: DEVICE-12

  - id: step-back
    title: bs undoes steps one by one, and their effect on memory
    clauses: [DEVICE-26]
    kernel: walk 1 1
    steps:
      - needs: supports('ReverseStep')
      - let: thread = reach_address(line('store'))
      - let: path = []
      - while: results(1) == [0] and len(path) < step_limit()
        steps:
          - let: path = [pc(thread)] + path
          - do: step_lane(thread)
            clause: DEVICE-08
      - do: ask('Hc{thread}')
      - for: address in path[:3]
        steps:
          - send: bs
            expect: <stop>
          - check: pc(thread) == address
          - check: results(1) == [0]
            says: the store was not undone

  - id: continue-back
    title: bc runs back to the latest hit of a breakpoint
    clauses: [DEVICE-26]
    kernel: loop 1 1
    steps:
      - needs: supports('ReverseContinue')
      - do: reach('loop')
      - let: thread = reach('second')
      - do: break(symbol('first'))
      - send: bc
        expect: <stop>
      - check: pc(thread) == symbol('first')
      - check: results(1) == [2]
        says: the device went back to another round than the last

  - id: continue-back-to-start
    title: bc with no breakpoint stops where history starts, and the kernel can run again
    clauses: [DEVICE-26]
    kernel: loop 1 1
    steps:
      - needs: supports('ReverseContinue')
      - do: reach('second')
      - send: bc
        expect: <stop>
      - do: finish_kernel()
      - check: results(1) == [3]
