version: 1
profile: process
scenarios:
  - id: exit
    title: The exit status is reported in hex
    clauses: [PROCESS-32]
    each: {success: 0, failure: 42, largest: 255}
    steps:
      - do: write(symbol('status'), digits(it, 4))
        clause: PROCESS-02
      - do: finishes(it)

  - id: exit-with-acks
    title: The exit is reported before the connection closes, with acknowledgements on
    clauses: [PROCESS-32]
    start: acked
    steps:
      - send: c
        expect: /W2[aA](;.*)?/

  - id: exit-in-a-step
    title: A step that ends the program is answered by its exit
    clauses: [PROCESS-32]
    steps:
      - do: run_to('ready')
      - do: write_register('pc', symbol('never'))
      - for: round in range(200)
        steps:
          - if: stop.kind == 'stopped'
            do: step()
      - check: stop.kind == 'exited' and stop.status == 7
        says: the step that ended the program was not answered by its exit status

  - id: fatal-signal
    title: A program that a delivered signal ends is reported by `X`
    clauses: [PROCESS-32]
    steps:
      - do: raises('abort', 6)
      - send: Hc{stopped_thread()}
      - send: C06
        expect: /X0?6(;.*)?/

  - id: killed-from-outside
    title: SIGKILL, which causes no stop, is reported by `X`
    clauses: [PROCESS-32]
    steps:
      - do: task('kill')
      - send: c
        expect: /X0?9(;.*)?/

  - id: no-threads-after-exit
    title: After the exit the thread list is empty, and is not called unsupported
    clauses: [PROCESS-16, ALWAYS-13]
    steps:
      - send: qfThreadInfo
        optional: true
      - do: finishes(42)
        clause: PROCESS-32
      # lldb-server says `OK` when it has no process.
      - send: qfThreadInfo
        expect: [l, OK, <error>, <closed>]

  - id: no-memory-after-exit
    title: After the exit no memory can be read
    clauses: [PROCESS-04]
    steps:
      - let: at = symbol('word')
      - do: read(at, 4)
      - do: finishes(42)
        clause: PROCESS-32
      - send: m{at},4
        expect: [<error>, <closed>]

  - id: kill
    title: "`k` ends the program"
    clauses: [PROCESS-36]
    steps:
      - do: run_to('ready')
      - send: k
        expect: [<exit>, OK, <closed>]

  - id: kill-by-id
    title: "`vKill` is confirmed before the server shuts down"
    clauses: [PROCESS-36]
    start: connected
    steps:
      - do: greet_as_gdb()
      - let: process = split(stop.keys.thread, '.')[0][1:] if supports('multiprocess') else fields(ask('qProcessInfo')).pid
      # When it has not been told the id, GDB makes one up, and falls back on `k` if that is refused.
      - send: vKill;{process or 42000}
        optional: true
        expect: [OK, <error>]
      - check: reply == 'OK' or not process
        says: the server refuses to kill its own process

  - id: kill-with-threads
    title: "`k` ends a program with several threads"
    clauses: [PROCESS-36]
    program: threads
    steps:
      - do: run_to('gathered')
      - send: k
        expect: [<exit>, OK, <closed>]

  - id: detach
    title: "`D` is confirmed, and lets go of the program"
    clauses: [PROCESS-37]
    steps:
      - do: run_to('ready')
      - send: D
        expect: OK
      - send: m{symbol('word')},4
        expect: [<error>, <closed>]
        says: the server still holds the program

  - id: detach-by-id
    title: With `multiprocess+`, `D` takes the id of the process
    clauses: [PROCESS-37]
    start: connected
    steps:
      - do: greet_as_gdb()
      - needs: supports('multiprocess')
        says: the server does not advertise `multiprocess+`
      - send: D;{split(stop.keys.thread, '.')[0][1:]}
        expect: OK

  - id: fork-not-offered
    title: A client that has not asked for fork events sees none
    clauses: [WIRE-20, PROCESS-31]
    steps:
      - do: task('fork')
      # Discarding the child's SIGCHLD, if it is reported, changes nothing.
      - check: "'fork' not in resume().keys"
        says: the server reports a fork that the client did not ask to hear of
      - if: stop.kind == 'stopped'
        do: resume()
      - check: stop.status == 42
        says: the parent did not run to its end
        clause: PROCESS-31

  - id: fork-event
    title: A fork stops the parent, and the child can be detached
    clauses: [PROCESS-39]
    start: connected
    steps:
      - do: greet_as_gdb()
      - needs: supports('fork-events')
        says: the server does not advertise `fork-events+`
      - do: task('fork')
      - let: parent = stop.keys.thread
      - send: vCont;c
        expect: /T05(.*;)?fork:p(?<child>[0-9a-fA-F]+)\..*/
      - check: stop.keys.thread == parent
        says: the fork is not reported for the parent's thread
      - send: D;{child}
        expect: OK
      - send: vCont;c:{parent}
      - if: stop.kind == 'stopped'
        send: vCont;c:{parent}
      - check: stop.status == 42
        says: the parent did not run to its end
