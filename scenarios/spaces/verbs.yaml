# `role` is `global`, `shared` or `private`. The kernels `spaces` and `last` leave four marks in each.
version: 1
verbs:
  # The roles that the device has.
  roles:
    steps:
      - let: found = [role for role in ['global', 'shared', 'private'] if manifest().spaces[role] != 'none']
      - needs: found
        says: the manifest says that the device has none of the three spaces
    gives: found

  # The marks of a role's owner: 0 for global memory, or a block's or a lane's number.
  marks:
    takes: [role, owner]
    steps:
      - let: base = 0x5a200000 if role == 'global' else 0x5a300000 if role == 'shared' else 0x5a400000
    gives: "[base + 0x10000 * index + owner + 1 for index in range(4)]"

  mark_pointer:
    takes: [index]
    gives: number(read(symbol('places') + 8 * index, 8))

  # The role's entry of jAddressSpacesInfo, with the `address` of its marks. `thread` is at a waypoint.
  space_for:
    takes: [role, thread]
    steps:
      - let: space = find_space(role, mark_pointer(0), thread)
        if: role == 'global'
        clause: SPACES-05
      - let: space = find_space(role, mark_pointer(1), thread)
        if: role == 'shared'
        clause: SPACES-04
      - let: space = find_space(role, mark_pointer(2 + lane_of(thread)), thread)
        if: role == 'private'
        clause: SPACES-03
    gives: space

  marks_in:
    takes: [space, thread]
    gives: words_in(space.address, 4, suffix(space, thread))

  listed_spaces:
    steps:
      - send: jAddressSpacesInfo
        shape: [{name: string, space_id: integer, is_thread_specific: boolean}]
        clause: SPACES-01
    gives: body

  unlisted_id:
    gives: sorted([0] + [each.space_id for each in listed_spaces()])[-1] + 1

  # Checks the marks of each lane of a grid, as it comes to `first`.
  expect_marks:
    takes: [role, blocks, lanes]
    steps:
      - let: count = 0
      - while: count < blocks * lanes
        steps:
          - let: found = arrivals('first')
          - let: space = space_for(role, found[0].thread)
            if: count == 0
          - for: each in found
            steps:
              - let: owner = each.lane if role == 'private' else each.lane / lanes if role == 'shared' else 0
              - check: marks_in(space, each.thread) == marks(role, owner)
                says: a lane is shown other bytes than it wrote
          - let: count = count + len(found)
