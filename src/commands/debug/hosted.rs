//! Host programs outside a debugging session, and the devices that serve them.

use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{self, Path};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use lanewise_server::process::{self, Exit};
use lanewise_server::reference::{Doorway, Gpu};
use lanewise_simulator::{Config, Device};
use miette::{IntoDiagnostic, WrapErr};
use nix::unistd::{AccessFlags, access};

use super::child;
use super::stub::Debugger;
use crate::commands::Outcome;

pub(super) fn serve_parent() -> miette::Result<Outcome> {
    let socket = io::stdin().as_fd().try_clone_to_owned().into_diagnostic()?;
    serve(socket.into(), Config::default()).map(Outcome::from).into_diagnostic()
}

fn serve(host: UnixStream, config: Config) -> process::Result<Exit> {
    Gpu::hosted(host, config)?.run_to_end()
}

/// Whether a file can be executed, and is not a code object.
pub(in crate::commands) fn is_host_program(path: &Path) -> bool {
    access(path, AccessFlags::X_OK).is_ok()
        && Device::new(Config::default()).load_module(path).is_err()
}

/// Runs a host program. The outcome is its own exit status, unless that is 0 and a kernel was at fault.
pub(in crate::commands) fn run(
    program: &Path,
    arguments: &[OsString],
    config: Config,
    debugger: &Debugger,
) -> miette::Result<Outcome> {
    let listener =
        Doorway::open().into_diagnostic().wrap_err("cannot make a socket for the device")?;
    let socket = listener.path();
    // As for a code object, a bare name is a file here and not a command on PATH.
    let mut host = Command::new(path::absolute(program).into_diagnostic()?);
    host.args(arguments).env("LANEWISE_DEVICE", &socket);
    if debugger.takes_stdio() {
        host.stdin(Stdio::null()).stdout(io::stderr());
    }
    let client = debugger.wait()?;
    let over = AtomicBool::new(false);
    let (status, devices) = thread::scope(|scope| {
        let devices = scope.spawn(|| match client {
            Some(client) => {
                client.serve(Gpu::expecting(listener, config)?).map(|()| Outcome::Success)
            }
            None => serve_all(&listener, config, &over),
        });
        let status = child::run(&mut host);
        over.store(true, Ordering::SeqCst);
        // This wakes a device that still waits for the program's `lw_init`.
        _ = UnixStream::connect(&socket);
        (status, devices.join())
    });
    let status =
        status.into_diagnostic().wrap_err_with(|| format!("cannot run {}", program.display()))?;
    let devices =
        devices.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).into_diagnostic()?;
    Ok(if status == 0 { devices } else { Outcome::Status(status) })
}

/// Gives each process that asks a device of its own.
fn serve_all(listener: &Doorway, config: Config, over: &AtomicBool) -> process::Result<Outcome> {
    let at_fault = AtomicBool::new(false);
    thread::scope(|scope| {
        while !over.load(Ordering::SeqCst) {
            let (host, at_fault) = (listener.accept()?, &at_fault);
            scope.spawn(move || {
                at_fault
                    .fetch_or(!matches!(serve(host, config), Ok(Exit::Status(0))), Ordering::SeqCst)
            });
        }
        io::Result::Ok(())
    })?;
    Ok(if at_fault.into_inner() { Outcome::AtFault } else { Outcome::Success })
}

impl From<Exit> for Outcome {
    fn from(exit: Exit) -> Self {
        if exit == Exit::Status(0) { Self::Success } else { Self::AtFault }
    }
}
