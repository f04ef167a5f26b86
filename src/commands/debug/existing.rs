//! `lanewise debug` for what it does not start: a program that is running, or a core file.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::thread;

use lanewise_server::reference::SavedGpu;
use lanewise_server::{Connection, Dialect, process, serve_device};
use miette::{IntoDiagnostic, WrapErr};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use serde_json::json;

use super::script;
use crate::commands::Outcome;

#[derive(clap::Args)]
#[group(multiple = false, conflicts_with_all = ["program", "kernel", "threads", "check"])]
pub(super) struct Existing {
    /// Stop a running program of yours, with its device. `detach` lets both run on
    #[arg(long, value_name = "PID", value_parser = clap::value_parser!(i32).range(1..))]
    attach: Option<i32>,
    /// Open a device's core file, which LANEWISE_CORE=FILE or `gpu save-core` wrote
    #[arg(long, value_name = "FILE")]
    core: Option<PathBuf>,
}

impl Existing {
    /// Runs the session, if the flags ask for one.
    pub(super) fn debug(&self, options: &[OsString]) -> Option<miette::Result<Outcome>> {
        let attached = self.attach.map(|process| attach(process, options));
        attached.or_else(|| self.core.as_ref().map(|path| open_core(path, options)))
    }
}

fn attach(process: i32, options: &[OsString]) -> miette::Result<Outcome> {
    let files = lanewise_runtime::unpack().into_diagnostic()?;
    script::run(script::lldb(files.path(), json!({"attach": process}))?, options, &[])
}

/// A bad file is reported now, and not from inside LLDB. This process then serves it, on a socket that LLDB inherits.
fn open_core(path: &Path, options: &[OsString]) -> miette::Result<Outcome> {
    let gpu = (File::open(path).map_err(process::Error::Io).and_then(SavedGpu::read))
        .into_diagnostic()
        .wrap_err_with(|| format!("cannot open {}", path.display()))?;
    let files = lanewise_runtime::unpack().into_diagnostic()?;
    let (ours, theirs) = UnixStream::pair().into_diagnostic()?;
    let lldb = script::lldb(files.path(), json!({"core": format!("fd://{}", theirs.as_raw_fd())}))?;
    fcntl(&theirs, FcntlArg::F_SETFD(FdFlag::empty())).into_diagnostic()?;
    let connection = Connection::socket(ours).into_diagnostic()?;
    thread::scope(|scope| {
        scope.spawn(|| serve_device(Box::new(gpu), Dialect::Upstream, connection));
        let outcome = script::run(lldb, options, &[]);
        _ = theirs.shutdown(std::net::Shutdown::Both);
        outcome
    })
}
