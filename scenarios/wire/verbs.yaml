version: 1
verbs:
  # The server is alive, and its replies are in step with our requests.
  still_answers:
    steps:
      - send: "?"
        expect: <stop>
        says: the server no longer answers `?` with its stop reply

  # Anything that the server sent unasked would arrive ahead of this reply.
  nothing_pending:
    steps:
      - send: vMustReplyEmpty
        expect: <empty>
        says: a packet is waiting that no request asked for

  has_acks_off:
    steps:
      - needs: not acks()
        says: the server has no no-ack mode

  # A framed packet with the wrong checksum.
  corrupt:
    takes: [payload]
    steps:
      - let: framed = frame(payload)
    gives: framed[:-2] + ('01' if framed[-2:] == '00' else '00')

  # The bytes 00 to ff, in hex.
  every_byte:
    gives: join([digits(byte, 1) for byte in range(256)])

  # 256 bytes that may be overwritten: the fixture's buffer, or else the space below the stack pointer.
  scratch:
    steps:
      - if: manifest().runs_fixtures
        let: address = symbol('buffer')
      - if: not address
        steps:
          - needs: register('sp') and sp() > 512
            says: the target has no stack to write to
          - let: address = sp() - 512
          - needs: ask('M{address},1:00') == 'OK'
            says: the target's stack cannot be written
    gives: address

  # Reads with `x`, in whichever form the server has promised. Gives hex, as `read` does.
  read_binary:
    takes: [address, size]
    steps:
      - needs: supports('binary-upload') or ask('x0,0') == 'OK'
        says: the server does not implement `x`
      - send: x{address},{size}
      - check: not is_error(reply) or len(reply) == size
        says: the read is refused
      - if: supports('binary-upload')
        check: reply[:1] == 'b'
        clause: WIRE-17
        says: "`binary-upload+` is advertised, but the reply to `x` does not start with `b`"
    gives: hex(unescape(reply[1:] if supports('binary-upload') else reply))

  # GDB's opening. It offers more than LLDB's does, and uses no thread suffixes.
  greet_as_gdb:
    steps:
      - raw: +
      - send: qSupported:swbreak+;hwbreak+;multiprocess+;qRelocInsn+;fork-events+;vfork-events+;exec-events+;vContSupported+;no-resumed+;binary-upload+;xmlRegisters=i386
        clause: WIRE-02
      - if: supports('QStartNoAckMode')
        send: QStartNoAckMode
        clause: WIRE-09
      - send: "?"
        expect: <stop>
        clause: WIRE-04

  # XML attributes are decimal, or hex after 0x.
  xml_number:
    takes: [text]
    gives: int(text[2:]) if text[:2] == '0x' else decimal(text)
