# The firmware is unknown, so these cases learn its first instructions by stepping through them.
version: 1
profile: stub
verbs:
  needs_pc:
    steps:
      - needs: register('pc')
        says: no register is named or marked as the pc, by the stub or by the manifest's `target_xml`

  # The pc after each of some steps.
  walk:
    takes: [count]
    steps:
      - do: needs_pc()
      - let: path = []
      - for: turn in range(count)
        clause: DEVICE-08
        steps:
          - let: before = pc()
          - check: is_step(step())
            says: a step was not reported as one
          - check: pc() != before
            says: a step did not move the pc
          - let: path = path + [pc()]
    gives: path

  # An address that the firmware reaches a few instructions after its start, where a fresh stub now stands.
  place_ahead:
    steps:
      - let: address = walk(3)[-1]
      - needs: manifest().starts_servers
        says: a stub that is already running cannot be started afresh
      - do: restart()
      - do: handshake()
    gives: address

  # Some bytes that may be overwritten.
  stub_ram:
    steps:
      - needs: manifest().ram != null
        says: the manifest has no `ram`
    gives: manifest().ram

scenarios:
  - id: registers
    title: "`g`, `p` and the stop reply agree on the pc"
    clauses: [DEVICE-23]
    steps:
      - do: walk(1)
      - let: all = lower(ask('g{select()}'))
      - if: all and not is_error(all)
        check: part_of(all, register('pc')) == read_register('pc')
        says: "`g` and `p` give different pcs"
      - for: carried in [it.value for it in stop.registers if it.number == register('pc').number]
        steps:
          - check: carried == read_register('pc')
            says: the stop reply has another pc than the register

  - id: write-register
    title: A register that is written reads back, and the pc stays
    clauses: [DEVICE-24]
    steps:
      - do: needs_pc()
      - let: before = pc()
      - let: plain = [it for it in registers() if it.size <= 8 and not it.derived and not it.generic and it.name != register('pc').name]
      # The first few registers of many machines are special, and the last ones are not general.
      - let: chosen = plain[min([len(plain) / 2, 8])].name
      - let: value = number(read_register(chosen)) ^ 0x5a
      - do: write_register(chosen, value)
      - check: number(read_register(chosen)) == value
        says: the register does not hold what was written
      - check: pc() == before
        says: the write changed the pc

  - id: write-pc
    title: A step starts from a pc that was written
    clauses: [DEVICE-24]
    steps:
      - let: path = walk(2)
      - do: write_register('pc', path[0])
      - check: walk(1) == path[1:]
        says: the step did not repeat the instruction that the pc was set to

  - id: read-code
    title: The code at the pc reads the same, whole and byte by byte
    clauses: [DEVICE-19]
    steps:
      - do: needs_pc()
      - let: at = pc()
      - check: read(at, 8) == join([read(at + offset, 1) for offset in range(8)])
        says: the reads disagree

  - id: write-memory
    title: A write changes its own bytes and no neighbour
    clauses: [DEVICE-20]
    steps:
      - let: at = stub_ram()
      - do: write(at, '0123456789abcdef')
      - do: write(at + 3, '237d')
      - check: read(at, 8) == '012345237dabcdef'
        says: memory does not hold what was written

  - id: steps
    title: Each of three steps moves the pc
    clauses: [DEVICE-08]
    steps:
      - do: walk(3)
      - do: nothing_pending()
        clause: ALWAYS-10

  - id: breakpoint
    title: A breakpoint stops the firmware at its address
    clauses: [DEVICE-01, DEVICE-02]
    steps:
      - let: address = place_ahead()
      - do: break(address)
      - check: is_hit(resume())
        says: the firmware stopped, but not for the breakpoint
      - check: pc() == address
        clause: DEVICE-02
        says: the pc at a breakpoint is not its address

  - id: breakpoint-hidden
    title: A read under a breakpoint gives the firmware's own bytes
    clauses: [DEVICE-05]
    steps:
      - let: address = walk(1)[0]
      - let: before = read(address, 4)
      - do: break(address)
        clause: DEVICE-01
      - check: read(address, 4) == before
        says: the read shows the trap

  - id: breakpoint-removed
    title: A breakpoint that was removed is passed, and another still stops
    clauses: [DEVICE-03]
    steps:
      - let: path = walk(3)
      - needs: manifest().starts_servers and len(set(path)) == 3
        says: the firmware's start cannot be run again, or it loops
      - do: restart()
      - do: handshake()
      - for: address in [path[0], path[2]]
        clause: DEVICE-01
        steps:
          - do: break(address)
      - do: unbreak(path[0])
      - do: resume()
      - check: pc() == path[2]
        says: the firmware stopped at the breakpoint that was removed

  - id: interrupt
    title: An interrupt stops the running firmware
    clauses: [DEVICE-10]
    steps:
      - do: go()
      - do: let_run()
      - do: halt()
      - needs: stop.kind != 'exited'
        says: the firmware ends by itself
      - do: nothing_pending()
        clause: ALWAYS-10
