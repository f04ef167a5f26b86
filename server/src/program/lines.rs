//! The plugin's process, and the lines of JSON that pass to and from it.

use std::io::{ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::Duration;

use super::messages::{FromPlugin, ToPlugin, check_version};
use crate::child::Child;
use crate::process::{Error, Result};
use crate::transport::is_readable_within;

const MAX_LINE_BYTES: usize = 4 << 20;
const READ_BYTES: usize = 64 << 10;
/// The most of a bad line, and of what is wrong with it, that an error quotes.
const QUOTED_CHARACTERS: usize = 200;

pub(super) struct Lines {
    socket: UnixStream,
    /// What has been read, and is not yet a whole line or has not been taken.
    inbox: Vec<u8>,
    child: Child,
}

impl Lines {
    pub(super) fn start(command: Command, timeout: Duration) -> Result<Self> {
        let (child, socket) = Child::spawn_connected(command)?;
        socket.set_write_timeout(Some(timeout))?;
        Ok(Self { socket, inbox: Vec::new(), child })
    }

    pub(super) fn send(&mut self, message: &ToPlugin) -> Result<()> {
        let line = serde_json::to_string(message).map_err(Error::other)? + "\n";
        tracing::trace!("sent {:.1024}", line.trim_end());
        match self.socket.write_all(line.as_bytes()) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                Err(Error::other("it does not read its input"))
            }
            // If it has ended, it may have said why first. The next read finds both.
            Ok(()) | Err(_) => Ok(()),
        }
    }

    /// Reads once, if anything comes within `timeout`. Says whether it did.
    pub(super) fn fill(&mut self, timeout: Duration) -> Result<bool> {
        if !is_readable_within(&self.socket, timeout) {
            return Ok(false);
        }
        let mut buffer = vec![0; READ_BYTES];
        match self.socket.read(&mut buffer) {
            Ok(length @ 1..) => self.inbox.extend(&buffer[..length]),
            _ => {
                return Err(Error::other(
                    self.await_end().unwrap_or("it has closed its output".into()),
                ));
            }
        }
        Ok(true)
    }

    /// Gives the program a moment to end, and says how it did.
    pub(super) fn await_end(&self) -> Option<String> {
        self.child.await_exit().map(|how| format!("it has ended ({how})"))
    }

    /// The next message that has been read. Blank lines are passed over.
    pub(super) fn take(&mut self) -> Result<Option<FromPlugin>> {
        loop {
            let end = self.inbox.iter().position(|&byte| byte == b'\n');
            if end.unwrap_or(self.inbox.len()) > MAX_LINE_BYTES {
                return Err(Error::other(format!(
                    "it printed a line of more than {MAX_LINE_BYTES} bytes"
                )));
            }
            let Some(end) = end else { return Ok(None) };
            let bytes: Vec<_> = self.inbox.drain(..=end).collect();
            let line = String::from_utf8_lossy(bytes.trim_ascii());
            if line.is_empty() {
                continue;
            }
            tracing::trace!("read {line:.1024}");
            check_version(&bytes)?;
            return serde_json::from_slice(&bytes).map(Some).map_err(|error| {
                let problem = if line.starts_with('{') {
                    error.to_string()
                } else {
                    "standard output is only for messages, which are JSON objects".into()
                };
                Error::other(format!(
                    "it printed `{line:.QUOTED_CHARACTERS$}`: {problem:.QUOTED_CHARACTERS$}"
                ))
            });
        }
    }
}

impl AsFd for Lines {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

/// The end of its input tells the program to exit. It has a moment for that, and is then killed.
impl Drop for Lines {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Write);
        self.child.await_exit();
    }
}
