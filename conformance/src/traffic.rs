//! What crossed the wire in one session: the only evidence that the harness has.

use lanewise_protocol::frame::Frame;

/// One of a session's connections, numbered in the order that they opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Channel(pub usize);

impl Channel {
    /// The connection that the session starts with.
    pub const HOST: Self = Self(0);
    /// The first connection that a plugin asks for.
    pub const DEVICE: Self = Self(1);
}

/// An end of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The debugger.
    Client,
    /// The server or stub.
    Server,
}

/// What one end did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Act {
    /// It opened the connection.
    Opened,
    /// It sent a frame.
    Sent(Frame),
    /// It closed the connection.
    Closed,
}

/// One moment of a session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// Where it happened.
    pub channel: Channel,
    /// Who acted.
    pub side: Side,
    /// What they did.
    pub act: Act,
}
