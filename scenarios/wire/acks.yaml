version: 1
profile: wire
scenarios:
  - id: ack-before-reply
    title: A new connection acknowledges each packet, and then answers it
    clauses: [WIRE-05, ALWAYS-02, ALWAYS-01]
    start: connected
    also: plugin
    steps:
      - for: request in ['qSupported:swbreak+', '?', 'vMustReplyEmpty']
        steps:
          - post: "{request}"
          - receive: <ack>
            says: a sound packet is not acknowledged
          - receive: <any>

  - id: acks-after-reconnecting
    title: A second connection starts with acknowledgements, though the first turned them off
    clauses: [WIRE-05]
    steps:
      - do: has_acks_off()
      - do: disconnect()
      - needs: reconnect()
        says: the server takes only one connection
      - post: qSupported:swbreak+
      - receive: [<ack>, <closed>]
        says: the new connection is still in no-ack mode
      - needs: heard == 'ack'
        says: the server takes only one connection
      - receive: <any>

  - id: bad-checksum
    title: A wrong checksum gets `-`, and the packet can be sent again
    clauses: [WIRE-06, WIRE-12, ALWAYS-03]
    start: acked
    also: device
    steps:
      - raw: "{corrupt('?')}"
      - receive: <nack>
      - send: "?"
        expect: <stop>
        clause: WIRE-12
      - do: nothing_pending()

  - id: checksum-not-hex
    title: A checksum that is not hex gets `-`
    clauses: [WIRE-06]
    start: acked
    steps:
      # This payload sums to 00, which is what a lax parser makes of `zz`.
      - raw: $qNoSuchPacket:Al#zz
      - receive: <nack>
      - do: still_answers()
        clause: WIRE-12

  - id: checksum-each-digit
    title: Both digits of the checksum count
    clauses: [WIRE-06]
    start: acked
    steps:
      # The right checksum is 3f.
      - for: checksum in ['3e', '2f', 'f3']
        steps:
          - raw: $?#{checksum}
          - receive: <nack>

  - id: checksum-upper-case
    title: A checksum may be in upper case
    clauses: [WIRE-23]
    start: acked
    steps:
      - raw: $?#3F
      - receive: <ack>
      - receive: <stop>

  - id: corrupt-write
    title: A corrupt write leaves memory alone
    clauses: [WIRE-06]
    start: acked
    steps:
      - let: at = scratch()
      - do: write(at, '11223344')
      - raw: "{corrupt('M{at},4:deadbeef')}"
      - receive: <nack>
      - check: read(at, 4) == '11223344'
        says: the refused packet was carried out

  - id: corrupt-step
    title: A corrupt resume leaves the target where it is
    clauses: [WIRE-06]
    start: acked
    steps:
      - do: needs_pc()
      - let: before = pc()
      - raw: "{corrupt('s')}"
      - receive: <nack>
      - check: pc() == before
        says: the refused packet was carried out

  - id: many-refusals
    title: Several corrupt packets in a row each get one `-`
    clauses: [WIRE-12, WIRE-06]
    start: acked
    steps:
      - for: attempt in range(5)
        steps:
          - raw: "{corrupt('qC')}"
          - receive: <nack>
            clause: WIRE-06
      - do: still_answers()

  - id: resend
    title: "`-` brings the last reply again, as often as it is sent"
    clauses: [WIRE-07, ALWAYS-05]
    start: acked
    also: device
    steps:
      - do: withhold_ack()
      - send: "?"
      - let: first = reply
      - do: withhold_ack()
      - raw: "-"
      - receive: "{first}"
        says: "`-` does not bring the reply again"
      - raw: "-"
      - receive: "{first}"
        says: a second `-` does not bring the reply again
      - do: nothing_pending()

  - id: resend-does-not-repeat-the-request
    title: A refused stop reply is sent again without a second step
    clauses: [WIRE-07]
    start: acked
    steps:
      - needs: manifest().runs_fixtures
        says: the target may not be able to step
      - let: request = 'vCont;s' if 's' in split(ask('vCont?'), ';') else 's'
      - do: withhold_ack()
      - send: "{request}"
        expect: <stop>
      - let: first = reply
      - raw: "-"
      - receive: "{first}"
        says: "`-` does not bring the same stop reply again"

  - id: no-ack-mode
    title: After `QStartNoAckMode` the server neither sends acknowledgements nor waits for them
    clauses: [WIRE-09, ALWAYS-04]
    start: acked
    also: plugin
    steps:
      - post: QStartNoAckMode
      - receive: <ack>
        says: "`QStartNoAckMode` itself must still be acknowledged"
      - receive: [OK, <empty>]
      - do: has_acks_off()
      - for: round in range(3)
        steps:
          - post: "?"
          - receive: [<stop>, <ack>]
          - check: heard == 'packet'
            says: the server still acknowledges packets

  - id: no-ack-survives-supported
    title: "`qSupported` does not turn acknowledgements back on"
    clauses: [WIRE-09, ALWAYS-04]
    also: device
    steps:
      - do: has_acks_off()
      - send: qSupported:swbreak+
      - post: vMustReplyEmpty
      - receive: [<any>, <ack>]
      - check: heard == 'packet'
        says: the server acknowledges packets again
      - do: nothing_pending()

  - id: no-ack-twice
    title: A second `QStartNoAckMode` leaves acknowledgements off
    clauses: [WIRE-09]
    steps:
      - do: has_acks_off()
      - send: QStartNoAckMode
        expect: OK
      - do: still_answers()
      - do: nothing_pending()

  - id: spare-acks
    title: A `+` that acknowledges nothing is passed over
    clauses: [WIRE-08]
    start: acked
    steps:
      - raw: +++
      - do: still_answers()
      - do: nothing_pending()

  - id: ack-in-no-ack-mode
    title: A `+` in no-ack mode is passed over
    clauses: [WIRE-08]
    steps:
      - do: has_acks_off()
      - raw: +
      - do: still_answers()
      - do: nothing_pending()

  - id: ack-and-packet-together
    title: An acknowledgement and the next packet may arrive in one write
    clauses: [WIRE-08]
    start: acked
    steps:
      - do: withhold_ack()
      - send: vMustReplyEmpty
      - raw: +{frame('?')}
      - receive: <stop>
