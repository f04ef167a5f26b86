version: 1
profile: lanes
verbs:
  # The first number after a word in a thread's name, or null.
  named_number:
    takes: [name, word]
    gives: min(numbers(split(name, word)[-1])[:1]) if word in name else null

  check_named_coordinates:
    takes: [each, block_size]
    steps:
      - let: name = stop_of(each.thread).name or ''
      - let: block = named_number(name, 'WGID' if 'WGID' in name else 'blockIdx')
      - needs: block != null
        says: the lanes' names give no coordinates
      - check: block == each.lane / block_size
        says: a lane's name gives another block
      - check: named_number(name, 'threadIdx') in [each.lane % block_size, null]
        says: a lane's name gives another thread of its block
      - for: axis in ['y=', 'z=']
        steps:
          - check: set([min(numbers(part)[:1]) for part in split(name, axis)[1:]]) in [[], [0]]
            says: the grid has one dimension, but a lane's name gives it a second or third

scenarios:
  - id: single-lane
    title: A kernel of one lane shows that lane once
    clauses: [LANES-01]
    kernel: walk 1 1
    steps:
      - do: expect_visitors('first', [0])

  - id: partial-warp
    title: A partial warp shows its lanes, and no others
    clauses: [LANES-01]
    kernel: walk 1 5
    steps:
      - do: expect_visitors('first', range(5))

  - id: whole-and-partial-warps
    title: A block of whole warps and a partial one shows each lane
    clauses: [LANES-01, LANES-08]
    kernel: walk 1 67
    steps:
      - do: expect_visitors('first', range(67))

  - id: beyond-1024-warps
    title: The last lane of a grid of 1,100 warps is shown as itself
    clauses: [LANES-01, LANES-06]
    kernel: last 1100 2
    steps:
      - let: thread = reach('first')
      - check: thread in threads()
      - check: lane(thread) == 2199
        says: the thread that stopped does not have the last lane's registers
      - let: name = stop_of(thread).name or ''
      - check: named_number(name, 'blockIdx') in [1099, null] and named_number(name, 'WGID') in [1099, null]
        clause: LANES-06
        says: the lane's name gives another block

  - id: ids-last-between-stops
    title: Lanes have the same ids at a later breakpoint
    clauses: [LANES-02]
    kernel: spaces 1 6
    steps:
      - let: before = sorted(census('first', 6))
      - check: sorted(census('second', 6)) == before

  - id: ids-last-in-each-block
    title: The lanes of several blocks keep their ids through a loop
    clauses: [LANES-02]
    kernel: loop 2 2
    steps:
      - check: len(set(census('first', 12))) == 4
        says: the four lanes were seen under more than four ids

  - id: ids-last-through-divergence
    title: A lane keeps its id when others of its warp are masked off
    clauses: [LANES-02]
    kernel: diverge 1 4
    steps:
      - let: before = warp_at('first')
      - let: thread = reach('odd')
      - check: object([['thread', thread], ['lane', lane_of(thread)]]) in before

  - id: ids-fresh-in-later-block
    title: A later block's lanes do not take the ids of an earlier one's
    clauses: [LANES-03]
    kernel: walk 6 1
    steps:
      - check: len(set([each.thread for each in census('first', 6)])) == 6

  - id: ids-fresh-in-later-kernel
    title: A later kernel's lanes do not take the ids of an earlier one's
    clauses: [LANES-03]
    plan: load kernels; launch kernels walk 1 2; sync; launch kernels relay 1 2; sync
    steps:
      - do: await_module('kernels')
      - check: len(set([each.thread for each in census('first', 2) + census('keep', 2)])) == 4

  - id: finished-lane-is-gone
    title: A finished lane is not listed, is not alive, and has no registers
    clauses: [LANES-03]
    kernel: walk 1 4
    steps:
      - let: thread = warp_at('first')[-1].thread
      - do: finish_kernel()
      - check: thread not in threads()
      - send: T{thread}
        expect: [<error>, <empty>]
      - check: try_register('pc', thread) == null
        if: has_thread_suffix()

  - id: name-gives-coordinates
    title: The coordinates in each lane's name are its own
    clauses: [LANES-06]
    kernel: walk 3 3
    steps:
      - let: count = 0
      - while: count < 9
        steps:
          - for: each in arrivals('first')
            steps:
              - do: check_named_coordinates(each, 3)
              - let: count = count + 1

  - id: name-in-later-warp
    title: The name of a lane in a later warp gives its place in the block, and not in the warp
    clauses: [LANES-06]
    kernel: straggle 1 67
    steps:
      - let: thread = reach('waiting')
      - do: check_named_coordinates(object([['thread', thread], ['lane', 66]]), 67)

  - id: registers-give-coordinates
    title: Coordinate registers are each lane's own
    clauses: [LANES-06]
    kernel: walk 3 3
    steps:
      - let: block = [each.name for each in registers() if lower(each.name)[:8] == 'blockidx']
      - let: thread = [each.name for each in registers() if lower(each.name)[:9] == 'threadidx']
      - needs: block and thread
        says: no registers are named blockIdx and threadIdx
      - let: count = 0
      - while: count < 9
        steps:
          - for: each in arrivals('first')
            steps:
              - check: number(read_register(block[0], each.thread)[:8]) == each.lane / 3
              - check: number(read_register(thread[0], each.thread)[:8]) == each.lane % 3
              - let: count = count + 1

  - id: lane-and-simd-keys
    title: The fork's lane and simd keys tell the lanes of several warps apart
    clauses: [LANES-06]
    kernel: crowd 1 67
    steps:
      - needs: stop_of(reach('first')).keys.simd
        says: the device does not give `lane` and `simd`
      - let: keys = [stop_of(thread).keys for thread in threads()]
      - let: places = [[decimal(each.simd), decimal(each.lane)] for each in keys if each.simd]
      - check: len(set(places)) == len(places)
        says: two threads have the same `simd` and `lane`

  - id: names-differ
    title: Each lane has a name of its own, which lasts
    clauses: [LANES-07]
    kernel: walk 1 4
    steps:
      - let: lanes = warp_at('first')
      - do: needs_thread_stops()
      - let: names = [stop_of(each.thread).name for each in lanes]
      - check: len(set([name for name in names if name])) == len(lanes)
        says: some lanes have no name, or the same one
      - do: reach('second')
      - check: "[stop_of(each.thread).name for each in lanes] == names"
        says: the lanes' names have changed
