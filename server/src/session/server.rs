//! The two ways to serve a debugger: a host with its plugins, or one device alone.

use std::ffi::OsString;
use std::os::fd::{AsFd, BorrowedFd};

use lanewise_protocol::Dialect;

use super::channel::DeviceChannel;
use super::device_target::DeviceTarget;
use super::host_target::HostTarget;
use crate::dispatch;
use crate::host::ProcessId;
use crate::plugin::Plugin;
use crate::process::{Process, Result};
use crate::transport::Connection;

/// A debug server for one client. It must stay on the thread that made it, as ptrace demands.
pub struct Server {
    host: HostTarget,
    dialect: Dialect,
}

impl Server {
    /// A server with no program yet. It fails if two plugins share a name.
    pub fn new(dialect: Dialect, plugins: Vec<Box<dyn Plugin>>) -> Result<Self> {
        Ok(Self { host: HostTarget::new(dialect, plugins)?, dialect })
    }

    /// Leaves the plugins out of `qSupported`, for a script in the debugger that drives them. Their packets still work.
    pub(crate) fn set_scripted(&mut self, scripted: bool) {
        self.host.scripted = scripted;
    }

    /// What becomes readable when a signal tells the server to end.
    pub(crate) fn termination(&self) -> BorrowedFd<'_> {
        self.host.termination.as_fd()
    }

    /// Starts a program, stopped at its first instruction. Otherwise the client starts one.
    pub fn launch(&mut self, command: Vec<OsString>) -> Result<()> {
        self.host.processes.launch(command)
    }

    /// Stops a running program and takes control of it.
    pub fn attach(&mut self, process: u32) -> Result<()> {
        self.host.processes.attach(ProcessId(process.into()))
    }

    /// Serves until the host's connection and every device's have closed, or until `SIGINT`, `SIGTERM` or `SIGHUP`.
    /// Then a launched program is killed, and an attached one left running.
    pub fn serve(mut self, connection: Connection) -> Result<()> {
        self.host.plugins.connected_by(&connection)?;
        dispatch::serve(connection, self.dialect, &mut self.host);
        Ok(self.host.finish()?)
    }
}

/// Serves one device, with no host, until the connection closes. The device is then killed.
pub fn serve_device(
    device: Box<dyn Process>,
    dialect: Dialect,
    connection: Connection,
) -> Result<()> {
    let mut target = DeviceTarget::new(device, DeviceChannel::new("device", None)?);
    dispatch::serve(connection, dialect, &mut target);
    Ok(())
}
