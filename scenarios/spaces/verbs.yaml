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
      - let: listed = spaces()
      - check: "[each for each in listed if each.space_id == null or each.name == null] == []"
        clause: SPACES-01
        says: a space has no name or no id
    gives: listed

  needs_suffixes:
    steps:
      - do: spaces()
      - needs: not has_old_spaces()
        says: the device's spaces are read by `qMemRead`, and not by a suffix

  unlisted_id:
    gives: sorted([0] + [each.space_id for each in listed_spaces()])[-1] + 1

  # Checks the marks of each lane of a grid, as it comes to `first`.
  expect_marks:
    takes: [role, blocks, lanes]
    steps:
      - let: seen = []
      # A thread that is a whole wave stands for several lanes, so then one arrival in the last block is enough.
      - while: len(seen) < blocks * lanes and (has_lanes() or blocks - 1 not in [lane / lanes for lane in seen])
        steps:
          - let: found = arrivals('first')
          - let: space = space_for(role, found[0].thread)
            if: not seen
          - let: base = mark_pointer(2 + found[0].lane) - space.address
            if: not seen and role == 'private'
          - for: each in found
            steps:
              - let: wanted = marks(role, each.lane if role == 'private' else each.lane / lanes if role == 'shared' else 0)
              # A local may have another private address in each lane. The same base is likeliest, and else it is sought.
              - let: space = with(space, [['address', mark_pointer(2 + each.lane) - base]])
                if: role == 'private' and try_read(space.address, 4, suffix(space, each.thread)) != digits(wanted[0], 4)
              - let: space = space_for(role, each.thread)
                if: role == 'private' and try_read(space.address, 4, suffix(space, each.thread)) != digits(wanted[0], 4)
              - check: marks_in(space, each.thread) == wanted
                says: a lane is shown other bytes than it wrote
          - let: seen = seen + [each.lane for each in found]
