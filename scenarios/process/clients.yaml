# The requests of real sessions, in the forms and the states in which GDB 18 and LLDB 23 and 24 send them.
# `it` is the client. Both offer `multiprocess+`, so each thread id may name its process.
version: 1
profile: process
verbs:
  # A client's opening, up to but not including `?`.
  open_as:
    takes: [client]
    steps:
      - raw: +
      - if: client == 'gdb'
        clause: WIRE-02
        steps:
          - send: qSupported:multiprocess+;swbreak+;hwbreak+;qRelocInsn+;fork-events+;vfork-events+;exec-events+;vContSupported+;QThreadEvents+;QThreadOptions+;no-resumed+;memory-tagging+;xmlRegisters=i386;error-message+;binary-upload+
          - send: vCont?
          - send: vMustReplyEmpty
          - if: supports('QStartNoAckMode')
            send: QStartNoAckMode
          - send: "{'Hgp0.0' if supports('multiprocess') else 'Hg0'}"
      - if: client == 'lldb'
        clause: WIRE-02
        steps:
          - send: QStartNoAckMode
          - send: qSupported:xmlRegisters=i386,arm,mips,arc;multiprocess+;fork-events+;vfork-events+;swbreak+;hwbreak+
          - for: request in ['QThreadSuffixSupported', 'QListThreadsInStopReply', 'qHostInfo', 'vCont?', 'qVAttachOrWaitSupported', 'QEnableErrorStrings', 'qProcessInfo']
            steps:
              - send: "{request}"

  greet_as:
    takes: [client]
    steps:
      - do: open_as(client)
      - send: "?"
        expect: <stop>
        clause: WIRE-04

  # The process of the thread that stopped, as `pPID.`, or nothing if ids are plain.
  process_prefix:
    gives: "split(stop.keys.thread, '.')[0] + '.' if '{stop.keys.thread}'[:1] == 'p' else ''"

  # A thread as the client names it.
  id_of:
    takes: [thread]
    gives: "'{process_prefix()}{thread}'"

  # The action that continues the whole process.
  continue_all:
    gives: "'c:{process_prefix()}-1' if process_prefix() else 'c'"

  # A thread may have hit the breakpoint on `beat` before it was removed. A client passes over such a stop if it has `swbreak`.
  continue_process:
    takes: [goal]
    steps:
      - let: request = 'vCont;{continue_all()}' if 'c' in split(ask('vCont?'), ';') else 'c'
      - send: "{request}"
        expect: [<stop>, <exit>]
      - for: worker in range(3)
        if: goal != 'beat' and has_symbol('beat')
        steps:
          - send: "{request}"
            if: stop.keys.swbreak != null and pc() == symbol('beat')
            expect: [<stop>, <exit>]

  # Continues the whole process to a function, and leaves no breakpoint behind.
  continue_to:
    takes: [name]
    steps:
      - do: break(symbol(name))
        clause: PROCESS-20
      - do: continue_process(name)
      - check: stop.kind == 'stopped' and pc() == symbol(name)
        says: the program stopped somewhere else than at its breakpoint
      - do: unbreak(symbol(name))
        clause: PROCESS-21

  continue_to_exit:
    takes: [status]
    steps:
      - do: continue_process(null)
      - check: stop.kind == 'exited' and stop.status == status
        says: the program did not end, or has the wrong status

  # Stops at a fork with a breakpoint set that both processes would reach, and gives the child's id.
  forks:
    takes: [client, key]
    steps:
      - do: needs_new_kit()
      - do: greet_as(client)
      - needs: supports(key + '-events')
        says: the server does not advertise this kind of event
      - do: task('child' if key == 'fork' else 'vchild')
      - do: break(symbol('in_both'))
        clause: PROCESS-20
      - let: parent = stop.keys.thread
      - send: vCont;{continue_all()}
        expect: <stop>
      - check: stop.keys[key] and stop.keys.thread == parent
        says: the fork is not reported for the parent's thread
      - if: client == 'lldb' and stop.reason
        check: stop.reason == key
        says: the stop's reason is not the fork
      - if: client == 'lldb'
        send: jThreadsInfo
    gives: stop.keys[key]

  # Takes the breakpoint out of a forked child's memory, and lets the child go.
  frees_child:
    takes: [client, child, parent]
    steps:
      - send: Hg{child}
        expect: OK
      - do: unbreak(symbol('in_both'))
      - send: Hg{parent}
        expect: OK
      - if: client == 'lldb'
        send: Hc{parent}
        expect: OK
      - send: D;{split(child, '.')[0][1:]}
        expect: OK

  child_ran_freely:
    steps:
      - check: stop.kind == 'stopped' and pc() == symbol('in_both')
        says: the parent did not stop at its own breakpoint
      - check: peek(symbol('child_status')) == 0x300
        says: the child did not run to its normal end

  # `qSymbol::` lets the server ask for symbols, and each is said to be unknown.
  probe:
    takes: [request]
    steps:
      - send: "{request}"
      - while: reply[:8] == 'qSymbol:'
        steps:
          - send: qSymbol::{reply[8:]}

  passes_gdbs_signals:
    steps:
      - do: passes('e;10;14;17;1a;1b;1c;21;24;25;2c;4c;97;')

  # Sends what a client says to a server that has no program yet.
  open_empty_as:
    takes: [client]
    steps:
      - do: needs_new_kit()
      - do: open_as(client)
      - for: request in ['!', 'qExecAndArgs', '?'] if client == 'gdb' else ['qC', 'qfThreadInfo']
        steps:
          - send: "{request}"
          - needs: reply[:1] not in ['S', 'T', 'm'] and reply[:2] != 'QC'
            says: the server starts a program of its own

scenarios:
  - id: client-probes
    title: What a client asks of every process is answered
    clauses: [WIRE-02, ALWAYS-11]
    start: connected
    each: &clients {gdb: gdb, lldb: lldb}
    steps:
      - do: open_as(it)
      # GDB has chosen a thread by now, and LLDB has asked why it stopped.
      - send: "?"
        if: it == 'lldb'
      - if: supports('qXfer:auxv:read')
        do: xfer('auxv')
      - if: supports('qXfer:features:read')
        do: xfer('features', 'target.xml', 0x1000)
      - do: still_answers()
      - for: request in ['qOffsets', 'qSymbol::', 'qTStatus', 'qAttached', 'qC', 'vFile:setfs:0', 'vFile:open:{hex('/no/such/file')},0,0']
        if: it == 'gdb'
        steps:
          - do: probe(request)
      - for: request in ['qOffsets', 'qSymbol::', 'qStructuredDataPlugins', 'qShlibInfoAddr', 'qWatchpointSupportInfo:', 'jThreadExtendedInfo:', 'jModulesInfo:[]']
        if: it == 'lldb'
        steps:
          - do: probe(request)
      # A second `OK` or empty reply would pass for the answer to any of those.
      - do: still_answers()
      - do: nothing_pending()

  - id: state-for-gdb
    title: GDB reads and writes memory and registers in its own ways
    clauses: [PROCESS-02]
    start: connected
    steps:
      - do: greet_as('gdb')
      - do: continue_to('ready')
      - if: ask('X{symbol('word')},0:') == 'OK'
        steps:
          - send: X{symbol('word')},4:{escape('#$}*')}
            expect: OK
          - check: read(symbol('word'), 4) == hex('#$}*')
            says: "`X` stored other bytes"
      - clause: PROCESS-10
        steps:
          - let: scratch = general_registers()[0]
          - let: before = number(read_register(scratch.name))
          - do: write_register(scratch.name, before ^ 0x1234)
          - check: number(part_of(lower(ask('g')), scratch)) == before ^ 0x1234
            says: "`g` does not show the register that was written"
      - if: supports('qXfer:auxv:read')
        check: auxv(9) == executable().entry
        clause: PROCESS-14
        says: the auxiliary vector does not give the program's entry
      - send: Hg0
        expect: [OK, <empty>]
        clause: PROCESS-17

  - id: threads-for-gdb
    title: The list that GDB reads has each thread, under an id that the server takes
    clauses: [PROCESS-16]
    program: threads
    start: connected
    steps:
      - do: greet_as('gdb')
      - needs: supports('qXfer:threads:read')
        says: the server does not advertise `qXfer:threads:read+`
      - check: "[int(each.id) for each in elements(xfer('threads'), 'thread')] == threads()"
        says: the XML list does not have the program's first thread
      - do: continue_to('gathered')
      - let: listed = [each.id for each in elements(xfer('threads'), 'thread')]
      - check: sorted([int(each) for each in listed]) == sorted(threads())
        says: the XML list has other threads than `qfThreadInfo`
      - for: id in listed
        steps:
          - send: Hg{id}
            expect: OK

  - id: hardware-breakpoint-for-gdb
    title: A hardware breakpoint stops the program for GDB, until it is removed
    clauses: [PROCESS-26]
    start: connected
    steps:
      - do: greet_as('gdb')
      - do: run_to('ready')
      - do: trap_or_skip(1, symbol('tick'), kind())
      - do: hits_at('tick')
      - send: z1,{symbol('tick')},{kind()}
        expect: OK
      - do: finishes(42)

  - id: stop-keys-advertised
    title: A stop has a `swbreak` or `hwbreak` key only if the server has advertised it
    clauses: [WIRE-20]
    start: connected
    each: {software: [0, swbreak], hardware: [1, hwbreak]}
    steps:
      - do: greet_as('gdb')
      - do: run_to('ready')
      - do: trap_or_skip(it[0], symbol('tick'), kind())
      - check: it[1] not in resume().keys or supports(it[1])
        says: the server sends a key that it did not advertise

  - id: signals-for-gdb
    title: GDB's list of signals to pass is in its own numbers, and a signal that stops has its information
    clauses: [PROCESS-35]
    start: connected
    steps:
      - do: greet_as('gdb')
      - do: has_vcont()
      - do: passes_gdbs_signals()
      - do: task('alarm')
      - do: handles('vCont;{continue_all()}', 14)
      - if: supports('qXfer:siginfo:read')
        check: number(hex(xfer('siginfo')[:4])) == 5
        clause: PROCESS-14
        says: the signal's information is not that of the breakpoint's SIGTRAP

  - id: crash-for-gdb
    title: SIGSEGV, by which a function that GDB calls may return, is not among those that GDB passes
    clauses: [PROCESS-34]
    start: connected
    steps:
      - do: greet_as('gdb')
      - do: passes_gdbs_signals()
      - do: raises('crash', 11)

  - id: executable-by-process
    title: The executable's path is given for the process that GDB names
    clauses: [PROCESS-14]
    start: connected
    steps:
      - do: greet_as('gdb')
      - needs: supports('qXfer:exec-file:read') and process_prefix()
        says: the server does not give the executable of a named process
      - check: split(xfer('exec-file', process_prefix()[1:-1]), '/')[-1] == executable().name
        says: the path is not that of the program
      - do: still_answers()
        clause: ALWAYS-11

  - id: library-namespace
    title: A library's `lmid` is the address of its `r_debug`, which GDB 18 takes it for
    clauses: [PROCESS-14]
    start: connected
    steps:
      - do: greet_as('gdb')
      - needs: supports('qXfer:libraries-svr4:read') and executable().interpreter
        says: the server lists no shared libraries
      - do: run_to('ready')
      - let: libraries = [each for each in elements(xfer('libraries-svr4'), 'library') if each.lmid]
      - needs: libraries
        says: the server gives no `lmid`
      - for: library in libraries
        steps:
          # An `r_debug` starts with its version.
          - check: number(try_read(xml_number(library.lmid), 4) or '00') in [1, 2]
            says: GDB 18 would stop following the program's libraries

  - id: objects-in-gdbs-pages
    title: Each `qXfer` object is read in pages of the size that GDB asks for
    clauses: [WIRE-18]
    start: connected
    steps:
      - do: greet_as('gdb')
      - do: run_to('ready')
      - let: process = process_prefix()[1:-1]
      - for: name in [each for each in ['auxv', 'exec-file', 'libraries-svr4', 'siginfo', 'threads'] if supports('qXfer:{each}:read')]
        steps:
          - let: annex = process if name == 'exec-file' else ''
          - if: not is_error(ask('qXfer:{name}:read:{annex}:0,fff'))
            check: len(xfer(name, annex, 0x1000)) == len(xfer(name, annex))
            says: the object has another length in pages of another size

  - id: whole-process-moves
    title: An action for all the threads of a process moves each of them
    clauses: [PROCESS-30]
    program: threads
    start: connected
    each: *clients
    steps:
      - do: greet_as(it)
      - do: has_vcont()
      - do: continue_to('gathered')
      - check: len(threads()) == 4
        clause: PROCESS-16
      - do: task('linger')
      - do: continue_to('beat')
      - do: task('')
      - do: continue_to('joined')
      - do: continue_to_exit(0)

  - id: threads-by-full-id
    title: Each thread is selected, read and stepped by the id that the server gave it
    clauses: [PROCESS-17]
    program: threads
    start: connected
    each: *clients
    steps:
      - do: greet_as(it)
      - do: has_vcont()
      - do: task('linger')
      - do: continue_to('gathered')
      - let: main = stop.thread
      - do: threads()
      - do: continue_to('beat')
      - let: worker = stop.thread
      - for: thread in [main, worker, main]
        steps:
          - send: T{id_of(thread)}
            expect: [OK, <empty>]
            clause: PROCESS-16
          - send: Hg{id_of(thread)}
            expect: [OK, <empty>]
          - let: suffix = select(thread) if has_thread_suffix() else ''
          - let: value = ask('p{register('pc').number}{suffix}') or part_of(ask('g{suffix}'), register('pc'))
          - check: (number(value) == symbol('beat')) == (thread == worker)
            says: the registers are those of another thread
          - if: it == 'gdb'
            check: number(part_of(ask('g'), register('pc'))) == number(value)
            says: "`g` gives the registers of another thread"
          - if: it == 'lldb'
            send: qThreadStopInfo{thread}
      - if: it == 'lldb'
        send: jThreadsInfo
      - do: steps_once('vCont;s:{id_of(worker)}', worker)
        clause: PROCESS-29

  - id: step-while-the-process-runs
    title: While one thread is stepped, the rest of its process is continued
    clauses: [PROCESS-30]
    program: threads
    start: connected
    each: *clients
    steps:
      - do: greet_as(it)
      - do: has_vcont()
      - let: main = blocked_main_thread()
      - let: rest = [continue_all()] if it == 'gdb' else ['c:{id_of(each)}' for each in threads() if each != main]
      - do: threads()
      - do: break(symbol('beat'))
      # The step may end by itself a few times before it blocks.
      - for: turn in range(100)
        steps:
          - if: turn == 0 or stop.thread == main
            send: vCont;s:{id_of(main)};{join(rest, ';')}
            expect: <stop>
      - check: pc() == symbol('beat')
        says: no worker reached its breakpoint

  - id: step-by-full-id
    title: A lone thread is stepped by the id that the server gave it
    clauses: [PROCESS-29]
    start: connected
    each: *clients
    steps:
      - do: greet_as(it)
      - do: has_vcont()
      - do: continue_to('tick')
      - do: steps_once('vCont;s:{id_of(stopped_thread())}', stop.thread)
      - do: steps_once('vCont;s:{id_of(stopped_thread())};{continue_all()}', stop.thread)

  - id: signal-by-full-id
    title: A signal is delivered to the thread that the action names
    clauses: [PROCESS-35]
    start: connected
    each: *clients
    steps:
      - do: greet_as(it)
      - do: has_vcont()
      - do: task('user')
      - check: resume().kind == 'stopped'
        clause: PROCESS-34
        says: the signal did not stop the program
      - let: rest = ';{continue_all()}' if it == 'gdb' else ''
      - do: handles('vCont;C{digits(stop.signal, 1)}:{id_of(stopped_thread())}{rest}', peek(symbol('user_signal')))

  - id: interrupt-whole-process
    title: A process that was continued by its id is interrupted, and goes on
    clauses: [PROCESS-33]
    program: threads
    start: connected
    each: *clients
    steps:
      - do: greet_as(it)
      - do: has_vcont()
      - do: task('linger')
      - do: continue_to('gathered')
      - do: threads()
      - post: vCont;{continue_all()}
      - do: halt()
      - check: stop.kind == 'stopped' and stop.signal in [2, 17, 19]
        says: the stop is not for SIGINT or SIGSTOP, so a client does not take it for its interrupt
      - do: task('')
      - do: continue_to_exit(0)

  - id: watchpoint-for-gdb
    title: A client that opens as GDB is told of a watchpoint by the key that it reads
    clauses: [PROCESS-27]
    start: connected
    each: {write: [2, counter], any: [4, word]}
    steps:
      - do: greet_as('gdb')
      - do: run_to('ready')
      - do: trap_or_skip(it[0], symbol(it[1]), 4)
      - do: resume()
      - check: int(stop.keys.watch or stop.keys.rwatch or stop.keys.awatch) in [symbol(it[1]) + each for each in range(4)]
        says: the stop has no `watch` key with the watched address, so GDB shows a bare SIGTRAP
      - send: z{it[0]},{symbol(it[1])},4
        expect: OK
      - do: finishes(42)

  - id: watchpoint-removed
    title: A watchpoint of each kind is gone once it is removed
    clauses: [PROCESS-27]
    start: connected
    each: {write: [2, counter, lldb], read: [3, word, lldb], any: [4, word, gdb]}
    steps:
      - do: greet_as(it[2])
      - do: run_to('ready')
      - do: trap_or_skip(it[0], symbol(it[1]), 4)
      - send: z{it[0]},{symbol(it[1])},4
        expect: OK
      - do: finishes(42)

  - id: fork-with-a-breakpoint
    title: A forked child loses its copy of a breakpoint and runs free, and the parent keeps its own
    clauses: [PROCESS-39]
    start: connected
    each: *clients
    steps:
      - let: child = forks(it, 'fork')
      - do: frees_child(it, child, stop.keys.thread)
      - send: vCont;{continue_all()}
      - do: child_ran_freely()

  - id: vfork-event
    title: A vfork stops the parent, and so does the end of the child's use of its memory
    clauses: [PROCESS-39]
    start: connected
    each: *clients
    steps:
      - let: child = forks(it, 'vfork')
      # Both have one memory until the child ends, so a client takes its breakpoints out of the parent.
      - do: unbreak(symbol('in_both'))
      - send: D;{split(child, '.')[0][1:]}
        expect: OK
      - send: vCont;{continue_all()}
        expect: <stop>
      - check: stop.keys.vforkdone != null or (it == 'lldb' and stop.reason == 'vforkdone')
        says: the stop after a vfork lacks `vforkdone`, so a client never sets its breakpoints again
      - if: it == 'lldb' and stop.reason
        check: stop.reason == 'vforkdone'
        says: the stop's reason is not the end of the vfork
      - do: break(symbol('in_both'))
      - send: vCont;{continue_all()}
      - do: child_ran_freely()

  - id: exec
    title: An exec is reported, and the new program can be debugged
    clauses: [PROCESS-44]
    start: connected
    each: *clients
    steps:
      - do: needs_new_kit()
      - do: greet_as(it)
      - needs: it == 'lldb' or supports('exec-events')
        says: the server does not advertise `exec-events+`
      - do: task('exec')
      - do: run_to('ready')
      - needs: it == 'gdb' or stop.reason
        says: the server gives no reasons
      - do: break(symbol('finished'))
      - do: resume()
      - check: stop.kind == 'stopped' and (stop.signal == 5 or it == 'lldb')
        says: the exec did not stop the program with SIGTRAP
      - if: it == 'gdb'
        check: split(unhex(stop.keys.exec or ''), '/')[-1:] == [executable().name]
        says: the stop does not give the new program's path
      - if: it == 'lldb'
        check: stop.reason == 'exec'
        says: the stop's reason is not the exec
      - check: peek(symbol('own_id')) == 0
        says: memory is still that of the program before the exec
      - do: run_to('finished')
      - do: finishes(43)

  - id: launch
    title: A program is started with its arguments and variables
    clauses: [PROCESS-42]
    start: empty
    each: *clients
    steps:
      - do: open_empty_as(it)
      - let: triple = unhex(fields(ask('qHostInfo')).triple or hex('unknown'))
      - let: nowhere = hex('/dev/null')
      - for: setting in ['QSetSTDIN:{nowhere}', 'QSetSTDOUT:{nowhere}', 'QSetSTDERR:{nowhere}', 'QSetSTDIOWindowSize:cols=80;rows=24', 'QSetDisableASLR:1', 'QSetDetachOnError:1', 'QLaunchArch:{split(triple, '-')[0]}']
        if: it == 'lldb'
        steps:
          - send: "{setting}"
      - for: setting in ['QDisableRandomization:1', 'QEnvironmentReset', 'QSetWorkingDir:']
        if: it == 'gdb'
        steps:
          - send: "{setting}"
            expect: [OK, <empty>]
      # LLDB uses hex for a value with a character that a packet cannot hold.
      - send: QEnvironmentHexEncoded:{hex('PROMPT=$ ')}
        if: it == 'lldb'
        expect: [OK, <empty>]
      - send: "{'QEnvironment:GREETING=hello' if it == 'lldb' else 'QEnvironmentHexEncoded:' + hex('GREETING=hello')}"
        expect: [OK, <empty>]
      - let: has_variable = reply == 'OK'
      - send: vRun;{hex(program())};{hex('again')};{hex('second')}
        optional: true
        expect: <stop>
      - do: run_to('ready')
      - check: read(symbol('argument'), 7) == hex('second') + '00'
        says: the program did not get its second argument
      - if: has_variable
        check: read(symbol('variable'), 6) == hex('hello') + '00'
        says: the program did not get its variable
      - do: finishes(43)

  - id: environment-for-gdb
    title: A server that advertises `QEnvironmentHexEncoded` takes it
    clauses: [PROCESS-42]
    start: empty
    steps:
      - do: open_empty_as('gdb')
      - needs: supports('QEnvironmentHexEncoded')
        says: the server does not advertise `QEnvironmentHexEncoded+`, so GDB sends no variables
      - send: QEnvironmentHexEncoded:{hex('GREETING=hello')}
        expect: OK

  - id: attach
    title: A running program is attached to with all its threads, debugged, and let go
    clauses: [PROCESS-43, PROCESS-37]
    program: threads
    start: empty
    each: *clients
    steps:
      - do: open_empty_as(it)
      - let: process = spawn('linger')
      - needs: process
        says: this machine cannot run the fixture, or lets no debugger attach
      - send: vAttach;{process}
        optional: true
        expect: <stop>
      - check: len(threads()) == 4 and process in threads()
        says: the threads that are listed are not those of the process
      - let: before = read(symbol('beats'), 12)
      - do: let_run()
      - check: read(symbol('beats'), 12) == before
        says: some threads run on after the attach
      - send: "{'qAttached:{process}' if process_prefix() else 'qAttached'}"
        expect: ["1", <empty>]
        clause: PROCESS-14
      - do: run_to('beat')
      - do: task('')
      - clause: PROCESS-37
        steps:
          - send: "{'D;{process}' if process_prefix() else 'D'}"
            expect: OK
          - check: noticed()
            says: the program did not run on after the detach

  - id: detached-program-runs-on
    title: A program runs on once it has been detached from
    clauses: [PROCESS-37]
    start: connected
    each: *clients
    steps:
      - do: needs_new_kit()
      - do: greet_as(it)
      - do: task('tell')
      - do: write(symbol('notices'), hex(notices()))
      - do: run_to('looping')
      # This first notice shows that the program can reach us at all.
      - needs: noticed()
        says: the program does not run where the harness does
      - send: "{'D;' + process_prefix()[1:-1] if process_prefix() else 'D'}"
        expect: OK
      - check: noticed()
        says: the program did not run on after the detach

  - id: continue-any-thread
    title: "`vCont` takes the thread 0"
    clauses: [PROCESS-41]
    steps:
      - do: has_vcont()
      - send: vCont;c:0
        expect: <exit>
