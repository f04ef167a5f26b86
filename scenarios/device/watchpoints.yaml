version: 1
profile: device
verbs:
  # `type` is 2 for writes, 3 for reads and 4 for both.
  watch_word:
    takes: [type, address]
    steps:
      - needs: ask('Z{type},{address},4') == 'OK'
        says: the device lacks this kind of watchpoint

  expect_watch_hit:
    takes: [address]
    steps:
      - do: resume()
      - check: stop.kind == 'stopped' and (stop.signal == 5 or stop.reason == 'watchpoint')
        says: the access did not stop the device
      - let: told = int(stop.keys.watch or stop.keys.rwatch or stop.keys.awatch)
      - let: told = min(numbers(stop.description)[:1])
        if: told == null and stop.reason == 'watchpoint'
      - check: told in [address + offset for offset in range(4)]
        says: the stop does not give the watched address
      - do: check_watch_description(address)

scenarios:
  - id: watch-write
    title: A write watchpoint stops at one lane's store, and the kernel goes on once it is removed
    clauses: [DEVICE-25]
    kernel: loop 1 4
    steps:
      - let: address = symbol('results') + 8
      - do: watch_word(2, address)
      - do: expect_watch_hit(address)
      - send: z2,{address},4
        expect: OK
      - do: finish_kernel()
      - check: results(4) == [3, 3, 3, 3]

  - id: watch-load
    title: A watchpoint that covers reads stops at a load
    clauses: [DEVICE-25]
    kernel: walk 1 1
    each: {read: 3, access: 4}
    steps:
      - do: reach('first')
      - do: watch_word(it, symbol('word'))
      - do: expect_watch_hit(symbol('word'))

  - id: watch-store
    title: An access watchpoint stops at a store
    clauses: [DEVICE-25]
    kernel: relay 1 1
    steps:
      - do: watch_word(4, symbol('results'))
      - do: expect_watch_hit(symbol('results'))

  - id: watch-misses
    title: A write watchpoint is not hit by a read, by a store next to it, or by the debugger's write
    clauses: [DEVICE-25]
    kernel: walk 1 2
    steps:
      - do: watch_word(2, symbol('word'))
      - do: watch_word(2, symbol('results') + 8)
      - do: write(symbol('word'), digits(7, 4))
      - do: finish_program()
