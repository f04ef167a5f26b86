version: 1
profile: spaces
scenarios:
  - id: listed
    title: Address spaces are advertised and listed
    clauses: [SPACES-01]
    kernel: spaces 1 1
    steps:
      - check: supports('address-spaces') or not traits().advertises
        says: qSupported lacks address-spaces+
      - check: len(listed_spaces()) > 0

  - id: list-lasts
    title: The list that an idle device gives holds for its kernels
    clauses: [SPACES-01]
    plan: load kernels; launch kernels spaces 1 4; sync
    steps:
      - let: before = sorted(listed_spaces())
      - do: await_module('kernels')
      - do: reach('first')
      - check: sorted(listed_spaces()) == before

  - id: suffix-heeded
    title: The address of a lane's marks does not give them in every space
    clauses: [SPACES-02]
    kernel: spaces 1 4
    each: {shared: shared, private: private}
    steps:
      - let: thread = reach('first')
      - let: space = space_for(it, thread)
      - let: own = read(space.address, 16, suffix(space, thread))
      - let: others = [each for each in listed_spaces() if each.space_id != space.space_id]
      - needs: others
        says: the device has one space
      - let: alike = [each.name for each in others if try_read(space.address, 16, suffix(each, thread)) == own]
      - check: len(alike) < len(others)
        says: each space gives the same bytes, as if the suffix were ignored

  - id: suffix-binds-one-packet
    title: Reads of several spaces in turn each give their own bytes, and a plain read is not affected
    clauses: [SPACES-02]
    kernel: spaces 1 1
    steps:
      - let: thread = reach('first')
      - let: found = [[role, space_for(role, thread)] for role in roles()]
      - for: each in found + found
        steps:
          - check: marks_in(each[1], thread) == marks(each[0], 0)
          - check: peek(symbol('word')) == 0x11223344
            says: a plain read went to the space of the read before it

  - id: binary-read
    title: x takes the same suffix as m
    clauses: [SPACES-02]
    kernel: spaces 1 4
    steps:
      - do: needs_suffixes()
      - let: thread = last_at('first').thread
      - for: space in [space_for(role, thread) for role in roles()]
        steps:
          - send: x{space.address},10{suffix(space, thread)}
            optional: true
          - let: data = hex(unescape(reply[1:] if supports('binary-upload') else reply))
          - check: data == read(space.address, 16, suffix(space, thread))

  - id: any-offset
    title: Part of the marks can be read, at any offset and length
    clauses: [SPACES-02, SPACES-03]
    kernel: spaces 1 4
    steps:
      - let: chosen = last_at('first')
      - for: role in roles()
        steps:
          - let: space = space_for(role, chosen.thread)
          - let: whole = join([digits(mark, 4) for mark in marks(role, chosen.lane if role == 'private' else 0)])
          - for: part in [[0, 1], [1, 2], [3, 2], [2, 9], [4, 4], [15, 1]]
            steps:
              - let: got = read(space.address + part[0], part[1], suffix(space, chosen.thread))
              - let: wanted = whole[2 * part[0]:2 * (part[0] + part[1])]
              - check: got == wanted
                if: role == 'private'
                clause: SPACES-03
              - check: got == wanted

  - id: private-is-thread-specific
    title: The space that holds a lane's locals is listed as thread-specific
    clauses: [SPACES-03]
    kernel: spaces 1 1
    steps:
      - check: space_for('private', reach('first')).is_thread_specific

  - id: private-by-lane
    title: One private address gives each lane of a warp its own bytes
    clauses: [SPACES-03]
    kernel: spaces 1 4
    steps:
      - do: expect_marks('private', 1, 4)

  - id: private-by-warp
    title: The lanes of later warps have their own private bytes
    clauses: [SPACES-03]
    kernel: spaces 1 67
    steps:
      - do: expect_marks('private', 1, 67)

  - id: private-by-block
    title: The lanes of later blocks have their own private bytes
    clauses: [SPACES-03]
    kernel: spaces 6 2
    steps:
      - do: expect_marks('private', 6, 2)

  - id: private-beyond-1024-warps
    title: The last lane of a grid of 1,100 warps has its own private and shared bytes
    clauses: [SPACES-03, SPACES-04]
    kernel: last 1100 2
    steps:
      - let: thread = reach('first')
      - check: marks_in(find_space('private', mark_pointer(2), thread), thread) == marks('private', 2199)
        if: "'private' in roles()"
      - check: marks_in(space_for('shared', thread), thread) == marks('shared', 1099)
        clause: SPACES-04

  - id: private-ignores-hg
    title: The thread in the suffix picks the lane, whatever Hg chose
    clauses: [SPACES-03]
    kernel: spaces 1 4
    start: acked
    steps:
      - let: lanes = warp_at('first')
      - let: space = space_for('private', lanes[1].thread)
      - do: select(lanes[0].thread)
      - check: marks_in(space, lanes[1].thread) == marks('private', lanes[1].lane)

  - id: private-of-waiting-lane
    title: The private bytes of a lane in another warp than the one that stopped can be read
    clauses: [SPACES-03]
    kernel: spaces 1 67
    steps:
      - let: arrived = arrivals('first')
      - let: early = arrived[0]
      - let: space = space_for('private', early.thread)
      - let: has_one_address = len(arrived) > 1 and space_for('private', arrived[-1].thread).address == space.address
      - do: reach('second')
      - let: seen = [try_read(space.address, 4, suffix(space, thread)) for thread in threads()]
      - let: owners = [number(each) - 0x5a400001 for each in seen if each != null]
      - let: owners = [owner for owner in owners if owner in range(67)]
      - check: len(set(owners)) == len(owners)
        if: has_one_address
        says: two threads are shown one lane's private bytes
      - check: marks_in(space, early.thread) == marks('private', early.lane)
        if: early.thread in threads()

  - id: shared-within-block
    title: The lanes of a block's warps all see its shared bytes
    clauses: [SPACES-04]
    kernel: spaces 1 67
    steps:
      - do: expect_marks('shared', 1, 67)

  - id: shared-by-block
    title: One shared address gives each block its own bytes
    clauses: [SPACES-04]
    kernel: spaces 6 2
    steps:
      - do: expect_marks('shared', 6, 2)

  - id: shared-of-other-block
    title: The lanes of another block are not shown the shared bytes of the one that stopped
    clauses: [SPACES-04]
    kernel: spaces 2 64
    steps:
      - let: stopped = reach('first')
      - needs: len(threads()) >= 128
        says: the device lists one block at a time
      - let: space = space_for('shared', stopped)
      - let: own = read(space.address, 4, suffix(space, stopped))
      - check: len([thread for thread in threads() if try_read(space.address, 4, suffix(space, thread)) == own]) <= 64
        says: more threads are shown one block's bytes than it has lanes

  - id: global-for-all
    title: The lanes of each block see the same global bytes
    clauses: [SPACES-05]
    kernel: spaces 2 2
    steps:
      - do: expect_marks('global', 2, 2)

  - id: global-is-the-variable
    title: The global space shows a plain write to the variable
    clauses: [SPACES-05]
    kernel: spaces 1 1
    steps:
      - let: thread = reach('first')
      - let: space = space_for('global', thread)
      - check: peek(space.address + 4, suffix(space, thread)) == marks('global', 0)[1]
      - do: write(symbol('global_marks') + 4, digits(0x600d, 4))
        clause: DEVICE-20
      - check: peek(space.address + 4, suffix(space, thread)) == 0x600d
