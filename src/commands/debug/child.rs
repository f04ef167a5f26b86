//! Running a program in the foreground, as a shell would, while this process keeps its scratch files alive.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;
use std::thread;

use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

use crate::commands::cleanup;

/// Returns the program's exit status, or 128 plus the signal that ended it. It ends too if this process is killed.
pub(super) fn run(command: &mut Command) -> io::Result<u8> {
    let mut signals = SignalsInfo::<WithOrigin>::new([SIGINT, SIGQUIT, SIGTERM, SIGHUP])?;
    cleanup::leave_to_command(&[SIGINT, SIGTERM, SIGHUP]);
    // SAFETY: `prctl` is safe to call between fork and exec.
    unsafe { command.pre_exec(|| Ok(set_pdeathsig(Signal::SIGKILL)?)) };
    let mut child = command.spawn()?;
    let pid = Pid::from_raw(child.id().cast_signed());
    let listening = signals.handle();
    let status = thread::scope(|scope| {
        scope.spawn(move || {
            // The terminal sends its signals to the child too. Only those that a process sent are passed on.
            for origin in signals.forever().filter(|origin| origin.process.is_some()) {
                _ = kill(pid, Signal::try_from(origin.signal).ok());
            }
        });
        let status = child.wait();
        listening.close();
        status
    })?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}
