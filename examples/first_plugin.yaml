# cargo build --example first_plugin, build qemu/app, then: lanewise certify examples/first_plugin.yaml
name: first-plugin
server: [../target/debug/examples/first_plugin, gdbserver, "127.0.0.1:{port}", "--", "{program}"]
program: qemu/app
profiles: [wire, process, plugin]
