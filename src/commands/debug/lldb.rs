//! `lanewise debug`.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use miette::{IntoDiagnostic, WrapErr};

use super::{child, installed};
use crate::commands::Outcome;

/// Debug a host program and its kernels, or one kernel by itself, in LLDB.
///
/// It starts $LANEWISE_LLDB, else the newest LLDB on PATH. There, `help gpu` lists the device's commands.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanewise debug ./app
  lanewise debug ./app -- -b -o 'b saxpy.cu:8' -o run -o 'gpu print i'
  lanewise debug fill.cu --kernel fill --grid 4 --block 64 --arg out:values.bin:1024")]
pub(crate) struct Debug {
    /// A host program; or with --kernel, a kernel's source or its code object
    program: PathBuf,
    /// Arguments for LLDB
    #[arg(last = true, value_name = "LLDB ARGS")]
    lldb_arguments: Vec<OsString>,
}

impl Debug {
    pub(super) fn run(self) -> miette::Result<Outcome> {
        let lanewise = env::current_exe().into_diagnostic()?;
        let files = lanewise_runtime::unpack().into_diagnostic()?;
        let script = files.path().join("lldb/lanewise_lldb");
        let mut lldb = Command::new(installed::lldb()?);
        lldb.env("LLDB_DEBUGSERVER_PATH", &lanewise);
        lldb.arg("--one-line-before-file")
            .arg(format!("command script import '{}'", script.display()));
        lldb.arg("--file").arg(&self.program).args(&self.lldb_arguments);
        child::run(&mut lldb).map(Outcome::Status).into_diagnostic().wrap_err("cannot run LLDB")
    }
}
