version: 1
profile: lanes
verbs:
  # Steps a lane until it comes to `second`. `others` is what the vCont says of the other threads.
  step_to_second:
    takes: [thread, others]
    steps:
      - let: count = 0
      - while: pc(thread) != symbol('second')
        steps:
          - check: count < step_limit()
            says: the lane does not get past the barrier
          - send: vCont;s:{thread}{others}
            expect: <stop>
          - let: count = count + 1

scenarios:
  - id: branch-arm
    title: A breakpoint in one arm of a branch stops the lanes that took it
    clauses: [LANES-12]
    kernel: diverge 1 6
    each: {even: [even, [0, 2, 4]], odd: [odd, [1, 3, 5]]}
    steps:
      - let: missing = it[1]
      - while: missing
        steps:
          - let: seen = [each.lane for each in arrivals(it[0])]
          - check: lane(stop.thread) in missing
            says: the stop names a lane that did not take this arm
          - let: missing = [index for index in missing if index not in seen]

  - id: both-arms
    title: With a breakpoint in each arm, the warp stops in both
    clauses: [LANES-12]
    kernel: diverge 1 2
    steps:
      - let: due = [symbol('even'), symbol('odd')]
      - do: "[break(address) for address in due]"
      - while: due
        steps:
          - do: resume()
          - check: stop.kind == 'stopped' and pc() in due
          - check: lane(stop.thread) == (0 if pc() == symbol('even') else 1)
          - do: unbreak(pc())
          - let: due = [address for address in due if address != pc()]

  - id: inactive-key
    title: The lane that stops in an arm is not called inactive, though it was masked off before
    clauses: [LANES-12]
    kernel: diverge 1 2
    steps:
      - needs: stop_of(reach('first')).keys.simd
        says: the device does not give the fork's keys
      - let: due = [symbol('even'), symbol('odd')]
      - while: due
        steps:
          - do: "[break(address) for address in due]"
          - do: resume()
          - check: not stop.keys.inactive and not stop_of(stop.thread).keys.inactive
            says: the lane that hit the breakpoint is called inactive
          - do: "[unbreak(address) for address in due]"
          - check: pc() in due
          - let: due = [address for address in due if address != pc()]

  - id: masked-lanes-claim-no-hit
    title: Lanes that took the other arm do not report the breakpoint, unless as inactive
    clauses: [LANES-09]
    kernel: diverge 1 4
    steps:
      - let: masked = [each.thread for each in warp_at('first') if each.lane % 2 == 0]
      - do: reach('odd')
      - do: needs_thread_stops()
      - for: own in [stop_of(thread) for thread in masked if thread in threads()]
        steps:
          - check: own.reason != 'breakpoint' or own.keys.inactive
            says: a lane reports a breakpoint in the arm that it did not take

  - id: lanes-meet-again
    title: After stops in both arms, each lane comes to the join with its own result
    clauses: [LANES-08, DEVICE-12]
    kernel: diverge 1 4
    steps:
      - do: step_lane(reach('odd'))
      - check: sorted([each.lane for each in census('second', 4)]) == range(4)
      - check: results(4) == [2, 1, 2, 1]
        clause: DEVICE-12

  - id: step-inactive-lane
    title: Steps of a lane that waits for the other arm are answered, and leave the results right
    clauses: [LANES-13]
    kernel: diverge 1 4
    each: {in-even-arm: [even, 1], in-odd-arm: [odd, 0]}
    steps:
      - do: needs_vcont('s')
      - let: waiting = [each.thread for each in warp_at('first') if each.lane % 2 == it[1]][0]
      - do: reach(it[0])
      - needs: waiting in threads()
        says: the device lists only active lanes
      - for: turn in range(3)
        steps:
          - send: vCont;s:{waiting}
            expect: [<stop>, <error>]
      - do: finish_kernel()
      - check: results(4) == [2, 1, 2, 1]

  - id: step-through-branch
    title: A lane that is stepped through a branch enters its own arm, and the results stay right
    clauses: [LANES-12]
    kernel: diverge 1 2
    steps:
      - let: thread = [each.thread for each in warp_at('first') if each.lane == 1][0]
      - let: count = 0
      - while: thread in threads() and pc(thread) != symbol('odd')
        steps:
          - check: count < step_limit()
            says: the lane never came to its arm
          - do: step(thread)
          - let: count = count + 1
      - do: finish_kernel()
      - check: results(2) == [2, 1]

  - id: step-across-barrier
    title: A lane steps across a barrier while the other threads are continued
    clauses: [LANES-14]
    kernel: meet 1 67
    steps:
      - do: needs_vcont('s')
      - do: step_to_second(reach('first'), ';c')
      - check: results(1) == [2]
        says: the lane passed the barrier before the block's last lane had come to it

  - id: lone-step-across-barrier
    title: A lane steps across a barrier with no other thread resumed
    clauses: [LANES-15, LANES-14]
    kernel: meet 1 67
    steps:
      - do: needs_vcont('s')
      - do: step_to_second(reach('first'), '')
      - check: results(1) == [2]
        clause: LANES-14
        says: the lane passed the barrier before the block's last lane had come to it

  - id: barrier-holds
    title: Stops and interrupts let no lane past a barrier that one lane has yet to reach
    clauses: [LANES-14]
    kernel: straggle 1 67
    steps:
      - do: break(symbol('second'))
      - for: turn in range(3)
        steps:
          - do: break(symbol('waiting'))
          - do: expect_hit(symbol('waiting'))
          - do: unbreak(symbol('waiting'))
          - do: go()
          - do: halt()
      - do: release()
      - do: expect_hit(symbol('second'))

  - id: lanes-at-barrier
    title: Lanes that wait at a barrier stay listed, each with a pc in the code
    clauses: [LANES-14]
    kernel: straggle 1 67
    steps:
      - let: early = reach('first')
      - needs: lane_of(early) < 64
        says: the late lane's own warp came first
      - do: reach('waiting')
      - check: early in threads()
        says: a lane that waits at the barrier is no longer listed
      - check: try_read(pc(early), 4) != null and pc(early) != symbol('first')
