version: 1
profile: process
verbs:
  # The first few registers that are as wide as the stack pointer: on any machine, general ones.
  general_registers:
    steps:
      - let: wide = [it for it in registers() if it.size == register('sp').size and not it.derived]
    gives: "[it for it in wide if it.number not in [register('pc').number, register('sp').number]][1:7]"

  # Their values, with the pc and the stack pointer in front.
  general_values:
    takes: [thread]
    gives: "[read_register(it.name, thread) for it in [register('pc'), register('sp')] + general_registers()]"

  all_registers:
    steps:
      - send: g{select()}
        optional: true
        expect: /[0-9a-fA-Fx]+/
    gives: lower(reply)

  # A register's digits in the reply to `g`.
  part_of:
    takes: [all, register]
    gives: all[2 * register.offset:2 * (register.offset + register.size)]

  # Checks the registers that a stop reply carries against `p` or `g`.
  check_expedited:
    takes: [stopped]
    steps:
      - for: carried in stopped.registers
        steps:
          - let: described = [it for it in registers() if it.number == carried.number]
          - check: described
            says: the stop reply has a register that is not described
          - check: carried.value == read_register(described[0].name, stopped.thread)
            says: the stop reply has another value than the register

  check_pcs_agree:
    steps:
      - let: value = read_register('pc')
      - let: others = [it.value for it in stop.registers if it.number == register('pc').number]
      - let: all = lower(ask('g{select()}'))
      - if: all and not is_error(all)
        let: others = others + [part_of(all, register('pc'))]
      - needs: others
        says: the server has only one way to give the pc
      - for: other in others
        steps:
          - check: value == other
            says: "`p` gives another pc than `g` or the stop reply does"

  save_registers:
    steps:
      - send: QSaveRegisterState{select()}
        optional: true
        expect: /[0-9]+/
    gives: reply

scenarios:
  - id: registers-described
    title: The description has a pc and a stack pointer, and no name or number twice
    clauses: [PROCESS-01]
    also: device
    steps:
      - check: register('pc') and (register('sp') or on_device())
        says: no register is marked or named as the pc or the stack pointer
      - check: len(set([it.name for it in registers()])) == len(registers())
        says: two registers have one name
      - check: len(set([it.number for it in registers()])) == len(registers())
        says: two registers have one number

  - id: pc-agrees
    title: "`p`, `g` and the stop reply give the same pc"
    clauses: [PROCESS-09]
    steps:
      - do: check_pcs_agree()

  - id: descriptions-agree
    title: "`qRegisterInfo` and `target.xml` describe the same pc"
    clauses: [PROCESS-01]
    steps:
      - send: qRegisterInfo{register('pc').number}
        optional: true
      - check: fields(reply).name == register('pc').name
        says: the two descriptions give the pc's number to different registers
      - check: decimal(fields(reply).bitsize) == 8 * register('pc').size
        says: the two descriptions give the pc different sizes

  - id: description-for-gdb
    title: The target description that GDB gets names each feature
    clauses: [PROCESS-15, ALWAYS-16]
    start: connected
    steps:
      - do: greet_as_gdb()
      - let: root = target_description()
      - check: len(elements(root, 'target')) == 1
        says: the description has no `target` element
      - check: elements(root, 'target')[0].version in [null, '1.0']
        says: GDB reads only version 1.0
      - for: document in [root] + [xfer('features', it.href) for it in elements(root, 'include')]
        steps:
          - check: "[it for it in elements(document, 'feature') if not it.name] == []"
            says: a `feature` has no `name`

  - id: register-sizes
    title: Each register has the size that was described
    clauses: [PROCESS-09]
    steps:
      - let: thread = select()
      - for: register in [it for it in registers() if not it.derived]
        steps:
          - send: p{register.number}{thread}
            optional: true
          - check: is_error(reply) or len(reply) == 2 * register.size
            says: a register's value does not have its described size

  - id: register-byte-order
    title: Registers are in the same byte order as memory
    clauses: [PROCESS-09]
    steps:
      - do: break(symbol('ready'))
        clause: PROCESS-20
      - do: resume()
      # The stack pointer lies a little below a variable of the caller.
      - let: distance = pointer('on_stack') - sp()
      - check: distance >= 0 and distance < 0x1000
        says: the stack pointer is nowhere near the stack. Are its bytes reversed?

  - id: all-registers-agree
    title: "`g` has each register at its described offset"
    clauses: [PROCESS-09]
    steps:
      - do: run_to('ready')
      - let: all = all_registers()
      - check: number(part_of(all, register('pc'))) == symbol('ready')
        says: the pc is not at its offset in `g`
      - for: register in [register('sp')] + general_registers()
        steps:
          - check: part_of(all, register) == read_register(register.name)
            says: "`g` and `p` disagree"

  - id: expedited-at-start
    title: The registers in the reply to `?` are the thread's
    clauses: [PROCESS-09, ALWAYS-17]
    steps:
      - needs: stop.registers
        says: the stop reply carries no registers
      - do: check_expedited(stop)

  - id: expedited-at-breakpoint
    title: The registers in a breakpoint's stop reply are the thread's
    clauses: [PROCESS-09]
    steps:
      - do: run_to('tick')
      - needs: stop.registers
        says: the stop reply carries no registers
      - do: check_expedited(stop)

  - id: registers-are-fresh
    title: Registers that were read before a resume are read anew after it
    clauses: [PROCESS-09]
    steps:
      - do: run_to('ready')
      - do: all_registers()
      - do: run_to('finished')
      - check: number(part_of(all_registers(), register('pc'))) == symbol('finished')
        says: "`g` is stale"

  - id: unknown-register
    title: A register that does not exist is refused
    clauses: [PROCESS-11]
    also: device
    steps:
      - send: p{register('pc').number}{select()}
        optional: true
      - send: pfff0{select()}
        expect: [<error>, /x+/]
      - send: Pfff0=00000000{select()}
        expect: [<error>, <empty>]

  - id: write-register
    title: A write changes one register, and no other
    clauses: [PROCESS-10]
    steps:
      - do: run_to('ready')
      - let: before = general_values(null)
      - let: target = general_registers()[0]
      - let: value = number('8899aabbccddeeff'[:2 * target.size])
      - do: write_register(target.name, value)
      - check: general_values(null) == before[:2] + [digits(value, target.size)] + before[3:]
        says: the registers are not as they were, with the one new value

  - id: write-register-wrong-size
    title: A value too short for its register is refused
    clauses: [WIRE-14]
    steps:
      - let: before = pc()
      - send: P{register('pc').number}=12{select()}
        expect: [<error>, <empty>]
      - check: pc() == before
        says: the refused write changed the register

  - id: write-pc
    title: The thread resumes from a pc that was written
    clauses: [PROCESS-10]
    steps:
      - do: run_to('ready')
      - do: write_register('pc', symbol('never'))
      - do: finishes(7)

  - id: write-survives-a-step
    title: A written register reaches the thread, and not only a cache
    clauses: [PROCESS-10]
    steps:
      - do: run_to('ready')
      - let: lowered = sp() - 0x400
      - do: write_register('sp', lowered)
      - do: step()
      - check: sp() <= lowered
        says: the thread ran with its old stack pointer

  - id: write-all-registers
    title: "`G` takes what `g` gave, with one register changed"
    clauses: [PROCESS-10]
    steps:
      - do: run_to('ready')
      - let: before = general_values(null)
      - let: all = all_registers()
      - let: target = general_registers()[0]
      - let: value = '8899aabbccddeeff'[:2 * target.size]
      - send: G{all[:2 * target.offset]}{value}{all[2 * (target.offset + target.size):]}{select()}
        optional: true
        expect: OK
      - check: general_values(null) == before[:2] + [value] + before[3:]
        says: the registers are not as they were, with the one new value

  - id: save-and-restore
    title: Restored registers undo a detour, and the program goes on
    clauses: [PROCESS-12]
    steps:
      - do: run_to('ready')
      - let: before = general_values(null)
      - let: id = save_registers()
      - do: write_register('pc', symbol('tick'))
      - do: step()
      - do: step()
      - send: QRestoreRegisterState:{id}{select()}
        expect: OK
      - check: general_values(null) == before
        says: the registers are not as they were saved
      - do: finishes(42)

  - id: nested-saves
    title: Each saved state has its own id
    clauses: [PROCESS-12]
    steps:
      - do: run_to('ready')
      - let: outer = save_registers()
      - do: write_register('pc', symbol('tick'))
      - let: inner = save_registers()
      - do: write_register('pc', symbol('never'))
      - send: QRestoreRegisterState:{inner}{select()}
        expect: OK
      - check: pc() == symbol('tick')
        says: the inner id did not restore its own state
      - send: QRestoreRegisterState:{outer}{select()}
        expect: OK
      - check: pc() == symbol('ready')
        says: the outer id did not restore its own state
