//! How a process or a plugin refuses a request.

/// The result of a request to a process or a plugin.
pub type Result<T> = std::result::Result<T, Error>;

/// A refusal. The client gets an `E` reply, with this text if it asked for error strings.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The thread has exited, or never existed.
    #[error("there is no thread {:#x}", .0.0)]
    NoSuchThread(super::ThreadId),
    /// Nothing is mapped at this address.
    #[error("there is no memory at {0:#x}")]
    BadAddress(u64),
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// Anything else, as a sentence.
    #[error("{0}")]
    Other(String),
}

impl From<nix::Error> for Error {
    fn from(errno: nix::Error) -> Self {
        Self::Io(errno.into())
    }
}

#[cfg(feature = "lanewise-simulator")]
impl From<lanewise_simulator::Error> for Error {
    fn from(error: lanewise_simulator::Error) -> Self {
        Self::other(error)
    }
}

#[cfg(feature = "gimli")]
impl From<gimli::Error> for Error {
    fn from(error: gimli::Error) -> Self {
        Self::other(format!("the debug info cannot be read: {error}"))
    }
}

/// A refusal is an error reply, never the end of the session.
#[cfg(feature = "gdbstub")]
impl From<Error> for gdbstub::target::TargetError<Error> {
    fn from(_: Error) -> Self {
        Self::NonFatal
    }
}

impl Error {
    /// A refusal with this text.
    pub fn other(reason: impl ToString) -> Self {
        Self::Other(reason.to_string())
    }
}
