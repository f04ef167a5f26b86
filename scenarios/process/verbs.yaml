version: 1
verbs:
  # Tells the fixture what to do besides its usual work. Its source lists the tasks.
  task:
    takes: [name]
    steps:
      - do: write(symbol('task'), hex(name) + '00')
        clause: PROCESS-02

  # Resumes, and expects a stop at the breakpoint on this function.
  hits_at:
    takes: [name]
    steps:
      - do: resume()
      - check: stop.kind == 'stopped'
        says: the program ran past a breakpoint, to its end
      - check: stop.signal == 5
        says: a breakpoint was due, but the stop is not for SIGTRAP
      - check: pc() == symbol(name)
        says: the pc is not at the breakpoint that was due

  # Runs to the start of a function, and leaves no breakpoint behind.
  run_to:
    takes: [name]
    steps:
      - clause: PROCESS-20
        steps:
          - do: break(symbol(name))
          - do: hits_at(name)
      - do: unbreak(symbol(name))
        clause: PROCESS-21

  # Takes the thread that stopped past its breakpoint, as a debugger does.
  step_over:
    takes: [address]
    steps:
      - do: unbreak(address)
        clause: PROCESS-21
      - do: step()
        clause: PROCESS-29
      - do: break(address)
        clause: PROCESS-20

  # Resumes, and expects the program to exit with this status.
  finishes:
    takes: [status]
    steps:
      - do: resume()
      - check: stop.kind == 'exited'
        says: the program should have run to its end
      - check: stop.status == status
        says: the program ends with the wrong status

  # Sets a hardware breakpoint or a watchpoint. A machine need not have any.
  trap_or_skip:
    takes: [type, address, size]
    steps:
      - send: Z{type},{address},{size}
        optional: true
        expect: [OK, <error>]
      - needs: reply == 'OK'
        says: the target has no hardware for this

  # The thread that stopped, even if the stop reply did not say.
  stopped_thread:
    gives: stop.thread or threads()[0]

  # The threads besides the one that stopped.
  workers:
    gives: "[thread for thread in threads() if thread != stop.thread]"

  pointer_size:
    gives: 8 if executable().is_64 else 4

  # The value of one of the fixture's pointers.
  pointer:
    takes: [name]
    gives: number(read(symbol(name), pointer_size()))

  # A kit that a vendor built from older sources lacks some tasks.
  needs_new_kit:
    steps:
      - needs: has_symbol('notices')
        says: the fixture was built from an older kit

  needs_x86_64:
    steps:
      - needs: instruction(symbol('main')).size and pointer_size() == 8
        says: the harness knows only x86-64 by its code

  has_vcont:
    steps:
      - needs: "'s' in split(ask('vCont?'), ';')"
        says: the server does not offer `vCont` with stepping
