//! Serving the device by itself to a debugger that connects.

use std::io::{self, Write};

use lanewise_server::cli::Endpoint;
use lanewise_server::reference::{Gpu, LoneKernel};
use lanewise_server::{Connection, Dialect, gdb, process, serve_device};
use lanewise_simulator::Device;
use miette::{IntoDiagnostic, WrapErr};

use crate::commands::device::files::Outputs;
use crate::commands::{cleanup, warn};

/// The flags of `lanewise run` that make it wait for a debugger.
#[derive(clap::Args)]
#[group(multiple = false)]
pub(crate) struct Debugger {
    /// Wait for gdb-multiarch, and let it debug the device. ADDRESS is [HOST:]PORT, a Unix socket's path, or - for standard I/O
    #[arg(long, value_name = "ADDRESS")]
    gdb: Option<Endpoint>,
    /// The same for LLDB, which then sees the device and no host
    #[arg(long, value_name = "ADDRESS")]
    lldb: Option<Endpoint>,
}

/// A debugger that has connected.
pub(crate) enum Client {
    Gdb(Connection),
    Lldb(Connection),
}

impl Debugger {
    /// Whether standard input and output belong to the debugger's connection.
    pub(super) fn takes_stdio(&self) -> bool {
        [&self.gdb, &self.lldb].contains(&&Some(Endpoint::Stdio))
    }

    pub(crate) fn is_wanted(&self) -> bool {
        self.gdb.is_some() || self.lldb.is_some()
    }

    /// Waits for the debugger, if the flags name one.
    pub(crate) fn wait(&self) -> miette::Result<Option<Client>> {
        let accept = |endpoint: &Endpoint| {
            let socket = if let Endpoint::Unix(path) = endpoint { Some(path) } else { None };
            let connection = endpoint.accept(|address| {
                cleanup::hold_signals().extend(socket.cloned());
                warn(format_args!("Waiting for a debugger at {address}"));
            });
            socket.inspect(|socket| cleanup::hold_signals().retain(|it| it != *socket));
            connection.into_diagnostic().wrap_err_with(|| format!("cannot listen at {endpoint}"))
        };
        match (&self.gdb, &self.lldb) {
            (Some(endpoint), _) => accept(endpoint).map(Client::Gdb).map(Some),
            (_, Some(endpoint)) => accept(endpoint).map(Client::Lldb).map(Some),
            (None, None) => Ok(None),
        }
    }
}

impl Client {
    pub(crate) fn serve(self, gpu: Gpu) -> process::Result<()> {
        match self {
            Self::Gdb(connection) => gdb::serve(Box::new(gpu), connection),
            Self::Lldb(connection) => serve_device(Box::new(gpu), Dialect::Upstream, connection),
        }
    }
}

/// A device that runs its queued kernel under a debugger, and then writes the kernel's files.
pub(crate) fn lone_kernel(
    device: Device,
    outputs: Outputs,
    console: impl Write + Send + 'static,
) -> miette::Result<Gpu> {
    let finish = move |device: &Device| outputs.write(device).map_err(io::Error::other);
    Gpu::alone(device, LoneKernel::new(console, finish)).into_diagnostic()
}
