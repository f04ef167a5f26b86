//! The simulated GPU, on a thread of its own, and the lldb-dap that debugs it.

use std::os::unix::net::UnixStream;
use std::sync::mpsc::Sender;
use std::thread;

use lanewise_server::process;
use lanewise_server::reference::{Doorway, Gpu, Supervisor};
use lanewise_server::{Connection, Dialect, serve_device};
use lanewise_simulator::{Config, Report};
use serde_json::{Value, json};

use super::adapter::Adapter;
use super::editor;
use super::launch::Launch;
use super::wire::{Incoming, Result};
use crate::commands::output::warn;

/// Prints the findings that are no stop, such as leaks, where the user looks.
struct Console;

impl Supervisor for Console {
    fn found(&mut self, report: &Report) -> bool {
        editor::say(&format!("lanewise: {report:#}"));
        true
    }
}

/// Gives a runtime a device, and returns the device's lldb-dap, which has yet to be configured.
pub(super) fn start(
    runtime: UnixStream,
    launch: &Launch,
    client: &Value,
    queue: &Sender<Incoming>,
) -> Result<Adapter> {
    let listener = Doorway::open().map_err(|error| format!("cannot make a socket: {error}"))?;
    let (mut adapter, _) = Adapter::start(client, queue)?;
    adapter.post("attach", &launch.for_device(&listener.path()));
    in_background(move || {
        let connection = Connection::socket(listener.accept()?)?;
        drop(listener);
        let mut gpu = Gpu::for_caller(runtime, Config::default())?;
        gpu.supervise(Console);
        serve_device(Box::new(gpu), Dialect::Upstream, connection)
    });
    adapter.call("adopt", json!({}))?;
    Ok(adapter)
}

/// Gives a runtime a device that is not debugged.
pub(super) fn run_alone(runtime: UnixStream) {
    in_background(move || Gpu::hosted(runtime, Config::default())?.run_to_end().map(drop));
}

/// The program reports that its device has gone. Editors keep the adapter's standard error in a log.
fn in_background(device: impl FnOnce() -> process::Result<()> + Send + 'static) {
    thread::spawn(move || {
        device().inspect_err(|error| warn(format_args!("lanewise: the device ends: {error}")))
    });
}
