version: 1
profile: wire
verbs:
  # An unknown packet with a payload of this length.
  padded_packet:
    takes: [length]
    gives: "'qNoSuchPacket:' + 'a' * (length - 14)"

  # The server's `PacketSize`, up to 2 MiB.
  packet_size:
    steps:
      - needs: feature('PacketSize')
        says: the server states no `PacketSize`
    gives: min([int(feature('PacketSize')), 0x200000])

scenarios:
  - id: byte-by-byte
    title: A packet may arrive one byte at a time
    clauses: [WIRE-08]
    start: acked
    also: plugin
    steps:
      - let: packet = frame('vMustReplyEmpty')
      - for: index in range(len(packet))
        steps:
          - raw: "{packet[index:index + 1]}"
      - receive: <any>
      - do: still_answers()

  - id: split-at-each-point
    title: A packet may be cut in two anywhere, even inside its checksum
    clauses: [WIRE-13, WIRE-08]
    steps:
      - do: has_acks_off()
      - let: packet = frame('?')
      - for: cut in [1, 2, 3, 4]
        steps:
          # The reply to the packet in front shows that the server has read the first part alone.
          - raw: "{frame('vMustReplyEmpty')}{packet[:cut]}"
          - receive: <empty>
          - raw: "{packet[cut:]}"
          - receive: <stop>
            clause: WIRE-08

  - id: requests-back-to-back
    title: Requests that arrive together are answered in order
    clauses: [WIRE-13]
    steps:
      - do: has_acks_off()
      - raw: "{frame('vMustReplyEmpty')}{frame('qNoSuchPacket')}{frame('?')}"
      - receive: <empty>
      - receive: <empty>
      - receive: <stop>

  - id: many-requests
    title: Replies stay in step over 300 requests
    clauses: [ALWAYS-10, ALWAYS-09]
    start: acked
    steps:
      - for: round in range(150)
        steps:
          - send: qNoSuchPacket:{round}
            expect: <empty>
          - send: "?"
            expect: <stop>

  - id: noise-between-packets
    title: Bytes outside a packet are passed over
    clauses: [WIRE-13]
    start: acked
    steps:
      - raw: line noise{unhex('0d0a00ff')}
      - do: still_answers()

  - id: packet-cut-short
    title: The server regains step after a packet that has no end
    clauses: [WIRE-13]
    start: acked
    steps:
      # The server may start afresh at the second `$`, or refuse the two as one corrupt packet.
      - raw: $qSuppo{frame('?')}
      - receive: [<ack>, <nack>]
      - if: heard == 'ack'
        receive: <stop>
      - do: still_answers()

  - id: empty-packet
    title: The server survives a packet with no payload
    clauses: [WIRE-13]
    start: acked
    steps:
      - send: ""
        expect: [<empty>, <error>]
      - do: still_answers()

  - id: interrupt-while-stopped
    title: An interrupt that finds the target stopped gets no reply
    clauses: [ALWAYS-10]
    also: device
    steps:
      # The server may drop it, or keep it for the next resume.
      - raw: "{unhex('03')}"
      - do: nothing_pending()
      - do: still_answers()

  - id: largest-packet
    title: A packet as long as `PacketSize` is accepted
    clauses: [WIRE-11]
    start: acked
    also: device
    steps:
      # Editions of GDB's manual differ on whether the four bytes of the frame count.
      - post: "{padded_packet(packet_size() - 4)}"
      - receive: <ack>
        says: a packet within `PacketSize` is refused. Is the size in hex?
      - receive: <empty>
      - do: still_answers()

  - id: largest-write
    title: A write that fills a packet is stored to its last byte
    clauses: [WIRE-11]
    steps:
      - needs: manifest().runs_fixtures
        says: the target may not have enough memory
      - let: size = min([(packet_size() - 40) / 2, 0x10000])
      - send: M{symbol('buffer')},{size}:{'a5' * (size - 1)}c3
        expect: OK
      - check: read(symbol('buffer') + size - 2, 3) == 'a5c300'
        says: the end of a long write is not where it belongs

  - id: overlong-packet
    title: The server goes on after a packet that is longer than `PacketSize`
    clauses: [WIRE-13, WIRE-12]
    start: acked
    steps:
      - post: "{padded_packet(packet_size() + 8)}"
      - receive: [<ack>, <nack>]
      - if: heard == 'nack'
        clause: WIRE-12
        steps:
          - post: "?"
          - receive: <ack>
            says: the packet after a refused one is not acknowledged
          - receive: <stop>
      - if: heard == 'ack'
        receive: [<empty>, <error>]
      - do: nothing_pending()

  - id: malformed
    title: A request with bad arguments is refused
    clauses: [WIRE-14]
    each:
      address: mzz,yy
      no-length: m1000
      register: pzz
      register-value: P0
      breakpoint: Z0,zz
      thread: Hgzz
      resume-action: vCont;q
      window: qXfer:features:read:target.xml:zz
    steps:
      - send: "{it}"
        expect: [<error>, <empty>]
      - do: still_answers()

  - id: malformed-write
    title: A write whose data does not fit its length changes nothing
    clauses: [WIRE-14]
    each:
      too-short: "4:aabb"
      too-long: "1:aabbccdd"
      not-hex: "2:zzzz"
    steps:
      - let: at = scratch()
      - do: write(at, '11223344')
      - send: M{at},{it}
        expect: [<error>, <empty>]
      - check: read(at, 4) == '11223344'
        says: the refused write changed memory

  - id: huge-read
    title: A read of more than a packet can hold gets a part, or an error
    clauses: [WIRE-14]
    steps:
      - send: m{scratch()},1000000
        expect: [<hex>, <error>]
      - do: still_answers()

  - id: padded-numbers
    title: Numbers may have leading zeros
    clauses: [WIRE-22]
    steps:
      - let: at = scratch()
      - do: write(at, '0102030405060708')
      - send: m{('0' * 16 + '{at}')[-16:]},8
        expect: "0102030405060708"
      - if: stop.thread
        send: Hg0000{stop.thread}
        expect: [OK, <empty>]

  - id: upper-case-numbers
    title: Numbers and data may be in upper case
    clauses: [WIRE-23]
    steps:
      - let: at = scratch() + 0xab
      - send: M{upper('{at}')},A:A0B1C2D3E4F5A6B7C8D9
        expect: OK
      - check: read(at, 10) == 'a0b1c2d3e4f5a6b7c8d9'
        says: upper-case digits were stored wrongly

  - id: lengths-are-hex
    title: A length of `10` means sixteen
    clauses: [WIRE-22]
    steps:
      - let: at = scratch()
      - send: M{at},10:{'5a' * 16}
        expect: OK
      - send: m{at},10
        expect: "{'5a' * 16}"
