//! Running a process that no debugger watches.

use super::{Error, Exit, Process, Progress, Result};
use crate::transport::wait_for;

/// Detaches the process, and advances it on this thread until it exits.
pub(crate) fn run_detached(process: &mut dyn Process) -> Result<Exit> {
    process.detach()?;
    loop {
        match process.advance()? {
            Progress::Busy => {}
            Progress::Waiting => _ = wait_for([process.wake_source()], true)?,
            Progress::Stopped => {
                return Err(Error::other("the device stopped with no debugger to resume it"));
            }
            Progress::Exited(exit) => return Ok(exit),
        }
    }
}
