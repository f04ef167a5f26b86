//! Packets on a connection: acknowledgements, retransmission and the size limit.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};

use lanewise_protocol::frame::{self, Decoder, Frame};

use super::Connection;

/// The longest payload that is accepted, and advertised as `PacketSize`.
pub(crate) const MAX_PACKET_BYTES: usize = 1 << 20;
/// The longest that a stub may send. Its list of threads has no other bound.
const MAX_STUB_PACKET_BYTES: usize = 16 << 20;
const READ_BYTES: usize = 16 << 10;
const LOGGED_BYTES: usize = 1024;

/// What the peer sent, once the stream has dealt with its own part.
pub(crate) enum Incoming {
    Packet(Vec<u8>),
    Interrupt,
    /// A packet over the limit, when there is no `-` to refuse it with.
    Oversized,
}

pub(crate) struct PacketStream {
    connection: Connection,
    decoder: Decoder,
    buffer: Vec<u8>,
    frames: VecDeque<Frame>,
    acknowledging: bool,
    last_sent: Vec<u8>,
    /// What marks its lines in the log.
    label: &'static str,
}

impl PacketStream {
    pub(crate) fn new(connection: Connection) -> Self {
        Self {
            connection,
            decoder: Decoder::new(MAX_PACKET_BYTES),
            buffer: vec![0; READ_BYTES],
            frames: VecDeque::new(),
            acknowledging: true,
            last_sent: Vec::new(),
            label: "",
        }
    }

    /// One on which the server is the client.
    pub(crate) fn to_stub(connection: Connection) -> Self {
        Self {
            decoder: Decoder::new(MAX_STUB_PACKET_BYTES),
            label: "stub: ",
            ..Self::new(connection)
        }
    }

    pub(crate) fn stop_acknowledging(&mut self) {
        self.acknowledging = false;
    }

    /// Reads once. A closed connection is an error.
    pub(crate) fn fill(&mut self) -> io::Result<()> {
        match self.connection.input.read(&mut self.buffer)? {
            0 => return Err(ErrorKind::UnexpectedEof.into()),
            length => self.frames.extend(self.decoder.feed(&self.buffer[..length])),
        }
        Ok(())
    }

    /// The next thing that was read and needs an answer.
    pub(crate) fn take(&mut self) -> io::Result<Option<Incoming>> {
        while let Some(frame) = self.frames.pop_front() {
            let output = &mut self.connection.output;
            match frame {
                Frame::Packet(packet) if self.acknowledging && !packet.is_intact() => {
                    output.write_all(b"-")?
                }
                Frame::Packet(packet) => {
                    if self.acknowledging {
                        output.write_all(b"+")?;
                    }
                    log(self.label, "read", &packet.payload);
                    return Ok(Some(Incoming::Packet(packet.payload)));
                }
                Frame::Oversized if self.acknowledging => output.write_all(b"-")?,
                Frame::Oversized => return Ok(Some(Incoming::Oversized)),
                Frame::Interrupt => {
                    log(self.label, "read", &[frame::INTERRUPT]);
                    return Ok(Some(Incoming::Interrupt));
                }
                Frame::Nack if self.acknowledging => output.write_all(&self.last_sent)?,
                Frame::Nack | Frame::Ack | Frame::Notification(_) | Frame::Junk(_) => {}
            }
        }
        Ok(None)
    }

    pub(crate) fn send(&mut self, payload: &[u8]) -> io::Result<()> {
        log(self.label, "sent", payload);
        self.last_sent = frame::encode(payload);
        self.connection.output.write_all(&self.last_sent)
    }
}

impl AsFd for PacketStream {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.connection.input.as_fd()
    }
}

fn log(label: &str, verb: &str, payload: &[u8]) {
    tracing::trace!("{label}{verb} {}", payload[..payload.len().min(LOGGED_BYTES)].escape_ascii());
}
