# make, then: lanewise certify lanewise.yaml
version: 1
name: example-cpp
server: ["{lanewise}", gdbserver, "127.0.0.1:{port}", --no-simulator, --plugin, plugin.yaml, "--", "{program}"]
profiles: [plugin, device, loader, client]
