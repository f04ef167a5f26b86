version: 1
profile: plugin
verbs:
  # Resumes both targets, and expects the host's program to exit. Leaves the host current.
  host_runs_to_its_end:
    steps:
      - do: use('host')
      - do: resume()
      - check: stop.kind == 'exited'
        says: the program does not run to its end

scenarios:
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
        says: the host's thread, pc or process changed with the device's

  - id: two-sessions
    title: Two sessions at once get two devices
    clauses: [PLUGIN-17]
    steps:
      - needs: manifest().starts_several
        says: a server that is already running, or has a fixed port, may take only one client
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
