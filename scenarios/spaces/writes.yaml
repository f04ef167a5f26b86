version: 1
profile: spaces
verbs:
  needs_space_writes:
    steps:
      - needs: supports('address-space-writes')
        says: the device does not advertise address-space-writes+

scenarios:
  - id: one-address
    title: One address holds different bytes in the global, shared and private spaces, and in two lanes
    clauses: [SPACES-02, SPACES-03, SPACES-08]
    plan: send; load kernels; launch kernels spaces 1 4; sync
    steps:
      - do: needs_space_writes()
      - do: await_module('kernels')
      - let: lanes = [each.thread for each in warp_at('first')]
      - let: all = [space_for(role, lanes[0]) for role in ['global', 'shared', 'private']]
      - let: views = [suffix(space, lanes[0]) for space in all] + [suffix(all[2], lanes[1])]
      - let: address = all[1].address
      - needs: null not in [try_read(address, 4, view) for view in views]
        says: the address of the shared marks is not mapped in each space
      - for: index in range(4)
        steps:
          - do: write(address, digits(0x600d0000 + index, 4), views[index])
            clause: SPACES-08
      - check: peek(address, views[0]) == 0x600d0000 and peek(address, views[1]) == 0x600d0001
        says: the spaces do not hold their own bytes
      - check: peek(address, views[2]) == 0x600d0002 and peek(address, views[3]) == 0x600d0003
        clause: SPACES-03
        says: two lanes do not hold their own private bytes

  - id: write-private
    title: A private write is seen by its lane alone
    clauses: [SPACES-08]
    kernel: spaces 1 4
    steps:
      - do: needs_space_writes()
      - let: chosen = warp_at('first')[1]
      - let: space = space_for('private', chosen.thread)
      - do: write(space.address, digits(0x600d, 4), suffix(space, chosen.thread))
      - do: finish_kernel()
      - check: results(4) == [0x600d if index == chosen.lane else 0x5a400001 + index for index in range(4)]

  - id: write-shared
    title: A shared write is seen by its whole block, and by no other
    clauses: [SPACES-08]
    kernel: spaces 2 2
    steps:
      - do: needs_space_writes()
      - let: thread = reach('first')
      - let: block = lane_of(thread) / 2
      - let: space = space_for('shared', thread)
      - do: write(space.address, digits(0x600d, 4), suffix(space, thread))
      - do: finish_kernel()
      - let: seen = words_in(symbol('results') + 4 * 64, 4, '')
      - check: seen == [0x600d if index / 2 == block else 0x5a300001 + index / 2 for index in range(4)]

  - id: write-global
    title: A global write is seen by a plain read, and by the kernel
    clauses: [SPACES-08]
    kernel: spaces 1 1
    steps:
      - do: needs_space_writes()
      - let: thread = reach('first')
      - let: space = space_for('global', thread)
      - do: write(space.address, digits(0x600d, 4), suffix(space, thread))
      - check: peek(symbol('global_marks')) == 0x600d
      - do: reach('second')
      - check: peek(symbol('results') + 4 * 128) == 0x600d

  - id: write-across-words
    title: A private write that straddles words changes its own bytes, and none of the next lane's
    clauses: [SPACES-08]
    kernel: spaces 1 4
    steps:
      - do: needs_space_writes()
      - let: lanes = warp_at('first')
      - let: space = space_for('private', lanes[0].thread)
      - let: view = suffix(space, lanes[0].thread)
      - let: before = read(space.address, 16, view)
      - do: write(space.address + 3, 'a1a2a3a4a5a6', view)
      - check: read(space.address, 16, view) == before[:6] + 'a1a2a3a4a5a6' + before[18:]
      - check: marks_in(space, lanes[1].thread) == marks('private', lanes[1].lane)

  - id: write-too-long
    title: A write with more data than its length says is refused
    clauses: [SPACES-08]
    kernel: spaces 1 1
    steps:
      - do: needs_space_writes()
      - let: thread = reach('first')
      - let: space = space_for('global', thread)
      - send: M{space.address},2:a1a2a3a4{suffix(space, thread)}
        expect: <error>
      - check: marks_in(space, thread) == marks('global', 0)

  - id: write-unlisted-space
    title: A write to a space that is not listed is an error, and does not land in the default one
    clauses: [SPACES-06]
    kernel: spaces 1 1
    steps:
      - do: needs_space_writes()
      - let: thread = reach('first')
      - send: M{symbol('word')},4:a1a2a3a4;address_space:{unlisted_id()};thread:{thread};
        expect: <error>
      - check: peek(symbol('word')) == 0x11223344
