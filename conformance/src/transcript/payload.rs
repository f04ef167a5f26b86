//! The bytes of events.

use lanewise_protocol::frame::{self, Frame, Packet};

use crate::traffic::{self, Act, Event};

/// The decoded payload of a sound packet.
pub(super) fn data(event: &Event) -> Option<Vec<u8>> {
    match &event.act {
        Act::Sent(Frame::Packet(packet)) if packet.is_intact() => {
            traffic::decode(&packet.payload).ok()
        }
        _ => None,
    }
}

/// [`data`], if encoding it in the usual way gives the same bytes again.
pub(super) fn plain_data(event: &Event) -> Option<Vec<u8>> {
    data(event)
        .filter(|data| *event == Event::packet(event.channel, event.side, &frame::escape(data)))
}

/// A frame's bytes. Those of an oversized one are lost.
pub(super) fn wire_bytes(frame: &Frame) -> Vec<u8> {
    let framed = |start: &[u8], it: &Packet| [start, &it.payload, b"#", &it.checksum].concat();
    match frame {
        Frame::Ack => b"+".to_vec(),
        Frame::Nack => b"-".to_vec(),
        Frame::Interrupt => vec![frame::INTERRUPT],
        Frame::Packet(packet) => framed(b"$", packet),
        Frame::Notification(packet) => framed(b"%", packet),
        Frame::Oversized => Vec::new(),
        Frame::Junk(junk) => junk.clone(),
    }
}

/// Whether this is a program's output, which servers cut into packets as it happens to arrive.
pub(super) fn is_output(data: &[u8]) -> bool {
    data.strip_prefix(b"O").is_some_and(|text| hex::decode(text).is_ok())
}
