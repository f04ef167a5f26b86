# Verbs for scenarios that run the fixture kit. Its kernels and waypoints are in fixtures/kernels.cu.
version: 1
verbs:
  # A `reason` decides what a stop is for. Only without one does it have to be SIGTRAP.
  is_trap:
    takes: [told, reason]
    gives: told.kind == 'stopped' and (told.reason == reason if told.reason else told.signal == 5)

  is_hit:
    takes: [told]
    gives: is_trap(told, 'breakpoint')

  is_step:
    takes: [told]
    gives: is_trap(told, 'trace')

  # Resumes both targets, and expects the device to stop at a breakpoint that is already set.
  expect_hit:
    takes: [address]
    steps:
      - do: resume()
      - check: stop.kind == 'stopped'
        says: the device ran past a breakpoint
      - check: is_hit(stop)
        says: the device stopped, but not for a breakpoint
      - check: pc() == address
        says: the device stopped for a breakpoint, but its pc is not that of the one that was due
    gives: stop.thread

  # Runs to an address, leaves no breakpoint behind, and gives the thread that stopped.
  reach_address:
    takes: [address]
    steps:
      - clause: DEVICE-01
        steps:
          - do: break(address)
          - do: resume()
          - check: stop.kind == 'stopped'
            says: the device ran past a breakpoint
          - check: stop.signal == 5 or is_hit(stop)
            says: the device stopped, but not for the breakpoint
      - check: pc() == address
        clause: DEVICE-02
        says: the pc at a breakpoint is not its address
      - do: unbreak(address)
        clause: DEVICE-03
    gives: stop.thread or threads()[0]

  reach:
    takes: [waypoint]
    gives: reach_address(symbol(waypoint))

  # Steps one lane, and gives its new pc.
  step_lane:
    takes: [thread]
    steps:
      - let: before = pc(thread)
      - do: step(thread)
      - check: stop.kind == 'stopped'
        says: a step let the kernel run to its end
      - check: is_step(stop)
        says: a step was not reported as one
      - check: stop.thread in [thread, null]
        says: a step was reported for another thread
      - check: pc(thread) != before
        says: a step did not move its lane
    gives: pc(thread)

  # More steps than any compiler's code needs between two waypoints.
  step_limit:
    gives: "3000"

  # Runs the host to the plan's next `mark`. The device is left running.
  reach_mark:
    steps:
      - on: host
        steps:
          - do: step()
            if: pc() == symbol('mark')
          - do: break(symbol('mark'))
          - do: resume()
          - check: stop.kind == 'stopped' and pc() == symbol('mark')
            says: the host did not get to `mark`
          - do: unbreak(symbol('mark'))

  # Whether the device is a bare one with the kit in plain C, whose launch ends at `done`.
  has_done:
    gives: manifest().bare and has_symbol('done')

  # Lets the kernel finish, and stops the idle device while its results can still be read.
  finish_kernel:
    steps:
      - if: has_done()
        do: reach('done')
      - if: not has_done()
        steps:
          - do: reach_mark()
          - do: halt()
            clause: DEVICE-10

  # Runs to the end: of the host, or of a bare stub. It is a case's last step.
  finish_program:
    steps:
      - do: use('host')
        if: not manifest().bare
      - do: reach('done')
        if: has_done()
      - check: resume().kind == 'exited' and stop.status == 0
        if: not has_done()
        says: the program did not run to its normal end

  # Numbers of 32 bits from memory. `suffix` names an address space.
  words_in:
    takes: [address, count, suffix]
    steps:
      - let: data = read(address, 4 * count, suffix)
    gives: "[number(data[8 * i:8 * i + 8]) for i in range(count)]"

  results:
    takes: [count]
    gives: words_in(symbol('results'), count, '')

  release:
    steps:
      - do: write(symbol('released'), digits(1, 4))
        clause: DEVICE-20

  # The address at which the kit's kernels fault.
  nowhere:
    steps:
      - needs: not has_done()
        says: on a bus that firmware has to itself, any address may be mapped
    gives: "0x7ffffff0"

  needs_vcont:
    takes: [action]
    steps:
      - needs: action in split(ask('vCont?'), ';')
        says: the device lacks this action of `vCont`
