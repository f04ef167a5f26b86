version: 1
profile: process
verbs:
  # Resumes, and expects a watchpoint's stop that gives an address among these bytes.
  hits_watchpoint:
    takes: [address, size]
    steps:
      - do: resume()
      - check: stop.kind == 'stopped' and stop.signal == 5
        says: the access did not stop the program with SIGTRAP
      - let: said = int(stop.keys.watch or stop.keys.rwatch or stop.keys.awatch)
      - if: stop.reason == 'watchpoint' and stop.description
        let: said = decimal(split(stop.description, ' ')[0])
      - check: said
        says: the stop has no `watch` key, and no `reason:watchpoint` with a description
      - check: said >= address and said < address + size
        says: the stop gives an address that is not watched

  # LLDB 24 looks a watchpoint up by its start: in the description's third number, or else its first.
  check_watch_description:
    takes: [address]
    steps:
      - if: stop.reason == 'watchpoint' and stop.description
        check: address in numbers(stop.description)
        says: the description does not give the watchpoint's start, so LLDB does not know which was hit

scenarios:
  - id: hardware-breakpoint
    title: A hardware breakpoint stops the program until it is removed
    clauses: [PROCESS-26]
    steps:
      - do: run_to('ready')
      - do: trap_or_skip(1, symbol('tick'), kind())
      - do: hits_at('tick')
      - send: z1,{symbol('tick')},{kind()}
        expect: OK
      - do: finishes(42)

  - id: write-over-hardware-breakpoint
    title: Memory under a hardware breakpoint is read and written as any other
    clauses: [PROCESS-26]
    steps:
      - do: run_to('ready')
      - let: around = read(symbol('tick') - 4, 12)
      - do: trap_or_skip(1, symbol('tick'), kind())
      - check: read(symbol('tick') - 4, 12) == around
        says: the breakpoint changes what a read returns
      - do: write(symbol('tick') - 4, around)
      - do: hits_at('tick')

  - id: both-kinds-of-breakpoint
    title: Removing a software breakpoint leaves a hardware one at the same address
    clauses: [PROCESS-26]
    steps:
      - do: run_to('ready')
      - do: trap_or_skip(1, symbol('tick'), kind())
      - do: break(symbol('tick'))
      - do: unbreak(symbol('tick'))
      - do: hits_at('tick')

  - id: watch-write
    title: A write stops the program until its watchpoint is removed
    clauses: [PROCESS-27]
    steps:
      - do: run_to('ready')
      - do: trap_or_skip(2, symbol('counter'), 4)
      - do: hits_watchpoint(symbol('counter'), 4)
      - do: check_watch_description(symbol('counter'))
      - check: peek(symbol('counter')) <= 1
        says: the first write was missed
      - send: z2,{symbol('counter')},4
        expect: OK
      - do: finishes(42)

  - id: watch-access
    title: A read stops the program at a watchpoint for reads or for any access
    clauses: [PROCESS-27]
    each: {read: 3, any: 4}
    steps:
      - do: run_to('ready')
      - do: trap_or_skip(it, symbol('word'), 4)
      - do: hits_watchpoint(symbol('word'), 4)

  - id: watch-write-ignores-reads
    title: A watchpoint for writes ignores a read, and the debugger's own write
    clauses: [PROCESS-27]
    steps:
      - do: run_to('ready')
      - do: trap_or_skip(2, symbol('word'), 4)
      - do: write(symbol('word'), '01010101')
      - do: finishes(42)

  - id: watch-names-the-right-one
    title: With two watchpoints, the stop gives the address of the one that was hit
    clauses: [PROCESS-27]
    steps:
      - do: run_to('ready')
      - do: trap_or_skip(2, symbol('word'), 4)
      - do: trap_or_skip(2, symbol('counter'), 4)
      - do: hits_watchpoint(symbol('counter'), 4)

  - id: watchpoints-run-out
    title: A watchpoint with no hardware left for it is refused, and not dropped
    clauses: [PROCESS-27]
    steps:
      - do: run_to('ready')
      - do: trap_or_skip(2, symbol('word'), 4)
      - for: index in range(20)
        steps:
          - send: Z2,{symbol('buffer') + 16 * index},4
            expect: [OK, <error>]
      - send: Z2,{symbol('counter')},4
        expect: [OK, <error>]
      - if: reply != 'OK'
        steps:
          - send: z2,{symbol('word')},4
            expect: OK
          - send: Z2,{symbol('counter')},4
            expect: OK
            says: removing a watchpoint did not free its hardware
      - do: hits_watchpoint(symbol('counter'), 4)

  - id: watch-in-new-thread
    title: A watchpoint covers a thread that starts after it was set
    clauses: [PROCESS-27]
    program: threads
    steps:
      - do: run_to('main')
      - let: first = stop.thread
      - do: trap_or_skip(2, symbol('watched'), 4)
      - do: hits_watchpoint(symbol('watched'), 4)
      - check: stop.thread != first
        says: the stop names a thread that did not write
