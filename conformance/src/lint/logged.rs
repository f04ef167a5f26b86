//! What each reader of a log gives.

use lanewise_protocol::frame::Frame;

use crate::rules::Rule;
use crate::traffic::{Act, Channel, Event, Side};

/// An event of a file. [`Frame::Oversized`] stands for a reply that the file does not show whole.
#[derive(Clone)]
pub(super) struct Logged {
    pub(super) line: usize,
    /// The event's channel is known, not guessed.
    pub(super) certain: bool,
    pub(super) role: Role,
    pub(super) event: Event,
}

/// What is done with an event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Judged,
    /// It is counted, and the rules do not see it: a retry, or the answer to a request that the file lacks.
    Skipped,
    /// The rules see it, and it is not counted: it ends an exchange that has no reply to judge.
    Implied,
}

impl Logged {
    /// An event of a file that has one connection.
    pub(super) fn new(line: usize, side: Side, act: Act) -> Self {
        let event = Event { channel: Channel::HOST, side, act };
        Self { line, certain: true, role: Role::Judged, event }
    }

    pub(super) fn frame(&self) -> Option<&Frame> {
        if let Act::Sent(frame) = &self.event.act { Some(frame) } else { None }
    }

    /// Whether this side sent a packet, whole or not.
    pub(super) fn is_packet_of(&self, side: Side) -> bool {
        self.event.side == side && matches!(self.frame(), Some(Frame::Packet(_) | Frame::Oversized))
    }
}

/// One thing that a log of a single connection shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Entry {
    Sent(Side, Frame),
    /// A reply that is cut short, with as much of it as is shown.
    Cut(Vec<u8>),
    /// A reply that the file ends in, and so may have cut short.
    Last(Vec<u8>),
    /// GDB has waited for `remotetimeout` in vain.
    Timeout,
    /// GDB has stopped waiting for a reply.
    GaveUp,
    /// GDB has thrown away a packet that came while it waited for `+`.
    Discarded,
    /// GDB could not read a packet, because it breaks this rule.
    Unreadable(Rule, String),
    /// GDB calls the reply to a resume invalid.
    Rejected,
}

impl Entry {
    /// A packet whose checksum the log does not show.
    pub(super) fn packet(side: Side, payload: Vec<u8>) -> Self {
        let checksum = lanewise_protocol::frame::checksum(&payload);
        Self::Sent(side, Frame::Packet(lanewise_protocol::frame::Packet { payload, checksum }))
    }
}
