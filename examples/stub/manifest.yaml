# lanewise certify examples/stub/manifest.yaml
name: gpu-stub
server: ["{lanewise}", gdbserver, "127.0.0.1:{port}", --no-simulator, --plugin, plugin.yaml, "--", "{program}"]
profiles: [plugin, device, lanes, loader, spaces, client]
