//! Finds the URLs that a plugin offers, without trusting the rest of its JSON.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::stop::StopReply;
use crate::traffic::{Event, pattern};

/// A `connect_url` in a decoded payload.
pub(super) struct Offer {
    pub(super) url: String,
    /// Where its JSON string lies, quotes included.
    span: Range<usize>,
    /// It is in a stop reply, which carries JSON in hex.
    in_hex: bool,
}

impl Offer {
    pub(super) fn replace(&self, data: &mut Vec<u8>, url: &str) {
        let string = serde_json::Value::from(url).to_string();
        let text = if self.in_hex { hex::encode(string) } else { string };
        data.splice(self.span.clone(), text.into_bytes());
    }
}

/// Whether this is a packet that holds a `connect_url`.
pub(crate) fn offers_connection(event: &Event) -> bool {
    super::payload::data(event).is_some_and(|data| !offers(&data).is_empty())
}

/// The offers in a server's packet, in order.
pub(super) fn offers(data: &[u8]) -> Vec<Offer> {
    match StopReply::parse(data) {
        None if matches!(data, [b'[' | b'{', ..]) => in_json(data).collect(),
        None => Vec::new(),
        Some(stop) => {
            let offers = stop.actions().flat_map(|(_, key)| {
                let json = hex::decode(&key.value).unwrap_or_default();
                let doubled = |at: usize| key.offset + 2 * at;
                let in_hex = |it: Offer| Offer {
                    span: doubled(it.span.start)..doubled(it.span.end),
                    in_hex: true,
                    ..it
                };
                in_json(&json).map(in_hex).collect::<Vec<_>>()
            });
            offers.collect()
        }
    }
}

fn in_json(json: &[u8]) -> impl Iterator<Item = Offer> {
    static URL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#""connect_url"\s*:\s*("(?:[^"\\]|\\.)*")"#));
    URL.captures_iter(json).filter_map(|found| {
        let string = found.get(1)?;
        let url = serde_json::from_slice(string.as_bytes()).ok()?;
        Some(Offer { url, span: string.range(), in_hex: false })
    })
}
