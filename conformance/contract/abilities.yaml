# What a manifest may declare under `abilities`. Each of an ability's cases applies only to a server that has it.
- name: no-ack-mode
  about: "`QStartNoAckMode`"
  cases: [wire/no-ack-mode]
- name: binary-memory
  about: "`x` and `X`"
  cases: [wire/binary-read, wire/binary-write]
- name: launch
  about: Starting a program by `vRun`
  cases: [process/launch/lldb, process/launch/gdb]
- name: environment
  about: "`QEnvironmentHexEncoded`, by which GDB gives a program its variables"
  cases: [process/environment-for-gdb]
- name: attach
  about: "`vAttach`"
  cases: [process/attach/lldb, process/attach/gdb]
- name: hardware-breakpoints
  about: "`Z1` on the host"
  cases: [process/hardware-breakpoint]
- name: watchpoints
  about: Watchpoints on the host, for writes and for any access
  cases: [process/watch-write, process/watch-access/any]
- name: read-watchpoints
  about: Watchpoints on the host for reads alone
  cases: [process/watch-access/read]
- name: memory-regions
  about: "`qMemoryRegionInfo` on the host"
  cases: [process/region-permissions]
- name: allocation
  about: "`_M`, which LLDB uses to run expressions"
  cases: [process/allocate]
- name: library-namespaces
  about: "`lmid` in the list of shared libraries, without which GDB 18 loses them"
  cases: [process/library-namespace]
- name: fork-events
  about: Stops at `fork` and `vfork`
  cases: [process/fork-event, process/vfork-event/lldb]
- name: exec-events
  about: Stops at `exec`, for GDB
  cases: [process/exec/gdb]
- name: device-hardware-breakpoints
  about: "`Z1` on the device"
  cases: [device/hardware-breakpoint]
- name: device-watchpoints
  about: Watchpoints for writes on the device
  cases: [device/watch-write]
- name: device-memory-map
  about: "`qXfer:memory-map:read` on the device"
  cases: [device/memory-map]
- name: device-memory-regions
  about: "`qMemoryRegionInfo` on the device"
  cases: [device/memory-regions]
- name: reverse-execution
  about: "`bs` and `bc` on the device"
  cases: [device/step-back, device/continue-back]
- name: lane-coordinates
  about: Lanes whose names give their block and thread
  cases: [lanes/name-gives-coordinates]
- name: library-list
  about: "`qXfer:libraries:read`, by which LLDB 23 and 24 load code objects"
  cases: [loader/load-announced/xml]
- name: loader-packet
  about: The dynamic-loader packet
  cases: [loader/load-announced/json]
- name: space-writes
  about: Writes to an address space
  cases: [spaces/write-private]
