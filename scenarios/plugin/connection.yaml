version: 1
profile: plugin
verbs:
  # Every `connect_info` so far.
  connections:
    gives: "[it.connect_info for it in actions() if it.connect_info]"

  # Resumes both targets, and expects the host's program to exit. Leaves the host current.
  host_runs_to_its_end:
    steps:
      - do: use('host')
      - do: resume()
      - check: stop.kind == 'exited'
        says: the program does not run to its end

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
      - for: request in ['QThreadSuffixSupported', 'QListThreadsInStopReply', 'qHostInfo', 'vCont?', 'qVAttachOrWaitSupported', 'QEnableErrorStrings', 'qProcessInfo']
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
      - send: qC
      - if: reply[:2] == 'QC'
        check: int(reply[2:]) in threads()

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
      - for: probe in ['qOffsets', 'qShlibInfoAddr', 'qSymbol::', 'qWatchpointSupportInfo:', 'qGDBServerVersion', 'x0,0', 'jLLDBSettings', 'jAddressSpacesInfo']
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
        clause: PLUGIN-17

  - id: platform-and-path
    title: LLDB can use the platform and the executable's path
    clauses: [PLUGIN-14]
    steps:
      - do: await_url()
      - let: info = connections()[0]
      # The fork does not use the platform's name.
      - if: dialect() != 'fork'
        check: info.platform_name in ['host', '']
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
      - if: not given and not reported
        check: elements(target_description(), 'architecture')
        says: nothing tells LLDB the device's architecture

  - id: host-answers-before-the-dial
    title: The host is answered while the device waits for its debugger
    clauses: [PLUGIN-15]
    steps:
      - do: await_url()
      - do: still_answers()
      - do: dial()
      - do: still_answers()
        on: host
      - do: activate()

  - id: requests-on-both
    title: Requests that wait on both connections are both answered
    clauses: [PLUGIN-15]
    steps:
      - do: await_url()
      - do: activate()
      - for: round in range(5)
        steps:
          - post: "?"
            on: host
          - send: vMustReplyEmpty
            expect: <empty>
          - receive: <stop>
            on: host

  - id: half-a-packet-blocks-nothing
    title: Half a packet on one connection does not hold up the other
    clauses: [PLUGIN-15]
    steps:
      - do: await_url()
      - do: activate()
      - raw: $?#
      - do: still_answers()
        on: host
      - raw: 3f
      - receive: <stop>

  - id: device-answers-while-host-runs
    title: The device is answered while the host is running
    clauses: [PLUGIN-15]
    steps:
      - do: await_url()
      - do: activate()
      - do: go()
        on: host
      # If the program has ended by now, it may have taken the device with it.
      - send: vMustReplyEmpty
        expect: [<empty>, <exit>, <closed>]

  - id: modes-are-separate
    title: A mode that is agreed on one connection is not in force on the other
    clauses: [PLUGIN-16, WIRE-05]
    steps:
      - do: await_url()
      - let: before = ask('?')
      - do: dial()
      - post: QListThreadsInStopReply
      - receive: <ack>
        says: the device has taken over the host's no-ack mode
      - receive: [OK, <empty>]
      - send: "?"
        on: host
        expect: "{before}"
        says: the host's stop reply has changed

  - id: processes-are-separate
    title: Selecting a thread on the device changes nothing on the host
    clauses: [PLUGIN-16]
    steps:
      - do: await_url()
      - let: before = [ask('qC'), pc(), ask('qProcessInfo')]
      - let: own = threads()
      - do: activate()
      - send: Hg{threads()[0]}
      - do: use('host')
      - check: "[ask('qC'), pc(), ask('qProcessInfo')] == before and threads() == own"

  - id: two-sessions
    title: Two sessions at once get two devices
    clauses: [PLUGIN-17]
    steps:
      - needs: manifest().starts_servers
        says: a server that is already running may take only one client
      - let: first = await_url()
      - do: new_session()
      - do: handshake()
      - check: await_url() != first
        says: both sessions are given one `connect_url`
      - do: activate()

  - id: whole-life
    title: With both targets resumed the program ends, and no connection is asked for twice
    clauses: [PLUGIN-18, PLUGIN-17, ALWAYS-23]
    steps:
      - do: await_url()
      - do: activate()
      - do: host_runs_to_its_end()
      - let: urls = [it.connect_url for it in connections()]
      - check: sorted(urls) == set(urls)
        clause: PLUGIN-17
        says: the plugin asks for one connection twice

  - id: client-without-plugins
    title: The program ends under a client that never initialises the plugins
    clauses: [PLUGIN-18]
    steps:
      - do: host_runs_to_its_end()

  - id: device-never-dialled
    title: The program ends though the client never connects to the device
    clauses: [PLUGIN-19]
    steps:
      - do: await_url()
      - do: host_runs_to_its_end()

  - id: device-hung-up-on
    title: The host goes on after the client closes the device's connection
    clauses: [PLUGIN-19]
    steps:
      - do: await_url()
      - do: activate()
      - do: disconnect()
      - do: use('host')
      - do: still_answers()
      - do: host_runs_to_its_end()
