# How `lanewise certify` starts your server. Relative paths start at this file's folder.
version: 1
name: my-server
# server_version: "1.0"

# Runs without a shell, afresh for each case. In place of {port}, use {fd} or {socket}, or none of them for standard I/O.
# As written, it starts Lanewise's own server: put yours here.
server: ["{lanewise}", gdbserver, "127.0.0.1:{port}", "--", "{program}"]

# If your plugin is built into a stock server, name that here. Its own faults then do not count against you.
# baseline: [lldb-server, gdbserver, "127.0.0.1:{port}", "--", "{program}"]

# A host program that activates your plugin. `wire` and `process` bring their own.
# program: ./app

# `client` runs a real LLDB, 23 or later: $LANEWISE_LLDB, or else the newest on PATH.
# Add device, lanes, loader and spaces once you have built the fixture kit: `lanewise init --kit fixtures`.
profiles: [wire, process, plugin, client]
# fixtures: ./fixtures
# spaces: {global: global, shared: shared, private: private}

# What is optional does not apply to a server that lacks it, unless you declare it here.
# abilities: [watchpoints, attach]

# env: {MY_DRIVER_LOG: "1"}

# A waived case still runs, and the run fails once it passes.
# waivers:
#   - case: wire/bad-checksum
#     reason: Checksums are not verified on a reliable transport.
