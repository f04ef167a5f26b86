//! Running a process that no debugger watches.

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::{Error, Exit, Process, Progress, Result};

/// Detaches the process, and advances it on this thread until it exits.
pub fn run_detached(process: &mut dyn Process) -> Result<Exit> {
    process.detach()?;
    loop {
        match process.advance()? {
            Progress::Busy => {}
            Progress::Waiting => {
                let mut source = process.wake_source().map(|fd| PollFd::new(fd, PollFlags::POLLIN));
                match poll(source.as_mut_slice(), PollTimeout::NONE) {
                    Ok(_) | Err(Errno::EINTR) => {}
                    Err(errno) => return Err(errno.into()),
                }
            }
            Progress::Stopped => {
                return Err(Error::other("the device stopped with no debugger to resume it"));
            }
            Progress::Exited(exit) => return Ok(exit),
        }
    }
}
