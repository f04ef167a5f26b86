version: 1
profile: process
verbs:
  # Has the fixture raise a signal, and expects the stop. These signals have one number everywhere.
  raises:
    takes: [name, signal]
    steps:
      - do: task(name)
      - clause: PROCESS-34
        steps:
          - do: resume()
          - check: stop.kind == 'stopped'
            says: the signal did not stop the program
          - check: stop.signal == signal
            says: the stop has the wrong signal

  # Sends a resume, and expects the fixture to reach its end having handled this signal last.
  handles:
    takes: [request, signal]
    steps:
      - do: break(symbol('finished'))
      # `C` is for the thread that `Hc` picked.
      - if: request[:1] == 'C'
        send: Hc{stopped_thread()}
      - send: "{request}"
        expect: <stop>
      - check: pc() == symbol('finished')
        says: the program stopped again before its end
      - check: peek(symbol('handled')) == signal
        says: the last signal that the program handled is not the one that was due

  passes:
    takes: [signals]
    steps:
      - needs: supports('QPassSignals')
        says: the server does not advertise `QPassSignals+`
      - send: QPassSignals:{signals}
        expect: OK

scenarios:
  - id: signal-reported
    title: A signal stops the program before its handler runs
    clauses: [PROCESS-34]
    steps:
      - do: raises('alarm', 14)
      - check: peek(symbol('handled')) == 0
        says: the handler ran before the stop

  - id: crash-reported
    title: A bad store stops the program with SIGSEGV, at the store
    clauses: [PROCESS-34]
    steps:
      - do: raises('crash', 11)
      - let: store = pc()
      - check: instruction(store).starts_here != false
        says: the pc is not at an instruction
      # With the signal discarded, the same store runs again.
      - do: resume()
      - check: stop.signal == 11 and pc() == store
        says: the thread was not left at the store that crashed

  - id: signal-numbering
    title: SIGUSR1 has the number that the client will look up, both ways
    clauses: [PROCESS-34, PROCESS-35]
    steps:
      - let: native = peek(symbol('user_signal'))
      - do: raises('user', native if supports('native-signals') or has_thread_suffix() else 30)
      - do: handles('C{digits(stop.signal, 1)}', native)
        clause: PROCESS-35

  - id: signal-delivered
    title: "`C` delivers the signal"
    clauses: [PROCESS-35]
    steps:
      - do: raises('alarm', 14)
      - do: handles('C0e', 14)

  - id: signal-delivered-by-vcont
    title: "`vCont;C` delivers the signal"
    clauses: [PROCESS-35]
    steps:
      - do: has_vcont()
      - do: raises('alarm', 14)
      - do: handles('vCont;C0e:{stopped_thread()}', 14)

  - id: signal-discarded
    title: A plain continue discards the signal
    clauses: [PROCESS-35]
    steps:
      - do: raises('alarm', 14)
      - do: handles('c', 0)

  - id: signal-sent
    title: "`C` delivers a signal that the program never got"
    clauses: [PROCESS-35]
    steps:
      - do: run_to('ready')
      - do: handles('C0e', 14)

  - id: step-with-signal
    title: A step that delivers a signal stops before the handler has done its work
    clauses: [PROCESS-35, PROCESS-29]
    steps:
      - do: has_vcont()
      - do: raises('alarm', 14)
      - send: vCont;S0e:{stopped_thread()}
        expect: <stop>
      - check: peek(symbol('handled')) == 0
        clause: PROCESS-29
        says: the step ran the whole handler
      - do: handles('c', 14)

  - id: signal-passed
    title: A signal in `QPassSignals` reaches the program with no stop
    clauses: [PROCESS-35]
    steps:
      - do: passes('0d;0e')
      - do: task('alarm')
      - do: handles('c', 14)

  - id: passed-signals-replaced
    title: Each `QPassSignals` replaces the list before it
    clauses: [PROCESS-35]
    steps:
      - do: passes('0e')
      - do: passes('0d')
      - do: task('alarm')
      - check: resume().signal == 14
        says: a signal from the earlier list is still passed
