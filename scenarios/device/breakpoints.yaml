version: 1
profile: device
scenarios:
  - id: breakpoint-at-function
    title: A breakpoint that is set before the launch stops the kernel
    clauses: [DEVICE-01]
    kernel: walk 1 4
    steps:
      - do: break(symbol('first'))
      - do: resume()
      - check: stop.kind == 'stopped'
        says: the kernel ran past the breakpoint
      - check: is_hit(stop)
        says: the stop is not reported as a breakpoint

  - id: breakpoint-at-entry
    title: A breakpoint on a kernel's very first instruction is hit
    clauses: [DEVICE-01]
    kernel: walk 1 4
    steps:
      - do: break(symbol('walk'))
      - do: expect_hit(symbol('walk'))

  - id: breakpoint-in-running-kernel
    title: A breakpoint that is set in an interrupted kernel is hit
    clauses: [DEVICE-01]
    kernel: spin 1 4
    steps:
      - do: reach('first')
      - do: go()
      - do: halt()
        clause: DEVICE-10
      - do: break(symbol('waiting'))
      - do: expect_hit(symbol('waiting'))

  - id: breakpoints-in-order
    title: Several breakpoints are hit in the order of the code, and one off the path is not
    clauses: [DEVICE-01]
    kernel: walk 1 1
    steps:
      - let: path = [symbol('first'), line('store'), symbol('second')]
      - for: address in [symbol('never'), path[2], path[0], path[1]]
        steps:
          - do: break(address)
      - for: address in path
        steps:
          - do: expect_hit(address)
          - do: unbreak(address)
      - do: finish_program()

  - id: breakpoints-in-one-packet
    title: jMultiBreakpoint sets and clears device breakpoints
    clauses: [DEVICE-01, DEVICE-03]
    kernel: walk 1 1
    steps:
      - needs: supports('jMultiBreakpoint')
      - let: early = '0,{symbol('first')},{kind()}'
      - let: late = '0,{symbol('second')},{kind()}'
      - let: request = object([['breakpoint_requests', ['Z{early}', 'Z{late}', 'z{early}']]])
      - send: jMultiBreakpoint:{escape(request)}
        shape: {results: [string]}
      - check: body.results == ['OK', 'OK', 'OK']
      - do: expect_hit(symbol('second'))

  - id: pc-at-breakpoint
    title: At a breakpoint the pc is its address, and the line has not run
    clauses: [DEVICE-02]
    kernel: walk 1 1
    steps:
      - do: break(line('store'))
      - do: resume()
      - check: stop.kind == 'stopped'
        clause: DEVICE-01
      - check: pc() == line('store')
        says: the pc at a breakpoint is not its address
      - check: results(1) == [0]
        says: the line under the breakpoint has already run

  - id: instruction-under-breakpoint-runs
    title: The instructions under breakpoints run once when the kernel goes on
    clauses: [DEVICE-02, DEVICE-12]
    kernel: walk 1 1
    steps:
      - for: address in [symbol('first'), line('load'), line('store')]
        steps:
          - do: reach_address(address)
      - do: reach('second')
      - check: results(1) == [0x11223344]
        says: the kernel's result was changed by its breakpoints

  - id: breakpoint-removed-before-hit
    title: A breakpoint that is removed before the launch is not hit, and another still is
    clauses: [DEVICE-03]
    kernel: walk 1 4
    steps:
      - do: break(symbol('first'))
      - do: break(symbol('second'))
      - do: unbreak(symbol('first'))
      - do: expect_hit(symbol('second'))

  - id: breakpoint-removed-after-hit
    title: A breakpoint in a loop that is removed at its first hit is not hit again
    clauses: [DEVICE-03]
    kernel: loop 1 1
    steps:
      - do: break(symbol('second'))
      - do: reach('first')
      - do: expect_hit(symbol('second'))
      - check: results(1) == [3]

  - id: breakpoint-outlasts-hit
    title: A breakpoint that is left in place is hit again, at once or in the next round
    clauses: [DEVICE-04]
    kernel: loop 1 1
    steps:
      - do: break(symbol('first'))
      - do: expect_hit(symbol('first'))
        clause: DEVICE-01
      - do: expect_hit(symbol('first'))

  - id: breakpoint-in-loop
    title: Stepping off a breakpoint and setting it again gives a hit in each round
    clauses: [DEVICE-04]
    kernel: loop 1 1
    steps:
      - let: address = symbol('first')
      - do: break(address)
      - for: round in range(3)
        steps:
          - let: thread = expect_hit(address)
          - check: results(1) == [round]
            says: the hit is in the wrong round of the loop
          - do: unbreak(address)
          - do: step(thread)
          - do: break(address)
      - do: finish_program()

  - id: continue-on-breakpoint
    title: A lane that is continued on a breakpoint stops there again at once
    clauses: [DEVICE-32]
    kernel: loop 1 1
    steps:
      - needs: false not in [it.should_step_over_breakpoints_on_resume for it in connections()]
        says: the plugin has told its client that it steps off a breakpoint itself
      - do: reach('first')
      - do: break(symbol('first'))
      - for: attempt in range(2)
        steps:
          - do: expect_hit(symbol('first'))
          - check: results(1) == [0]
            says: the server stepped over the breakpoint by itself, and stopped in a later round

  - id: breakpoint-outlasts-kernel
    title: A breakpoint that one kernel never reaches is hit by the next
    clauses: [DEVICE-04]
    plan: load kernels; launch kernels walk 1 1; sync; launch kernels relay 1 1; sync
    steps:
      - do: await_module('kernels')
      - do: break(symbol('keep'))
      - do: reach('second')
      - do: expect_hit(symbol('keep'))

  - id: breakpoint-hidden
    title: Code reads the same with a breakpoint in it, before and at the hit
    clauses: [DEVICE-05]
    kernel: walk 1 1
    steps:
      - let: address = symbol('first')
      - let: own = read(address, 16)
      - do: break(address)
      - check: read(address, 16) == own
        says: a read shows the breakpoint
      - check: read(address + 1, 2) == own[2:6]
        says: a read that starts inside the breakpoint shows it
      - do: expect_hit(address)
        clause: DEVICE-01
      - check: read(address, 16) == own
        says: a read shows the breakpoint that was hit
      - do: unbreak(address)
      - check: read(address, 16) == own
        clause: DEVICE-03
        says: removing the breakpoint did not restore the code

  - id: breakpoint-set-twice
    title: One z0 clears a breakpoint that was set twice
    clauses: [DEVICE-06]
    kernel: walk 1 1
    steps:
      - do: break(symbol('first'))
      - do: break(symbol('first'))
      - do: unbreak(symbol('first'))
      - do: break(symbol('second'))
      - do: expect_hit(symbol('second'))

  - id: breakpoint-removed-twice
    title: A spare z0 leaves the code alone, and the breakpoint can be set again
    clauses: [DEVICE-06]
    kernel: walk 1 1
    steps:
      - let: address = symbol('first')
      - do: break(address)
      - do: unbreak(address)
      - send: z0,{address},{kind()}
        expect: [OK, <error>]
      - check: read(address, 16) == code('first', 16)
      - do: break(address)
      - do: expect_hit(address)

  - id: write-keeps-breakpoint
    title: A breakpoint is still hit after its code is written again
    clauses: [DEVICE-07]
    kernel: walk 1 1
    steps:
      - let: address = symbol('first')
      - do: break(address)
      - needs: ask('M{address},10:{code('first', 16)}') == 'OK'
        says: the device's code cannot be written
      - do: expect_hit(address)
      - do: unbreak(address)

  - id: write-under-breakpoint-stays
    title: Bytes that are written under a breakpoint are read back, before and after z0
    clauses: [DEVICE-07]
    kernel: walk 1 1
    steps:
      - let: address = symbol('never')
      - let: patch = code('walk', 16)
      - do: break(address)
      - needs: ask('M{address},10:{patch}') == 'OK'
        says: the device's code cannot be written
      - check: read(address, 16) == patch
      - do: unbreak(address)
      - check: read(address, 16) == patch
        says: z0 put the old bytes back

  - id: hardware-breakpoint
    title: A hardware breakpoint is hit, does not hinder a write, and can be removed
    clauses: [DEVICE-01, DEVICE-03]
    kernel: loop 1 1
    steps:
      - let: address = symbol('first')
      - needs: ask('Z1,{address},{kind()}') == 'OK'
        says: the device has no hardware breakpoints
      - send: M{address},10:{code('first', 16)}
        expect: [OK, <error>]
      - do: expect_hit(address)
      - clause: DEVICE-03
        steps:
          - send: z1,{address},{kind()}
            expect: OK
          - do: finish_program()
