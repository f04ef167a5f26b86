version: 1
profile: process
verbs:
  # An address in each kind of memory that the fixture uses, once it is at `ready`.
  live_addresses:
    gives: "[symbol('main'), symbol('greeting'), symbol('word'), symbol('buffer'), pointer('on_heap'), pointer('on_stack'), pointer('edge') - 1]"

  region_of:
    takes: [address]
    steps:
      - send: qMemoryRegionInfo:{address}
        optional: true
    gives: fields(reply)

  has_multi_read:
    steps:
      - needs: supports('MultiMemRead')
        says: the server does not advertise `MultiMemRead+`

  allocate:
    takes: [size, permissions]
    steps:
      - send: _M{size},{permissions}
        optional: true
      - check: not is_error(reply)
        says: the server implements `_M`, but cannot allocate
    gives: int(reply)

scenarios:
  - id: memory-map
    title: The memory map lists all the memory that the program uses
    clauses: [PROCESS-06]
    steps:
      - needs: supports('qXfer:memory-map:read')
        says: the server does not advertise a memory map
      - do: run_to('ready')
      - let: regions = [[xml_number(it.start), xml_number(it.length)] for it in elements(xfer('memory-map'), 'memory')]
      - for: address in live_addresses()
        steps:
          - check: "[it for it in regions if it[0] <= address and address < it[0] + it[1]]"
            says: memory that the program uses is in no region of the map

  - id: regions-cover-the-program
    title: Each address that the program uses lies in a readable region
    clauses: [PROCESS-06]
    steps:
      - do: run_to('ready')
      - for: address in live_addresses()
        steps:
          - let: region = region_of(address)
          - check: "'r' in '{region.permissions}'"
            says: memory that the program reads is not in a readable region
          - check: int(region.start) <= address and address < int(region.start) + int(region.size)
            says: the region does not hold the address that was asked about

  - id: region-permissions
    title: Code is executable, and data is writable
    clauses: [PROCESS-06]
    steps:
      - check: "'x' in '{region_of(symbol('main')).permissions}'"
        says: the program's code is not executable
      - check: "'w' in '{region_of(symbol('word')).permissions}'"
        says: the program's data is not writable

  - id: region-ends-at-a-gap
    title: A region ends where its mapping does, and the gap after it has no permissions
    clauses: [PROCESS-06]
    steps:
      # A server that keeps this answer would miss the mapping that the program then makes.
      - do: region_of(symbol('word'))
      - do: run_to('ready')
      - let: edge = pointer('edge')
      - let: region = region_of(edge - 1)
      - check: region.start and int(region.start) + int(region.size) == edge
        says: the region does not end with its mapping
      - check: not region_of(edge).permissions
        says: an unmapped address has permissions

  - id: multi-read
    title: "`MultiMemRead` returns its ranges in order, and escaped"
    clauses: [PROCESS-07]
    steps:
      - do: has_multi_read()
      - do: write(symbol('buffer'), '3b2c7d232a24')
      - send: MultiMemRead:ranges:{symbol('buffer')},6,{symbol('greeting')},10,{symbol('greeting') + 4},1;
        expect: 6,10,1;{escape(unhex('3b2c7d232a24'))}lanewise fixturew

  - id: multi-read-with-failures
    title: A range that cannot be read has length 0, and the others are still read
    clauses: [PROCESS-07]
    steps:
      - do: has_multi_read()
      - let: at = symbol('greeting')
      - send: MultiMemRead:ranges:{at},4,0,8,{at},0,{at + 4},4;
        expect: 4,0,0,4;lanewise

  - id: allocate
    title: Allocations can be written to their ends, and do not overlap
    clauses: [PROCESS-08]
    steps:
      - do: run_to('ready')
      - let: first = allocate(0x2100, 'rw')
      - let: second = allocate(0x10, 'rwx')
      - do: read(allocate(0x10, 'r'), 0x10)
      - check: second >= first + 0x2100 or second + 0x10 <= first
        says: two allocations overlap
      - for: address in [first, first + 0x20fc, second]
        steps:
          - do: write(address, '01020304')
          - check: read(address, 4) == '01020304'
            says: allocated memory does not read as it was written
      - send: _m{first}
        expect: OK

  - id: allocate-leaves-no-trace
    title: Allocating changes neither the registers nor the code
    clauses: [PROCESS-08]
    steps:
      - do: run_to('ready')
      - let: before = general_values(null)
      - send: _m{allocate(0x100, 'rw')}
        expect: OK
      - check: general_values(null) == before
        says: allocating changed a register
      - check: read(symbol('ready'), 8) == code('ready', 8)
        says: allocating changed the code at the pc
      - do: finishes(42)
