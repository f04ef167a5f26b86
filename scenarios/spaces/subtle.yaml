version: 1
profile: spaces
scenarios:
  - id: suffix-does-not-stick
    title: A plain read is the same before and after a read of each space
    clauses: [SPACES-02]
    kernel: spaces 1 1
    steps:
      - do: roles()
      - let: thread = reach('first')
      - let: at = symbol('word')
      - let: plain = read(at, 4)
      - for: space in listed_spaces()
        steps:
          - do: try_read(0, 4, suffix(space, thread))
          - check: try_read(at, 4) == plain
            says: a plain read went to the space of the read before it

  - id: global-is-fresh
    title: The global space shows what the kernel has stored since the last read
    clauses: [SPACES-05]
    kernel: spaces 1 1
    steps:
      - let: thread = reach('first')
      - let: space = space_for('global', thread)
      - let: at = space.address + symbol('results') - symbol('global_marks')
      - check: peek(at, suffix(space, thread)) == 0
      - do: reach('second')
      - check: peek(at, suffix(space, thread)) == marks('private', 0)[0]
        says: the read is stale

  - id: memory-of-another-block
    title: While two blocks are listed, each has its own shared bytes, whichever stopped
    clauses: [SPACES-04]
    kernel: spaces 2 1
    steps:
      - let: early = reach('first')
      - let: space = space_for('shared', early)
      - let: block = lane_of(early)
      - let: others = [thread for thread in threads() if thread != early and try_register('pc', thread) != null]
      - needs: len(others) == 1
        says: the device does not list exactly these two lanes
      - if: pc(others[0]) != symbol('first')
        steps:
          - do: needs_vcont('c')
          - do: break(symbol('first'))
          - send: vCont;c:{others[0]}
            expect: <stop>
      - needs: len(standing_at(symbol('first'))) == 2
        says: the two lanes cannot be held at one place
      - check: marks_in(space, early) == marks('shared', block)
      - check: marks_in(space, others[0]) == marks('shared', 1 - block)
