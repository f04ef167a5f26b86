//! Requests beyond [`Request`](super::Request), whose enums cannot grow without breaking a `match`. New packets go here.

use serde::Deserialize;

use super::Malformed;
use super::fields::{after, bare, json};
use crate::accelerator::SymbolsRequest;

/// A request that [`Request::parse`](super::Request::parse) calls unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extension {
    /// The fork's `jGPUPluginSymbols`.
    Symbols(SymbolsRequest),
    /// The fork's `jGPUGetKernelInfos`.
    KernelInfos,
    /// `jThreadExtendedInfo`. With no thread it asks whether the packet is known.
    ThreadExtendedInfo(Option<u64>),
}

impl Extension {
    /// Parses the bytes between `$` and `#`. `None` is a packet that is unknown here too.
    pub fn parse(payload: &[u8]) -> Result<Option<Self>, Malformed> {
        #[derive(Deserialize)]
        struct OfThread {
            thread: u64,
        }
        let text = String::from_utf8_lossy(payload);
        let (name, rest) = text.split_at(text.find(':').unwrap_or(text.len()));
        Ok(Some(match name {
            "jGPUPluginSymbols" => Self::Symbols(json(after(":", rest)?)?),
            "jGPUGetKernelInfos" => bare(Self::KernelInfos, rest)?,
            "jThreadExtendedInfo" => Self::ThreadExtendedInfo(match after(":", rest)? {
                "" => None,
                body => Some(json::<OfThread>(body)?.thread),
            }),
            _ => return Ok(None),
        }))
    }
}
