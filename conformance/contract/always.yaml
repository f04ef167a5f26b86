name: always
about: >-
  These are watched on every connection of every case, and are what `lanewise lint` checks in a packet log.
clauses:
  - id: ALWAYS-01
    level: MUST
    title: Right checksums
    text: >-
      While acknowledgements are on, each packet ends with `#` and two hex digits, the sum of its payload modulo 256.
    source: >-
      GDB manual, Remote Protocol: Overview; Packet Acknowledgment.
    symptom: The client asks for the packet again and again, then drops the connection.

  - id: ALWAYS-02
    level: MUST
    title: One `+` for each sound packet
    text: >-
      While acknowledgements are on, a sound packet no longer than `PacketSize` gets exactly one `+`, before
      its reply.
    source: >-
      GDB manual, Remote Protocol: Packet Acknowledgment; `qSupported`.
    symptom: The client sends the packet again, so that it runs twice, or the connection fails at once.

  - id: ALWAYS-03
    level: MUST
    title: >-
      `-` for each corrupt packet
    text: While acknowledgements are on, a packet whose checksum is wrong gets `-` and no reply.
    source: >-
      GDB manual, Remote Protocol: Packet Acknowledgment.
    symptom: Line noise is run as a command, and corrupts the program.

  - id: ALWAYS-04
    level: MUST
    title: No acknowledgements in no-ack mode
    text: After it has answered `QStartNoAckMode` with `OK`, a server sends no `+` or `-` on that connection.
    source: >-
      GDB manual, Remote Protocol: Packet Acknowledgment.
    symptom: LLDB takes a `+` for a reply, and each later reply goes to the wrong request.

  - id: ALWAYS-05
    level: MUST
    title: A resent packet is unchanged
    text: The packet that a server sends in answer to `-` is its last one, unchanged.
    source: >-
      GDB manual, Remote Protocol: Packet Acknowledgment.
    symptom: After one corrupt packet, the client gets a wrong answer.

  - id: ALWAYS-06
    level: SHOULD
    title: Nothing between packets
    text: A server sends only packets, notifications and acknowledgements.
    source: >-
      GDB manual, Remote Protocol: Overview. Clients skip other bytes.
    symptom: All is well until the stray text holds `$`, `+` or `-`.

  - id: ALWAYS-07
    level: MUST
    title: Valid run-length encoding
    text: Each `*` in a payload follows the byte to repeat, and precedes a printable count.
    source: >-
      GDB manual, Remote Protocol: Overview.
    symptom: Replies are garbled or rejected.

  - id: ALWAYS-08
    level: MUST
    title: Valid escaping
    text: In binary data and JSON, each of `#`, `$`, `*` and `}` travels as `}` and the byte XOR 0x20.
    source: >-
      GDB manual, Remote Protocol: Overview, on binary data. LLDB unescapes each JSON reply.
    symptom: LLDB loses each closing brace, and drops the reply without a word.

  - id: ALWAYS-09
    level: MUST
    title: Each request is answered
    text: A request that does not resume or kill the target gets its reply before the client gives up.
    source: >-
      GDB manual, Remote Protocol: Overview.
    symptom: The debugger stalls for its packet timeout, and may then disconnect.

  - id: ALWAYS-10
    level: MUST
    title: No reply without a request
    text: >-
      Each request gets one reply, and a resume gets one stop reply. Only program output and `JSON-async` packets may
      come before it, and nothing after.
    source: >-
      GDB manual, Remote Protocol: Overview; Stop Reply Packets.
    symptom: >-
      Each later reply goes to the wrong request: registers and memory show nonsense.

  - id: ALWAYS-11
    level: MUST
    title: Each packet's own reply form
    text: >-
      A well-formed request gets the reply that its documentation gives, an error, or the empty reply. `OK` is
      no answer to a query.
    source: >-
      GDB manual, Remote Protocol: Packets; General Query Packets. LLDB, GDB Remote Protocol Extensions: each
      packet's section.
    symptom: >-
      The client believes in a process, thread or feature that is not there, or silently goes without one that
      is.

  - id: ALWAYS-12
    level: MUST
    title: The form of an error
    text: >-
      An error is `E` and two hex digits, or `E.` and text. `;` and text in hex may follow the digits only
      after `QEnableErrorStrings`.
    source: >-
      GDB manual, Remote Protocol: Standard Replies. LLDB, GDB Remote Protocol Extensions:
      `QEnableErrorStrings`.
    symptom: The client takes the error for data, or for success.

  - id: ALWAYS-13
    level: MUST
    title: Empty means not implemented
    text: >-
      The empty reply never answers `?`, `m`, a packet that the server advertises, or one that it has already
      carried out. A failure is an error reply.
    source: >-
      GDB manual, Remote Protocol: Standard Replies; `qSupported`.
    symptom: After one failure the client stops using the packet for the rest of the session.

  - id: ALWAYS-14
    level: MUST
    title: The form of a memory read
    text: >-
      A read returns no more bytes than were asked for: in hex for `m`; for `x`, after a `b` exactly when
      `binary-upload+` is advertised; for `MultiMemRead`, after their lengths.
    source: >-
      GDB manual, Remote Protocol: Packets, `m` and `x`. LLDB, GDB Remote Protocol Extensions: `x`,
      `MultiMemRead`.
    symptom: Memory is shown shifted by a byte, or every read fails.

  - id: ALWAYS-15
    level: MUST
    title: The form of a thread list
    text: >-
      `qfThreadInfo`, `qsThreadInfo` and `jThreadsInfo` list each thread once, by an id above 0, in their
      documented forms.
    source: >-
      GDB manual, Remote Protocol: `qfThreadInfo`. LLDB, GDB Remote Protocol Extensions: `jThreadsInfo`.
    symptom: Threads are missing or doubled, or lose their stop reasons.

  - id: ALWAYS-16
    level: MUST
    title: Well-formed XML
    text: >-
      A target description, library list, memory map or thread list that is read through `qXfer` is
      well-formed XML.
    source: >-
      GDB manual: Target Descriptions; Library List Format; Memory Map Format.
    symptom: >-
      The client ignores the whole document: there are no registers, or no modules.

  - id: ALWAYS-17
    level: MUST
    title: The grammar of a stop reply
    text: >-
      A stop reply is `S` or `T` and a two-digit signal, or `W` or `X` and a status. Each key of `T` ends with
      `;`, registers and descriptions are hex, and `thread`, `threads` and `thread-pcs` agree with each other
      and with the request.
    source: >-
      GDB manual, Remote Protocol: Stop Reply Packets. LLDB, GDB Remote Protocol Extensions: Stop reply packet
      extensions.
    symptom: The client rejects the stop, or shows it on the wrong thread, at the wrong pc or with no reason.

  - id: ALWAYS-18
    level: SHOULD
    title: A stop names its thread
    text: When there are several threads, a stop reply has a `thread` key.
    source: >-
      GDB manual, Remote Protocol: Stop Reply Packets. Without the key, a client has to guess.
    symptom: The stop is shown on an arbitrary thread.

  - id: ALWAYS-19
    level: MUST
    title: A step ends on a thread that stepped
    text: >-
      When `vCont` only steps, `reason:trace` is reported for one of the threads that it named, if one is
      still there.
    source: >-
      GDB manual, Remote Protocol: `vCont`.
    symptom: Stepping jumps to another thread, or never finishes.

  - id: ALWAYS-20
    level: MUST
    title: The keys of a plugin's actions
    text: >-
      Actions have each key that the dialect requires, with its type; in the fork's, `symbol_names` is optional. Each
      breakpoint has exactly one locator. Initialising returns an array with at most one element for each plugin.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `jAcceleratorPluginInitialize`, and LLDB 23's parser, which also
      requires `breakpoints`.
    symptom: >-
      LLDB says nothing, and drops every plugin's actions: no device appears.

  - id: ALWAYS-21
    level: MUST
    title: The keys of a hit's reply
    text: >-
      The reply to a breakpoint hit has the booleans `disable_bp` and `auto_resume_native`, and in the fork's
      dialect `actions`.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `jAcceleratorPluginBreakpointHit`.
    symptom: LLDB silently resumes the host, and no device appears.

  - id: ALWAYS-22
    level: SHOULD
    title: A plugin handles its own breakpoint
    text: >-
      The first hit of a breakpoint that a plugin asked for, with all its symbols resolved, gets neither an
      error nor the empty reply.
    source: LLDB 23 shows neither to the user.
    symptom: LLDB silently resumes the host, and no device appears.

  - id: ALWAYS-23
    level: MUST
    title: Fresh action identifiers
    text: >-
      A plugin never gives two different sets of actions one identifier, on either connection. In the fork's dialect,
      only a plugin's first actions may both have the identifier 0 and ask for something.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `jAcceleratorPluginInitialize`. LLDB 23 skips actions whose identifier is
      that of the plugin's previous ones.
    symptom: The new breakpoints or connection are silently lost.

  - id: ALWAYS-24
    level: SHOULD
    title: A connection that LLDB can make
    text: >-
      `connect_url` has a scheme, and `triple` is not one that LLDB 23 rejects: `amdgcn`, `nvptx`, `nvptx64`
      or `spirv64`.
    source: Observed with LLDB 23.1.
    symptom: LLDB creates no second target, or a dead one.

  - id: ALWAYS-25
    level: MUST
    title: The keys of settings and library lists
    text: >-
      The replies to `jLLDBSettings` and to the dynamic-loader packet have each required key, and each key has its
      type. `loaded_sections` is never `null`. The fork's dialect requires it, and all three settings.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `jLLDBSettings`, `jAcceleratorPluginGetDynamicLoaderLibraryInfo`. The
      fork's parser, in `GPUGDBRemotePackets.cpp`.
    symptom: No module loads, so breakpoints in kernels stay pending. The error is only logged.

  - id: ALWAYS-26
    level: MUST
    title: Library lists agree
    text: >-
      An incremental list loads only what is not loaded, and unloads only what is. A full list holds what the
      earlier lists add up to, if nothing has run since.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `jAcceleratorPluginGetDynamicLoaderLibraryInfo`.
    symptom: Modules are missing, doubled, or stay after they have gone.

  - id: ALWAYS-27
    level: MUST
    title: The keys of address spaces
    text: >-
      Each entry of `jAddressSpacesInfo` has `name`, `space_id` and `is_thread_specific`. In the fork's dialect the id
      may be called `value`. No two share a name or an id.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `jAddressSpacesInfo`.
    symptom: The debugger knows no address spaces, or reads the wrong one.

  - id: ALWAYS-28
    level: SHOULD
    title: Right checksums without acknowledgements
    text: In no-ack mode, each packet still ends with the sum of its payload.
    source: >-
      GDB manual, Remote Protocol: Packet Acknowledgment, by which the receiver may ignore the checksum in this mode.
      LLDB 23 and GDB 18 do, and Apple's debugserver sends `#00`.
    symptom: A client that does check refuses every reply.
