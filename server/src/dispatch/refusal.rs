//! Why a request was not carried out, and the reply that says so.

use lanewise_protocol::Reply;
use lanewise_protocol::request::Malformed;

use crate::process::Error;
use crate::transport::MAX_PACKET_BYTES;

pub(crate) type Outcome<T> = Result<T, Refusal>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("this process lacks the ability")]
    Unsupported,
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error("the packet is longer than {MAX_PACKET_BYTES} bytes")]
    Oversized,
    #[error("there is no process")]
    NoProcess,
    #[error("the process is running: interrupt it first")]
    Running,
    #[error(transparent)]
    Process(#[from] Error),
    #[error(transparent)]
    Plugin(Error),
}

impl Refusal {
    pub(super) fn because(reason: impl ToString) -> Self {
        Self::Process(Error::other(reason))
    }

    /// The codes are those of `lldb-server`.
    pub(super) fn reply(&self, with_text: bool) -> Reply {
        let code = match self {
            Self::Unsupported => return Reply::unsupported(),
            Self::Malformed(_) | Self::Oversized => 0x03,
            Self::Process(Error::BadAddress(_)) => 0x08,
            Self::NoProcess | Self::Process(Error::NoSuchThread(_)) => 0x15,
            Self::Running | Self::Process(_) => 0x09,
            Self::Plugin(_) => 0xff,
        };
        Reply::error(code, with_text.then(|| self.to_string()).as_deref())
    }
}

impl From<std::io::Error> for Refusal {
    fn from(error: std::io::Error) -> Self {
        Self::Process(error.into())
    }
}
