version: 1
profile: process
verbs:
  # Checks that a list holds the same threads as `qfThreadInfo` does.
  lists_all_threads:
    takes: [listed]
    steps:
      - check: sorted(listed) == sorted(threads())
        says: two lists of the threads differ

  threads_info:
    steps:
      - send: jThreadsInfo
        optional: true
        shape: [{tid: integer}]
    gives: body

scenarios:
  - id: one-thread
    title: A new program has one thread, which is the current one and the one that stopped
    clauses: [PROCESS-16]
    steps:
      - check: len(threads()) == 1
        says: a program with one thread is not listed so
      - if: stop.thread
        check: threads() == [stop.thread]
        says: the thread that stopped is not the one that is listed
      - send: qC
      - if: reply
        check: threads() == [int(reply[2:])]
        says: the current thread is not the one that is listed

  - id: threads-come-and-go
    title: The list gains threads as they start, and loses them as they end
    clauses: [PROCESS-16]
    program: threads
    steps:
      - let: first = threads()
      - do: run_to('gathered')
      - check: len(threads()) == 4 and first[0] in threads()
        says: the list is not the main thread and its three workers
      - do: run_to('joined')
      - check: threads() == first
        says: threads that have ended are still listed

  - id: many-threads
    title: A list too long for a small page has every thread
    clauses: [PROCESS-16, WIRE-03]
    program: threads
    steps:
      - do: write(symbol('worker_count'), digits(40, 4))
      - do: run_to('gathered')
      - check: len(set(threads())) == 41
        says: the list is not the main thread and its 40 workers

  - id: thread-alive
    title: "`T` tells a live thread from one that has ended"
    clauses: [PROCESS-16]
    program: threads
    steps:
      - do: run_to('gathered')
      - let: worker = workers()[0]
      - send: T{worker}
        optional: true
        expect: OK
      - do: run_to('joined')
      - send: T{worker}
        expect: <error>

  - id: threads-as-xml
    title: "`qXfer:threads` lists the same threads"
    clauses: [PROCESS-16]
    program: threads
    steps:
      - needs: supports('qXfer:threads:read')
        says: the server does not advertise `qXfer:threads:read+`
      - do: run_to('gathered')
      - do: lists_all_threads([int(it.id) for it in elements(xfer('threads'), 'thread')])

  - id: threads-as-json
    title: "`jThreadsInfo` lists the same threads, each with its own registers"
    clauses: [PROCESS-16, PROCESS-18]
    program: threads
    steps:
      - do: run_to('gathered')
      - let: all = threads_info()
      - do: lists_all_threads([it.tid for it in all])
      - for: thread in all
        clause: PROCESS-18
        steps:
          # Here a register's number is decimal.
          - let: carried = [object([['number', decimal(it[0])], ['value', lower(it[1])]]) for it in pairs(thread.registers)]
          - do: check_expedited(object([['thread', thread.tid], ['registers', carried]]))

  - id: threads-in-stop-reply
    title: After `QListThreadsInStopReply`, a stop lists every thread and its pc
    clauses: [PROCESS-16]
    program: threads
    steps:
      - send: QListThreadsInStopReply
        optional: true
        expect: OK
      - do: run_to('gathered')
      - let: listed = [int(it) for it in split(stop.keys.threads, ',')]
      - do: lists_all_threads(listed)
      - if: stop.keys['thread-pcs']
        check: "[int(it) for it in split(stop.keys['thread-pcs'], ',')] == [pc(it) for it in listed]"
        says: "`thread-pcs` are not the threads' pcs, as big-endian numbers"

  - id: select-by-suffix
    title: A thread suffix picks whose registers are read
    clauses: [PROCESS-17]
    program: threads
    steps:
      - needs: has_thread_suffix()
        says: the server has no thread suffixes
      - do: run_to('gathered')
      - check: len(set([sp(thread) for thread in threads()])) == 4
        says: two threads show one stack pointer

  - id: select-by-packet
    title: "`Hg` picks whose registers are read"
    clauses: [PROCESS-17]
    program: threads
    start: connected
    steps:
      - do: greet_as_gdb()
      - do: run_to('gathered')
      - check: len(set([sp(thread) for thread in threads()])) == 4
        says: two threads show one stack pointer

  - id: selection-lasts
    title: The thread that `Hg` picked stays picked across other requests
    clauses: [PROCESS-17]
    program: threads
    start: connected
    steps:
      - do: greet_as_gdb()
      - do: run_to('gathered')
      - let: worker = workers()[0]
      - let: own = read_register('sp', worker)
      - do: threads()
      - do: read(symbol('beats'), 4)
      - send: g
        optional: true
      - check: part_of(lower(reply), register('sp')) == own
        says: "`g` no longer reads the thread that was picked"

  - id: select-any-thread
    title: "`H` takes 0 for any thread"
    clauses: [PROCESS-17]
    start: acked
    steps:
      - for: choice in ['Hg0', 'Hc0']
        steps:
          - send: "{choice}"
            optional: true
            expect: OK

  - id: select-all-threads
    title: "`Hc` takes -1 for all threads"
    clauses: [PROCESS-40]
    steps:
      - send: Hc-1
        optional: true
        expect: OK

  - id: write-one-thread
    title: A register write lands in the chosen thread alone
    clauses: [PROCESS-17]
    program: threads
    steps:
      - do: run_to('gathered')
      - let: all = [stop.thread] + workers()
      - let: before = [sp(thread) for thread in all]
      - do: write_register('sp', before[2] - 0x100, all[2])
      - check: "[sp(thread) for thread in all] == before[:2] + [before[2] - 0x100] + before[3:]"
        says: the write changed the wrong thread

  - id: unknown-thread
    title: A thread that does not exist cannot be selected or read
    clauses: [PROCESS-11]
    also: device
    steps:
      - send: Hg7ffffff0
        optional: true
        expect: <error>
      - if: has_thread_suffix()
        send: p{register('pc').number};thread:7ffffff0;
        expect: [<error>, <empty>]
      - send: qThreadStopInfo7ffffff0
        expect: [<error>, <empty>]

  - id: stop-names-its-thread
    title: With several threads, `?` says which one stopped
    clauses: [ALWAYS-18]
    program: threads
    steps:
      - do: run_to('gathered')
      - do: threads()
      - do: still_answers()
      - check: stop.thread
        says: the reply to `?` names no thread

  - id: stop-in-a-worker
    title: A signal is reported for the thread that got it
    clauses: [PROCESS-18]
    program: threads
    steps:
      - let: main = threads()[0]
      - do: raises('abort', 6)
      - check: stop.thread != main and stop.thread in threads()
        says: the stop does not name the worker that got the signal

  - id: stop-of-each-thread
    title: "`qThreadStopInfo` gives a reason only for the thread that has one"
    clauses: [PROCESS-18]
    program: threads
    steps:
      - do: run_to('gathered')
      - for: thread in threads()
        steps:
          - send: qThreadStopInfo{thread}
            optional: true
            expect: <stop>
          - let: own = parse_stop(reply)
          - check: (own.signal == 5) == (thread == stop.thread)
            says: SIGTRAP belongs to the thread at the breakpoint, and to no other
          - do: check_expedited(own)

  - id: stale-reason
    title: A thread that has moved on does not keep its old reason
    clauses: [PROCESS-18]
    program: threads
    steps:
      - do: task('linger')
      - do: run_to('gathered')
      - let: main = stop.thread
      - do: step()
      - do: break(symbol('beat'))
      - do: hits_at('beat')
      - for: thread in [it for it in threads_info() if it.tid == main]
        steps:
          - check: thread.reason not in ['breakpoint', 'trace']
            says: a thread that has since run still shows its old reason

  - id: thread-name
    title: A thread's name survives characters that mean something in a packet
    clauses: [PROCESS-18, ALWAYS-08, ALWAYS-16]
    program: threads
    steps:
      - do: task('rename')
      - do: run_to('gathered')
      - let: names = [parse_stop(ask('qThreadStopInfo{thread}')).name for thread in workers()]
      - let: in_json = [it.name for it in parse_json(ask('jThreadsInfo')) or []]
      - if: supports('qXfer:threads:read')
        let: in_xml = [it.name for it in elements(xfer('threads'), 'thread')]
      - for: given in [names, in_json, in_xml or []]
        steps:
          - if: "[it for it in given if it]"
            check: "'a$#*};:\"<&z' in given"
            says: the thread's name is garbled
