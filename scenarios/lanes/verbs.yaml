version: 1
verbs:
  # Which lane of the grid a thread is, at a waypoint.
  lane_of:
    takes: [thread]
    steps:
      - let: found = lane(thread)
      - check: found != null
        clause: DEVICE-23
        says: no register holds the tag that the lane passed to its waypoint
    gives: found

  # A thread's own stop reply, or null if the device lacks the packet.
  stop_of:
    takes: [thread]
    gives: parse_stop(ask('qThreadStopInfo{thread}'))

  needs_thread_stops:
    steps:
      - needs: stop_of(threads()[0])
        says: the device lacks qThreadStopInfo

  standing_at:
    takes: [address]
    gives: "[thread for thread in threads() if try_register('pc', thread) == address]"

  # The lanes at a waypoint, each as `thread` and `lane`. A warp's unused and masked-off slots are left out.
  lanes_at:
    takes: [address]
    steps:
      - let: active = [thread for thread in standing_at(address) if not stop_of(thread).keys.inactive]
      - let: all = [object([['thread', thread], ['lane', lane(thread)]]) for thread in active]
      - let: found = [each for each in all if each.lane != null]
      - check: len(set([each.lane for each in found])) == len(found)
        clause: LANES-01
        says: two threads have the same lane's registers
    gives: found

  # Steps each lane off an address, however many of them one step moves.
  step_off:
    takes: [address]
    steps:
      - for: thread in standing_at(address)
        steps:
          - if: try_register('pc', thread) == address
            check: step(thread).kind == 'stopped'
            clause: DEVICE-08
            says: the program ran to its end in one step

  # Runs until more lanes come to a waypoint, and gives them.
  arrivals:
    takes: [waypoint]
    steps:
      - let: address = symbol(waypoint)
      - do: step_off(address)
      - do: break(address)
      - do: resume()
      - check: stop.kind == 'stopped' and pc() == address
        says: some lanes never stopped at the breakpoint, or were never listed there
      - do: unbreak(address)
      - let: found = lanes_at(address)
      - check: len(found) > 0
        clause: LANES-01
        says: no listed thread is a lane at the breakpoint
    gives: found

  # The first `count` arrivals at a waypoint.
  census:
    takes: [waypoint, count]
    steps:
      - let: seen = []
      - while: len(seen) < count
        steps:
          - let: seen = seen + arrivals(waypoint)
    gives: seen

  # Checks that exactly these lanes come to a waypoint before the program ends.
  expect_visitors:
    takes: [waypoint, wanted]
    steps:
      - check: sorted([each.lane for each in census(waypoint, len(wanted))]) == wanted
        says: the lanes that were seen at the breakpoint are not those that the kernel sends there
      - do: step_off(symbol(waypoint))
      - do: break(symbol(waypoint))
      - do: finish_program()

  # Runs to a waypoint, and gives the lanes there, for a case that needs more than one.
  warp_at:
    takes: [waypoint]
    steps:
      - do: reach(waypoint)
      - let: found = lanes_at(symbol(waypoint))
      - check: len(found) > 1
        if: has_lanes()
        clause: LANES-17
        says: >-
          only one thread is at the breakpoint. If the device's threads are whole waves or plain cores, the profile
          `lanes` is not for it
      - needs: len(found) > 1
        says: the manifest does not claim `lanes`, and the device's threads are not lanes in lockstep
    gives: found

  # Whether the manifest claims that the device's threads are lanes.
  has_lanes:
    gives: "'lanes' in manifest().profiles"

  # Runs to a waypoint, and gives the last of the threads there, be it a lane, a wave or a core.
  last_at:
    takes: [waypoint]
    steps:
      - do: reach(waypoint)
      - let: found = lanes_at(symbol(waypoint))
      - check: found
        clause: DEVICE-23
        says: no register holds the tag that the lane passed to its waypoint
    gives: found[-1]

  every_pc:
    gives: "[[thread, try_register('pc', thread)] for thread in sorted(threads())]"
