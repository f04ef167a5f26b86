version: 1
profile: process
verbs:
  # Stops the main thread at `gathered` and then a worker at `beat`, and gives both.
  two_threads_at_rest:
    steps:
      - do: has_vcont()
      - do: run_to('gathered')
      - let: main = stop.thread
      - let: worker = workers()[0]
      - do: break(symbol('beat'))
      - send: vCont;c:{worker}
        expect: <stop>
        clause: PROCESS-30
      - check: stop.thread == worker and pc(worker) == symbol('beat')
        clause: PROCESS-30
        says: only one worker was continued, but it is not the one that stopped
      - do: unbreak(symbol('beat'))
    gives: "[main, worker]"

  # Stops the program while its main thread sleeps in a system call, and gives that thread.
  blocked_main_thread:
    steps:
      - do: needs_new_kit()
      - do: task('block')
      - do: run_to('gathered')
      - let: main = stop.thread
      - do: go()
      - do: let_run()
      - do: halt()
        clause: PROCESS-33
    gives: main

scenarios:
  - id: all-threads-stop
    title: While one thread is at a breakpoint, the others do not run
    clauses: [PROCESS-19]
    program: threads
    steps:
      - do: run_to('gathered')
      - let: before = read(symbol('beats'), 12)
      - do: let_run()
      - check: set([read(symbol('beats'), 12) for round in range(30)]) == [before]
        says: memory changes while the program is stopped

  - id: interrupt-stops-all-threads
    title: An interrupt stops every thread, with one reply
    clauses: [PROCESS-33, PROCESS-19]
    program: threads
    steps:
      - do: task('linger')
      - do: run_to('gathered')
      - do: go()
      - do: halt()
      - do: nothing_pending()
      - let: before = read(symbol('beats'), 12)
      - do: let_run()
      - check: read(symbol('beats'), 12) == before
        clause: PROCESS-19
        says: memory changes while the program is stopped
      - do: task('')
      - do: finishes(0)

  - id: breakpoint-in-each-thread
    title: Threads that reach one breakpoint together are each reported once
    clauses: [PROCESS-20]
    program: threads
    steps:
      - do: run_to('gathered')
      - let: waiting = workers()
      - do: break(symbol('work'))
      - while: waiting
        steps:
          - do: hits_at('work')
          - check: stop.thread in waiting
            says: a thread is reported twice
          - let: waiting = [it for it in waiting if it != stop.thread]
          - do: step_over(symbol('work'))
      - do: finishes(0)

  - id: continue-one-thread
    title: A thread that `vCont` does not name stays where it is
    clauses: [PROCESS-30]
    program: threads
    steps:
      - do: has_vcont()
      - do: run_to('gathered')
      - let: main = stop.thread
      - post: vCont;c:{workers()[0]}
      - do: let_run()
      - do: halt()
        clause: PROCESS-33
      - check: pc(main) == symbol('gathered')
        says: the main thread ran, though only a worker was continued

  - id: step-moves-no-other-thread
    title: While one thread takes a step that blocks, the others stay where they are
    clauses: [PROCESS-30]
    program: threads
    steps:
      - do: has_vcont()
      - let: main = blocked_main_thread()
      - let: before = read(symbol('beats'), 12)
      - post: vCont;s:{main}
      - do: let_run()
      - do: halt()
        clause: PROCESS-33
      - check: read(symbol('beats'), 12) == before
        says: the workers ran, though only the main thread was stepped

  - id: step-another-thread
    title: "`vCont;s` steps the thread that it names, and not the one that stopped last"
    clauses: [PROCESS-29, ALWAYS-19]
    program: threads
    steps:
      - let: pair = two_threads_at_rest()
      - do: steps_once('vCont;s:{pair[0]}', pair[0])
      - check: pc(pair[1]) == symbol('beat')
        says: another thread moved
      - do: steps_once('vCont;s:{pair[1]}', pair[1])

  - id: step-selected-thread
    title: "`s` steps the thread that `Hc` picked"
    clauses: [PROCESS-29]
    program: threads
    steps:
      - let: pair = two_threads_at_rest()
      - send: Hc{pair[0]}
        optional: true
        expect: OK
      - do: steps_once('s', pair[0])

  - id: step-one-continue-the-rest
    title: The leftmost action wins, so a thread steps while the default continues the rest
    clauses: [PROCESS-30]
    program: threads
    steps:
      - do: has_vcont()
      - do: run_to('gathered')
      - do: steps_once('vCont;s:{stop.thread};c', stop.thread)

  - id: threads-run-to-the-end
    title: Threads that start and end cause no stop
    clauses: [PROCESS-31]
    program: threads
    steps:
      - do: finishes(0)

  - id: exit-from-a-worker
    title: An exit in one thread ends the whole program, with that status
    clauses: [PROCESS-32]
    program: threads
    steps:
      - do: task('exit')
      - do: finishes(7)
