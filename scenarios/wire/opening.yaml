version: 1
profile: wire
scenarios:
  - id: lldb-opening
    title: Each packet of LLDB's opening is answered
    clauses: [WIRE-02, WIRE-01, WIRE-04]
    start: connected
    steps:
      - raw: +
      - send: QStartNoAckMode
        expect: [OK, <empty>]
      - send: qSupported:xmlRegisters=i386,arm,mips,arc;multiprocess+;fork-events+;vfork-events+;swbreak+;hwbreak+
      - for: switch in ['QThreadSuffixSupported', 'QListThreadsInStopReply', 'QEnableErrorStrings']
        steps:
          - send: "{switch}"
            expect: [OK, <empty>]
      - for: query in ['qHostInfo', 'vCont?', 'qVAttachOrWaitSupported', 'qProcessInfo']
        steps:
          - send: "{query}"
      - send: "?"
        expect: <stop>
        clause: WIRE-04
      - for: query in ['qStructuredDataPlugins', 'jThreadsInfo', 'qOffsets', 'qSymbol::', 'qShlibInfoAddr']
        steps:
          - send: "{query}"
      - do: nothing_pending()

  - id: gdb-opening
    title: Each packet of GDB's opening is answered
    clauses: [WIRE-02, WIRE-04]
    start: connected
    steps:
      - raw: +
      - send: qSupported:multiprocess+;swbreak+;hwbreak+;qRelocInsn+;vContSupported+;QThreadEvents+;no-resumed+;xmlRegisters=i386
      - send: vMustReplyEmpty
        expect: <empty>
        clause: WIRE-10
      - if: supports('QStartNoAckMode')
        send: QStartNoAckMode
        expect: OK
        clause: WIRE-09
      - send: qTStatus
      - send: "?"
        expect: <stop>
        clause: WIRE-04
      - for: query in ['qfThreadInfo', 'qAttached', 'qC', 'qOffsets', 'g']
        steps:
          - send: "{query}"
      - do: nothing_pending()

  - id: no-opening
    title: A client may start with `?`, and negotiate nothing
    clauses: [WIRE-04, WIRE-02]
    start: connected
    steps:
      - send: "?"
        expect: <stop>

  - id: least-packets
    title: The stub has the packets that read memory and registers
    clauses: [WIRE-24]
    steps:
      - check: ask('m0,1')
        says: "`m` gets the empty reply"
      - check: ask('g{select()}') or ask('p0{select()}')
        says: both `g` and `p` get the empty reply

  - id: silent-until-asked
    title: The server sends no packet before the first request
    clauses: [ALWAYS-10]
    start: connected
    also: plugin
    steps:
      - do: let_run()
      - do: nothing_pending()
      - do: nothing_pending()

  - id: stop-query-repeats
    title: "`?` gives the same stop each time"
    clauses: [WIRE-04]
    steps:
      - let: first = stop
      - do: still_answers()
      - check: stop.signal == first.signal and stop.thread == first.thread
        says: nothing has run, but `?` reports another stop
      - do: nothing_pending()

  - id: supported-without-features
    title: "`qSupported` needs no list of features"
    clauses: [WIRE-19]
    start: connected
    steps:
      - send: qSupported
      - check: not is_error(reply)
        says: a bare `qSupported` is refused
      - do: still_answers()

  - id: supported-unknown-features
    title: Features that the server has never heard of are ignored
    clauses: [WIRE-19]
    start: acked
    steps:
      - send: qSupported:swbreak+
      - let: plain = reply
      - send: qSupported:from-the-future+;swbreak+;not-wanted-;some-limit=20;maybe?
        expect: "{plain}"
        says: unknown features change the answer to `qSupported`

  - id: supported-repeats
    title: The same offer gets the same answer, later in the session
    clauses: [WIRE-19]
    start: acked
    steps:
      - send: qSupported:swbreak+;hwbreak+
      - let: first = sorted(split(reply, ';'))
      - do: threads()
      - send: qSupported:swbreak+;hwbreak+
      - check: sorted(split(reply, ';')) == first
        says: the second `qSupported` gets other features than the first
      - do: still_answers()

  - id: multiprocess-not-offered
    title: Thread ids are plain unless the client offers `multiprocess+`
    clauses: [WIRE-20]
    also: plugin
    steps:
      - check: "'{stop.keys.thread}'[:1] != 'p'"
        says: the stop reply names a process, which the client did not ask for
      - send: qfThreadInfo
        expect: ["/m[0-9a-fA-F,]+/", l, <empty>]
      - send: qC
        expect: ["/QC[0-9a-fA-F]+/", <empty>]

  - id: multiprocess-not-advertised
    title: Thread ids are plain unless the server advertises `multiprocess+`
    clauses: [WIRE-20]
    start: connected
    steps:
      - do: greet_as_gdb()
      - check: supports('multiprocess') or '{stop.keys.thread}'[:1] != 'p'
        says: the stop reply names a process, though the server did not say that it would

  - id: multiprocess-agreed
    title: With `multiprocess+` on both sides, thread ids name their process
    clauses: [WIRE-21]
    start: connected
    steps:
      - do: greet_as_gdb()
      - needs: supports('multiprocess')
        says: the server does not advertise `multiprocess+`
      - send: qfThreadInfo
        expect: /m(?<thread>p[0-9a-fA-F]+\.[0-9a-fA-F]+).*/
      - send: Hg{thread}
        expect: OK
        says: the server does not take its own thread id

  - id: advertised-switches
    title: Each mode that `qSupported` advertises can be turned on
    clauses: [WIRE-21]
    start: acked
    steps:
      - let: switches = [it for it in ['QThreadSuffixSupported', 'QListThreadsInStopReply', 'QStartNoAckMode'] if supports(it)]
      - needs: switches
        says: the server advertises no mode
      - for: switch in switches
        steps:
          - send: "{switch}"
            expect: OK

  - id: advertised-objects
    title: Each document that `qSupported` advertises can be read to its end
    clauses: [WIRE-21, WIRE-03, ALWAYS-16]
    also: device
    steps:
      - let: objects = [it for it in ['features', 'threads', 'libraries', 'memory-map', 'auxv'] if supports('qXfer:{it}:read')]
      - needs: objects
        says: the server advertises no document
      - for: name in objects
        steps:
          - do: xfer(name, 'target.xml' if name == 'features' else '')

  - id: resume-actions
    title: "`vCont?` lists the actions that `vCont` takes, and continuing is one"
    clauses: [WIRE-21]
    steps:
      - send: vCont?
        optional: true
        expect: /vCont(;.)+;?/
      - check: "'c' in split(reply, ';')"
        says: "`vCont` cannot continue"

  - id: echo
    title: "`qEcho` returns its request, which is how LLDB regains step after a timeout"
    clauses: [WIRE-21]
    steps:
      - needs: supports('qEcho')
        says: the server does not advertise `qEcho+`
      - send: qEcho:1
        expect: qEcho:1
      - send: qEcho:27
        expect: qEcho:27

  - id: queries-have-their-form
    title: A query gets its own kind of reply or the empty one, and never a bare `OK`
    clauses: [ALWAYS-11, WIRE-10]
    also: plugin
    steps:
      - send: qC
        expect: [/QC.+/, <empty>, <error>]
      - send: qProcessInfo
        expect: ["/(.+;)?pid:[0-9a-fA-F]+(;.*)?/", <empty>, <error>]
      - send: qHostInfo
        expect: ["/[a-z_]+:.*/", <empty>, <error>]
      - send: qfThreadInfo
        expect: [/m.+/, l, <empty>]
      - send: qGDBServerVersion
        expect: ["/[a-z_]+:.*/", <empty>, <error>]

  - id: launch-is-not-just-confirmed
    title: "`vRun` gets a stop, an error or the empty reply, and never `OK`"
    clauses: [ALWAYS-11, WIRE-10]
    steps:
      - send: vRun;{hex('/no/such/program')}
        expect: [<error>, <empty>, <exit>, <stop>]

  - id: error-strings
    title: An error carries text only after `QEnableErrorStrings`, and then in hex
    clauses: [ALWAYS-12]
    steps:
      - send: qXfer:features:read:no-such-file.xml:0,100
        expect: ["/E[0-9a-fA-F]{2}/", /E\..*/, <empty>]
      - send: QEnableErrorStrings
        optional: true
        expect: OK
      - send: qXfer:features:read:no-such-file.xml:0,100
        expect: ["/E[0-9a-fA-F]{2}(;([0-9a-fA-F]{2})*)?/", /E\..*/, <empty>]

  - id: unknown-packet
    title: An unknown packet gets the empty reply
    clauses: [WIRE-10]
    each:
      query: qNoSuchPacket
      setting: QNoSuchPacket:1
      verb: vNoSuchPacket;1
      json: 'jNoSuchPacket:{"key":[1]}]'
      letter: Y
      object: qXfer:no-such-object:read::0,100
      trap-type: Z9,1000,4
    steps:
      - send: "{it}"
        expect: <empty>
      - do: still_answers()

  - id: unknown-packet-with-known-start
    title: A packet's whole name is matched, and not only its start
    clauses: [WIRE-10]
    steps:
      - send: qCRC:0,0
        expect: ["/C[0-9a-fA-F]+/", <empty>, <error>]
        says: "`qCRC` is taken for `qC`"
      - for: name in ['qHostInfoPlus', 'qfThreadInfoPlus', 'QStartNoAckModePlus']
        steps:
          - send: "{name}"
            expect: <empty>
