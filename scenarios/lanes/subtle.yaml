version: 1
profile: lanes
scenarios:
  - id: partial-warp-beside-whole-ones
    title: A partial warp is listed while the whole warps before it still live
    clauses: [LANES-01]
    kernel: straggle 1 67
    steps:
      - check: reach('waiting') in threads()
        says: the lane that stopped is not listed

  - id: register-block-write-by-lane
    title: "`G` changes the chosen lane, and not the one that stopped"
    clauses: [LANES-04]
    kernel: relay 1 4
    steps:
      - let: lanes = warp_at('keep')
      - let: other = [each for each in lanes if each.thread != stop.thread][0]
      - let: all = ask('g{select(other.thread)}')
      - needs: all and not is_error(all) and 'x' not in all
        says: the device does not give all its registers at once
      - send: G{all}{select(other.thread)}
        optional: true
        expect: OK
      - check: "[lane(each.thread) for each in lanes] == [each.lane for each in lanes]"
        says: one lane has been given another's registers

  - id: views-follow-a-step
    title: After a step, each view of the lane has its new pc, and the step's signal
    clauses: [LANES-05]
    kernel: walk 1 2
    steps:
      - let: thread = reach('first')
      - needs: stop_of(thread)
        says: the device lacks qThreadStopInfo
      - do: step(thread)
      - do: check_expedited(stop_of(thread))
      - check: stop_of(thread).reason == stop.reason
      - for: entry in [each for each in parse_json(ask('jThreadsInfo')) or [] if each.tid == thread]
        steps:
          - check: entry.signal in [stop.signal, null]

  - id: names-agree-in-xml
    title: "`qXfer:threads` and `qThreadStopInfo` give each lane the same name"
    clauses: [LANES-05]
    kernel: walk 1 4
    steps:
      - needs: supports('qXfer:threads:read')
        says: the device does not advertise `qXfer:threads:read+`
      - do: reach('first')
      - for: each in elements(xfer('threads'), 'thread')
        steps:
          - check: stop_of(int(each.id)).name in [each.name, null] or not each.name
