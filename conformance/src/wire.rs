//! All that a case can do to a server. A live server and a stored transcript both implement it.

use std::time::Instant;

use lanewise_protocol::frame::Frame;

use crate::traffic::Channel;

/// Where a connection goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint<'a> {
    /// A fresh session of the manifest's server.
    Server,
    /// The address of the first session, again.
    Again,
    /// A plugin's `connect_url`.
    Url(&'a str),
}

/// Why a connection gave nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WireError {
    /// It could not be opened. The text is a whole sentence that says why.
    #[error("{0}")]
    Unreachable(String),
    /// The deadline passed.
    #[error("the server did not answer in time")]
    Silent,
    /// The server closed it.
    #[error("the server closed the connection")]
    Closed(Channel),
    /// The server sent more than any case needs.
    #[error("the server floods the connection")]
    Flood,
}

/// The connections of one case.
pub trait Wire {
    /// Opens a connection. Channels are numbered from 0 in the order that they open.
    fn open(&mut self, endpoint: Endpoint) -> Result<Channel, WireError>;

    /// Sends bytes as they are. If the peer has gone, the next [`Wire::receive`] says so.
    fn send(&mut self, channel: Channel, bytes: &[u8]);

    /// The server's next frame on any of `channels`. Earlier ones go first when several are ready.
    fn receive(
        &mut self,
        channels: &[Channel],
        deadline: Instant,
    ) -> Result<(Channel, Frame), WireError>;

    /// Returns once whatever in the server is ready to run has had time on a processor.
    ///
    /// A case calls this before it says that something stood still, which on a busy machine is
    /// also true of what has merely not had its turn.
    fn let_run(&mut self, _deadline: Instant) {}

    /// Ends the servers that were started, so that the next can have their fixed port or their board.
    fn end_servers(&mut self) {}

    /// Closes a connection.
    fn close(&mut self, channel: Channel);
}
