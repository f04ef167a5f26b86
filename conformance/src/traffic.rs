//! What crossed the wire in one session: the only evidence that the harness has.

use std::fmt;
use std::sync::LazyLock;

use lanewise_protocol::frame::{self, Frame, Packet, PayloadError};
use regex::bytes::Regex;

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

impl Event {
    /// A well-formed packet with this payload, which is already escaped.
    pub fn packet(channel: Channel, side: Side, payload: &[u8]) -> Self {
        let packet = Packet { payload: payload.to_vec(), checksum: frame::checksum(payload) };
        Self { channel, side, act: Act::Sent(Frame::Packet(packet)) }
    }

    /// The payload as it travelled, if this event is a packet.
    pub fn payload(&self) -> Option<&[u8]> {
        match &self.act {
            Act::Sent(Frame::Packet(packet)) => Some(&packet.payload),
            _ => None,
        }
    }

    /// Whether this is a bare `+`, which tells a reader nothing.
    pub fn is_ack(&self) -> bool {
        self.act == Act::Sent(Frame::Ack)
    }
}

/// `host`, `device`, `device2` and so on.
impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::HOST => f.pad("host"),
            Self::DEVICE => f.pad("device"),
            Self(number) => f.pad(&format!("device{number}")),
        }
    }
}

impl Side {
    /// The other end.
    #[deprecated(note = "nothing uses it: match on the side instead")]
    pub fn opposite(self) -> Self {
        match self {
            Self::Client => Self::Server,
            Self::Server => Self::Client,
        }
    }
}

/// The way that this end's packets travel: `>` from the client, `<` from the server.
impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Client { ">" } else { "<" })
    }
}

/// One decoded line of bounded length, safe to print on a terminal.
impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:6} {} {}", self.channel, self.side, self.act)
    }
}

impl fmt::Display for Act {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Opened => f.write_str("(opens the connection)"),
            Self::Closed => f.write_str("(closes the connection)"),
            Self::Sent(Frame::Ack) => f.write_str("+"),
            Self::Sent(Frame::Nack) => f.write_str("-"),
            Self::Sent(Frame::Interrupt) => f.write_str("(interrupt)"),
            Self::Sent(Frame::Oversized) => f.write_str("(a packet over the size limit)"),
            Self::Sent(Frame::Junk(bytes)) => write!(f, "(outside a packet) {}", excerpt(bytes)),
            Self::Sent(Frame::Packet(packet)) => f.write_str(&describe(packet)),
            Self::Sent(Frame::Notification(packet)) => write!(f, "%{}", describe(packet)),
        }
    }
}

fn describe(packet: &Packet) -> String {
    let data = decode(&packet.payload).unwrap_or_else(|_| packet.payload.clone());
    let mut line = if data.is_empty() { "(empty)".to_owned() } else { excerpt(&data) };
    if let Some(text) = hex_text(&data) {
        line += &format!("  (\"{}\")", excerpt(&text));
    }
    if !packet.is_intact() {
        line += &format!("  (wrong checksum {})", printable(&packet.checksum));
    }
    line
}

/// The text that a packet carries in hex: program output, a command, an error or a stop's description.
fn hex_text(data: &[u8]) -> Option<Vec<u8>> {
    static CARRIER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:O|qRcmd,|E\w\w;|T.*;description:)([0-9a-fA-F]+)(?:;|$)"));
    hex::decode(CARRIER.captures(data)?.get(1)?.as_bytes()).ok()
}

/// One of this crate's own regular expressions, over bytes: a packet need not be text.
pub(crate) fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?s-u){text}")).expect("a valid pattern")
}

/// What a payload means to a client: runs expanded, then escapes undone.
pub fn decode(payload: &[u8]) -> Result<Vec<u8>, PayloadError> {
    frame::unescape(&frame::expand_runs(payload)?)
}

/// Bytes as printable ASCII, with `\n`, `\\` and `\xNN` for the rest.
pub fn printable(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for &byte in bytes {
        match byte {
            b'"' | b'\'' => text.push(char::from(byte)),
            _ => text.extend(byte.escape_ascii().map(char::from)),
        }
    }
    text
}

/// [`printable`], with the middle of a long text left out: a stop reply has its reason at the end.
pub fn excerpt(bytes: &[u8]) -> String {
    const HEAD: usize = 140;
    const TAIL: usize = 60;
    /// How many of the bytes fit in `width` characters.
    fn fitting<'a>(bytes: impl Iterator<Item = &'a u8>, width: usize) -> usize {
        let used = bytes.scan(0, |used, &byte| {
            *used += if matches!(byte, b'"' | b'\'') { 1 } else { byte.escape_ascii().len() };
            Some(*used)
        });
        used.take_while(|&used| used <= width).count()
    }
    if fitting(bytes.iter(), HEAD + TAIL + 20) == bytes.len() {
        return printable(bytes);
    }
    let (head, rest) = bytes.split_at(fitting(bytes.iter(), HEAD));
    let (hidden, tail) = rest.split_at(rest.len() - fitting(rest.iter().rev(), TAIL));
    format!("{} [{} more bytes] {}", printable(head), hidden.len(), printable(tail))
}
