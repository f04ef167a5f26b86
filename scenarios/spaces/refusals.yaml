version: 1
profile: spaces
scenarios:
  - id: unlisted-space
    title: A read of a space that is not listed is an error
    clauses: [SPACES-06]
    kernel: spaces 1 1
    steps:
      - let: thread = reach('first')
      - send: m{symbol('word')},4;address_space:{unlisted_id()};thread:{thread};
        expect: <error>

  - id: wide-space-id
    title: A space's id is not cut down to a byte, or to 32 bits
    clauses: [SPACES-06]
    kernel: spaces 1 1
    steps:
      - let: thread = reach('first')
      - let: space = space_for('global', thread)
      - let: listed = [each.space_id for each in listed_spaces()]
      - for: id in [space.space_id + 0x100, space.space_id + 0x100000000]
        steps:
          - send: m{space.address},4;address_space:{id};thread:{thread};
            expect: <error>
            if: id not in listed

  - id: unknown-thread
    title: A private read for a thread that does not exist is an error
    clauses: [SPACES-06]
    kernel: spaces 1 4
    steps:
      - let: space = space_for('private', reach('first'))
      - send: m{space.address},4{suffix(space, sorted(threads())[-1] + 0x10000)}
        expect: <error>

  - id: finished-thread
    title: The private bytes of a lane are gone with its kernel
    clauses: [SPACES-06]
    kernel: spaces 1 4
    steps:
      - let: thread = last_at('first').thread
      - let: space = space_for('private', thread)
      - do: finish_kernel()
      - needs: thread not in threads()
        says: the idle device has the lane's id
      - send: m{space.address},4{suffix(space, thread)}
        expect: <error>

  - id: outside-space
    title: A read far outside a space is an error, and does not wrap round to its start
    clauses: [SPACES-06]
    kernel: spaces 1 4
    each: {shared: shared, private: private}
    steps:
      - let: thread = reach('first')
      - let: space = space_for(it, thread)
      - for: distance in [0x40000000, 0x100000000]
        steps:
          - send: m{space.address + distance},4{suffix(space, thread)}
            expect: <error>

  - id: idle-device
    title: Reads of each space are answered when there is no kernel, and do no harm
    clauses: [SPACES-06]
    kernel: spaces 1 4
    steps:
      - for: space in listed_spaces()
        steps:
          - send: m0,4{suffix(space, threads()[0])}
            expect: [<error>, <hex>]
      - do: finish_program()

  - id: missing-thread
    title: A private read that names no thread is an error
    clauses: [SPACES-07]
    kernel: spaces 1 4
    steps:
      - let: space = space_for('private', reach('first'))
      - send: m{space.address},4;address_space:{space.space_id};
        expect: <error>

  - id: malformed-suffix
    title: A suffix whose id is not hex is an error
    clauses: [SPACES-07]
    kernel: spaces 1 1
    steps:
      - do: needs_suffixes()
      - let: thread = reach('first')
      - send: m{symbol('word')},4;address_space:zz;
        expect: <error>
      - let: space = space_for('private', thread)
      - send: m{space.address},4;address_space:{space.space_id};thread:zz;
        expect: <error>

  - id: tolerant-suffix
    title: A suffix may have an unknown key, and its keys in either order
    clauses: [SPACES-07]
    kernel: spaces 1 1
    steps:
      - do: needs_suffixes()
      - let: thread = reach('first')
      - let: space = space_for('private', thread)
      - let: id = space.space_id
      - for: keys in [';later:1;address_space:{id};thread:{thread};', ';thread:{thread};address_space:{id};']
        steps:
          - check: words_in(space.address, 4, keys) == marks('private', 0)
