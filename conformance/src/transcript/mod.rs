//! Whole sessions as readable text: recorded, replayed, and stored in reports.

mod client;
mod connect_url;
mod difference;
mod file;
mod generalise;
mod golden;
mod literal;
mod pattern;
mod payload;
mod play;
mod portable;
mod program;
mod recording;
mod relay;
mod syntax;

use lanewise_protocol::frame::{self, Frame};

use crate::traffic::{Act, Channel, Event, Side};
pub(crate) use connect_url::offers_connection;
pub use difference::Difference;
pub(crate) use file::write;
pub use file::{FileError, MAX_BYTES, read};
pub use golden::Golden;
use pattern::{Bindings, Pattern, Value};
use payload::plain_data;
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

impl Transcript {
    /// A transcript from which [`events`](Self::events) gives back every byte.
    pub fn exact(events: &[Event]) -> Self {
        let line = |event| Line::new(event, plain_data(event).map(|data| Pattern::literal(&data)));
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
