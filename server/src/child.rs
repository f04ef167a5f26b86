//! A program that the server starts for a plugin, and that never outlives it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{ChildStderr, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use nix::sys::signal::{SIGKILL, killpg};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::Pid;

use crate::process::{Error, Result};

/// How long a child that is on its way out may take to exit.
const EXIT_TIMEOUT: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(2);
/// The most of a child's text that a message quotes.
const QUOTED_BYTES: u64 = 300;

/// It has a process group of its own, all of which is killed when this is dropped.
pub(crate) struct Child {
    process: std::process::Child,
    /// Its last line on standard error, which is where a crash leaves its cause.
    last_line: Arc<Mutex<String>>,
    relay: JoinHandle<()>,
}

impl Child {
    pub(crate) fn spawn(mut command: Command) -> Result<Self> {
        #[cfg(target_os = "linux")]
        // SAFETY: it makes one system call, which is safe after a fork.
        unsafe {
            command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(SIGKILL)?));
        }
        let spawned = command.process_group(0).stderr(Stdio::piped()).spawn();
        let program = command.get_program().display();
        let mut process =
            spawned.map_err(|error| Error::other(format!("cannot start {program}: {error}")))?;
        let last_line = Arc::<Mutex<String>>::default();
        let (stderr, kept) = (process.stderr.take(), last_line.clone());
        let relay = thread::Builder::new()
            .spawn(move || stderr.into_iter().for_each(|it| relay(it, &kept)))?;
        Ok(Self { process, last_line, relay })
    }

    /// Starts a child whose standard input and output are the other end of the socket that is returned.
    pub(crate) fn spawn_connected(mut command: Command) -> Result<(Self, UnixStream)> {
        let (ours, theirs) = UnixStream::pair()?;
        command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
        Ok((Self::spawn(command)?, ours))
    }

    pub(crate) fn id(&self) -> Pid {
        Pid::from_raw(self.process.id().cast_signed())
    }

    /// How it has ended, if it has. It is not reaped, so that no other process can take its number before the drop.
    pub(crate) fn exit_status(&self) -> Option<String> {
        let flags = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
        match waitid(Id::Pid(self.id()), flags).ok()? {
            WaitStatus::Exited(_, status) => Some(format!("exit status: {status}")),
            WaitStatus::Signaled(_, signal, _) => Some(format!("signal: {signal}")),
            _ => None,
        }
    }

    /// Gives it a moment to exit, and says how it did, with its last words. `None` if it still runs.
    pub(crate) fn await_exit(&self) -> Option<String> {
        let start = Instant::now();
        while !(self.exit_status().is_some() && self.relay.is_finished())
            && start.elapsed() < EXIT_TIMEOUT
        {
            thread::sleep(POLL_INTERVAL);
        }
        let status = self.exit_status()?;
        Some(match self.last_line.lock().as_deref() {
            Ok(line) if !line.is_empty() => format!("{status}, after printing `{line}`"),
            _ => status,
        })
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Both fail only if it is gone already.
        let _ = killpg(self.id(), SIGKILL);
        let _ = self.process.wait();
    }
}

/// Passes a child's standard error on to ours and to the log, and keeps the last line.
fn relay(stderr: ChildStderr, last_line: &Mutex<String>) {
    let (mut stderr, mut bytes) = (BufReader::new(stderr), Vec::new());
    while stderr.by_ref().take(QUOTED_BYTES).read_until(b'\n', &mut bytes).is_ok_and(|it| it > 0) {
        let _ = io::stderr().write_all(&bytes);
        let line = printable(String::from_utf8_lossy(&bytes).trim());
        if let (false, Ok(mut kept)) = (line.is_empty(), last_line.lock()) {
            tracing::debug!("a child prints: {line}");
            *kept = line;
        }
        bytes.clear();
    }
}

/// Text from a plugin, with whatever a terminal would act on spelled out.
pub(crate) fn printable(text: &str) -> String {
    let spelled =
        |it: char| if it.is_control() { it.escape_default().collect() } else { it.to_string() };
    text.chars().map(spelled).collect()
}
