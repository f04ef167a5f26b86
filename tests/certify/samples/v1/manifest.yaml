# A manifest of version 1. It never changes: every later release has to read it.
version: 1
name: "Ácme “NPU”"
server: ["{lanewise}", gdbserver, "127.0.0.1:{port}", "--", "{program}"]
program: /bin/true
profiles: [wire, process, plugin, device, lanes, loader, spaces]
bare: false
env:
  ACME_FIXTURES: "{fixtures}"
fixtures: .
spaces: {global: global, shared: shared, private: private}
scenarios: [scenarios]
goldens: []
waivers:
  - case: process/own/sample-fails
    clause: SAMPLE-01
    reason: >-
      It fails
      on purpose.
