//! Whole sessions as readable text: recorded, replayed, and stored in reports.

mod client;
mod connect_url;
mod difference;
mod file;
mod generalise;
mod golden;
mod literal;
mod pattern;
mod play;
mod portable;
mod program;
mod recording;
mod relay;
mod syntax;

use std::io;
use std::path::Path;

use lanewise_protocol::frame::{self, Frame, Packet};

use crate::traffic::{self, Act, Channel, Event, Side};
pub(crate) use connect_url::offers_connection;
pub use difference::Difference;
pub(crate) use file::write;
pub use file::{FileError, MAX_BYTES, read};
use generalise::Generaliser;
pub use golden::Golden;
use pattern::{Bindings, Pattern, Value};
pub use play::{Played, Unbound};
pub use recording::Recording;
pub use relay::Relay;
pub use syntax::SyntaxError;

/// A session, with every connection's packets in the order that they were seen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transcript {
    /// What it is about.
    pub header: Header,
    lines: Vec<Line>,
    closing_comments: Vec<String>,
}

/// The keys at the top of a transcript. A golden needs a profile and a clause.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// One sentence on what the session shows.
    pub title: Option<String>,
    /// The profile under which `certify` runs it.
    pub profile: Option<String>,
    /// The clause that a difference breaks.
    pub clause: Option<String>,
    /// The fixture that the server debugs.
    pub program: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Line {
    /// Its place in the file, or 0 if it has never been in one.
    number: usize,
    /// The comments above it.
    comments: Vec<String>,
    channel: Channel,
    side: Side,
    body: Body,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Body {
    /// A sound packet, decoded. Any one of the patterns will do.
    Packet(Vec<Pattern>),
    /// Anything else, as it travelled.
    Exact(Act),
}

impl Line {
    fn new(event: &Event, pattern: Option<Pattern>) -> Self {
        let body =
            pattern.map_or_else(|| Body::Exact(event.act.clone()), |it| Body::Packet(vec![it]));
        Self { number: 0, comments: Vec::new(), channel: event.channel, side: event.side, body }
    }

    fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        match &self.body {
            Body::Packet(options) => options.iter(),
            Body::Exact(_) => [].iter(),
        }
    }
}

/// The decoded payload of a sound packet.
fn data(event: &Event) -> Option<Vec<u8>> {
    match &event.act {
        Act::Sent(Frame::Packet(packet)) if packet.is_intact() => {
            traffic::decode(&packet.payload).ok()
        }
        _ => None,
    }
}

/// [`data`], if encoding it in the usual way gives the same bytes again.
fn plain_data(event: &Event) -> Option<Vec<u8>> {
    data(event)
        .filter(|data| *event == Event::packet(event.channel, event.side, &frame::escape(data)))
}

/// A frame's bytes. Those of an oversized one are lost.
fn wire_bytes(frame: &Frame) -> Vec<u8> {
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
fn is_output(data: &[u8]) -> bool {
    data.strip_prefix(b"O").is_some_and(|text| hex::decode(text).is_ok())
}

impl Transcript {
    /// A transcript from which [`events`](Self::events) gives back every byte.
    pub fn exact(events: &[Event]) -> Self {
        let line = |event| Line::new(event, plain_data(event).map(|data| Pattern::literal(&data)));
        Self { lines: events.iter().map(line).collect(), ..Self::default() }
    }

    /// A transcript to replay against the same program: volatile values become placeholders.
    pub fn generalised(events: &[Event]) -> Self {
        Self::generalise(&portable::replayable(events), Generaliser::new(None))
    }

    /// A transcript that also outlives a new build of the host's program.
    ///
    /// It keeps all that crossed a device's connection, and of the host's only what drives the device.
    pub fn portable(events: &[Event], program: &Path) -> Result<Self, FileError> {
        let symbols = program::symbols(&read(program)?, events)
            .map_err(|error| FileError::Read(program.to_owned(), io::Error::other(error)))?;
        let events = portable::distil(&portable::replayable(events), &symbols);
        Ok(Self::generalise(&events, Generaliser::new(Some(symbols))))
    }

    fn generalise(events: &[Event], mut generaliser: Generaliser) -> Self {
        let line = |event: &Event| {
            let data = if event.side == Side::Client { plain_data(event) } else { data(event) };
            Line::new(event, data.map(|data| generaliser.pattern(event.channel, event.side, &data)))
        };
        Self { lines: events.iter().map(line).collect(), ..Self::default() }
    }

    /// The fixture that the server is to debug: the header's, or else the manifest's own program.
    pub fn fixture(&self) -> &str {
        self.header.program.as_deref().unwrap_or("plugin")
    }

    /// The session, with each placeholder's recorded value in its place.
    pub fn events(&self) -> Vec<Event> {
        self.numbered_events().into_iter().map(|(_, event)| event).collect()
    }

    /// A reply that lacks a recorded value becomes [`Frame::Oversized`]: it came, but cannot be read.
    pub(crate) fn numbered_events(&self) -> Vec<(usize, Event)> {
        let mut samples = Bindings::new();
        let event = |&Line { number, channel, side, ref body, .. }: &Line| {
            let act = match body {
                Body::Exact(act) => act.clone(),
                Body::Packet(options) => {
                    options[0].bind_samples(&mut samples);
                    let data = options[0].fill(&samples).ok().or_else(|| {
                        let stand_in = |slot: &pattern::Slot| (slot.name.clone(), Value::Number(1));
                        let stand_ins = options[0].slots().map(stand_in).collect();
                        options[0].fill(&stand_ins).ok().filter(|_| side == Side::Client)
                    });
                    let packet =
                        |data: Vec<u8>| Event::packet(channel, side, &frame::escape(&data)).act;
                    data.map_or(Act::Sent(Frame::Oversized), packet)
                }
            };
            (number, Event { channel, side, act })
        };
        self.lines.iter().map(event).collect()
    }
}
