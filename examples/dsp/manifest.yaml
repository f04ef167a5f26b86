# cargo build --example dsp, build app, then: lanewise certify examples/dsp/manifest.yaml
name: example-dsp
server: [../../target/debug/examples/dsp, gdbserver, "127.0.0.1:{port}", "--", "{program}"]
program: ./app
profiles: [wire, process, plugin]
