//! One debugging session: the host, its plugins and their devices, and what keeps them in step.

mod device_side;
mod host_side;
mod library_log;
mod plugins;
mod tether;

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lanewise_protocol::Dialect;

use crate::dispatch::{Dispatcher, Side};
use crate::host::ProcessId;
use crate::plugin::Plugin;
use crate::process::{Error, Process, Result};
use crate::transport::Connection;
pub(crate) use device_side::DeviceSide;
pub(crate) use host_side::HostSide;
use tether::Tether;

/// A debug server for one client. It must stay on the thread that made it, as ptrace demands.
pub struct Server {
    pub(crate) host: HostSide,
    dialect: Dialect,
}

impl Server {
    /// A server with no program yet. It fails if two plugins share a name.
    pub fn new(dialect: Dialect, plugins: Vec<Box<dyn Plugin>>) -> Result<Self> {
        Ok(Self { host: HostSide::new(dialect, plugins)?, dialect })
    }

    /// Starts a program, stopped at its first instruction. Otherwise the client starts one.
    pub fn launch(&mut self, command: Vec<OsString>) -> Result<()> {
        self.host.launch(command)
    }

    /// Stops a running program and takes control of it.
    pub fn attach(&mut self, process: u32) -> Result<()> {
        self.host.attach(ProcessId(process.into()))
    }

    /// Serves until the host's connection and every device's have closed, or until `SIGINT`, `SIGTERM` or `SIGHUP`.
    /// Then a launched program is killed, and an attached one left running.
    pub fn serve(mut self, connection: Connection) -> Result<()> {
        self.host.plugins.connected_by(&connection)?;
        Dispatcher::new(connection, self.dialect, Side::Host(&mut self.host)).serve();
        Ok(self.host.finish()?)
    }
}

/// Serves one device, with no host, until the connection closes. The device is then killed.
pub fn serve_device(
    device: Box<dyn Process>,
    dialect: Dialect,
    connection: Connection,
) -> Result<()> {
    let mut side = DeviceSide::new(device, Tether::new("device", None)?);
    Dispatcher::new(connection, dialect, Side::Device(&mut side)).serve();
    Ok(())
}

/// Runs a plugin's code, and turns a panic into an error.
pub(crate) fn contain<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied());
        Error::other(format!("the plugin panicked: {}", message.unwrap_or("no message")))
    })
}
