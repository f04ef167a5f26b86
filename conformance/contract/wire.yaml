name: wire
about: >-
  Framing, acknowledgements, escaping, negotiation and bad packets. These bind the device's connection as they
  do the host's.
core: [WIRE-02, WIRE-04, WIRE-05, WIRE-06, WIRE-08, WIRE-10, WIRE-24]
clauses:
  - id: WIRE-01
    level: MUST
    title: The server takes a connection
    text: Started by the manifest's command, the server accepts a connection on the transport that it was given.
    source: "GDB manual: Connecting to a Remote Target."
    symptom: The debugger cannot connect.

  - id: WIRE-02
    level: MUST
    title: Either client's opening works
    text: >-
      Each packet of a client's opening is answered, in any order. LLDB sends `+` and `QStartNoAckMode` before
      `qSupported`; GDB starts with `qSupported`.
    source: "GDB manual, Remote Protocol: Overview. The order is observed with LLDB 23 and GDB 13."
    symptom: The debugger gives up while connecting.

  - id: WIRE-03
    level: MUST
    title: Paging ends
    text: >-
      A list that is read in pages has a last page: `l` ends a thread list or a `qXfer` object, and an error
      ends `qRegisterInfo`.
    source: >-
      GDB manual, Remote Protocol: `qfThreadInfo`, `qXfer`. LLDB, GDB Remote Protocol Extensions:
      `qRegisterInfo`.
    symptom: The debugger hangs while connecting, and its memory grows.

  - id: WIRE-04
    level: MUST
    title: The program starts stopped
    text: A server that was given a program answers `?` with a stop reply, as often as it is asked.
    source: "GDB manual, Remote Protocol: Packets, `?`."
    symptom: The debugger connects, and says that there is no process.

  - id: WIRE-05
    level: MUST
    title: Each connection starts with acknowledgements
    text: Acknowledgements are on until `QStartNoAckMode` is agreed on that same connection.
    source: "GDB manual, Remote Protocol: Packet Acknowledgment."
    symptom: The first session works, and the next one cannot connect.

  - id: WIRE-06
    level: MUST
    title: A corrupt packet has no effect
    text: >-
      While acknowledgements are on, a packet whose checksum is wrong, or is not hex, gets `-` and is not
      carried out. The client may then send it again.
    source: "GDB manual, Remote Protocol: Overview; Packet Acknowledgment."
    symptom: Line noise writes memory or resumes the program, and a resent packet runs twice.

  - id: WIRE-07
    level: MUST
    title: A refused reply is sent again
    text: When the client answers a reply with `-`, the server repeats the reply, and not the request's effect.
    source: "GDB manual, Remote Protocol: Overview; Packet Acknowledgment."
    symptom: One corrupt byte on a serial line ends the session.

  - id: WIRE-08
    level: MUST
    title: Packets are read from a stream
    text: >-
      How the bytes are grouped into writes makes no difference, and a `+` that acknowledges nothing is passed
      over.
    source: >-
      GDB manual, Remote Protocol: Overview, which frames a packet by `$` and `#` alone. LLDB 23 and GDB 13
      each open with a `+`.
    symptom: Sessions work on one machine, and stall over a network or under load.

  - id: WIRE-09
    level: MUST
    title: No-ack mode lasts
    text: >-
      A server that advertises `QStartNoAckMode+` agrees to it. From its `OK` until the connection closes, it
      neither sends acknowledgements nor waits for them.
    source: >-
      GDB manual, Remote Protocol: Packet Acknowledgment. LLDB, GDB Remote Protocol Extensions:
      `QStartNoAckMode`.
    symptom: LLDB stalls or loses step just after it connects.

  - id: WIRE-10
    level: MUST
    title: Unknown packets get the empty reply
    text: A packet that the server does not implement gets `$#00`, and has no other effect.
    source: >-
      GDB manual, Remote Protocol: Standard Replies; `vMustReplyEmpty`; `Z`; General Query Packets, which
      requires matching the whole name.
    symptom: Each probe costs a timeout, or the client relies on a feature that is not there.

  - id: WIRE-11
    level: MUST
    title: "`PacketSize` is true"
    text: The server takes a packet as long as its `PacketSize`, which is in hex.
    source: "GDB manual, Remote Protocol: `qSupported`. LLDB, GDB Remote Protocol Extensions: `qSupported`."
    symptom: Small writes work, and loading a program or a large expression fails.

  - id: WIRE-12
    level: MUST
    title: A refusal leaves nothing behind
    text: A server that refuses a packet with `-` has read it through its checksum, and serves the next one.
    source: "GDB manual, Remote Protocol: Packet Acknowledgment, where `-` asks for another try."
    symptom: After one refused packet the server is deaf, or answers out of step.

  - id: WIRE-13
    level: SHOULD
    title: The line recovers
    text: >-
      The server still answers after noise between packets, a packet cut short, an empty or overlong packet,
      and requests that do not wait for each other.
    source: >-
      GDB manual, Remote Protocol: Overview, leaves these open. They come from a noisy line, or from a client
      that has timed out.
    symptom: One glitch ends the session, and the program with it.

  - id: WIRE-14
    level: SHOULD
    title: A malformed request is refused
    text: >-
      A known packet with bad arguments gets an error or the empty reply, changes nothing, and leaves the
      connection open.
    source: >-
      GDB manual, Remote Protocol: Standard Replies. Clients send these only when a user types the packet, with
      `maint packet` or `process plugin packet send`.
    symptom: A slip in a script ends the session, or silently changes the program.

  - id: WIRE-15
    level: MUST
    title: Binary data arrives whole
    text: >-
      `X` stores its data unescaped: `}` and a byte stand for that byte XOR 0x20, and any other byte for
      itself. The length counts the stored bytes.
    source: "GDB manual, Remote Protocol: Overview, on binary data; Packets, `X`."
    symptom: A loaded program or a written value is corrupt wherever it holds certain bytes.

  - id: WIRE-16
    level: MUST
    title: Replies decode to the data
    text: >-
      When a client expands the runs in a reply and then undoes its escapes, it has the bytes that were read.
      So a server escapes first, and compresses afterwards.
    source: "GDB manual, Remote Protocol: Overview, on binary data and run-length encoding."
    symptom: Memory is shown wrongly, but only where a byte repeats or needs an escape.

  - id: WIRE-17
    level: MUST
    title: "`x` has the form that was agreed"
    text: >-
      The data of an `x` reply follows a `b` if `binary-upload+` is advertised. Otherwise `OK` to `x0,0`
      promises bare data.
    source: "GDB manual, Remote Protocol: Packets, `x`. LLDB, GDB Remote Protocol Extensions: `x`."
    symptom: All memory is shown shifted by one byte.

  - id: WIRE-18
    level: MUST
    title: "`qXfer` honours its window"
    text: >-
      A `qXfer` read returns the bytes at its offset, in whatever order and size the client asks. At the end of
      the object it returns `l` alone. An annex that does not exist is refused.
    source: "GDB manual, Remote Protocol: General Query Packets, `qXfer`."
    symptom: A long target description or library list is garbled, so registers or modules are missing.

  - id: WIRE-19
    level: MUST
    title: Negotiation is tolerant
    text: >-
      `qSupported` may come more than once, with no features or with unknown ones. The same offer gets the same
      answer.
    source: "GDB manual, Remote Protocol: `qSupported`. LLDB 23 sends it again during a session."
    symptom: A newer or older client cannot connect, or loses features in mid-session.

  - id: WIRE-20
    level: MUST
    title: Extensions wait to be offered
    text: >-
      Thread ids take the form `pPID.TID` only when both sides have said `multiprocess+`. `swbreak` and `fork`
      stops likewise need the client's offer, and `swbreak` and `hwbreak` the server's too.
    source: "GDB manual, Remote Protocol: `qSupported`; Stop Reply Packets."
    symptom: The client cannot parse a thread id or a stop reply.

  - id: WIRE-21
    level: MUST
    title: What is advertised works
    text: Each packet that `qSupported` advertises is carried out, and so is each action that `vCont?` offers.
    source: "GDB manual, Remote Protocol: `qSupported`; `vCont?`."
    symptom: The client commits to a packet, has no fallback, and fails.

  - id: WIRE-22
    level: MUST
    title: Numbers are hex of any width
    text: A number in a request is hex. It may have leading zeros.
    source: >-
      LLDB 23 and 24 pad a process id in `D` to sixteen digits, and LLDB and GDB 18 pad signals to two. The GDB manual
      (Remote Protocol: Overview) gives hex, and has senders suppress the zeros.
    symptom: One client works, and another reads the wrong address, length or thread.

  - id: WIRE-23
    level: SHOULD
    title: Hex may be in upper case
    text: Numbers, data and checksums are accepted with digits of either case.
    source: >-
      GDB manual, Remote Protocol: Overview, names no case. LLDB 23 and GDB 13 send lower case, and their own
      servers take both.
    symptom: A script or another client gets errors, or writes wrong bytes.

  - id: WIRE-24
    level: MUST
    title: Memory and registers can be asked for
    text: A stub has `m`, and `g` or `p`. It may refuse one with an error, but not with the empty reply.
    source: "GDB manual, Remote Protocol: Overview, on the packets that a stub needs at a minimum."
    symptom: The debugger connects, and can show nothing.
