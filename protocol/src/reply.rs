//! Replies, as payloads that are ready to frame.

use serde::Serialize;

use crate::frame::{escape, escape_onto, to_hex};

/// A payload that is ready to frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply(Vec<u8>);

impl Reply {
    /// `OK`.
    pub fn ok() -> Self {
        Self::text("OK")
    }

    /// The empty reply: the packet is not implemented.
    pub fn unsupported() -> Self {
        Self(Vec::new())
    }

    /// `Exx`, with a sentence for a client that asked for error strings.
    pub fn error(code: u8, sentence: Option<&str>) -> Self {
        match sentence {
            Some(sentence) => Self::text(&format!("E{code:02x};{}", hex::encode(sentence))),
            None => Self::text(&format!("E{code:02x}")),
        }
    }

    /// Text, escaped where it must be.
    pub fn text(text: &str) -> Self {
        Self(escape(text.as_bytes()))
    }

    /// Bytes, as pairs of hex digits.
    pub fn hex(data: &[u8]) -> Self {
        Self(to_hex(data).into())
    }

    /// Bytes, escaped, after a plain prefix.
    pub fn binary(prefix: &str, data: &[u8]) -> Self {
        let mut payload = prefix.into();
        escape_onto(&mut payload, data);
        Self(payload)
    }

    /// JSON, escaped.
    pub fn json(value: &impl Serialize) -> Self {
        Self(escape(&serde_json::to_vec(value).expect("replies have string keys")))
    }

    /// `O`: output for the user, which comes before the real reply.
    pub fn output(data: &[u8]) -> Self {
        Self::text(&format!("O{}", hex::encode(data)))
    }

    /// A slice of a `qXfer` document, marked as the last or as having more after it.
    pub fn slice(document: &[u8], offset: usize, length: usize) -> Self {
        let rest = document.get(offset..).unwrap_or_default();
        if rest.len() > length {
            Self::binary("m", &rest[..length])
        } else {
            Self::binary("l", rest)
        }
    }

    /// The bytes between `$` and `#`.
    pub fn payload(&self) -> &[u8] {
        &self.0
    }
}
