version: 1
profile: process
scenarios:
  - id: failure-after-success
    title: A breakpoint that cannot be set is not called unsupported
    clauses: [ALWAYS-13]
    steps:
      - do: break(symbol('ready'))
        clause: PROCESS-20
      - send: Z0,8,{kind()}
        expect: [<error>, OK]

  - id: multi-breakpoint-reports-failure
    title: A request that fails alone also fails in `jMultiBreakpoint`
    clauses: [PROCESS-28]
    steps:
      - needs: is_error(ask('Z0,8,{kind()}'))
        says: the server takes a breakpoint in unmapped memory
      - check: is_error(change_breakpoints(['Z0,8,{kind()}'])[0])
        says: the failure is hidden

  - id: hardware-breakpoints-run-out
    title: A hardware breakpoint with no hardware left for it is refused, and not dropped
    clauses: [PROCESS-26]
    steps:
      - do: run_to('ready')
      - do: trap_or_skip(1, symbol('never'), kind())
      - for: index in range(20)
        steps:
          - send: Z1,{symbol('buffer') + 16 * index},{kind()}
            expect: [OK, <error>]
      - send: Z1,{symbol('finished')},{kind()}
        expect: [OK, <error>]
      - if: reply == 'OK'
        do: hits_at('finished')

  - id: hardware-breakpoint-reason
    title: With `hwbreak+` agreed, a hardware breakpoint's stop has the key
    clauses: [PROCESS-38]
    steps:
      - needs: supports('hwbreak')
        says: the server does not advertise `hwbreak+`
      - do: run_to('ready')
      - do: trap_or_skip(1, symbol('tick'), kind())
      - do: resume()
      - check: "'hwbreak' in stop.keys and 'swbreak' not in stop.keys"
        says: the stop is not marked as a hardware breakpoint's

  - id: watch-last-bytes
    title: A watchpoint covers its last bytes as well as its first
    clauses: [PROCESS-27]
    steps:
      - needs: symbol('handled') % 8 == 4
        says: the fixture's variables are laid out otherwise
      - do: run_to('finished')
      - do: trap_or_skip(2, symbol('handled') - 4, 8)
      - send: Hc{stopped_thread()}
      - send: C0e
        expect: /[ST]05.*/
        says: a write to the second half of the watched bytes was missed

  - id: watch-part-of-a-store
    title: A store that starts before the watched byte still stops the program
    clauses: [PROCESS-27]
    steps:
      - do: run_to('ready')
      - do: trap_or_skip(2, symbol('counter') + 3, 1)
      - do: hits_watchpoint(symbol('counter'), 4)

  - id: watch-each-write
    title: A watchpoint that is set again, as GDB does at each stop, sees each later write
    clauses: [PROCESS-27]
    steps:
      - do: run_to('ready')
      - for: round in range(3)
        steps:
          - do: trap_or_skip(2, symbol('counter'), 4)
          - do: hits_watchpoint(symbol('counter'), 4)
          - send: z2,{symbol('counter')},4
            expect: OK
          - do: step()
      - check: peek(symbol('counter')) == 6
        says: a write was reported twice

  - id: watch-removal-leaves-others
    title: Removing one watchpoint leaves another
    clauses: [PROCESS-27]
    steps:
      - do: run_to('ready')
      - do: trap_or_skip(2, symbol('counter'), 4)
      - do: trap_or_skip(2, symbol('word'), 4)
      - send: z2,{symbol('word')},4
        expect: OK
      - do: hits_watchpoint(symbol('counter'), 4)
      # GDB reads the key, where LLDB prefers the description.
      - if: stop.keys.watch
        check: int(stop.keys.watch) - symbol('counter') in range(4)
        says: the `watch` key gives an address that is not watched

  - id: watch-during-a-step
    title: A step that makes a watched write reports the watchpoint
    clauses: [PROCESS-27]
    steps:
      - do: run_to('tick')
      - do: trap_or_skip(2, symbol('counter'), 4)
      - for: round in range(30)
        steps:
          - if: not (stop.keys.watch or stop.reason == 'watchpoint')
            do: step()
      - check: (stop.keys.watch or stop.reason == 'watchpoint') and peek(symbol('counter')) <= 1
        says: the write was stepped over in silence

  - id: resume-at-an-address
    title: A `c` with an address resumes there, or is refused
    clauses: [PROCESS-31]
    steps:
      - do: run_to('ready')
      - send: c{symbol('never')}
        optional: true
        expect: [/W0?7(;.*)?/, <error>]

  - id: stop-selects-its-thread
    title: After a stop, register packets go to the thread that stopped, as GDB assumes
    clauses: [PROCESS-17]
    program: threads
    start: connected
    steps:
      - do: greet_as_gdb()
      - do: task('linger')
      - do: run_to('gathered')
      - do: break(symbol('beat'))
      - do: resume()
      - send: qC
      - if: reply
        check: int(reply[2:]) == stop.thread
        says: the current thread is not the one that stopped
      - send: g
        optional: true
      - check: number(part_of(lower(reply), register('pc'))) == symbol('beat')
        says: "`g` reads the thread that was selected before the resume"

  - id: selections-are-separate
    title: Neither `Hc` nor a question about another thread changes what `Hg` picked
    clauses: [PROCESS-17]
    program: threads
    start: connected
    steps:
      - do: greet_as_gdb()
      - do: run_to('gathered')
      - let: others = workers()
      - let: own = read_register('sp', others[0])
      - for: request in ['Hc{others[1]}', 'T{others[1]}']
        steps:
          - send: "{request}"
      - send: g
        optional: true
      - check: part_of(lower(reply), register('sp')) == own
        says: "`g` no longer reads the thread that `Hg` picked"

  - id: register-block-of-each-thread
    title: "`g` and `G` act on the chosen thread, as `p` and `P` do"
    clauses: [PROCESS-17]
    program: threads
    steps:
      - do: run_to('gathered')
      - let: worker = workers()[0]
      - let: stack = register('sp')
      - let: before = [sp(worker), sp()]
      - send: g{select(worker)}
        optional: true
      - let: all = lower(reply)
      - check: number(part_of(all, stack)) == before[0]
        says: "`g` read another thread"
      - send: G{all[:2 * stack.offset]}{digits(before[0] - 0x100, stack.size)}{all[2 * (stack.offset + stack.size):]}{select(worker)}
        optional: true
        expect: OK
      - check: "[sp(worker), sp()] == [before[0] - 0x100, before[1]]"
        says: "`G` wrote another thread"

  - id: save-another-thread
    title: Registers are saved and restored for the chosen thread
    clauses: [PROCESS-12]
    program: threads
    steps:
      - do: run_to('gathered')
      - let: worker = workers()[0]
      - let: before = [sp(worker), sp()]
      - send: QSaveRegisterState{select(worker)}
        optional: true
      - let: id = reply
      - do: write_register('sp', before[0] - 0x100, worker)
      - send: QRestoreRegisterState:{id}{select(worker)}
        expect: OK
      - check: "[sp(worker), sp()] == before"
        says: the registers of another thread were saved or restored

  - id: summaries-follow-the-stop
    title: "`jThreadsInfo` and `jstopinfo` describe the latest stop, with its signal in decimal"
    clauses: [PROCESS-18]
    program: threads
    steps:
      - send: QListThreadsInStopReply
      - do: threads_info()
      - do: run_to('gathered')
      - let: summaries = [threads_info()] + ([parse_json(escape(unhex(stop.keys.jstopinfo)))] if stop.keys.jstopinfo else [])
      - for: summary in summaries
        steps:
          - check: "[it.reason for it in summary if it.tid == stop.thread] == [stop.reason]"
            says: the thread that stopped has another reason here, or none

  - id: signal-in-json
    title: "`jThreadsInfo` gives a signal's number in decimal"
    clauses: [PROCESS-18]
    steps:
      - do: raises('alarm', 14)
      - check: threads_info()[0].signal == 14
        says: the signal is not SIGALRM, as a decimal number

  - id: step-names-its-thread
    title: With threads listed in stop replies, a step still ends on the thread that stepped
    clauses: [ALWAYS-19]
    program: threads
    steps:
      - send: QListThreadsInStopReply
        optional: true
      - let: pair = two_threads_at_rest()
      - check: step(pair[0]).thread == pair[0]
        says: the stop names another thread than the one that was stepped

  - id: later-actions-count
    title: Each action of a `vCont` is carried out, and not only the first
    clauses: [PROCESS-30]
    program: threads
    steps:
      - do: has_vcont()
      - do: run_to('gathered')
      - let: others = workers()
      - do: break(symbol('joined'))
      # The main thread waits for all of its workers.
      - send: vCont{join([';c:{it}' for it in [stop.thread] + others])}
        expect: <stop>

  - id: signal-numbering-for-gdb
    title: GDB gets SIGUSR1 under its own number for it
    clauses: [PROCESS-34]
    start: connected
    steps:
      - do: greet_as_gdb()
      - do: raises('user', peek(symbol('user_signal')) if supports('native-signals') else 30)

  - id: passed-signals-cleared
    title: An empty `QPassSignals` passes no signal
    clauses: [PROCESS-35]
    steps:
      - do: passes('0e')
      - send: "QPassSignals:"
        expect: [OK, <error>]
      - if: reply == 'OK'
        steps:
          - do: task('alarm')
          - check: resume().signal == 14
            says: a signal from the earlier list is still passed

  - id: no-stop-after-exit
    title: After the exit, `?` does not bring back an earlier stop
    clauses: [PROCESS-32]
    steps:
      - do: finishes(42)
      - send: "?"
        expect: [<exit>, <error>, OK, <closed>]

  - id: own-stop-is-the-stop
    title: "`qThreadStopInfo` gives the thread that stopped the reason and name of its stop"
    clauses: [PROCESS-18]
    steps:
      - do: run_to('ready')
      - send: qThreadStopInfo{threads()[0]}
        optional: true
        expect: <stop>
      - let: own = parse_stop(reply)
      - check: own.reason == stop.reason
      - check: own.name == stop.name or not (own.name and stop.name)
