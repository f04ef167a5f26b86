version: 1
profile: lanes
verbs:
  claiming_hit:
    steps:
      - do: needs_thread_stops()
    gives: "[thread for thread in threads() if stop_of(thread).reason == 'breakpoint']"

  # Each thread's pc and the counters of `crowd` are read twice, and must not have changed.
  expect_snapshot:
    takes: [count]
    steps:
      - let: counts = results(count)
      - let: pcs = every_pc()
      - do: let_run()
      - check: every_pc() == pcs
        says: lanes moved while the device was stopped
      - check: results(count) == counts
        says: lanes went on counting while the device was stopped

scenarios:
  - id: lockstep
    title: The lanes of a warp reach a breakpoint together
    clauses: [LANES-17]
    kernel: walk 1 4
    steps:
      - do: warp_at('first')

  - id: breakpoint-in-each-warp
    title: Each of many warps stops at a breakpoint
    clauses: [LANES-08]
    kernel: walk 1 160
    steps:
      - do: expect_visitors('second', range(160))

  - id: breakpoint-in-each-block
    title: Each block stops at a breakpoint, those that start late too
    clauses: [LANES-08]
    kernel: walk 20 2
    steps:
      - do: expect_visitors('first', range(40))

  - id: breakpoint-in-uneven-loop
    title: Lanes that leave a loop at different times each stop once a round
    clauses: [LANES-08]
    kernel: stairs 1 3
    steps:
      - do: expect_visitors('first', [0, 1, 1, 2, 2, 2])

  - id: breakpoint-after-early-exit
    title: Lanes that have returned do not stop at a later breakpoint
    clauses: [LANES-08]
    kernel: leave 1 6
    steps:
      - do: expect_visitors('first', [0, 2, 4])

  - id: each-lane-reports-hit
    title: Each active lane of the warp reports the breakpoint
    clauses: [LANES-09]
    kernel: walk 1 4
    steps:
      - do: needs_thread_stops()
      - for: each in warp_at('first')
        steps:
          - check: is_hit(stop_of(each.thread))
            says: a lane at the breakpoint has no stop reason

  - id: other-warps-report-no-hit
    title: Lanes that are elsewhere do not report the breakpoint
    clauses: [LANES-09]
    kernel: crowd 1 67
    steps:
      - do: reach('first')
      - for: thread in claiming_hit()
        steps:
          - check: pc(thread) == symbol('first')
            says: a lane reports a breakpoint that it does not stand on

  - id: no-stale-hit
    title: After one lane is stepped, the lanes that moved with it do not report the old breakpoint
    clauses: [LANES-09]
    kernel: walk 1 4
    steps:
      - do: step(warp_at('first')[0].thread)
      - check: len([thread for thread in claiming_hit() if pc(thread) != symbol('first')]) == 0

  - id: step-one-lane
    title: Stepping a lane other than the one that stopped moves it, and its warp at most as far
    clauses: [LANES-10]
    kernel: walk 1 4
    steps:
      - let: lanes = [each.thread for each in warp_at('first')]
      - let: next = step_lane([thread for thread in lanes if thread != stop.thread][-1])
      - for: thread in lanes
        steps:
          - check: pc(thread) in [symbol('first'), next]

  - id: step-whole-warp
    title: One vCont that steps each lane of a warp runs one instruction
    clauses: [LANES-10]
    kernel: loop 1 4
    steps:
      - do: needs_vcont('s')
      - let: next = step_lane(warp_at('first')[0].thread)
      - do: step_off(symbol('first'))
      - let: lanes = [each.thread for each in warp_at('first')]
      - send: vCont{join([';s:{thread}' for thread in lanes])}
        expect: <stop>
      - check: stop.thread in lanes and pc() == next
        says: the warp did not move by one instruction
      - for: thread in lanes
        steps:
          - check: pc(thread) in [symbol('first'), next]

  - id: step-in-other-warp
    title: A step of a lane in another warp moves that warp, and not the one that stopped
    clauses: [LANES-10]
    kernel: crowd 1 128
    steps:
      - let: stopped = reach('first')
      - let: others = [each[0] for each in every_pc() if each[1] not in [symbol('first'), null]]
      - needs: len(threads()) >= 128 and others
        says: the device lists only the warp that stopped
      - do: step_lane(others[-1])
      - check: pc(stopped) == symbol('first')

  - id: step-leaves-other-warps
    title: Steps of one lane do not let the rest of its block run
    clauses: [LANES-10]
    kernel: crowd 1 128
    steps:
      - let: thread = reach('first')
      - let: counts = results(128)
      - for: turn in range(3)
        steps:
          - do: step_lane(thread)
      - check: results(128)[-1] == counts[-1]
        says: the block's last lane went on counting

  - id: step-two-warps
    title: One vCont that steps lanes of two warps stops on one of them
    clauses: [LANES-10]
    kernel: crowd 1 128
    steps:
      - do: needs_vcont('s')
      - let: pair = [reach('first'), sorted(threads())[-1]]
      - let: before = object([[thread, pc(thread)] for thread in pair])
      - let: count = results(1)
      - send: vCont;s:{pair[0]};s:{pair[1]}
        expect: <stop>
      - check: stop.thread in pair and is_step(stop)
      - check: pc() != before[stop.thread]
      - check: results(1) == count
        says: the step ran on for a whole round of the loop

  - id: continue-one-lane
    title: Continuing one lane takes it to its next breakpoint
    clauses: [LANES-11]
    kernel: walk 1 4
    steps:
      - do: needs_vcont('c')
      - let: thread = warp_at('first')[-1].thread
      - do: break(symbol('second'))
      - send: vCont;c:{thread}
        expect: <stop>
      - check: pc(thread) == symbol('second')

  - id: continue-by-c
    title: A plain `c` takes every lane to its next breakpoint
    clauses: [LANES-11]
    kernel: meet 1 67
    steps:
      - do: reach('first')
      - do: threads()
      - do: break(symbol('second'))
      - send: c
        expect: <stop>
      - check: pc() == symbol('second')

  - id: continue-each-lane-by-name
    title: Continuing with every thread named runs the block through a barrier
    clauses: [LANES-11]
    kernel: meet 1 67
    steps:
      - do: needs_vcont('c')
      - do: reach('first')
      - do: break(symbol('second'))
      - send: vCont{join([';c:{thread}' for thread in threads()])}
        expect: <stop>
      - check: pc() == symbol('second')

  - id: snapshot-at-breakpoint
    title: When one lane hits a breakpoint, the busy warps of each block stop too
    clauses: [LANES-16]
    kernel: crowd 2 72
    steps:
      - do: reach('first')
      - do: expect_snapshot(144)

  - id: snapshot-at-interrupt
    title: An interrupt stops each busy warp
    clauses: [LANES-16]
    kernel: crowd 1 72
    steps:
      - do: reach('first')
      - do: go()
      - do: halt()
        clause: DEVICE-10
      - do: expect_snapshot(72)
