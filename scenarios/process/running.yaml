version: 1
profile: process
verbs:
  # Steps by this request, or else as a debugger would. Where the harness can decode the
  # instruction, it checks the new pc.
  steps_once:
    takes: [request, thread]
    steps:
      - let: before = pc(thread)
      - let: decoded = instruction(before)
      - if: request
        send: "{request}"
        expect: <stop>
        says: a step is not answered by a stop
      - if: not request
        do: step(thread)
      - check: stop.signal == 5
        says: a step does not end with SIGTRAP
      - if: stop.thread and thread
        check: stop.thread == thread
        says: the stop names another thread than the one that was stepped
      - check: pc(thread) != before
        says: the step did not move the thread
      - if: decoded.falls_through
        check: pc(thread) == before + decoded.size
        says: the step did not end at the next instruction

  # Leaves the fixture in a loop that ends only with `task('')`. `spin` computes, and `nap` sleeps.
  start_looping:
    takes: [how]
    steps:
      - do: task(how)
      - do: run_to('looping')

scenarios:
  - id: step
    title: "`s` runs one instruction, each of five times"
    clauses: [PROCESS-29]
    steps:
      - do: run_to('tick')
      - for: round in range(5)
        steps:
          - do: steps_once('s', stop.thread)
      - do: nothing_pending()
        clause: ALWAYS-10

  - id: step-by-vcont
    title: "`vCont;s` runs one instruction, each of five times"
    clauses: [PROCESS-29]
    steps:
      - do: has_vcont()
      - do: run_to('tick')
      - for: round in range(5)
        steps:
          - do: steps_once('vCont;s:{stopped_thread()}', stop.thread)

  - id: step-from-entry
    title: The program's very first instruction can be stepped
    clauses: [PROCESS-29]
    steps:
      - do: steps_once(null, stop.thread)

  - id: step-through-calls
    title: Steps follow a return and a call, and miss nothing on the way
    clauses: [PROCESS-29]
    steps:
      - do: run_to('ready')
      - for: round in range(40)
        steps:
          - if: pc() != symbol('tick')
            do: steps_once(null, stop.thread)
      - check: pc() == symbol('tick')
        says: stepping never entered the next function

  - id: range-step
    title: "`vCont;r`, if it is offered, stops no later than the first instruction outside its range"
    clauses: [WIRE-21]
    steps:
      - needs: "'r' in split(ask('vCont?'), ';')"
        says: the server does not offer range stepping
      - do: run_to('tick')
      - let: second = next_instruction()
      - send: vCont;r{symbol('tick')},{second}:{stopped_thread()}
        expect: <stop>
      - check: pc() == second
        says: the range step did not end just after its range

  - id: runs-to-its-end
    title: A program that is continued runs to its end
    clauses: [PROCESS-31]
    steps:
      - check: resume().kind == 'exited'
        says: the program stopped, though nothing should stop it

  - id: step-then-continue
    title: A continue after a step runs freely
    clauses: [PROCESS-31]
    steps:
      - do: run_to('ready')
      - do: step()
      - do: finishes(42)

  - id: plain-continue
    title: "`c` gets one reply, when the program next stops"
    clauses: [PROCESS-31, ALWAYS-10]
    steps:
      - do: break(symbol('ready'))
      - send: c
        expect: <stop>
      - check: pc() == symbol('ready')
        says: the program did not run to its breakpoint
      - do: nothing_pending()

  - id: request-with-the-ack-of-a-stop
    title: A request may arrive in one write with the acknowledgement of a stop reply
    clauses: [WIRE-08]
    start: acked
    steps:
      - do: break(symbol('ready'))
      - do: withhold_ack()
      - send: c
        expect: <stop>
        clause: PROCESS-31
      - raw: +{frame('vMustReplyEmpty')}
      - receive: <empty>

  - id: continue-all-by-vcont
    title: "`vCont;c` continues with no thread, with -1 and with the thread's id"
    clauses: [PROCESS-31, PROCESS-30]
    steps:
      - do: has_vcont()
      - for: leg in [['', 'ready'], [':-1', 'tick'], [':{stopped_thread()}', 'finished']]
        steps:
          - do: break(symbol(leg[1]))
          - send: vCont;c{leg[0]}
            expect: <stop>
          - check: pc() == symbol(leg[1])
            says: the program did not run to its breakpoint
          - do: unbreak(symbol(leg[1]))

  - id: stop-query-follows
    title: "`?` reports the latest stop, and not the first"
    clauses: [PROCESS-19]
    steps:
      - do: task('alarm')
      - let: latest = resume()
      - do: still_answers()
      - check: stop.signal == latest.signal and stop.thread == latest.thread
        says: "`?` reports another stop than the last resume did"

  - id: output
    title: The program's output is not taken for part of the protocol
    clauses: [PROCESS-31, ALWAYS-06]
    steps:
      - do: task('print')
      - do: break(symbol('finished'))
      - do: hits_at('finished')
      - do: nothing_pending()

  - id: reason-breakpoint
    title: A breakpoint's stop says that it is one
    clauses: [PROCESS-38]
    steps:
      - do: run_to('ready')
      - needs: stop.reason or supports('swbreak')
        says: the server gives no reasons
      - if: stop.reason
        check: stop.reason == 'breakpoint'
        says: the stop gives another reason
      - if: supports('swbreak')
        check: "'swbreak' in stop.keys"
        says: "`swbreak+` was agreed, but the stop lacks the key"

  - id: reason-step
    title: A step's stop is not called a breakpoint, even straight after one
    clauses: [PROCESS-38]
    steps:
      - do: run_to('tick')
      - do: step()
      - check: stop.reason in [null, 'trace'] and 'swbreak' not in stop.keys
        says: the step is reported with another reason

  - id: reason-program-trap
    title: A SIGTRAP that the program raises is not called a breakpoint or a step
    clauses: [PROCESS-38, PROCESS-34]
    steps:
      - do: task('trap')
      - do: resume()
      - check: stop.signal == 5
        says: the program's SIGTRAP is not reported
        clause: PROCESS-34
      - check: stop.reason not in ['breakpoint', 'trace'] and 'swbreak' not in stop.keys
        says: the program's own signal is taken for the debugger's
      - do: finishes(42)

  - id: swbreak-not-offered
    title: A stop has no `swbreak` key unless the client has offered it
    clauses: [WIRE-20]
    start: connected
    steps:
      - send: QStartNoAckMode
      - send: qSupported:xmlRegisters=i386
      - do: still_answers()
      - do: break(symbol('ready'))
      - check: "'swbreak' not in resume().keys"
        says: the server sends a key that the client did not offer

  - id: interrupt
    title: An interrupt stops a running program, with one reply
    clauses: [PROCESS-33, ALWAYS-10]
    steps:
      - do: start_looping('spin')
      - do: go()
      - do: halt()
      # SIGINT is usual. lldb-server reports SIGSTOP, which GDB numbers 17 and Linux 19.
      - check: stop.kind == 'stopped' and stop.signal in [0, 2, 5, 17, 19]
        says: the stop does not look like an interrupt
      - do: nothing_pending()

  - id: interrupt-with-acks
    title: An interrupt works with acknowledgements on, and is not acknowledged itself
    clauses: [PROCESS-33, ALWAYS-02]
    start: acked
    steps:
      - do: task('nap')
      - post: c
      - receive: <ack>
        says: a resume is acknowledged at once, and not when the program stops
      - raw: "{unhex('03')}"
      - receive: <stop>

  - id: interrupt-with-the-resume
    title: An interrupt that arrives in one write with the resume is not lost
    clauses: [PROCESS-33, WIRE-08]
    steps:
      - do: start_looping('nap')
      - raw: "{frame('c')}{unhex('03')}"
      - receive: <stop>

  - id: interrupt-and-go-on
    title: After several interrupts the program ends as it would have
    clauses: [PROCESS-33]
    steps:
      - do: start_looping('nap')
      - for: round in range(3)
        steps:
          - do: go()
          - do: halt()
          - check: stop.kind == 'stopped'
            says: the interrupt ended the program
      - do: task('')
      - do: finishes(42)

  - id: interrupt-then-step
    title: A step after an interrupt is an ordinary step
    clauses: [PROCESS-33, PROCESS-29]
    steps:
      - do: start_looping('nap')
      - do: go()
      - do: halt()
      - do: step()
      - check: stop.signal == 5
        says: the step does not end with SIGTRAP. Is the interrupt still pending?
