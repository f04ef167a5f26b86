version: 1
profile: process
verbs:
  # The registers that are as wide as the stack pointer and that a program computes with.
  integer_registers:
    gives: "[it for it in registers() if it.size == register('sp').size and not it.derived and it.number != register('pc').number][:16]"

  # Every file of the target description.
  description_files:
    steps:
      - let: root = target_description()
    gives: "[root] + [xfer('features', it.href) for it in elements(root, 'include')]"

  all_elements:
    takes: [files, tags]
    steps:
      - let: found = []
      - for: file in files
        steps:
          - for: tag in tags
            steps:
              - let: found = found + elements(file, tag)
    gives: found

scenarios:
  - id: long-read
    title: One long read holds the right bytes to its end
    clauses: [PROCESS-03]
    steps:
      - let: at = symbol('buffer')
      - let: marks = [0x3fe, 0x7fd, 0xffc, 0x1ffc]
      - for: mark in marks
        steps:
          - do: write(at + mark, digits(0x5a010101 + mark, 4))
      - send: m{at},2000
        expect: [<hex>, <error>]
      - let: data = '' if is_error(reply) else lower(reply)
      # A short reply is legal.
      - for: mark in [it for it in marks if 2 * (it + 4) <= len(data)]
        steps:
          - check: data[2 * mark - 8:2 * mark + 8] == '00000000' + digits(0x5a010101 + mark, 4)
            says: the later part of a long read is wrong

  - id: binary-reads-invent-nothing
    title: "`x` and `MultiMemRead` return nothing from beyond the end of a mapping"
    clauses: [PROCESS-04]
    steps:
      - do: run_to('ready')
      - let: at = pointer('edge') - 4
      - if: supports('MultiMemRead')
        send: MultiMemRead:ranges:{at},10;
        expect: ["0;", "1;Z", "2;ZZ", "3;ZZZ", "4;ZZZZ"]
      - do: read_binary(at, 4)
      - send: x{at},10
        expect: ["/b?Z{1,4}/", <error>]

  - id: binary-write-partly-mapped
    title: An `X` that only partly fits is not called a success
    clauses: [PROCESS-04]
    steps:
      - do: run_to('ready')
      - send: X{pointer('edge') - 8},10:{'a' * 16}
        optional: true
        expect: <error>

  - id: checksum-of-memory
    title: "`qCRC` is the CRC-32 that GDB computes"
    clauses: [PROCESS-03]
    steps:
      - send: qCRC:{symbol('greeting')},10
        optional: true
        expect: /C(?<sum>[0-9a-fA-F]+)/
      - check: int(sum) == 0x283da5e5
        says: GDB would find that memory differs from the file

  - id: search-memory
    title: "`qSearch:memory` finds the first match, and none outside its range"
    clauses: [PROCESS-03]
    steps:
      - let: at = symbol('greeting')
      - send: qSearch:memory:{at};10;e
        optional: true
        expect: /1,(?<found>[0-9a-fA-F]+)/
      - check: int(found) == at + 3
        says: the address is not that of the first match
      - send: qSearch:memory:{at};f;fixture
        expect: "0"

  - id: regions-deny-too
    title: Code is not called writable
    clauses: [PROCESS-06]
    steps:
      # LLDB's documentation lets a server that cannot tell say `rwx` of everything.
      - needs: region_of(symbol('word')).permissions != 'rwx'
        says: the server does not know the permissions
      - check: "'w' not in '{region_of(symbol('main')).permissions}'"
        says: the program's code is called writable

  - id: regions-can-be-walked
    title: Each region leads to the next, as LLDB's list of them needs
    clauses: [PROCESS-06]
    steps:
      - do: run_to('ready')
      - let: at = 0
      - let: goal = pointer('on_stack')
      - while: at <= goal
        steps:
          - let: region = region_of(at)
          - check: region.start and int(region.start) <= at and at < int(region.start) + int(region.size)
            says: the answer does not cover the address, so the list ends early or never
          - check: int(region.start) + int(region.size) <= symbol('main') or at > symbol('main') or region.permissions
            says: a gap reaches over the program's code
          - let: at = int(region.start) + int(region.size)

  - id: regions-follow-allocations
    title: An allocation is a region with the permissions asked for, until it is freed
    clauses: [PROCESS-08, PROCESS-06]
    steps:
      - do: run_to('ready')
      - let: at = allocate(0x1000, 'rx')
      - check: "'x' in '{region_of(at).permissions}'"
        says: code that the debugger puts there could not run
      - send: _m{at}
        expect: OK
      - if: is_error(ask('m{at},1'))
        check: not region_of(at).permissions
        clause: PROCESS-06
        says: a region outlasts its mapping

  - id: large-allocations
    title: Allocations of several pages are as large as was asked
    clauses: [PROCESS-08]
    steps:
      - do: run_to('ready')
      - let: starts = sorted([allocate(0x3000, 'rw') for round in range(3)])
      - check: starts[1] - starts[0] >= 0x3000 and starts[2] - starts[1] >= 0x3000
        says: two allocations overlap

  - id: allocate-keeps-scratch-registers
    title: Allocating restores the registers that a system call uses
    clauses: [PROCESS-08]
    steps:
      - do: run_to('ready')
      - let: before = [read_register(it.name) for it in integer_registers()]
      - do: allocate(0x100, 'rw')
      - check: "[read_register(it.name) for it in integer_registers()] == before"
        says: allocating changed a register

  - id: register-block-fits
    title: "`g` is no longer than the described registers, and ends with a whole one"
    clauses: [PROCESS-09]
    also: device
    steps:
      - check: len(all_registers()) / 2 in [it.offset + it.size for it in registers()]
        says: GDB refuses such a reply as too long or as cut short

  - id: every-register-agrees
    title: "`g` and `p` agree on each register, and not only the first few"
    clauses: [PROCESS-09]
    steps:
      - do: run_to('ready')
      - let: all = all_registers()
      - let: thread = select()
      - for: register in [it for it in registers() if not it.derived and 2 * (it.offset + it.size) <= len(all)]
        steps:
          - send: p{register.number}{thread}
            optional: true
          - check: is_error(reply) or 'x' in reply or lower(reply) == part_of(all, register)
            says: "`g` and `p` disagree"

  - id: register-is-fresh
    title: A register that was read before a step is read anew after it
    clauses: [PROCESS-09]
    steps:
      - do: break(symbol('ready'))
        clause: PROCESS-20
      - let: before = [pc(), sp()]
      - do: resume()
      - check: pc() != before[0] and sp() != before[1]
        says: the register is stale

  - id: write-each-register
    title: Each integer register keeps its own value
    clauses: [PROCESS-10]
    steps:
      - do: run_to('ready')
      # On some machines the first register is always zero.
      - let: targets = [it for it in integer_registers() if it.number or number(read_register(it.name))]
      - for: target in targets
        steps:
          - do: write_register(target.name, 0x5a00 + 16 * target.number)
      - check: "[number(read_register(it.name)) for it in targets] == [0x5a00 + 16 * it.number for it in targets]"
        says: a register does not hold what was written to it

  - id: write-vector-register
    title: A vector register is written whole
    clauses: [PROCESS-10]
    steps:
      - do: run_to('ready')
      - let: wide = [it for it in registers() if it.size == 16 and not it.derived]
      - needs: wide
        says: the machine has no 128-bit registers
      - send: P{wide[0].number}={every_byte()[2:34]}{select()}
        optional: true
        expect: OK
      - do: step()
      - check: read_register(wide[0].name) == every_byte()[2:34]
        says: the register does not hold what was written to it

  - id: one-register-for-each-role
    title: No two registers have one generic role
    clauses: [PROCESS-01]
    also: plugin
    steps:
      - let: roles = [it.generic for it in registers() if it.generic in ['pc', 'sp', 'fp', 'flags']]
      - check: sorted(roles) == set(roles)
        says: two registers have one role

  - id: register-types-defined
    title: Each register's type is one of GDB's, or is defined in the description
    clauses: [PROCESS-15]
    start: connected
    steps:
      - do: greet_as_gdb()
      - let: files = description_files()
      - let: built_in = split('int float bool code_ptr data_ptr ieee_half ieee_single ieee_double bfloat16 arm_fpa_ext i387_ext', ' ')
      - let: integers = split('int8 int16 int32 int64 int128 uint8 uint16 uint32 uint64 uint128', ' ')
      - let: known = built_in + integers + [it.id for it in all_elements(files, ['vector', 'union', 'struct', 'flags', 'enum'])]
      - check: "[it.type for it in all_elements(files, ['reg']) if it.type and it.type not in known] == []"
        says: GDB rejects the whole description

  - id: triple-true
    title: The declared architecture is the program's
    clauses: [PROCESS-14]
    steps:
      - do: needs_x86_64()
      - for: triple in [fields(ask(query)).triple for query in ['qProcessInfo', 'qHostInfo']]
        steps:
          - if: triple
            check: split(unhex(triple), '-')[0] in ['x86_64', 'amd64']
            says: the triple is of another machine

  - id: signal-information
    title: "`qXfer:siginfo` describes the signal of the stop"
    clauses: [PROCESS-14]
    steps:
      - needs: supports('qXfer:siginfo:read')
        says: the server does not advertise `qXfer:siginfo:read+`
      - do: xfer('siginfo')
      - do: raises('alarm', 14)
      - check: number(hex(xfer('siginfo')[:4])) == 14
        says: the information is of an earlier signal

  - id: dwarf-numbers-differ
    title: No two registers of one size have one DWARF number
    clauses: [PROCESS-01]
    also: plugin
    steps:
      - let: numbered = [[it.dwarf_regnum, it.bitsize] for it in all_elements(description_files(), ['reg']) if it.dwarf_regnum and not it.value_regnums]
      - check: sorted(numbered) == set(numbered)
        says: variables and frames would be read from the wrong register

  - id: dwarf-numbers-true
    title: The general registers have the DWARF numbers of the ABI
    clauses: [PROCESS-01]
    steps:
      - do: needs_x86_64()
      - let: by_number = split('rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip', ' ')
      - for: described in [it for it in all_elements(description_files(), ['reg']) if it.name in by_number]
        steps:
          - for: given in [it for it in [described.dwarf_regnum, described.ehframe_regnum] if it]
            steps:
              - check: by_number[xml_number(given):][:1] == [described.name]
                says: variables and frames would be read from the wrong register

  - id: vector-types
    title: Each vector type has a count, and fills a register
    clauses: [PROCESS-15]
    start: connected
    steps:
      - do: greet_as_gdb()
      - do: needs_x86_64()
      - let: files = description_files()
      - let: sizes = [decimal(it.bitsize) for it in all_elements(files, ['reg']) if it.type != 'i387_ext']
      - let: used = [it.type for it in all_elements(files, ['reg', 'field'])]
      - let: floats = object([['ieee_half', 16], ['ieee_single', 32], ['ieee_double', 64]])
      - for: vector in all_elements(files, ['vector'])
        steps:
          - check: vector.count
            says: GDB rejects the whole description
          - let: bits = min(numbers(vector.type)) if 'int' in vector.type and numbers(vector.type) else floats[vector.type]
          - if: bits and vector.id in used
            check: bits * xml_number(vector.count) in sizes
            says: GDB would give the register another size, and misplace those after it

  - id: dynamic-sections
    title: Each shared library's `l_ld` is the one in its `link_map`
    clauses: [PROCESS-14]
    steps:
      - needs: supports('qXfer:libraries-svr4:read') and executable().interpreter
        says: the server lists no shared libraries
      - do: run_to('ready')
      - for: library in elements(xfer('libraries-svr4'), 'library')
        steps:
          - check: xml_number(library.l_ld) == number(read(xml_number(library.lm) + 2 * pointer_size(), pointer_size()))
