version: 1
profile: device
scenarios:
  - id: watch-read-ignores-writes
    title: A watchpoint for reads is not hit by a store
    clauses: [DEVICE-25]
    kernel: walk 1 1
    steps:
      - do: watch_word(3, symbol('results'))
      - do: finish_program()

  - id: watch-last-word
    title: A watchpoint on several words covers the last, and outlasts the removal of another
    clauses: [DEVICE-25]
    kernel: relay 1 1
    steps:
      - needs: ask('Z2,{symbol('results') - 4},8') == 'OK'
        says: the device cannot watch these eight bytes
      - if: ask('Z2,{symbol('buffer')},4') == 'OK'
        send: z2,{symbol('buffer')},4
        expect: OK
      - check: resume().kind == 'stopped'
        says: the store did not stop the device

  - id: start-of-history-is-marked
    title: The stop where history starts says so
    clauses: [DEVICE-26]
    kernel: walk 1 1
    steps:
      - needs: supports('ReverseContinue')
        says: the device does not advertise `ReverseContinue+`
      - do: reach('first')
      - send: bc
        expect: <stop>
      - check: stop.keys.replaylog == 'begin' or stop.reason == 'history boundary'
        says: the client takes the stop for a trap in the program

  - id: read-binary-unaligned
    title: "`x` and `MultiMemRead` may start at any byte"
    clauses: [DEVICE-19]
    kernel: walk 1 1
    steps:
      - let: at = symbol('word') + 1
      - let: bytes = read(at, 2)
      - if: supports('MultiMemRead')
        send: MultiMemRead:ranges:{at},2;
        expect: 2;{escape(unhex(bytes))}
      - check: read_binary(at, 2) == bytes

  - id: write-register-block
    title: The kernel goes on with a register that `G` has set
    clauses: [DEVICE-24]
    kernel: relay 1 1
    steps:
      - let: thread = reach('keep')
      - let: all = ask('g{select(thread)}')
      - needs: digits(0x5a100001, 4) in lower(all) and 'x' not in all
        says: the device does not give all its registers at once
      - let: words = [lower(all[8 * index:8 * index + 8]) for index in range((len(all) + 7) / 8)]
      - send: G{join([digits(0x600d, 4) if word == digits(0x5a100001, 4) else word for word in words])}{select(thread)}
        optional: true
        expect: OK
      - do: finish_kernel()
      - check: results(1) == [0x600d]

  - id: confirmed-writes-hold
    title: Each general or floating-point register whose write is confirmed has changed
    clauses: [DEVICE-24]
    kernel: walk 1 1
    steps:
      - let: thread = reach('first')
      - let: tagged = [each for each in plain_registers() if try_register(each.name, thread) == 0x5a100001]
      - let: floats = [each.name for each in all_elements(description_files(), ['reg']) if each.encoding == 'ieee754']
      - for: each in tagged + [each for each in plain_registers() if each.name in floats][:32]
        steps:
          - let: value = digits(0x3f800000 + each.number, each.size)
          - if: ask('P{each.number}={value}{select(thread)}') == 'OK'
            check: read_register(each.name, thread) == value
