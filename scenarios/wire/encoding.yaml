version: 1
profile: wire
verbs:
  # Stores hex with `X`, in packets that even a small stub can take.
  write_binary:
    takes: [address, bytes]
    steps:
      - for: piece in range((len(bytes) + 127) / 128)
        steps:
          - let: data = unhex(bytes[piece * 128:piece * 128 + 128])
          - send: X{address + piece * 64},{len(data)}:{escape(data)}
            optional: true
            expect: OK

  target_description:
    steps:
      - needs: supports('qXfer:features:read')
        says: the server does not advertise `qXfer:features:read+`
    gives: xfer('features', 'target.xml')

scenarios:
  - id: binary-write
    title: "`X` stores each of the 256 byte values"
    clauses: [WIRE-15]
    also: device
    steps:
      - let: at = scratch()
      - do: write_binary(at, every_byte())
      - check: read(at, 256) == every_byte()
        says: memory does not hold what `X` wrote

  - id: binary-write-only-escapes
    title: "`X` counts its length after unescaping"
    clauses: [WIRE-15]
    steps:
      - let: at = scratch()
      - do: write(at, 'ee' * 12)
      - do: write_binary(at, '7d7d5d23242a')
      - check: read(at, 12) == '7d7d5d23242a' + 'ee' * 6
        says: escaped bytes were stored wrongly

  - id: binary-write-looks-like-protocol
    title: Inside a packet, an interrupt, an acknowledgement, a separator and a zero are only data
    clauses: [WIRE-15]
    start: acked
    steps:
      - let: at = scratch()
      - do: write_binary(at, '3a032b2d003b2c253a')
      - check: read(at, 9) == '3a032b2d003b2c253a'
        says: a byte of the data was taken for part of the protocol
      - do: nothing_pending()

  - id: binary-write-any-escape
    title: Any byte may travel escaped
    clauses: [WIRE-15]
    steps:
      - let: at = scratch()
      - send: X{at},2:}a}A
        optional: true
        expect: OK
      - check: read(at, 2) == '4161'
        says: an escape stands for the next byte XOR 0x20, whichever it is

  - id: binary-write-probe
    title: An `X` of length 0, GDB's probe, is not an error and writes nothing
    clauses: [WIRE-15]
    steps:
      - let: at = scratch()
      - do: write(at, '77')
      - send: "X{at},0:"
        optional: true
        expect: OK
      - check: read(at, 1) == '77'
        says: the probe changed memory

  - id: hex-round-trip
    title: "`M` and `m` carry each of the 256 byte values"
    clauses: [WIRE-16]
    steps:
      - let: at = scratch()
      - do: write(at, every_byte())
      - check: read(at, 256) == every_byte()
        says: memory does not read back as it was written

  - id: hex-runs
    title: Runs of every awkward length survive in a hex reply
    clauses: [WIRE-16, ALWAYS-07]
    steps:
      - let: at = scratch()
      # As counts, 7 and 8 would be `#` and `$`, 14 and 17 are `+` and `-`, and 99 is too large.
      - for: length in [3, 4, 7, 8, 9, 15, 17, 97, 98, 99, 200]
        steps:
          - let: data = '1' + '0' * length + ('2' if length % 2 == 0 else '')
          - do: write(at, data)
          - check: read(at, len(data) / 2) == data
            says: a run of one digit does not read back

  - id: data-like-an-error
    title: Memory that starts with the byte 0xe0 is not sent as though it were an error
    clauses: [WIRE-16]
    steps:
      - let: at = scratch()
      - do: write(at, 'e012')
      - send: m{at},2
        expect: e012

  - id: binary-read
    title: "`x` returns each of the 256 byte values"
    clauses: [WIRE-16, WIRE-17, ALWAYS-08]
    also: device
    steps:
      - let: at = scratch()
      - let: data = every_byte()
      - do: write(at, data)
      - check: read_binary(at, 128) + read_binary(at + 128, 128) == data
        says: "`x` returns other bytes than memory holds"

  - id: binary-read-runs
    title: Runs of bytes that need escaping survive in a binary reply
    clauses: [WIRE-16, ALWAYS-07]
    also: device
    steps:
      - let: at = scratch()
      - for: byte in ['2a', '7d', '23', '24', '00']
        steps:
          - let: data = byte * 4 + '01' + byte * 7 + '01' + byte * 40
          - do: write(at, data)
          - check: read_binary(at, 53) == data
            says: a run is garbled. Is the reply compressed before it is escaped?

  - id: binary-read-for-lldb
    title: LLDB's `x` has a `b` only if that was advertised
    clauses: [WIRE-17, ALWAYS-14]
    steps:
      - let: at = scratch()
      - for: data in ['01020304', '62626201']
        steps:
          - do: write(at, data)
          - check: read_binary(at, 4) == data
            says: the data is shifted by a `b` too many or too few

  - id: binary-read-for-gdb
    title: GDB's `x` has a `b` whenever that was advertised
    clauses: [WIRE-17, ALWAYS-14]
    start: connected
    steps:
      - do: greet_as_gdb()
      - needs: supports('binary-upload')
        says: the server does not advertise `binary-upload+`
      - let: at = scratch()
      - for: data in ['01020304', '62626201']
        steps:
          - do: write(at, data)
          - check: read_binary(at, 4) == data
            says: the data is shifted by a `b` too many or too few

  - id: pages-of-any-size
    title: A document is the same whatever the size of its pages
    clauses: [WIRE-18, WIRE-03]
    also: plugin
    steps:
      - let: whole = target_description()
      - check: xfer('features', 'target.xml', len(whole) / 7 + 1) == whole
        says: smaller pages give another document

  - id: pages-in-any-order
    title: A page holds the bytes at its offset, whatever was read before
    clauses: [WIRE-18]
    steps:
      - let: whole = target_description()
      - for: offset in [0x21, 0x10, 0x21, 0]
        steps:
          - send: qXfer:features:read:target.xml:{offset},1
            expect: /[ml](?<page>.+)/
          - check: unescape(page) == whole[offset:offset + 1]
            says: the page is not the one at its offset

  - id: last-page
    title: A page is marked `l` only when it reaches the end of the document
    clauses: [WIRE-18]
    steps:
      - let: whole = target_description()
      - send: qXfer:features:read:target.xml:{len(whole) - 3},2
        expect: m{escape(whole[-3:-1])}
        says: the page before the last byte is wrong
      - send: qXfer:features:read:target.xml:{len(whole) - 1},100
        expect: ["l{escape(whole[-1:])}", "m{escape(whole[-1:])}"]
        says: the page with the last byte is wrong

  - id: past-the-last-page
    title: Reading at the end of a document gives `l`, and beyond it `l` or an error
    clauses: [WIRE-18, WIRE-03]
    steps:
      - let: size = len(target_description())
      - send: qXfer:features:read:target.xml:{size},100
        expect: l
      - send: qXfer:features:read:target.xml:{size + 0x1000},100
        expect: [l, <error>]

  - id: unknown-annex
    title: A file of the description that does not exist is refused
    clauses: [WIRE-18]
    steps:
      - do: target_description()
      - send: qXfer:features:read:no-such-file.xml:0,100
        expect: [<error>, <empty>]

  - id: thread-list-ends
    title: A thread list ends with `l`, and `qfThreadInfo` starts it afresh
    clauses: [WIRE-03, ALWAYS-15]
    steps:
      - send: qfThreadInfo
        optional: true
      - let: first = threads()
      - check: threads() == first
        says: a second listing differs from the first

  - id: register-list-ends
    title: "`qRegisterInfo` refuses a number beyond the last register"
    clauses: [WIRE-03]
    steps:
      - send: qRegisterInfo0
        optional: true
      - send: qRegisterInfoffff
        expect: <error>
