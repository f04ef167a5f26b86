version: 1
profile: process
verbs:
  # The address of the instruction after the one at the pc, found by stepping and going back.
  next_instruction:
    steps:
      - let: before = [pc(), sp()]
      - do: step()
        clause: PROCESS-29
      - let: next = pc()
      - do: write_register('pc', before[0])
      - do: write_register('sp', before[1])
    gives: next

  change_breakpoints:
    takes: [requests]
    steps:
      - needs: supports('jMultiBreakpoint')
        says: the server does not advertise `jMultiBreakpoint+`
      - send: jMultiBreakpoint:{escape(object([['breakpoint_requests', requests]]))}
        shape: {results: [string]}
    gives: body.results

scenarios:
  - id: breakpoint
    title: A breakpoint stops the program with SIGTRAP, at its address
    clauses: [PROCESS-20]
    steps:
      - do: break(symbol('ready'))
      - do: hits_at('ready')
      - do: nothing_pending()
        clause: ALWAYS-10

  - id: breakpoint-each-time
    title: A breakpoint in a loop is hit once in each round, before the round's work
    clauses: [PROCESS-20, PROCESS-25]
    steps:
      - do: break(symbol('tick'))
      - for: sum in [0, 1, 3]
        steps:
          - do: hits_at('tick')
          - check: peek(symbol('counter')) == sum
            says: a round was skipped, or reported twice
          - do: step_over(symbol('tick'))
      - do: finishes(42)

  - id: breakpoints-in-order
    title: Several breakpoints are hit in the program's order, and one off its path is not
    clauses: [PROCESS-20]
    steps:
      - for: name in ['finished', 'never', 'main', 'ready']
        steps:
          - do: break(symbol(name))
      - for: name in ['main', 'ready', 'finished']
        steps:
          - do: hits_at(name)
          - do: step_over(symbol(name))
      - do: finishes(42)

  - id: many-breakpoints
    title: The last of 64 breakpoints works as the first does
    clauses: [PROCESS-20]
    steps:
      # The fixture never runs its buffer, so these only take up room in the server.
      - for: index in range(63)
        steps:
          - do: break(symbol('buffer') + 8 * index)
      - do: break(symbol('ready'))
      - do: hits_at('ready')

  - id: adjacent-breakpoints
    title: Breakpoints on consecutive instructions are each reported at their own address
    clauses: [PROCESS-20, PROCESS-25]
    steps:
      - do: run_to('tick')
      - let: second = next_instruction()
      - do: break(symbol('tick'))
      - do: break(second)
      - do: step_over(symbol('tick'))
      - check: pc() == second
        says: after a step onto a breakpoint, the pc is wrong. Was it adjusted as for a hit?
      - do: resume()
      - check: stop.signal == 5 and pc() == second
        clause: PROCESS-25
        says: the second breakpoint was skipped

  - id: breakpoint-stays-set
    title: A thread that is continued on its breakpoint stops there again
    clauses: [PROCESS-25]
    steps:
      - do: break(symbol('ready'))
      - do: hits_at('ready')
        clause: PROCESS-20
      - do: hits_at('ready')

  - id: jump-to-breakpoint
    title: A thread that is moved to a breakpoint stops there at once
    clauses: [PROCESS-25]
    steps:
      - do: run_to('ready')
      - do: break(symbol('never'))
      - do: write_register('pc', symbol('never'))
      - do: hits_at('never')

  - id: removed-before-hit
    title: A breakpoint that was removed is not hit, and the others stay
    clauses: [PROCESS-21]
    steps:
      - for: name in ['ready', 'tick', 'finished']
        steps:
          - do: break(symbol(name))
      - do: unbreak(symbol('ready'))
      - do: unbreak(symbol('tick'))
      - do: hits_at('finished')

  - id: removed-after-hit
    title: After its breakpoint is removed, the instruction runs as it should
    clauses: [PROCESS-21]
    steps:
      - do: run_to('tick')
      - check: read(symbol('tick'), 8) == code('tick', 8)
        says: the code was not restored
      - do: break(symbol('finished'))
      - do: hits_at('finished')
      - check: peek(symbol('counter')) == 6
        says: the function computes something else after its breakpoint has gone

  - id: removed-beside-another
    title: Removing a breakpoint restores only its own bytes
    clauses: [PROCESS-21]
    steps:
      - do: run_to('tick')
      - let: second = next_instruction()
      - do: break(symbol('tick'))
      - do: break(second)
      - do: unbreak(symbol('tick'))
      - do: resume()
      - check: stop.signal == 5 and pc() == second
        says: the neighbouring breakpoint went with the one that was removed
      - do: unbreak(second)
      - do: finishes(42)

  - id: breakpoint-hidden
    title: "`m` shows the program's own bytes, however it overlaps a breakpoint"
    clauses: [PROCESS-22]
    steps:
      - let: at = symbol('tick')
      - let: before = read(at - 8, 24)
      - do: break(at)
      - for: window in [[0, 24], [8, 1], [8, 8], [1, 8], [9, 4], [0, 8]]
        steps:
          - check: read(at - 8 + window[0], window[1]) == before[2 * window[0]:2 * (window[0] + window[1])]
            says: the read shows the trap

  - id: breakpoint-hidden-from-binary-reads
    title: "`x` and `MultiMemRead` hide a breakpoint as `m` does"
    clauses: [PROCESS-22]
    steps:
      - do: break(symbol('tick'))
      - if: supports('MultiMemRead')
        send: MultiMemRead:ranges:{symbol('tick')},8;
        expect: 8;{escape(unhex(code('tick', 8)))}
      - check: read_binary(symbol('tick'), 8) == code('tick', 8)
        says: the read shows the trap

  - id: breakpoint-set-twice
    title: One `z0` clears a breakpoint that was set twice
    clauses: [PROCESS-23]
    steps:
      - do: break(symbol('tick'))
      - do: break(symbol('tick'))
      - do: unbreak(symbol('tick'))
      - do: finishes(42)

  - id: breakpoint-removed-twice
    title: A `z0` with no breakpoint to remove does no harm
    clauses: [PROCESS-23]
    steps:
      - do: run_to('tick')
      - for: name in ['tick', 'finished']
        steps:
          - send: z0,{symbol(name)},{kind()}
            expect: [OK, <error>]
          - check: read(symbol(name), 4) == code(name, 4)
            says: the spare `z0` changed the code
      - do: finishes(42)

  - id: breakpoint-unmapped
    title: A breakpoint in unmapped memory is refused
    clauses: [PROCESS-11]
    steps:
      - send: Z0,8,{kind()}
        expect: <error>

  - id: write-keeps-breakpoint
    title: A breakpoint still stops the program after the same code is written over it
    clauses: [PROCESS-24]
    steps:
      - do: break(symbol('tick'))
      - do: write(symbol('tick'), code('tick', 8))
      - do: hits_at('tick')

  - id: write-under-breakpoint
    title: Bytes written under a breakpoint can be read, and outlast it
    clauses: [PROCESS-24]
    steps:
      - let: at = symbol('never')
      - do: break(at)
      - do: write(at, '0102030405060708')
      - check: read(at, 8) == '0102030405060708'
        says: the read shows the bytes from before the write
      - do: unbreak(at)
      - check: read(at, 8) == '0102030405060708'
        says: removing the breakpoint undid the write

  - id: multi-breakpoint
    title: "`jMultiBreakpoint` sets and removes in the order given"
    clauses: [PROCESS-28]
    steps:
      - let: at = ['0,{symbol(name)},{kind()}' for name in ['ready', 'tick']]
      - check: change_breakpoints(['Z' + at[0], 'Z' + at[1], 'z' + at[0]]) == ['OK', 'OK', 'OK']
        says: a sound request failed
      - do: hits_at('tick')
      - do: unbreak(symbol('tick'))
      - do: finishes(42)

  - id: multi-breakpoint-after-failure
    title: "`jMultiBreakpoint` goes on after a request that fails"
    clauses: [PROCESS-28]
    steps:
      - let: results = change_breakpoints(['Z0,8,{kind()}', 'Z0,{symbol('ready')},{kind()}'])
      - check: len(results) == 2 and results[1] == 'OK'
        says: the request after the failed one was not carried out
      - do: hits_at('ready')
