# The simulated GPU's endpoint for GDB. The gdbstub crate serves it, and shares no packet code with the harness.
# It has no host and no address spaces. Each waiver is something that an adapter cannot change in gdbstub 0.7.10.
name: Lanewise's endpoint for GDB
bare: true
server: [
  "{lanewise}", run, "{fixtures}/kernels.elf", --kernel, "{kernel}", --grid, "{blocks}", --block, "{lanes}",
  --gdb, "{socket}",
]
profiles: [wire, device, lanes]
waivers:
  - clause: WIRE-06
    reason: The crate ends the session on a wrong checksum. GDB's local sockets corrupt nothing.
  - clause: WIRE-07
    reason: The crate keeps no reply to send again, and ends the session on `-`.
  - case: wire/{supported-without-features,supported-first-and-later}
    reason: The crate ends the session on a `qSupported` with no list of features. GDB and LLDB always send one.
  - case: wire/unknown-packet-with-known-start
    reason: The crate matches a packet by its start, and ends the session when the rest does not parse.
  - case: device/fault-inspected
    reason: The crate answers `?` with SIGTRAP by itself, whatever the stop was. GDB asks only on connecting.
