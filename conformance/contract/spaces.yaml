name: spaces
about: >-
  Address spaces. The harness finds the global, shared and private ones by the marks that a kernel leaves in
  them, unless the manifest names them. A manifest says `none` for a role that the device lacks.
core: [SPACES-01, SPACES-02, SPACES-06]
clauses:
  - id: SPACES-01
    level: MUST
    title: Spaces are listed
    text: >-
      The device advertises `address-spaces+`, unless it speaks the fork's dialect. `jAddressSpacesInfo` lists
      its spaces, and the same ones whether or not a kernel is running.
    source: "LLDB, GDB Remote Protocol Extensions: `jAddressSpacesInfo`. LLDB asks once, and keeps the answer."
    symptom: The debugger knows no address spaces.

  - id: SPACES-02
    level: MUST
    title: A read gives the named space's bytes
    text: >-
      `m` and `x` with `address_space` read that space, whose id is hex in the suffix; so does `qMemRead`, where
      spaces are listed in the fork's older form. One address can hold different bytes in each space. A suffix binds
      only its own packet.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `jAddressSpacesInfo`, and the `address_space` suffix of `m` and `x`.
    symptom: Shared and private variables show the bytes of global memory.

  - id: SPACES-03
    level: MUST
    title: Each lane reads its own private memory
    text: >-
      The private space is thread-specific. A read gives the bytes of the lane that `thread` names, in the order
      that the lane sees them, at any offset and length.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `jAddressSpacesInfo`, and the `address_space` suffix of `m` and `x`.
    symptom: Each lane shows the same locals, or a mixture of its neighbours'.

  - id: SPACES-04
    level: MUST
    title: Each block reads its own shared memory
    text: A read of the shared space gives the bytes of the block that `thread` is in, for any lane of it.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `jAddressSpacesInfo`, and the `address_space` suffix of `m` and `x`.
    symptom: Each block shows the first block's `__shared__` variables.

  - id: SPACES-05
    level: MUST
    title: Global memory is the same for all
    text: >-
      A read of the global space gives the same bytes for each lane, and those that a plain read of the variable
      gives.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `jAddressSpacesInfo`, and the `address_space` suffix of `m` and `x`.
    symptom: A global variable has one value by name and another through a pointer.

  - id: SPACES-06
    level: MUST
    title: A bad space or thread is an error
    text: >-
      A request gets an error if it names a space that is not listed, a thread that does not exist, or an
      address outside its space. It is never served from somewhere else.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `jAddressSpacesInfo`, and the `address_space` suffix of `m` and `x`.
      GDB manual, Remote Protocol: Packets, `m`.
    symptom: The debugger shows believable bytes from the wrong place.

  - id: SPACES-07
    level: SHOULD
    title: Suffixes are read with care
    text: >-
      Unknown keys in a suffix are skipped, and the keys may come in either order. A malformed id, or a
      thread-specific space with no `thread`, gets an error.
    source: "`lldb-server` skips unknown keys. LLDB itself sends none of these."
    symptom: A later client's reads fail, or a slip goes unnoticed.

  - id: SPACES-08
    level: MUST
    title: A write reaches the named space
    text: >-
      On a device that advertises `address-space-writes+`, `M` with a suffix changes the named bytes of that
      space, for that lane or its block, and nothing else. The kernel sees them. Data longer than its stated
      length is refused.
    source: >-
      The fork's GDB Remote Protocol Extensions: `address-space-writes`, and its tests of `M` with a suffix.
    symptom: Setting a local or shared variable does nothing, or changes other memory.
