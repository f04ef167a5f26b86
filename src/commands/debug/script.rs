//! Starting LLDB with the script that joins host and device.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::Command;
use std::{env, slice};

use miette::{IntoDiagnostic, WrapErr};
use serde_json::{Value, json};

use super::{child, installed};
use crate::commands::Outcome;

/// A wrapper round LLDB may set these for LLDB's own Python, and they would break a debugged one.
const PYTHON_VARIABLES: [&str; 2] = ["PYTHONHOME", "PYTHONPATH"];

/// LLDB, told to load the script from the unpacked `files`. `start` is what `start.py` there does first.
pub(super) fn lldb(files: &Path, mut start: Value) -> miette::Result<Command> {
    let lanewise = env::current_exe().into_diagnostic()?;
    let variable = |name| json!([name, env::var(name).ok()]);
    start["environment"] = PYTHON_VARIABLES.map(variable).into_iter().collect();
    let script = files.join("lldb/lanewise_lldb");
    let mut lldb = Command::new(installed::lldb()?);
    lldb.env("LLDB_DEBUGSERVER_PATH", &lanewise).env("LANEWISE_START", start.to_string());
    // The Python package compiles with this one, which need not be on PATH.
    lldb.env("LANEWISE", env::var_os("LANEWISE").unwrap_or(lanewise.into()));
    lldb.arg("--one-line-before-file").arg(import_command(&script));
    Ok(lldb)
}

/// The command that loads the script. LLDB's quotes are a shell's.
pub(crate) fn import_command(script: &Path) -> OsString {
    let pieces = script.as_os_str().as_bytes().split(|&byte| byte == b'\'');
    let quoted = Vec::from_iter(pieces).join(&br#"'"'"'"#[..]);
    OsString::from_vec([b"command script import '", &quoted[..], b"'"].concat())
}

/// Runs LLDB to its end. The program's `arguments` come before any that follow a `--` among LLDB's `options`.
pub(super) fn run(
    mut lldb: Command,
    options: &[OsString],
    arguments: &[OsString],
) -> miette::Result<Outcome> {
    let separator = OsString::from("--");
    let mut parts = options.splitn(2, |option| *option == separator);
    lldb.args(parts.next().unwrap_or_default());
    lldb.args([slice::from_ref(&separator), arguments].into_iter().chain(parts).flatten());
    child::run(&mut lldb).map(Outcome::Status).into_diagnostic().wrap_err("cannot run LLDB")
}
