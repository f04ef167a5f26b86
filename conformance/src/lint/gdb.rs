//! Reads the packets out of GDB's two kinds of log.

use std::sync::LazyLock;

use lanewise_protocol::frame::{Decoder, Frame};
use regex::bytes::{Captures, Regex};

use super::logged::Logged;
use crate::traffic::{Act, Channel, Event, Side, pattern};

/// The events of a log. One that holds both kinds of line counts as `set debug remote` output.
pub(super) fn events(log: &[u8]) -> Vec<Logged> {
    let lines = || (1..).zip(log.split(|&byte| byte == b'\n'));
    let mut shown: Vec<_> = lines().filter_map(|(line, text)| Some((line, debug(text)?))).collect();
    if shown.is_empty() {
        shown = serial(lines());
    }
    let mut logged = Vec::new();
    for (line, event) in shown {
        // GDB starts each connection with this packet, and never sends it again.
        if event.side == Side::Client
            && event.payload().is_some_and(|it| it.starts_with(b"qSupported"))
        {
            logged.push(Logged { line, certain: true, event: Event { act: Act::Opened, ..event } });
        }
        logged.push(Logged { line, certain: true, event });
    }
    logged
}

fn sent(side: Side, frame: Frame) -> Event {
    Event { channel: Channel::HOST, side, act: Act::Sent(frame) }
}

/// `set remotelogfile` keeps every byte: `w` starts those that GDB wrote, and `r` those that it read.
fn serial<'a>(lines: impl Iterator<Item = (usize, &'a [u8])>) -> Vec<(usize, Event)> {
    static REMARK: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"<(Timeout: -?\d+ seconds|Eof|Error: [^>]*|Break)>"));
    let (mut written, mut read) = (Decoder::new(usize::MAX), Decoder::new(usize::MAX));
    let mut events = Vec::new();
    for (line, text) in lines {
        let (side, decoder, bytes) = match text {
            [b'w', b' ', bytes @ ..] => (Side::Client, &mut written, bytes),
            [b'r', b' ', bytes @ ..] => (Side::Server, &mut read, bytes),
            _ => continue,
        };
        let frames = decoder.feed(&unescape(&REMARK.replace_all(bytes.trim_ascii_end(), b"")));
        events.extend(frames.into_iter().map(|frame| (line, sent(side, frame))));
    }
    events
}

/// `set debug remote` shows replies with their runs expanded and no checksum, and cuts long packets short.
fn debug(line: &[u8]) -> Option<Event> {
    static PACKET: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?:Sending packet: \$(?<request>[^#]*?)(?:#.*)?|Packet received: ?(?<reply>.*?))",
            r"(?<cut> ?\[\d+ bytes omitted\].*)?$",
        ))
    });
    let packet = |side, text: &[u8]| Event::packet(Channel::HOST, side, &unescape(text));
    let found = PACKET.captures(line)?;
    Some(match (found.name("request"), found.name("cut")) {
        (Some(request), _) => packet(Side::Client, request.as_bytes()),
        (None, Some(_)) => sent(Side::Server, Frame::Oversized),
        (None, None) => packet(Side::Server, &found["reply"]),
    })
}

/// Undoes C's escapes. One log spells other bytes in hex, and the other in octal.
fn unescape(text: &[u8]) -> Vec<u8> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\\(?:x([[:xdigit:]]{2})|([0-3][0-7]{2})|(.))"));
    let byte = |escape: &Captures| {
        let number = |group, radix| {
            u8::from_str_radix(str::from_utf8(escape.get(group)?.as_bytes()).ok()?, radix).ok()
        };
        [number(1, 16).or(number(2, 8)).unwrap_or_else(|| match escape[3][0] {
            b'a' => 0x07,
            b'b' => 0x08,
            b't' => b'\t',
            b'n' => b'\n',
            b'v' => 0x0b,
            b'f' => 0x0c,
            b'r' => b'\r',
            b'e' => 0x1b,
            other => other,
        })]
    };
    ESCAPE.replace_all(text, byte).into_owned()
}
