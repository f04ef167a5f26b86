name: loader
about: >-
  Code objects loading and unloading. A device offers `qXfer:libraries:read`, which LLDB 23 uses, or the
  dynamic-loader packet of later releases and of the fork, or both.
core: [LOADER-01, LOADER-02, LOADER-03, LOADER-05]
clauses:
  - id: LOADER-01
    level: MUST
    title: A load is announced before its code runs
    text: >-
      When a code object loads, the device stops: with `library` if it offers `qXfer:libraries:read`, and with
      `reason:dyld` if it offers the loader packet. In the fork's dialect an action with `load_libraries` will
      do. No lane runs the new code until the device is resumed.
    source: >-
      GDB manual, Remote Protocol: Stop Reply Packets, `library`. LLDB resolves pending breakpoints only at such
      a stop, and release 23 ignores `reason:dyld`.
    symptom: Breakpoints in a kernel stay pending, or are set after the kernel has run past them.

  - id: LOADER-02
    level: MUST
    title: The list holds what is loaded
    text: >-
      The library list can be read at any stop, and any number of times. It holds each loaded code object once,
      and none that has yet to load.
    source: >-
      GDB manual: Library List Format. LLDB, GDB Remote Protocol Extensions:
      `jAcceleratorPluginGetDynamicLoaderLibraryInfo`.
    symptom: Kernels have no symbols or source lines, or a breakpoint is set in code that is not there.

  - id: LOADER-03
    level: MUST
    title: A loader is offered
    text: >-
      The device advertises `qXfer:libraries:read+`, or its `jLLDBSettings` select the dialect's loader:
      `accelerator-gdb-remote`, or the fork's `gdb-remote-gpu`. Settings that send the loader packet to the host
      name a plugin.
    source: "GDB manual, Remote Protocol: `qSupported`. LLDB, GDB Remote Protocol Extensions: `jLLDBSettings`."
    symptom: The debugger never asks for code objects.

  - id: LOADER-04
    level: SHOULD
    title: LLDB 23 can load code objects
    text: >-
      In LLDB's own dialect, the device offers `qXfer:libraries:read`, and places each library by a `section`
      element.
    source: >-
      Observed with LLDB 23.1, which has neither `jLLDBSettings` nor the loader packet, and does not read
      `segment`.
    symptom: With LLDB 23, kernels have no symbols.

  - id: LOADER-05
    level: MUST
    title: Listed addresses are true
    text: >-
      Each code object's code and data lie where its entry says. In XML, the address is where the image's lowest
      address lies. In the loader packet, `load_address` is a slide, and `loaded_sections` are absolute.
    source: >-
      GDB manual: Library List Format, as LLDB 23.1 reads it. LLDB, GDB Remote Protocol Extensions:
      `jAcceleratorPluginGetDynamicLoaderLibraryInfo`.
    symptom: Breakpoints land in the wrong place, and variables and source lines are wrong.

  - id: LOADER-06
    level: SHOULD
    title: An entry leads to its image
    text: >-
      Each entry gives the path of a copy of its code object, a slice of a file, an image in the host's memory,
      or in the fork's dialect the image itself.
    source: >-
      LLDB, GDB Remote Protocol Extensions: `jAcceleratorPluginGetDynamicLoaderLibraryInfo`. LLDB may also find
      a file by its search paths.
    symptom: The module is listed, but has no symbols.

  - id: LOADER-07
    level: MUST
    title: An unload is announced
    text: >-
      When a code object unloads, the device stops as it does for a load. The list then lacks that object, and
      still has the others where they were.
    source: >-
      GDB manual, Remote Protocol: Stop Reply Packets, `library`. LLDB, GDB Remote Protocol Extensions:
      `jAcceleratorPluginGetDynamicLoaderLibraryInfo`.
    symptom: The debugger keeps stale symbols, and sets breakpoints in whatever is loaded there next.

  - id: LOADER-08
    level: MUST
    title: An incremental list holds the changes
    text: >-
      With `full` false, the loader packet returns each load and unload since the last query, once. An unload
      has `load` false and the `pathname` of its load. With `full` true it returns everything, whatever was
      asked before.
    source: "LLDB, GDB Remote Protocol Extensions: `jAcceleratorPluginGetDynamicLoaderLibraryInfo`."
    symptom: Modules are missing, are loaded twice, or stay after they have gone.

  - id: LOADER-09
    level: SHOULD
    title: A library stop is unseen
    text: >-
      A stop for a load or an unload has the signal 0 and no `description`. Other stops are not marked as
      library stops.
    source: Observed with LLDB 23.1, which resumes by itself only from such a stop.
    symptom: The user must type `continue` at each load.

  - id: LOADER-10
    level: MUST
    title: Breakpoints follow their code object
    text: >-
      A breakpoint that is set at a load's stop is hit, on a second load too. Loading or unloading one object
      leaves the breakpoints in another. Removing a breakpoint whose object has gone is answered, and harms
      nothing.
    source: >-
      GDB manual, Remote Protocol: Packets, `Z0`. LLDB sets pending breakpoints at a load's stop, and removes
      them at an unload's.
    symptom: A breakpoint is lost when another module loads, or a later module is corrupted.

  - id: LOADER-11
    level: MUST
    title: A bad loader request gets an error
    text: >-
      A loader packet that is not JSON or lacks a required key gets an error, and the changes that are due stay
      due. The device's connection accepts an empty `plugin_name`, and ignores unknown keys.
    source: "LLDB, GDB Remote Protocol Extensions: `jAcceleratorPluginGetDynamicLoaderLibraryInfo`."
    symptom: The server dies or forgets a module, or refuses a client that has no plugin name to give.
