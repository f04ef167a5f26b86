version: 1
profile: process
scenarios:
  - id: read-data
    title: Constants and variables read as the program's file has them
    clauses: [PROCESS-03]
    steps:
      - check: unhex(read(symbol('greeting'), 16)) == 'lanewise fixture'
        says: a constant does not read as it is in the file
      - check: read(symbol('word'), 4) == code('word', 4)
        says: a variable does not read as it is in the file
      - check: read(symbol('buffer'), 8) == '00' * 8
        says: memory that starts as zero does not read so

  - id: read-code
    title: Code reads as the program's file has it
    clauses: [PROCESS-03]
    steps:
      - check: read(symbol('main'), 64) == code('main', 64)
        says: the code does not read as it is in the file

  - id: read-any-alignment
    title: A read may start at any byte, and have any length
    clauses: [PROCESS-03]
    steps:
      - for: offset in range(8)
        steps:
          - for: size in [1, 2, 3, 7, 8]
            steps:
              - send: m{symbol('greeting') + offset},{size}
                expect: "{hex('lanewise fixture'[offset:offset + size])}"

  - id: read-stack-heap-and-mapping
    title: Memory that appeared after the start can be read
    clauses: [PROCESS-03]
    steps:
      - do: run_to('ready')
      - check: unhex(read(pointer('on_stack'), 16)) == 'lanewise fixture'
        says: the stack does not read as the program wrote it
      - check: unhex(read(pointer('on_heap'), 16)) == 'lanewise fixture'
        says: the heap does not read as the program wrote it
      - check: read(pointer('edge') - 16, 16) == '5a' * 16
        says: a new mapping does not read as the program wrote it

  - id: read-is-fresh
    title: A read shows what the program has written since the last one
    clauses: [PROCESS-03]
    steps:
      - do: run_to('ready')
      - check: peek(symbol('counter')) == 0
        says: a variable that starts as zero does not read so
      - do: run_to('finished')
      - check: peek(symbol('counter')) == 6
        says: the read is stale

  - id: read-across-pages
    title: A long read crosses page boundaries in the right order
    clauses: [PROCESS-03]
    steps:
      - let: boundary = (symbol('buffer') / 0x10000 + 1) * 0x10000
      - do: write(boundary - 4, '0102030405060708')
      - send: m{boundary - 0x200},400
        expect: <hex>
      # A short reply is legal, and the client asks for the rest.
      - let: data = reply + read(boundary - 0x200 + len(reply) / 2, 0x400 - len(reply) / 2)
      - check: lower(data) == '00' * 0x1fc + '0102030405060708' + '00' * 0x1fc
        says: the pieces of a long read are wrong, or out of order

  - id: read-nothing
    title: A read of length 0 is answered, and returns no bytes
    clauses: [PROCESS-03]
    steps:
      - send: m{symbol('word')},0
        expect: [<empty>, OK, <error>]
      - check: read(symbol('word'), 4) == code('word', 4)
        says: a read after the empty one is wrong

  - id: read-unmapped
    title: A read of unmapped memory gets an error, and the next read works
    clauses: [PROCESS-04, ALWAYS-13]
    steps:
      - do: run_to('ready')
      - for: address in [0, pointer('edge')]
        steps:
          - send: m{address},4
            expect: <error>
      - check: read(symbol('word'), 4) == code('word', 4)
        says: a read after the failed ones is wrong

  - id: read-high-address
    title: An address is not cut to 32 bits, and does not wrap round
    clauses: [PROCESS-04]
    steps:
      - needs: pointer_size() == 8
        says: addresses have only 32 bits
      - for: address in [symbol('word') + 0x7100000000, 0xfffffffffffffffc]
        steps:
          - send: m{address},8
            expect: <error>

  - id: binary-read-unmapped
    title: "`x` of unmapped memory gets an error"
    clauses: [PROCESS-04]
    steps:
      - do: read_binary(symbol('word'), 4)
      - send: x0,10
        expect: <error>

  - id: read-invents-nothing
    title: A read across the end of a mapping returns nothing from beyond it
    clauses: [PROCESS-04]
    steps:
      - do: run_to('ready')
      - send: m{pointer('edge') - 4},10
        expect: ["/(5[aA]){1,4}/", <error>]

  - id: read-partly-mapped
    title: A read across the end of a mapping returns the part before it
    clauses: [PROCESS-05]
    steps:
      - do: run_to('ready')
      - send: m{pointer('edge') - 5},10
        expect: 5a5a5a5a5a

  - id: binary-read-partly-mapped
    title: "`x` across the end of a mapping returns the part before it"
    clauses: [PROCESS-05]
    steps:
      - do: run_to('ready')
      - check: read_binary(pointer('edge') - 5, 16) == '5a' * 5
        says: the readable part was not returned

  - id: write-and-read-back
    title: A word that is written reads back
    clauses: [PROCESS-02]
    steps:
      - do: write(symbol('word'), '0a1b2c3d')
      - check: read(symbol('word'), 4) == '0a1b2c3d'
        says: the write did not change the memory

  - id: write-any-alignment
    title: A write of any length and alignment leaves its neighbours alone
    clauses: [PROCESS-02]
    also: device
    steps:
      - let: at = symbol('buffer')
      - for: offset in [0, 1, 3, 7]
        steps:
          - for: size in [1, 2, 5, 8, 9]
            steps:
              - do: write(at, 'ee' * 24)
              - do: write(at + offset, '010203040506070809'[:2 * size])
              - check: read(at, 24) == 'ee' * offset + '010203040506070809'[:2 * size] + 'ee' * (24 - offset - size)
                says: the write changed the wrong bytes

  - id: write-reaches-the-program
    title: The program sees a value that was written
    clauses: [PROCESS-02]
    steps:
      - do: run_to('ready')
      - do: write(symbol('counter'), digits(100, 4))
      - do: run_to('finished')
      - check: peek(symbol('counter')) == 106
        says: the program did not add to the value that was written

  - id: write-code
    title: Code can be written, though the program itself may not write it
    clauses: [PROCESS-02]
    steps:
      - do: write(symbol('never'), '0badc0de')
      - check: read(symbol('never'), 4) == '0badc0de'
        says: the code does not read as it was written

  - id: write-last-byte
    title: The last byte of a mapping can be written
    clauses: [PROCESS-02]
    steps:
      - do: run_to('ready')
      - do: write(pointer('edge') - 1, 'c3')
      - check: read(pointer('edge') - 2, 2) == '5ac3'
        says: the last byte does not read as it was written

  - id: write-unmapped
    title: A write to unmapped memory gets an error
    clauses: [PROCESS-04]
    steps:
      - send: M0,4:01020304
        expect: <error>
      - send: X0,4:abcd
        expect: [<error>, <empty>]

  - id: write-partly-mapped
    title: A write that only partly fits is not called a success
    clauses: [PROCESS-04]
    steps:
      - do: run_to('ready')
      - send: M{pointer('edge') - 8},10:{'11' * 16}
        expect: <error>
