//! Framing: `$payload#xx`, acknowledgements, escaping and run-length encoding.
//!
//! A sender escapes, then compresses. A receiver therefore calls [`expand_runs`] before [`unescape`].

use memchr::{memchr, memchr2};

const ESCAPE: u8 = b'}';
const ESCAPE_MASK: u8 = 0x20;
const RUN: u8 = b'*';
/// A run's count byte is the number of repeats plus this.
const RUN_BIAS: u8 = 29;

/// The byte that asks a running target to stop.
pub const INTERRUPT: u8 = 0x03;

/// One unit of the byte stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Frame {
    /// `+`.
    Ack,
    /// `-`: the peer wants the last packet again.
    Nack,
    /// [`INTERRUPT`].
    Interrupt,
    /// `$payload#xx`.
    Packet(Packet),
    /// `%payload#xx`, which is never acknowledged.
    Notification(Packet),
    /// A packet over the decoder's limit. It was consumed through its checksum and dropped.
    Oversized,
    /// Bytes that belong to no frame, such as a packet cut short by the next `$`.
    Junk(Vec<u8>),
}

/// A packet as it travelled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packet {
    /// The bytes between `$` and `#`, still escaped and run-length encoded.
    pub payload: Vec<u8>,
    /// The two characters after `#`.
    pub checksum: [u8; 2],
}

impl Packet {
    /// Whether the checksum is hex, and is that of the payload.
    pub fn is_intact(&self) -> bool {
        self.checksum.eq_ignore_ascii_case(&checksum(&self.payload))
    }
}

/// A payload that cannot be decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PayloadError {
    /// The payload ends with `}`.
    #[error("the payload ends in the middle of an escape: `}}` must travel as `}}]`")]
    DanglingEscape,
    /// A `*` has no byte to repeat, or no printable count.
    #[error("the `*` at offset {0} is no valid run: a literal `*` must be escaped")]
    BadRun(usize),
}

/// The two hex digits that follow `payload` on the wire.
pub fn checksum(payload: &[u8]) -> [u8; 2] {
    let sum = payload.iter().fold(0u8, |sum, &byte| sum.wrapping_add(byte));
    [sum >> 4, sum & 0xf].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}

/// Bytes as pairs of hex digits. With no table, the compiler makes this several times as quick as `hex::encode`.
pub fn to_hex(data: &[u8]) -> String {
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 };
    let pairs: Vec<_> = data.iter().map(|byte| [digit(byte >> 4), digit(byte & 0xf)]).collect();
    String::from_utf8(pairs.into_flattened()).expect("hex digits are text")
}

/// Frames a payload that is already escaped.
pub fn encode(payload: &[u8]) -> Vec<u8> {
    [b"$", payload, b"#", &checksum(payload)].concat()
}

/// Escapes binary data or JSON for use in a payload.
pub fn escape(data: &[u8]) -> Vec<u8> {
    let mut escaped = Vec::new();
    escape_onto(&mut escaped, data);
    escaped
}

/// It looks at a block at once, with no branch for each byte, which lets the compiler use vectors.
pub(crate) fn escape_onto(payload: &mut Vec<u8>, mut data: &[u8]) {
    const BLOCK_BYTES: usize = 16;
    let is_special = |byte: u8| (byte == b'#') | (byte == b'$') | (byte == RUN) | (byte == ESCAPE);
    payload.reserve(data.len() + data.len() / 32 + BLOCK_BYTES);
    while let Some(block) = data.first_chunk::<BLOCK_BYTES>() {
        let specials = u128::from_le_bytes(block.map(|byte| is_special(byte).into()));
        payload.extend_from_slice(block);
        if specials == 0 {
            data = &data[BLOCK_BYTES..];
        } else {
            let plain = specials.trailing_zeros() as usize / 8;
            payload.truncate(payload.len() - BLOCK_BYTES + plain);
            payload.extend([ESCAPE, block[plain] ^ ESCAPE_MASK]);
            data = &data[plain + 1..];
        }
    }
    for &byte in data {
        match is_special(byte) {
            true => payload.extend([ESCAPE, byte ^ ESCAPE_MASK]),
            false => payload.push(byte),
        }
    }
}

/// Undoes [`escape`].
pub fn unescape(mut payload: &[u8]) -> Result<Vec<u8>, PayloadError> {
    let mut data = Vec::with_capacity(payload.len());
    while let Some(at) = memchr(ESCAPE, payload) {
        data.extend_from_slice(&payload[..at]);
        data.push(payload.get(at + 1).ok_or(PayloadError::DanglingEscape)? ^ ESCAPE_MASK);
        payload = &payload[at + 2..];
    }
    data.extend_from_slice(payload);
    Ok(data)
}

/// Expands run-length encoding. A run repeats the last wire byte, as GDB reads it.
pub fn expand_runs(payload: &[u8]) -> Result<Vec<u8>, PayloadError> {
    let mut expanded = Vec::with_capacity(payload.len());
    let mut start = 0;
    while let Some(at) = memchr(RUN, &payload[start..]).map(|offset| start + offset) {
        expanded.extend_from_slice(&payload[start..at]);
        let (Some(&byte), Some(&count @ b' '..=b'~')) = (expanded.last(), payload.get(at + 1))
        else {
            return Err(PayloadError::BadRun(at));
        };
        expanded.resize(expanded.len() + usize::from(count - RUN_BIAS), byte);
        start = at + 2;
    }
    expanded.extend_from_slice(&payload[start..]);
    Ok(expanded)
}

/// How many bytes the runs in a payload stand for, without expanding them.
pub fn run_growth(payload: &[u8]) -> usize {
    let counts = memchr::memchr_iter(RUN, payload).filter_map(|at| payload.get(at + 1));
    counts.map(|count| usize::from(count.saturating_sub(RUN_BIAS))).sum()
}

/// Splits a byte stream into frames, in bounded memory.
#[derive(Debug)]
pub struct Decoder {
    limit: usize,
    /// `$` or `%`, while inside a frame.
    opener: Option<u8>,
    payload: Vec<u8>,
    oversized: bool,
    /// The checksum characters so far, once `#` has been seen.
    trailer: Option<Vec<u8>>,
}

impl Decoder {
    /// A decoder that drops payloads longer than `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self { limit, opener: None, payload: Vec::new(), oversized: false, trailer: None }
    }

    /// Whether the bytes so far end inside a frame.
    #[deprecated(note = "nothing depends on where a read ends: feed the decoder more bytes")]
    pub fn is_mid_frame(&self) -> bool {
        self.opener.is_some()
    }

    /// Takes the next bytes of the stream, and returns the frames that they complete.
    pub fn feed(&mut self, mut bytes: &[u8]) -> Vec<Frame> {
        let mut frames = Vec::new();
        while let Some(&byte) = bytes.first() {
            let mut used = 1;
            match (self.opener, &mut self.trailer, byte) {
                (_, _, b'$') | (None, _, b'%') => {
                    frames.extend(self.abandon());
                    self.opener = Some(byte);
                }
                (None, _, b'+') => frames.push(Frame::Ack),
                (None, _, b'-') => frames.push(Frame::Nack),
                (None, _, INTERRUPT) => frames.push(Frame::Interrupt),
                (None, _, _) => match frames.last_mut() {
                    Some(Frame::Junk(junk)) => junk.push(byte),
                    _ => frames.push(Frame::Junk(vec![byte])),
                },
                (Some(_), None, b'#') => self.trailer = Some(Vec::new()),
                (Some(_), None, _) => {
                    used = memchr2(b'#', b'$', bytes).unwrap_or(bytes.len());
                    self.oversized |= self.payload.len() + used > self.limit;
                    if !self.oversized {
                        self.payload.extend_from_slice(&bytes[..used]);
                    }
                }
                (Some(opener), Some(trailer), _) => match trailer[..] {
                    [first] => frames.push(self.finish(opener, [first, byte])),
                    _ => trailer.push(byte),
                },
            }
            bytes = &bytes[used..];
        }
        frames
    }

    fn reset(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.limit))
    }

    fn finish(&mut self, opener: u8, checksum: [u8; 2]) -> Frame {
        let Self { payload, oversized, .. } = self.reset();
        match (oversized, opener) {
            (true, _) => Frame::Oversized,
            (false, b'$') => Frame::Packet(Packet { payload, checksum }),
            (false, _) => Frame::Notification(Packet { payload, checksum }),
        }
    }

    /// Gives up the unfinished frame, if there is one.
    fn abandon(&mut self) -> Option<Frame> {
        let Self { opener, payload, trailer, .. } = self.reset();
        let mut junk = vec![opener?];
        junk.extend(payload);
        if let Some(trailer) = trailer {
            junk.push(b'#');
            junk.extend(trailer);
        }
        Some(Frame::Junk(junk))
    }
}
