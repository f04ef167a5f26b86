//! Byte streams to a debugger, and the packets on them.

mod connection;
mod endpoint;
mod listener;
mod notifier;
mod packets;

pub use connection::Connection;
pub use endpoint::Endpoint;
pub(crate) use listener::Listener;
pub(crate) use notifier::{Notifier, is_readable, is_readable_within, wait_for, wait_with};
pub(crate) use packets::{Incoming, MAX_PACKET_BYTES, PacketStream};
