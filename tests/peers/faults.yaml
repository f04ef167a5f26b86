# Why each peer fails the cases that it fails. scripts/peers makes docs/peers.md from this and a fresh run.
#
# `unstable` marks a fault that depends on timing or on stray memory: its cases may pass in any one run.
# `fixture` stands for every case that debugs that fixture.
- title: A corrupt packet is refused, and then carried out
  peers: [lldb-server 22, lldb-server 24]
  cases: [wire/bad-checksum, wire/checksum-not-hex, wire/checksum-each-digit, wire/corrupt-write, wire/many-refusals, wire/packet-cut-short]
  packets: |
    > $qC#00
    < -
    < $QCf39#66
  note: A client that sends the packet again has it run twice, and is then one reply behind.

- title: A corrupt step is refused, and then races with the next request
  peers: [lldb-server 22, lldb-server 24]
  cases: [wire/corrupt-step]
  unstable: true
  packets: |
    > $s#00
    < -
    > p10
  note: The pc has moved, or cannot be read, or the stop reply comes in its place.

- title: A refused reply is not sent again
  peers: [lldb-server 22, lldb-server 24]
  cases: [wire/resend, wire/resend-does-not-repeat-the-request, wire/resend-runs-nothing]
  packets: |
    > ?
    < T13thread:...
    > -
    < (closes the connection)

- title: A request that has been read can lie unanswered
  peers: [lldb-server 22, lldb-server 24]
  cases: [process/request-with-the-ack-of-a-stop, wire/noise-between-packets]
  packets: |
    > c
    < T05thread:...
    > +$vMustReplyEmpty#3a    (in one write)
    < (nothing)
  note: >-
    The server does not look at the request until more bytes arrive. Noise in front of a packet has the same
    effect. LLDB never meets this, because it turns acknowledgements off.

- title: A packet's name is matched by its start
  peers: [lldb-server 22, lldb-server 24]
  cases: [wire/unknown-packet-with-known-start]
  packets: |
    > qfThreadInfoPlus
    < m136e

- title: The last bytes of a mapping cannot be written
  peers: [lldb-server 22, lldb-server 24]
  cases: [process/write-last-byte]
  packets: |
    > M7ffff7fbdfff,1:c3    (the last byte of a writable mapping)
    < E09
  note: In LLDB 22, `SBProcess.WriteMemory` then writes 0 bytes. The same write 8 bytes before the end works.

- title: The target description's feature has no name
  peers: [lldb-server 22, lldb-server 24]
  cases: [process/description-for-gdb]
  packets: |
    > qXfer:features:read:target.xml:0,fff
    < m... <feature> <reg ...
  note: >-
    GDB's format requires the name. GDB 13 rejects this description even earlier, at the architecture
    `x86_64`, and then has no registers.

- title: Thread 0 is not taken for any thread
  peers: [lldb-server 22, lldb-server 24]
  cases: [process/select-any-thread, process/state-for-gdb]
  packets: |
    > Hg0
    < Eff

- title: A watchpoint's stop lacks the key that GDB reads
  peers: [lldb-server 22, lldb-server 24]
  cases: [process/watchpoint-for-gdb/write, process/watchpoint-for-gdb/any]
  packets: |
    > Z2,404530,4
    > c
    < T05thread:...;reason:watchpoint;description:...    (no `watch:404530;`)
  note: LLDB reads the description.

- title: "`vCont` does not take the thread 0"
  peers: [lldb-server 22, lldb-server 24, gdbserver 18]
  cases: [process/continue-any-thread]
  packets: |
    > vCont;c:0
    < E03    (gdbserver aborts, at an assertion in `wait_1`)

- title: A write disables the breakpoint under it
  peers: [lldb-server 22]
  cases: [process/write-keeps-breakpoint, process/write-under-breakpoint]
  packets: |
    > Z0,40123d,1
    < OK
    > M40123d,1:55    (the byte that was there)
    < OK
    > c
    < W2a

- title: Breakpoints are counted
  peers: [lldb-server 22, QEMU]
  cases: [process/breakpoint-set-twice]
  packets: |
    > Z0,40123d,1    (twice)
    > z0,40123d,1
    > c
    < T05thread:...

- title: "`Hc-1` is refused"
  peers: [lldb-server 22, lldb-server 24, gdbserver 13]
  cases: [process/select-all-threads]
  packets: |
    > Hc-1
    < E15    (E01 from gdbserver)

- title: An empty packet gets no reply
  peers: [lldb-server 22, lldb-server 24, gdbserver 13, gdbserver 18]
  cases: [wire/empty-packet]
  packets: |
    > $#00
    < +
    < (nothing; gdbserver closes the connection)

- title: A write of no bytes gets no reply
  peers: [lldb-server 22, lldb-server 24]
  cases: [wire/empty-write]
  packets: |
    > M404100,0:
    < (nothing)

- title: A write with too much data is confirmed
  peers: [lldb-server 22, lldb-server 24, gdbserver 13, gdbserver 18, QEMU]
  cases: [wire/malformed-write/too-long]
  packets: |
    > M404100,1:aabbccdd
    < OK

- title: "`s` can run thousands of instructions"
  peers: [gdbserver 13, gdbserver 18]
  cases: [process/step, process/step-selected-thread, process/golden-breakpoint-to-exit]
  unstable: true
  packets: |
    > QStartNoAckMode
    > Z0,40123d,1
    > vCont;c
    < T05...    (pc 0x40123d)
    > z0,40123d,1
    > s
    < T05...    (pc 0x7ffff7fdc2c0, in the dynamic linker)
  note: >-
    `gdbserver --debug` shows a range step, over a range that nothing has set: `Range stepping pc 0x40123e
    [0x73, 0x55bb075fb3f0)`. GDB steps with `vCont;s`, which works.

- title: A second `qSupported` makes the next `?` crash the server
  peers: [gdbserver 18]
  cases: [wire/supported-repeats]
  packets: |
    > qSupported:swbreak+;hwbreak+    (twice)
    > ?
    < (aborts with an internal error in regcache.cc)

- title: An overlong packet ends the session
  peers: [gdbserver 18]
  cases: [wire/overlong-packet]
  packets: |
    > qNoSuchPacket:aaaa...    (8 bytes more than `PacketSize`)
    < -
    > ?
    < (closes the connection)

- title: A partly readable range is an error for `x` too
  peers: [gdbserver 18]
  cases: [process/binary-read-partly-mapped]
  packets: |
    > x7ffff7fbdffb,10    (5 bytes before the end of a mapping)
    < E01

- title: The address of a continue is ignored
  peers: [gdbserver 13, gdbserver 18]
  cases: [process/resume-at-an-address]
  packets: |
    > c401266    (a function that exits with 7)
    < W2a
  note: GDB writes the pc instead.

- title: A digit that is not hex ends the session
  peers: [gdbserver 13, gdbserver 18]
  cases: [wire/checksum-not-hex, wire/malformed/address, wire/malformed/no-length, wire/malformed/window, wire/malformed-write/not-hex]
  packets: |
    > $qC#zz
    < (closes the connection)
  note: In a packet's arguments, as in `mzz,yy`, it first gets `E01`.

- title: Some malformed requests are confirmed
  peers: [gdbserver 13, gdbserver 18]
  cases: [wire/malformed/thread, wire/malformed-write/too-short]
  unstable: true
  packets: |
    > Hgzz
    < OK
    > M404100,4:aabb
    < OK
  note: What the short write does depends on what the packet before it left in the server's buffer.

- title: A read longer than a packet crashes the server
  peers: [gdbserver 13, gdbserver 18]
  cases: [wire/huge-read]
  unstable: true
  packets: |
    > m404100,1000000
    < E01
    < (aborts with "free(): invalid pointer")

- title: A partly readable range is an error
  peers: [gdbserver 13, gdbserver 18, QEMU]
  cases: [process/read-partly-mapped]
  packets: |
    > m7ffff7fbdffb,10    (5 bytes before the end of a mapping)
    < E01    (E14 from QEMU)

- title: The byte order is not declared
  peers: [gdbserver 13, gdbserver 18, QEMU]
  cases: [process/byte-order-declared]
  packets: |
    > qHostInfo    (or qProcessInfo)
    < (empty)
  note: Both packets are LLDB's own, and these servers are written for GDB.

- title: An interrupt is ignored
  peers: [QEMU]
  cases: [process/interrupt, process/interrupt-with-acks, process/interrupt-with-the-resume, process/interrupt-and-go-on, process/interrupt-then-step]
  packets: |
    > c
    > (0x03)
    < (nothing)
  note: QEMU's user mode does not read its socket while the program runs.

- title: Other threads keep running at a stop
  peers: [QEMU]
  fixture: threads
  unstable: true
  packets: |
    > c
    < T05thread:...
    > m404100,c    (counters that other threads raise)
    < 0f0000000f0000000e000000
    > m404100,c
    < 0f0000000f0000000f000000
  note: >-
    So registers change between reads, `vCont` cannot hold a thread, and a second thread at a breakpoint sends
    a stop reply that nothing asked for.

- title: Code cannot be written
  peers: [QEMU]
  cases: [process/write-code, process/golden-memory-round-trip, process/write-over-hardware-breakpoint, process/write-keeps-breakpoint, process/write-under-breakpoint]
  packets: |
    > M401256,4:0badc0de
    < E14

- title: "`?` always reports SIGTRAP"
  peers: [QEMU]
  cases: [process/stop-query-follows]
  packets: |
    > c
    < T0ethread:...
    > ?
    < T05thread:...

- title: SIGKILL is not reported
  peers: [QEMU]
  cases: [process/killed-from-outside]
  packets: |
    > c    (the program raises SIGKILL)
    < (closes the connection)
  note: The stub lives in the program's own process.

- title: The exit is reported after a detach
  peers: [QEMU]
  cases: [process/detach]
  packets: |
    > D
    < OK
    < W2a

- title: Some bad packets get no `-`
  peers: [QEMU]
  cases: [wire/checksum-not-hex, wire/overlong-packet]
  packets: |
    > $qC#zz
    < (nothing)
  note: A packet longer than `PacketSize` is dropped in the same way.

- title: Requests that cannot work are confirmed
  peers: [QEMU]
  cases: [wire/malformed-write/not-hex, process/write-register-wrong-size, process/unknown-register, process/breakpoint-unmapped]
  packets: |
    > M404100,2:zzzz
    < OK
    > P10=12    (1 byte for a register of 8)
    < OK
    > Pfff0=00000000
    < OK
    > Z0,8,1
    < OK
