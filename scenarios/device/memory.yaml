version: 1
profile: device
verbs:
  all_bytes:
    gives: join([digits(byte, 1) for byte in range(256)])

  # The device address of what the plan's `send` allocated.
  allocation:
    steps:
      - let: address = number(read(symbol('allocation'), 8))
        on: host
    gives: address

scenarios:
  - id: read-variables
    title: Variables hold their initial values, in the declared byte order
    clauses: [DEVICE-19]
    kernel: walk 1 1
    steps:
      - do: reach('first')
      - check: peek(symbol('word')) == 0x11223344
      - check: read(symbol('buffer'), 64) == '00' * 64

  - id: read-code
    title: Code reads as it is in the code object, at any offset and length
    clauses: [DEVICE-19]
    kernel: walk 1 1
    steps:
      - let: own = code('walk', 32)
      - for: offset in range(5)
        steps:
          - for: size in [1, 2, 3, 7, 17]
            steps:
              - check: read(symbol('walk') + offset, size) == own[2 * offset:2 * (offset + size)]

  - id: read-is-fresh
    title: A read shows what the kernel has stored since the last one
    clauses: [DEVICE-19]
    kernel: walk 1 1
    steps:
      - do: reach('first')
      - check: results(1) == [0]
      - do: reach('second')
      - check: results(1) == [0x11223344]

  - id: read-large
    title: A large read returns its bytes in order, or a first part of them
    clauses: [DEVICE-19]
    kernel: walk 1 1
    steps:
      - let: pattern = join([digits(index, 2) for index in range(1024)])
      - do: write(symbol('buffer'), pattern)
        clause: DEVICE-20
      - send: m{symbol('buffer')},800
        expect: <hex>
      - check: lower(reply) == pattern[:len(reply)]

  - id: read-binary
    title: x returns each of the 256 byte values
    clauses: [DEVICE-19]
    kernel: walk 1 1
    steps:
      - do: write(symbol('buffer'), all_bytes())
        clause: DEVICE-20
      - for: offset in [0, 0x40, 0x80, 0xc0]
        steps:
          - send: x{symbol('buffer') + offset},40
            optional: true
          - let: data = hex(unescape(reply[1:] if supports('binary-upload') else reply))
          - check: data == all_bytes()[2 * offset:2 * offset + 128]

  - id: read-ranges
    title: MultiMemRead reads device memory, and gives nothing for an unmapped range
    clauses: [DEVICE-19]
    kernel: walk 1 1
    steps:
      - needs: supports('MultiMemRead')
      - send: MultiMemRead:ranges:{symbol('word')},4,{nowhere()},4,{symbol('walk')},8;
        expect: /0*4,0+,0*8;(?<data>.*)/
      - check: hex(unescape(data)) == digits(0x11223344, 4) + code('walk', 8)

  - id: read-allocation
    title: Memory that the host allocated and filled can be read on the device
    clauses: [DEVICE-19]
    plan: send; load kernels; launch kernels walk 1 1; sync
    steps:
      - do: await_module('kernels')
      - do: reach('first')
      - check: words_in(allocation(), 4, '') == [0x01020304, 0x05060708, 0x090a0b0c, 0x0d0e0f10]

  - id: memory-map
    title: The memory map, if there is one, covers code, variables and allocations
    clauses: [DEVICE-19]
    plan: send; load kernels; launch kernels walk 1 1; sync
    steps:
      - needs: supports('qXfer:memory-map:read')
        says: the device has no memory map
      - do: await_module('kernels')
      - do: reach('first')
      - let: regions = elements(xfer('memory-map'), 'memory')
      - for: address in [symbol('walk'), symbol('word'), symbol('buffer'), allocation()]
        steps:
          - let: below = [each for each in regions if xml_number(each.start) <= address]
          - check: len([each for each in below if address < xml_number(each.start) + xml_number(each.length)]) > 0
            says: memory that the kernel uses is not in the map

  - id: memory-regions
    title: Regions, if they are given, make code executable and variables writable
    clauses: [DEVICE-19]
    kernel: walk 1 1
    steps:
      - for: wanted in [[symbol('walk'), 'x'], [symbol('word'), 'w']]
        steps:
          - send: qMemoryRegionInfo:{wanted[0]}
          - needs: reply and not is_error(reply)
            says: the device describes no regions
          - let: region = fields(reply)
          - check: int(region.start) <= wanted[0] and wanted[0] < int(region.start) + int(region.size)
          - check: wanted[1] in (region.permissions or '')

  - id: write-unaligned
    title: A small write changes its own bytes and no neighbour
    clauses: [DEVICE-20]
    kernel: walk 1 1
    steps:
      - let: address = symbol('buffer')
      - for: offset in range(4)
        steps:
          - for: size in [1, 2, 5]
            steps:
              - do: write(address, 'ee' * 12)
              - do: write(address + offset, '0102030405'[:2 * size])
              - check: read(address, 12) == 'ee' * offset + '0102030405'[:2 * size] + 'ee' * (12 - offset - size)

  - id: write-binary
    title: X stores each of the 256 byte values
    clauses: [DEVICE-20]
    kernel: walk 1 1
    steps:
      - for: offset in [0, 0x40, 0x80, 0xc0]
        steps:
          - send: X{symbol('buffer') + offset},40:{escape(unhex(all_bytes()[2 * offset:2 * offset + 128]))}
            optional: true
            expect: OK
      - check: read(symbol('buffer'), 256) == all_bytes()

  - id: write-seen-by-kernel
    title: The kernel computes with a variable that the debugger has set
    clauses: [DEVICE-20]
    kernel: walk 1 1
    steps:
      - do: reach('first')
      - do: write(symbol('word'), digits(0x600d, 4))
      - do: reach('second')
      - check: results(1) == [0x600d]

  - id: write-seen-by-host
    title: The host copies back what the debugger wrote to an allocation
    clauses: [DEVICE-20]
    plan: send; load kernels; launch kernels walk 1 1; sync; fetch; mark
    steps:
      - do: await_module('kernels')
      - do: reach('first')
      - do: write(allocation() + 4, 'a5a5a5a5')
      - do: reach_mark()
      - check: words_in(symbol('parcel'), 3, '') == [0x01020304, 0xa5a5a5a5, 0x090a0b0c]
        on: host

  - id: read-unmapped
    title: A read of unmapped memory is an error, and later reads work
    clauses: [DEVICE-21]
    kernel: walk 1 1
    steps:
      - do: reach('first')
      - send: m{nowhere()},4
        expect: <error>
      - send: mfffffffffffffffe,4
        expect: <error>
      - check: peek(symbol('word')) == 0x11223344

  - id: write-unmapped
    title: A write to unmapped memory is an error, and does not fault the kernel
    clauses: [DEVICE-21]
    kernel: walk 1 1
    steps:
      - do: reach('first')
      - send: M{nowhere()},4:01020304
        expect: <error>
      - do: finish_program()

  - id: address-not-truncated
    title: An address is not cut down to 32 bits
    clauses: [DEVICE-21]
    kernel: walk 1 1
    steps:
      - let: alias = symbol('word') + 0x100000000
      - check: try_read(alias, 4) != digits(0x11223344, 4)
        says: a read 4 GiB above a variable returns that variable
      - needs: try_read(alias, 4) == null
        says: other memory lies 4 GiB above the variable
      - send: M{alias},4:01020304
        expect: <error>
      - check: peek(symbol('word')) == 0x11223344

  - id: read-across-end
    title: A read that runs off the end of a mapping returns the bytes before it
    clauses: [DEVICE-22]
    kernel: walk 1 1
    steps:
      - let: inside = symbol('buffer')
      - let: stride = 0x1000
      - while: try_read(inside + stride, 1) != null
        steps:
          - needs: stride < 0x10000000
            says: the mapping has no end nearby
          - let: stride = stride * 2
      # Halving the stride leaves `inside` on a last readable byte.
      - while: stride > 1
        steps:
          - let: stride = stride / 2
          - let: inside = inside + stride
            if: try_read(inside + stride, 1) != null
      - let: last = read(inside, 1)
      - send: m{inside},10
        expect: "{last}"
