version: 1
profile: plugin
verbs:
  # Every `connect_info` so far.
  connections:
    gives: "[it.connect_info for it in actions() if it.connect_info]"

  # What `help arch` lists in LLDB 23 and 24.
  architectures:
    gives: >-
      split('amd64 amdgpu arc arm arm64 arm64_32 arm64e arm64e.x1 aarch64 armv4 armv4t armv5 armv5e armv5t armv6 armv6m
      armv7 armv7a armv7em armv7f armv7k armv7l armv7m armv7s armv8 armv8.1m.main armv8a armv8l armv8m.base armv8m.main
      avr hexagon hexagonv4 hexagonv5 i386 i486 i486sx i686 loongarch32 loongarch64 mips mips64 mips64el mips64r2
      mips64r2el mips64r3 mips64r3el mips64r5 mips64r5el mips64r6 mips64r6el mipsel mipsr2 mipsr2el mipsr3 mipsr3el
      mipsr5 mipsr5el mipsr6 mipsr6el msp430 powerpc powerpc64 powerpc64le ppc601 ppc602 ppc603 ppc603e ppc603ev ppc604
      ppc604e ppc620 ppc7400 ppc7450 ppc750 ppc970 r600 riscv32 riscv64 s390x sparc sparcv9 thumb thumbv4t thumbv5
      thumbv5e thumbv6 thumbv6m thumbv7 thumbv7em thumbv7f thumbv7k thumbv7m thumbv7s wasm32 x86_64 x86_64h xscale', ' ')

scenarios:
  - id: device-opening
    title: The device answers each packet of LLDB's opening, while the host is stopped
    clauses: [PLUGIN-05, PLUGIN-06]
    start: connected
    steps:
      - if: not manifest().bare
        do: handshake()
      - do: dial()
      - raw: +
      - send: QStartNoAckMode
        expect: [OK, <empty>]
      - send: qSupported:xmlRegisters=i386,arm,mips,arc;multiprocess+;fork-events+;vfork-events+;swbreak+;hwbreak+
      - for: request in ['QThreadSuffixSupported', 'QListThreadsInStopReply', 'qHostInfo', 'vCont?', 'qVAttachOrWaitSupported', 'QEnableErrorStrings', 'qProcessInfo', 'jAddressSpacesInfo']
        steps:
          - send: "{request}"
      - send: "?"
        expect: <stop>
        clause: PLUGIN-06
      - for: request in ['p0', 'qStructuredDataPlugins', 'jThreadsInfo']
        steps:
          - send: "{request}"
      - do: nothing_pending()

  - id: device-stays-stopped
    title: The device stays in its first stop until it is resumed
    clauses: [PLUGIN-06]
    steps:
      - do: activate()
      - let: before = [stop.signal, stop.thread, pc()]
      - if: not manifest().bare
        do: step()
        on: host
      - do: let_run()
      - do: still_answers()
      - check: "[stop.signal, stop.thread, pc()] == before"
        says: the device moved, though nothing resumed it

  - id: device-has-a-thread
    title: The device lists a thread, and its stop names one that is listed
    clauses: [PLUGIN-07]
    steps:
      - do: activate()
      - send: qfThreadInfo
        expect: /m.+/
        says: the device lists no thread
      - if: stop.thread
        check: stop.thread in threads()
        says: the device's stop names a thread that it does not list
      - send: qC
      - if: reply[:2] == 'QC'
        check: int(reply[2:]) in threads()
        says: the device's current thread is not one that it lists

  - id: device-threads-as-json
    title: "`jThreadsInfo` and the stop reply list the device's threads, as `qfThreadInfo` does"
    clauses: [PLUGIN-07]
    steps:
      - do: activate()
      - if: ask('QListThreadsInStopReply') == 'OK'
        steps:
          - do: still_answers()
          - do: lists_all_threads([int(it) for it in split(stop.keys.threads, ',')])
      - do: lists_all_threads([it.tid for it in threads_info()])

  - id: device-thread-can-be-selected
    title: The device takes its own thread's id
    clauses: [PLUGIN-07]
    steps:
      - do: activate()
      - let: thread = threads()[0]
      - send: Hg{thread}
        expect: [OK, <empty>]
      - send: qThreadStopInfo{thread}
        expect: [<stop>, <empty>]

  - id: device-has-a-pc
    title: Each of the device's threads has a pc, and the stop reply agrees with it
    clauses: [PLUGIN-08, PROCESS-01]
    steps:
      - do: activate()
      - for: thread in threads()[:64]
        steps:
          - do: pc(thread)
      - do: check_expedited(stop)

  - id: device-register-sizes
    title: Each of the device's registers has its described size, or is refused
    clauses: [PLUGIN-08]
    steps:
      - do: activate()
      - let: thread = select()
      - for: register in [it for it in registers() if not it.derived][:256]
        steps:
          - send: p{register.number}{thread}
            optional: true
          - check: is_error(reply) or len(reply) == 2 * register.size
            says: a register's value does not have its described size

  - id: device-memory-is-answered
    title: A read at the device's pc gets bytes or an error
    clauses: [PLUGIN-20]
    steps:
      - do: activate()
      - send: m{pc()},4
        expect: [<hex>, <error>]
      - send: qMemoryRegionInfo:{pc()}
      - do: still_answers()

  - id: device-breakpoint-is-answered
    title: The device sets and removes a breakpoint, or says that it cannot
    clauses: [PLUGIN-20]
    steps:
      - do: activate()
      - send: Z0,{pc()},{kind()}
        expect: [OK, <error>, <empty>]
      - if: reply == 'OK'
        do: unbreak(pc())
      - do: still_answers()

  - id: device-probes-are-answered
    title: The device answers what LLDB asks of any new process
    clauses: [PLUGIN-20, ALWAYS-11]
    steps:
      - do: activate()
      - for: probe in ['qOffsets', 'qShlibInfoAddr', 'qSymbol::', 'qWatchpointSupportInfo:', 'qGDBServerVersion', 'x0,0', 'jLLDBSettings', 'jAddressSpacesInfo', 'jThreadExtendedInfo:']
        steps:
          - send: "{probe}"
      - do: nothing_pending()

  - id: device-initializes-no-device
    title: A device that announces plugins does not ask for itself again
    clauses: [PLUGIN-02, PLUGIN-17]
    steps:
      - let: url = await_url()
      - do: activate()
      - needs: supports('accelerator-plugins') or supports('gpu-plugins')
        says: the device announces no plugins
      - send: "{prefix()}Initialize"
        shape: [{plugin_name: string}]
      - check: url not in [it.connect_info.connect_url for it in body]
        says: the device asks for a connection to itself
        clause: PLUGIN-17

  - id: platform-and-path
    title: LLDB can use the platform and the executable's path
    clauses: [PLUGIN-14]
    steps:
      - do: await_url()
      - let: info = connections()[0]
      # The fork does not use the platform's name.
      - if: traits().is_stock
        check: info.platform_name in ['host', '']
        says: LLDB would refuse this platform, and create no target
      - if: info.exe_path
        check: info.exe_path[:1] == '/'
        says: "`exe_path` is relative"

  - id: triple-fits-the-device
    title: The triple has the architecture that the device reports
    clauses: [PLUGIN-14]
    steps:
      - do: await_url()
      - do: activate()
      - let: reported = fields(ask('qProcessInfo')).triple or fields(ask('qHostInfo')).triple
      - let: given = connections()[0].triple
      - if: given and reported
        check: split(given, '-')[0] == split(unhex(reported), '-')[0]
        says: the triple is of another machine than the device
      - if: not given and not reported
        check: elements(target_description(), 'architecture')
        says: nothing tells LLDB the device's architecture

  - id: architecture-is-known
    title: LLDB knows the architecture of the triple
    clauses: [PLUGIN-22]
    steps:
      - do: await_url()
      - needs: traits().is_stock
        says: the fork's client knows other architectures
      - needs: "'client' not in manifest().profiles"
        says: the real LLDB of the profile `client` decides this
      - let: architecture = (split(connections()[0].triple, '-') or [null])[0]
      - if: architecture
        check: architecture in architectures()
        says: LLDB 23 and 24 refuse this architecture, and create no second target
