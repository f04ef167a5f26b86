name: loader
about: >-
  Code objects loading and unloading. A device offers `qXfer:libraries:read`, which LLDB 23 uses, or the
  dynamic-loader packet of later releases and of the fork, or both.
clauses:
  - id: LOADER-01
    level: MUST
    title: A load is announced before its code runs
    text: >-
      When a code object loads, the device stops with `library` or `reason:dyld`, or in the fork's dialect an
      action has `load_libraries`. No lane runs the new code until the device is resumed.
    source: >-
      GDB manual, Remote Protocol: Stop Reply Packets, `library`. LLDB resolves pending breakpoints only at such
      a stop.
    symptom: Breakpoints in a kernel stay pending, or are set after the kernel has run past them.

  - id: LOADER-02
    level: MUST
    title: The list holds what is loaded
    text: >-
      The library list can be read at any stop. It holds each loaded code object once, and none that has yet to
      load.
    source: >-
      GDB manual: Library List Format. LLDB, GDB Remote Protocol Extensions:
      `jAcceleratorPluginGetDynamicLoaderLibraryInfo`.
    symptom: Kernels have no symbols or source lines, or a breakpoint is set in code that is not there.
