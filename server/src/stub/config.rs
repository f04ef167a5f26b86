//! Where a stub is, and what it cannot say about itself.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use super::file::require;
use crate::process::{Error, Result};

/// A plugin file gives it, and so does a plugin program's `stub` message.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    /// What starts the stub, unless it already listens at `socket` or `port`.
    pub(super) command: Option<Vec<String>>,
    pub(super) socket: Option<PathBuf>,
    pub(super) port: Option<u16>,
    pub(super) program: Option<PathBuf>,
    pub(super) triple: String,
    #[serde(default)]
    pub(super) big_endian: bool,
    pub(super) target_xml: Option<PathBuf>,
    #[serde(default)]
    pub(super) interrupt: Interrupt,
    pub(super) watchpoints: Option<Timing>,
}

/// How the stub is asked to stop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Interrupt {
    /// By the protocol's own byte.
    #[default]
    Byte,
    /// By `SIGINT`, for a stub that does not read its connection while it runs.
    Signal,
}

/// When the stub's watchpoints stop a thread.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Timing {
    Before,
    After,
}

/// The circumstances in which a stub is started.
pub(crate) struct Context<'a> {
    /// Where its command runs.
    pub(crate) folder: &'a Path,
    /// How long it may take to start listening, and to answer.
    pub(crate) timeout: Duration,
    pub(crate) host_pid: Option<u32>,
    /// What the command's `{host_socket}` becomes.
    pub(crate) host_socket: Option<&'a Path>,
}

impl Config {
    /// Checks it, and makes its paths absolute, from `folder`.
    pub(crate) fn settle(&mut self, folder: &Path) -> Result<()> {
        require("triple", Some(&self.triple))?;
        match (&self.command, &self.socket, self.port) {
            (Some(command), None, None) => require("command", command.first())?,
            (None, Some(_), None) | (None, None, Some(_))
                if self.interrupt == Interrupt::Signal =>
            {
                return Err(Error::other(
                    "`interrupt: signal` needs a `command`, to know whom to signal",
                ));
            }
            (None, Some(_), None) | (None, None, Some(_)) => {}
            _ => return Err(Error::other("give exactly one of `command`, `socket` and `port`")),
        }
        if self.program.is_none() && self.mentions("{program}") {
            return Err(Error::other("`command` uses {program}, but there is no `program`"));
        }
        if self.mentions("{socket}") && self.mentions("{port}") {
            return Err(Error::other("`command` may use {socket} or {port}, but not both"));
        }
        self.socket = self.socket.take().map(|socket| folder.join(socket));
        for file in [&mut self.program, &mut self.target_xml].into_iter().flatten() {
            let missing = |error| Error::other(format!("cannot find {}: {error}", file.display()));
            *file = folder.join(&file).canonicalize().map_err(missing)?;
        }
        Ok(())
    }

    pub(super) fn mentions(&self, placeholder: &str) -> bool {
        self.command.iter().flatten().any(|word| word.contains(placeholder))
    }
}
