version: 1
profile: wire
scenarios:
  - id: queries-are-answered
    title: Each common query is answered, if only by the empty reply
    clauses: [ALWAYS-09]
    also: plugin
    steps:
      - for: query in ['qC', 'qAttached', 'qOffsets', 'qTStatus', 'qTfV', 'qTfP', 'qGetWorkingDir', 'qThreadExtraInfo,{threads()[0]}', 'jGetSharedCacheInfo:', 'jSignalsInfo']
        steps:
          - send: "{query}"
      - do: nothing_pending()
        clause: ALWAYS-10

  - id: resend-runs-nothing
    title: The target stays where it is while a stop reply is sent again
    clauses: [WIRE-07]
    start: acked
    steps:
      - needs: manifest().runs_fixtures
        says: the target may not be able to step
      - do: write_register('pc', symbol('tick'))
      - let: decoded = instruction(pc())
      - needs: decoded.falls_through
        says: the harness cannot decode this machine's code
      - let: request = 'vCont;s' if 's' in split(ask('vCont?'), ';') else 's'
      - do: withhold_ack()
      - send: "{request}"
        expect: <stop>
      - raw: "-"
      - receive: <stop>
      - check: pc() == symbol('tick') + decoded.size
        says: "`-` made the server step again"

  - id: supported-first-and-later
    title: A server that answers the first `qSupported` answers later ones, with or without features
    clauses: [WIRE-19]
    start: connected
    steps:
      - send: qSupported:swbreak+
        optional: true
      - for: offer in ['qSupported:swbreak+', 'qSupported']
        steps:
          - send: "{offer}"
          - check: reply and not is_error(reply)
            says: a later `qSupported` is refused

  - id: binary-read-unprobed
    title: "`x` has the advertised form for a client that does not probe it first"
    clauses: [WIRE-17, ALWAYS-14]
    start: connected
    each: {lldb: false, gdb: true}
    steps:
      - do: greet_as_gdb() if it else handshake()
      - let: at = scratch()
      - do: write(at, '01020304')
      - send: x{at},4
        optional: true
      - check: is_error(reply) or hex(unescape(reply)) == ('62' if supports('binary-upload') else '') + '01020304'
        says: the reply has a `b` too many or too few

  - id: multiprocess-forms
    title: With `multiprocess+`, the server takes the ids that GDB sends for any and for all threads
    clauses: [WIRE-21]
    start: connected
    steps:
      - do: greet_as_gdb()
      - needs: supports('multiprocess') and manifest().runs_fixtures
        says: the server does not advertise `multiprocess+`
      - check: stop.keys.thread[:1] == 'p'
        says: the stop reply names no process
      - let: thread = stop.keys.thread
      - let: process = split(thread, '.')[0]
      - send: T{thread}
        expect: [OK, <empty>]
      - send: qAttached:{process[1:]}
        expect: ["0", <empty>]
      - do: has_vcont()
      - send: vCont;s:{thread};c:{process}.-1
        expect: <stop>
      - send: vCont;c:{process}.-1
        expect: /W2[aA](;process:(?<ended>[0-9a-fA-F]+))?.*/
      - if: ended
        check: int(ended) == int(process[1:])
        clause: PROCESS-32
        says: the exit names another process

  - id: monitor-command
    title: A monitor command gets output in hex, and then exactly one reply
    clauses: [ALWAYS-11, ALWAYS-10]
    also: plugin
    steps:
      - for: command in ['help', 'no-such-command']
        steps:
          - send: qRcmd,{hex(command)}
            optional: true
            expect: [OK, <hex>, <error>]
          - do: nothing_pending()
            clause: ALWAYS-10

  - id: thread-description
    title: "`qThreadExtraInfo` is text in hex"
    clauses: [ALWAYS-11]
    also: plugin
    steps:
      - send: qThreadExtraInfo,{threads()[0]}
        optional: true
        expect: [<hex>, <error>]

  - id: empty-write
    title: The server survives a write of no bytes
    clauses: [WIRE-14]
    steps:
      - send: "M{scratch()},0:"
        expect: [OK, <error>, <empty>]
      - do: still_answers()
