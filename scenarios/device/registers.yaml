version: 1
profile: device
verbs:
  # The registers that can hold a number, leaving out those that are views of others.
  plain_registers:
    gives: "[each for each in registers() if each.size in [4, 8] and not each.derived]"

  # The registers that hold a lane's tag at a waypoint.
  tag_registers:
    takes: [thread]
    steps:
      - let: tag = 0x5a100001 + lane_of(thread)
      - let: found = [each for each in plain_registers() if try_register(each.name, thread) == tag]
      - needs: found
        says: the lane's argument is in a register that the whole warp shares
    gives: found

  retag:
    takes: [thread, tag]
    steps:
      - for: each in tag_registers(thread)
        steps:
          - do: write_register(each.name, tag, thread)

scenarios:
  - id: pc-agrees
    title: "`p`, `g` and the stop reply give the same pc"
    clauses: [DEVICE-23]
    kernel: walk 1 1
    steps:
      - do: check_pcs_agree()

  - id: argument-in-register
    title: A function's argument is in a register, in the declared byte order
    clauses: [DEVICE-23]
    kernel: walk 1 1
    steps:
      - do: break(symbol('first'))
      - do: resume()
      - check: lane(stop.thread or threads()[0]) == 0
        says: no register holds the tag that the kernel passed to `first`

  - id: registers-all-at-once
    title: g holds each register at its described offset
    clauses: [DEVICE-23]
    kernel: walk 1 1
    steps:
      - let: thread = reach('second')
      - send: g{select(thread)}
        optional: true
        expect: /[0-9a-fA-Fx]+/
      - let: all = lower(reply)
      - for: each in [each for each in registers() if not each.derived]
        steps:
          - let: part = all[2 * each.offset:2 * (each.offset + each.size)]
          - check: part == read_register(each.name, thread)
            if: part and 'x' not in part

  - id: registers-in-stop-reply
    title: The registers in a stop reply are those of that stop, at a breakpoint and after a step
    clauses: [DEVICE-23]
    kernel: walk 1 4
    steps:
      - let: thread = reach('first')
      - needs: stop.registers
        says: stop replies carry no registers
      - do: check_expedited(stop)
      - do: step(thread)
      - do: check_expedited(stop)

  - id: return-address
    title: A breakpoint at the return address finishes the function
    clauses: [DEVICE-23]
    kernel: walk 1 1
    steps:
      - needs: register('ra')
        says: no register is described as the return address
      - let: caller = try_register('ra', reach('first'))
      - check: caller > symbol('walk') and caller <= line('store')
        says: the return address is not in the caller
      - do: reach_address(caller)

  - id: write-argument
    title: The kernel goes on with a register that the debugger has set
    clauses: [DEVICE-24]
    kernel: relay 1 1
    steps:
      - do: retag(reach('keep'), 0x12345678)
      - do: finish_kernel()
      - check: results(1) == [0x12345678]

  - id: write-one-register
    title: A register write is read back, and changes no other register
    clauses: [DEVICE-24]
    kernel: relay 1 1
    steps:
      - let: thread = reach('keep')
      - let: names = [each.name for each in plain_registers()]
      # A cycle counter changes between any two reads, and its upper half now and then grows by one.
      - let: names = [name for name in names if try_register(name, thread) == try_register(name, thread)]
      - let: before = [try_register(name, thread) for name in names]
      - do: retag(thread, 0x12345678)
      - for: index in range(len(names))
        steps:
          - let: expected = 0x12345678 if before[index] == 0x5a100001 else before[index]
          - check: try_register(names[index], thread) in [expected, expected and expected + 1]
            says: a register does not hold what was written, or changed though it was not written

  - id: write-pc
    title: A lane goes on from a pc that the debugger has set
    clauses: [DEVICE-24]
    kernel: loop 1 1
    steps:
      # The waypoints are alike, so either returns to the caller of the other.
      - do: write_register('pc', symbol('odd'), reach('first'))
      - do: break(symbol('odd'))
      - do: expect_hit(symbol('odd'))
      - do: unbreak(symbol('odd'))
      - do: finish_kernel()
      - check: results(1) == [3]
