//! The packets that only the vendors' fork of LLDB sends.

use std::os::unix::net::UnixStream;

use lanewise_server::reference::{Gpu, LoneKernel};
use lanewise_server::{Connection, Dialect, serve_device};
use lanewise_simulator::{Config, Device, Dim3, Launch};
use serde_json::json;

use crate::client::{Client, key, parse};
use crate::fake::{self, CONNECT};
use crate::host::error_text;
use crate::support::source;

/// A device that has two kernels queued.
fn device(dialect: Dialect) -> Client {
    let mut device = Device::new(Config::default());
    let module = device.load_module(&source("scenarios/fixtures/kernels.elf")).unwrap();
    for kernel in ["give_up", "walk"] {
        device
            .launch(Launch::new(module, kernel, Dim3::new(1, 2, 1), Dim3::new(2, 3, 1), Vec::new()))
            .unwrap();
    }
    let gpu = Gpu::alone(device, LoneKernel::new(std::io::sink(), |_| Ok(()))).unwrap();
    let (ours, theirs) = UnixStream::pair().unwrap();
    std::thread::spawn(move || {
        serve_device(Box::new(gpu), dialect, Connection::socket(theirs).unwrap())
    });
    Client::new(ours).greet()
}

#[test]
fn a_device_lists_its_kernels_and_each_lanes_coordinates() {
    let mut device = device(Dialect::Fork);
    assert_eq!(device.ask("jThreadExtendedInfo:"), "OK");
    assert_eq!(device.ask_with("jThreadExtendedInfo", &json!({"thread": 1})), "{}");
    device.ask("c");
    let first: u64 = key(&device.ask("c"), "thread").parse().unwrap();

    let args = json!({"grid_dim": [1, 2, 1], "block_dim": [2, 3, 1]});
    let kernels = json!([{"name": "give_up", "id": 1, "args": args}, {"name": "walk", "id": 2, "args": args}]);
    assert_eq!(parse(&device.ask("jGPUGetKernelInfos"))["kernel_infos"], kernels);
    let (block, thread) = (json!({"x": 0, "y": 0, "z": 0}), json!({"x": 1, "y": 2, "z": 0}));
    assert_eq!(
        parse(&device.ask_with("jThreadExtendedInfo", &json!({"thread": first + 5}))),
        json!({"cuda": {"grid_id": 1, "block_idx": block, "thread_idx": thread, "lane": 5, "is_active": true}})
    );
    assert!(
        error_text(&device.ask_with("jThreadExtendedInfo", &json!({"thread": 999})))
            .contains("no thread")
    );
    assert!(error_text(&device.ask("jThreadExtendedInfo:[")).contains("malformed"));
}

#[test]
fn the_upstream_dialect_has_none_of_them() {
    let mut device = device(Dialect::Upstream);
    assert_eq!(["jThreadExtendedInfo:", "jGPUGetKernelInfos"].map(|it| device.ask(it)), ["", ""]);
}

#[test]
fn the_host_takes_symbols_and_says_who_steps_over_breakpoints() {
    let (_server, mut host) =
        fake::session(Dialect::Fork, "coprocessor", std::sync::mpsc::channel().0);
    host.ask("jGPUPluginInitialize");
    let mut tell = |name| {
        host.ask_with("jGPUPluginSymbols", &json!({"plugin_name": name, "symbol_values": []}))
    };
    assert_eq!(tell("a"), "{}");
    assert!(error_text(&tell("c")).contains("no plugin named"));
    let hook = json!({"identifier": CONNECT, "symbol_names": []});
    let reply = parse(&host.hit("jGPUPlugin", "a", &hook, json!([{"name": "high", "value": 2}])));
    assert_eq!(reply["actions"]["connect_info"]["should_step_over_breakpoints_on_resume"], true);
}
