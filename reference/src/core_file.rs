//! Saving a device in a core file.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{self, Path};
use std::{env, fmt};

use lanewise_plugin::process::{Error, Result, StopReason};
use lanewise_simulator::{CoreStop, Device, LaneId, Status, StopReason as Cause};
use nix::sys::signal::Signal;
use tempfile::Builder;

use crate::stop::reported;

/// Writes the core file that `LANEWISE_CORE` names, if it is set and `status` is a fault. It says so on standard error.
pub fn save_core_on_fault(device: &Device, status: &Status) {
    let Status::Stopped(stop) = status else { return };
    let Cause::Fault(report) = &stop.reason else { return };
    if let Some(path) = env::var_os("LANEWISE_CORE").filter(|path| !path.is_empty()) {
        let said = save(device, Some(stop.lanes.first()), &reported(report), path.as_ref());
        complain(said.unwrap_or_else(|error| error.to_string()));
    }
}

/// A program's standard error may be closed, and that must not end its device.
fn complain(sentence: impl fmt::Display) {
    _ = io::Write::write_all(&mut io::stderr(), format!("lanewise: {sentence}\n").as_bytes());
}

/// Writes a core file, whole or not at all, and returns a sentence that says so.
pub(crate) fn save(
    device: &Device,
    lane: Option<LaneId>,
    reason: &StopReason,
    path: &Path,
) -> Result<String> {
    let stop = match reason {
        StopReason::Exception { signal, description } => {
            CoreStop::new(lane, *signal, description.clone())
        }
        _ => CoreStop::new(lane, Signal::SIGTRAP as u8, "saved by `gpu save-core`".into()),
    };
    let path = &path::absolute(path)?;
    let write = || {
        check_replaceable(path)?;
        let folder = path.parent().unwrap_or(path);
        let file = Builder::new().prefix(".lanewise-core-").tempfile_in(folder)?;
        device.write_core(&stop, file.as_file())?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    let name = path.display();
    write().map_err(|error| Error::other(format!("cannot write the core file {name}: {error}")))?;
    Ok(format!("wrote the core file {name}"))
}

/// A slip of the hand, or a debugger on a port, must not destroy anything but an earlier core file.
fn check_replaceable(path: &Path) -> io::Result<()> {
    let mut start = Vec::new();
    let is_file = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        metadata => metadata?.is_file(),
    };
    if is_file {
        File::open(path)?.take(CoreStop::MAGIC.len() as u64).read_to_end(&mut start)?;
    }
    match is_file && CoreStop::MAGIC.starts_with(&start) {
        true => Ok(()),
        false => Err(io::Error::other("something that is not a core file has that name")),
    }
}
