//! A reply that is not the recorded one, cut down to the part that a reader needs.

use std::fmt;

use super::Line;
use super::payload::data;
use crate::traffic::{Event, Side, printable};
use crate::wire::WireError;

/// How much is shown before the first byte that differs, and how much in all.
const BEFORE: usize = 50;
const WIDTH: usize = 150;

/// A line that the server did not match. All its text is printable.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The line of the transcript.
    pub line: usize,
    /// The client's latest line on that connection.
    pub request: String,
    /// Each reply that would have done.
    pub expected: Vec<String>,
    /// The reply that came, or why none did.
    pub actual: Result<String, WireError>,
    /// How many events had happened by then.
    pub events: usize,
}

impl Difference {
    /// The server's latest event differs from the last of `lines`, from `offset` on.
    pub(super) fn reply(lines: &[Line], offset: usize, events: &[Event]) -> Self {
        let reply = events.iter().rfind(|event| event.side == Side::Server);
        let (actual, agreed) = match reply.and_then(data).filter(|data| !data.is_empty()) {
            Some(data) => (printable(&data), printable(&data[..offset])),
            None => (reply.map(|it| it.act.to_string()).unwrap_or_default(), String::new()),
        };
        Self::new(lines, &agreed, Ok(window(&actual, agreed.len())), events)
    }

    /// The last of `lines` could not be played.
    pub(super) fn absence(lines: &[Line], error: WireError, events: &[Event]) -> Self {
        Self::new(lines, "", Err(error), events)
    }

    fn new(
        lines: &[Line],
        agreed: &str,
        actual: Result<String, WireError>,
        events: &[Event],
    ) -> Self {
        let line = &lines[lines.len() - 1];
        let is_request = |it: &&Line| (it.channel, it.side) == (line.channel, Side::Client);
        let request = lines.iter().rfind(is_request).unwrap_or(line);
        let mut expected: Vec<_> = line.patterns().map(ToString::to_string).collect();
        for text in &mut expected {
            *text = if text.is_empty() {
                "(empty)".to_owned()
            } else {
                window(text, place_of(agreed, text))
            };
        }
        if expected.is_empty() {
            expected.push(window(&line.body.to_string(), 0));
        }
        let request = window(request.to_string().lines().next().unwrap_or_default(), 0);
        Self { line: line.number, request, expected, actual, events: events.len() }
    }
}

/// Where, in a pattern's text, the part that the reply `agreed` with ends. Placeholders make the lengths differ.
fn place_of(agreed: &str, pattern: &str) -> usize {
    let ending = |length: usize| &agreed[agreed.len().saturating_sub(length)..];
    let found = [agreed.len(), 40, 10, 4]
        .map(ending)
        .into_iter()
        .find_map(|it| Some(pattern.find(it)? + it.len()));
    found.unwrap_or(0)
}

/// The part of an ASCII text around a position.
fn window(text: &str, at: usize) -> String {
    let start = if text.len() <= WIDTH { 0 } else { at.saturating_sub(BEFORE) };
    let end = text.len().min(start + WIDTH);
    let dots = |cut: bool| if cut { "..." } else { "" };
    format!("{}{}{}", dots(start > 0), &text[start..end], dots(end < text.len()))
}

/// A diff: `-` for what was recorded, `+` for what came.
impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "  {}", self.request)?;
        for expected in &self.expected {
            writeln!(f, "-        < {expected}")?;
        }
        match &self.actual {
            Ok(reply) => write!(f, "+        < {reply}"),
            Err(error) => write!(f, "+        ({error})"),
        }
    }
}
