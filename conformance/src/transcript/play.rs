//! Plays a transcript's client against a server, and compares the replies.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use lanewise_protocol::frame::{self, Frame};

use super::difference::Difference;
use super::generalise::Generaliser;
use super::pattern::{ANY, Bindings, Pattern, Value};
use super::relay::wire_bytes;
use super::{Body, Line, Transcript, connect_url, data, is_output, program};
use crate::traffic::{Act, Channel, Event, Side};
use crate::wire::{Endpoint, Wire, WireError};

/// Looks up the address that a symbol has in the host's program file.
pub type Symbols<'a> = &'a mut dyn FnMut(&str) -> Option<u64>;

/// What came of playing a transcript.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Played {
    /// What crossed the wire.
    pub events: Vec<Event>,
    /// The replies that were not the recorded ones.
    pub differences: Vec<Difference>,
    /// The transcript with the server's replies in their place, if play reached its end.
    pub updated: Option<Transcript>,
}

/// A line that cannot be played, whatever the server does.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: `${{{name}}}` has no value: {}", if name.starts_with('&') { "the program has no such symbol" } else { "no earlier reply holds it" })]
pub struct Unbound {
    line: usize,
    name: String,
}

/// Why play ends early.
enum Halt {
    Wire(WireError),
    Unbound(String),
}

impl From<WireError> for Halt {
    fn from(error: WireError) -> Self {
        Self::Wire(error)
    }
}

struct Player<'a> {
    wire: &'a mut dyn Wire,
    timeout: Duration,
    symbols: Symbols<'a>,
    /// How far the host's program has moved from the addresses in its file.
    slide: Option<u64>,
    bindings: Bindings,
    /// The wire's number for each of the transcript's connections.
    channels: BTreeMap<Channel, Channel>,
    without_acks: BTreeSet<Channel>,
    offered: VecDeque<String>,
    generaliser: Generaliser,
    events: Vec<Event>,
}

impl Transcript {
    /// Sends the client's lines, and waits up to `timeout` for each of the server's.
    pub fn play<'a>(
        &self,
        wire: &'a mut dyn Wire,
        timeout: Duration,
        symbols: Symbols<'a>,
    ) -> Result<Played, Unbound> {
        let sampled = self.patterns().flat_map(Pattern::slots).any(|slot| slot.sample.is_some());
        let mut player = Player {
            wire,
            timeout,
            symbols,
            slide: None,
            bindings: Bindings::new(),
            channels: BTreeMap::new(),
            without_acks: BTreeSet::new(),
            offered: VecDeque::new(),
            generaliser: Generaliser::new((!sampled).then(BTreeMap::new)),
            events: Vec::new(),
        };
        let mut played = Played { updated: Some(self.clone()), ..Played::default() };
        for index in 0..self.lines.len() {
            match player.step(&self.lines[index..]) {
                Ok(None) => {}
                Ok(Some((offset, actual))) => {
                    played.differences.push(Difference::reply(self, index, offset, &player.events));
                    played.updated.iter_mut().for_each(|it| it.lines[index].body = actual.clone());
                }
                Err(Halt::Unbound(name)) if played.differences.is_empty() => {
                    return Err(Unbound { line: self.lines[index].number, name });
                }
                Err(halt) => {
                    if let Halt::Wire(error) = halt {
                        played.differences.push(Difference::absence(
                            self,
                            index,
                            &error,
                            &player.events,
                        ));
                    }
                    played.updated = None;
                    break;
                }
            }
        }
        Ok(Played { events: player.events, ..played })
    }

    fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.lines.iter().flat_map(Line::patterns)
    }
}

impl Player<'_> {
    /// Plays the first line. A reply that differs comes back, with the offset at which it starts to.
    fn step(&mut self, lines: &[Line]) -> Result<Option<(usize, Body)>, Halt> {
        let line = &lines[0];
        if line.body == Body::Exact(Act::Opened) || !self.channels.contains_key(&line.channel) {
            self.open(line.channel)?;
        }
        let channel = self.channels[&line.channel];
        match (&line.body, line.side) {
            // The player acknowledges as the server requires, so one transcript suits both modes.
            (Body::Exact(Act::Opened | Act::Sent(Frame::Ack)), _) => {}
            (Body::Exact(act), Side::Client) => self.act(channel, act.clone()),
            (Body::Packet(options), Side::Client) => {
                self.resolve_symbols(lines.iter().take(2).flat_map(Line::patterns))?;
                let data =
                    options[0].fill(&self.bindings).map_err(|name| Halt::Unbound(name.into()))?;
                self.generaliser.pattern(line.channel, Side::Client, &data);
                self.request(channel, &data);
            }
            (_, Side::Server) => return self.expect(line, &lines[1..]),
        }
        Ok(None)
    }

    fn open(&mut self, named: Channel) -> Result<(), WireError> {
        let url = if named == Channel::HOST { None } else { self.offered.pop_front() };
        let endpoint = match (&url, named) {
            (Some(url), _) => Endpoint::Url(url),
            (None, Channel::HOST) => Endpoint::Server,
            (None, _) => {
                return Err(WireError::Unreachable("no reply has offered a `connect_url`".into()));
            }
        };
        let channel = self.wire.open(endpoint)?;
        self.channels.insert(named, channel);
        self.events.push(Event { channel, side: Side::Client, act: Act::Opened });
        Ok(())
    }

    fn act(&mut self, channel: Channel, act: Act) {
        match &act {
            Act::Sent(frame) => self.wire.send(channel, &wire_bytes(frame)),
            _ => self.wire.close(channel),
        }
        self.events.push(Event { channel, side: Side::Client, act });
    }

    fn request(&mut self, channel: Channel, data: &[u8]) {
        self.act(channel, Event::packet(channel, Side::Client, &frame::escape(data)).act);
    }

    /// The server's next act, other than `+`. A packet is acknowledged unless it is to be `refused`.
    fn receive(
        &mut self,
        channel: Channel,
        deadline: Instant,
        refused: bool,
    ) -> Result<Event, WireError> {
        let event = loop {
            let act = match self.wire.receive(&[channel], deadline) {
                Ok((_, frame)) => Act::Sent(frame),
                Err(WireError::Closed(_)) => Act::Closed,
                Err(error) => return Err(error),
            };
            let event = Event { channel, side: Side::Server, act };
            self.events.push(event.clone());
            if !event.is_ack() {
                break event;
            }
        };
        if event.payload().is_some() && !refused && !self.without_acks.contains(&channel) {
            let requests =
                self.events.iter().filter(|it| (it.channel, it.side) == (channel, Side::Client));
            let request = requests.rev().find_map(Event::payload);
            if request == Some(b"QStartNoAckMode") && event.payload() == Some(b"OK") {
                self.without_acks.insert(channel);
            }
            self.act(channel, Act::Sent(Frame::Ack));
        }
        Ok(event)
    }

    fn expect(&mut self, line: &Line, later: &[Line]) -> Result<Option<(usize, Body)>, Halt> {
        let next = later.iter().find(|it| it.channel == line.channel);
        let refused = next.is_some_and(|it| {
            (it.side, &it.body) == (Side::Client, &Body::Exact(Act::Sent(Frame::Nack)))
        });
        let deadline = Instant::now() + self.timeout;
        loop {
            let event = self.receive(self.channels[&line.channel], deadline, refused)?;
            if line.body == Body::Exact(event.act.clone()) {
                return Ok(None);
            }
            let data = match (data(&event), event.act) {
                (Some(data), _) => data,
                (None, Act::Closed) => return Err(WireError::Closed(event.channel).into()),
                (None, act) => return Ok(Some((0, Body::Exact(act)))),
            };
            let expects_output =
                line.patterns().any(|it| it.to_string().starts_with('O') && it.to_string() != "OK");
            if is_output(&data) && !expects_output && self.is_running(event.channel) {
                continue;
            }
            self.offered.extend(connect_url::offers(&data).into_iter().map(|offer| offer.url));
            return Ok(self.compare(line, &data));
        }
    }

    fn is_running(&self, channel: Channel) -> bool {
        let sent = self.events.iter().filter(|it| (it.channel, it.side) == (channel, Side::Client));
        sent.rev().find_map(Event::payload).is_some_and(super::portable::is_resume)
    }

    fn compare(&mut self, line: &Line, data: &[u8]) -> Option<(usize, Body)> {
        let mut actual = self.generaliser.pattern(line.channel, Side::Server, data);
        let mut furthest = 0;
        for option in line.patterns() {
            furthest = furthest.max(option.matches(data, &mut self.bindings).err()?);
        }
        line.patterns().for_each(|option| option.salvage(data, &mut self.bindings));
        // The new line has to use the names that the rest of the transcript does.
        for slot in actual.slots_mut() {
            let value = self.generaliser.value_of(&slot.name);
            let known = self.bindings.iter().find(|(_, bound)| Some(*bound) == value);
            slot.name = known.map_or(ANY, |(name, _)| name).to_owned();
        }
        Some((furthest, Body::Packet(vec![actual])))
    }

    fn resolve_symbols<'p>(
        &mut self,
        patterns: impl Iterator<Item = &'p Pattern>,
    ) -> Result<(), Halt> {
        for slot in patterns.flat_map(Pattern::slots) {
            if let Some(symbol) =
                slot.name.strip_prefix('&').filter(|_| !self.bindings.contains_key(&slot.name))
            {
                let address =
                    (self.symbols)(symbol).ok_or_else(|| Halt::Unbound(slot.name.clone()))?;
                let address = address.wrapping_add(self.slide()?);
                self.bindings.insert(slot.name.clone(), Value::Number(address));
            }
        }
        Ok(())
    }

    /// Asks the host where its program lies. One with no auxiliary vector has not moved it.
    fn slide(&mut self) -> Result<u64, WireError> {
        if let (None, Some(&host)) = (self.slide, self.channels.get(&Channel::HOST)) {
            self.request(host, program::AUXV);
            let reply = self.receive(host, Instant::now() + self.timeout, false)?;
            let loaded = data(&reply).and_then(|reply| program::entry(&reply));
            let linked = (self.symbols)(program::ENTRY_SYMBOL);
            self.slide =
                Some(loaded.zip(linked).map_or(0, |(loaded, linked)| loaded.wrapping_sub(linked)));
        }
        Ok(self.slide.unwrap_or(0))
    }
}
