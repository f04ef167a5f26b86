version: 1
profile: lanes
scenarios:
  - id: registers-by-suffix
    title: The thread suffix picks the lane, whatever Hg chose
    clauses: [LANES-04]
    # Enough lanes for ids whose hex is not also decimal.
    kernel: walk 1 18
    steps:
      - needs: has_thread_suffix()
      - do: reach('first')
      - let: here = standing_at(symbol('first'))
      - check: "[thread for thread in threads() if try_register('pc', thread) == null] == []"
        says: the suffix does not reach some threads that are listed
      - let: tags = [lane(thread) for thread in here]
      - check: len(set(tags)) == len(here)
        says: different threads give the same lane's registers
      - do: ask('Hg{here[-1]}')
      - check: "[lane(thread) for thread in here] == tags"
        says: Hg overrides the thread suffix

  - id: registers-by-hg
    title: Without thread suffixes, Hg picks the lane
    clauses: [LANES-04]
    kernel: walk 1 4
    start: acked
    steps:
      - do: reach('first')
      - let: here = standing_at(symbol('first'))[:4]
      - check: len(set([lane(thread) for thread in here])) == len(here)
        says: different threads give the same lane's registers

  - id: all-registers-by-lane
    title: g gives each lane's own registers
    clauses: [LANES-04]
    kernel: walk 1 4
    steps:
      - for: each in warp_at('first')
        steps:
          - send: g{select(each.thread)}
            optional: true
          - needs: len(reply) >= 2 * (registers()[-1].offset + registers()[-1].size) or registers()[-1].derived
            says: g leaves some registers out
          - check: digits(0x5a100001 + each.lane, 4) in lower(reply)
            says: the registers lack the lane's tag

  - id: register-write-by-lane
    title: A register write changes one lane, and not its warp
    clauses: [LANES-04]
    kernel: relay 1 4
    steps:
      - let: chosen = warp_at('keep')[1]
      - do: retag(chosen.thread, 0x12345678)
      - do: finish_kernel()
      - check: results(4) == [0x12345678 if index == chosen.lane else 0x5a100001 + index for index in range(4)]

  - id: locals-by-address
    title: Where lanes' locals have different addresses, a plain read of each gives that lane's
    clauses: [LANES-04]
    kernel: spaces 1 4
    steps:
      - do: reach('first')
      - let: pointers = [mark_pointer(2 + index) for index in range(4)]
      - needs: len(set(pointers)) == 4 and try_read(pointers[0], 4) != null
        says: the lanes' locals can be told apart only by address space
      - for: index in range(4)
        steps:
          - check: words_in(pointers[index], 4, '') == marks('private', index)

  - id: threads-info-agrees
    title: jThreadsInfo has the listed threads, with their own registers, at each stop
    clauses: [LANES-05]
    kernel: diverge 1 4
    steps:
      - for: waypoint in ['first', 'odd']
        steps:
          - do: reach(waypoint)
          - send: jThreadsInfo
            optional: true
            shape: [{tid: integer}]
          - check: sorted([entry.tid for entry in body]) == sorted(threads())
          - for: entry in body
            steps:
              - for: each in [each for each in registers() if in_decimal(each.number) in (entry.registers or [])]
                steps:
                  - check: lower(entry.registers[in_decimal(each.number)]) == read_register(each.name, entry.tid)
                    says: a register in jThreadsInfo differs from a read of it

  - id: thread-stop-info-agrees
    title: qThreadStopInfo answers for the thread that was asked, with its own pc
    clauses: [LANES-05]
    kernel: diverge 1 4
    steps:
      - let: stopped = reach('odd')
      - do: needs_thread_stops()
      - check: is_hit(stop_of(stopped)) and stop_of(stopped).reason == stop.reason
      - for: thread in threads()
        steps:
          - let: own = stop_of(thread)
          - check: own.thread == thread
          - for: sent in [sent for sent in own.registers if sent.number == register('pc').number]
            steps:
              - check: number(sent.value) == pc(thread)

  - id: reasons-agree
    title: jThreadsInfo and qThreadStopInfo give each lane the same reason and name
    clauses: [LANES-05]
    kernel: diverge 1 4
    steps:
      - do: reach('odd')
      - do: needs_thread_stops()
      - send: jThreadsInfo
        optional: true
        shape: [{tid: integer}]
      - for: entry in body
        steps:
          - let: own = stop_of(entry.tid)
          - check: (entry.reason or 'none') == (own.reason or 'none')
          - check: entry.name == own.name
            if: own.name
            says: LLDB takes a thread's name from `jThreadsInfo`, which has another or none

  - id: stop-reply-lists-agree
    title: The threads and pcs in a stop reply are the listed ones, when lanes have diverged
    clauses: [LANES-05]
    kernel: diverge 1 4
    steps:
      - send: QListThreadsInStopReply
        optional: true
        expect: OK
      - do: reach('odd')
      - let: listed = [int(id) for id in split(stop.keys.threads, ',')]
      - check: sorted(listed) == sorted(threads())
      - let: pcs = [int(each) for each in split(stop.keys['thread-pcs'], ',')]
      - check: pcs == [pc(thread) for thread in listed]
        if: pcs

  - id: stop-reply-reasons-agree
    title: jstopinfo holds each lane that has a reason
    clauses: [LANES-05]
    kernel: diverge 1 4
    steps:
      - send: QListThreadsInStopReply
        optional: true
        expect: OK
      - needs: stop_of(reach('odd')) and stop.keys.jstopinfo
        says: the device lacks jstopinfo or qThreadStopInfo
      - let: told = parse_json(escape(unhex(stop.keys.jstopinfo)))
      - let: hit = [thread for thread in threads() if stop_of(thread).reason == 'breakpoint']
      - check: sorted([entry.tid for entry in told if entry.reason == 'breakpoint']) == sorted(hit)

  - id: current-and-alive
    title: qC names a listed lane, and T finds each one alive
    clauses: [LANES-05]
    kernel: walk 1 4
    steps:
      - do: reach('first')
      - send: qC
        expect: [/QC(?<id>.+)/, <empty>]
      - check: int(id) in threads()
        if: reply
      - for: thread in threads()
        steps:
          - send: T{thread}
            expect: [OK, <empty>]

  - id: long-thread-list
    title: A list of 256 lanes is whole, each time and in each form
    clauses: [LANES-05, LANES-01]
    kernel: straggle 1 256
    steps:
      - let: thread = reach('waiting')
      - let: listed = sorted(threads())
      - check: thread in listed
        clause: LANES-01
      # A list that was left half read starts again.
      - do: ask('qfThreadInfo')
      - check: sorted(threads()) == listed
      - send: jThreadsInfo
        expect: [<json>, <empty>]
      - check: sorted([entry.tid for entry in body]) == listed
        if: reply
      - check: sorted([int(each.id) for each in elements(xfer('threads'), 'thread')]) == listed
        if: supports('qXfer:threads:read')
