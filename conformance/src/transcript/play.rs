//! Plays a transcript's client against a server, and compares the replies.

use std::path::Path;
use std::time::{Duration, Instant};

use lanewise_protocol::frame::Frame;

use super::client::Client;
use super::difference::Difference;
use super::generalise::Generaliser;
use super::pattern::{ANY, Bindings, Pattern, Value};
use super::payload::{data, is_output};
use super::{Body, Line, Transcript, program};
use crate::image::Image;
use crate::stop::StopReply;
use crate::traffic::{Act, Channel, Event, Side};
use crate::wire::{Wire, WireError};

/// Looks up the address that a symbol has in the host's program file.
type Symbols<'a> = &'a mut dyn FnMut(&str) -> Option<u64>;

/// What came of playing a transcript.
#[derive(Debug)]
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
#[error("line {line}: `${{{name}}}` has no value: {}", self.reason())]
pub struct Unbound {
    line: usize,
    name: String,
}

impl Unbound {
    fn reason(&self) -> &'static str {
        match self.name.starts_with('&') {
            true => "the program has no such symbol",
            false => "no earlier reply holds it",
        }
    }
}

/// Why play ends early.
enum PlayError {
    Wire(WireError),
    Unbound(String),
}

impl From<WireError> for PlayError {
    fn from(error: WireError) -> Self {
        Self::Wire(error)
    }
}

/// A reply that its line does not allow.
struct Mismatch {
    /// Where it starts to differ.
    offset: usize,
    actual: Body,
}

pub(super) struct Player<'a> {
    client: Client<'a>,
    timeout: Duration,
    symbols: Symbols<'a>,
    /// How far the host's program has moved from the addresses in its file.
    slide: Option<u64>,
    bindings: Bindings,
    generaliser: Generaliser,
    serves_plugins: bool,
}

impl Transcript {
    /// Sends the client's lines, and waits up to `timeout` for each of the server's.
    ///
    /// `program` is the file of what the server debugs, for the transcript's symbols.
    pub fn play(
        &self,
        wire: &mut dyn Wire,
        timeout: Duration,
        program: &Path,
    ) -> Result<Played, Unbound> {
        let image = Image::read(program);
        let symbols = &mut |name: &str| image.as_ref()?.symbol(name);
        Player::new(wire, timeout, symbols).play(self, usize::MAX)
    }
}

impl<'a> Player<'a> {
    pub(super) fn new(wire: &'a mut dyn Wire, timeout: Duration, symbols: Symbols<'a>) -> Self {
        let (slide, bindings, generaliser) = Default::default();
        Self {
            client: Client::new(wire),
            timeout,
            symbols,
            slide,
            bindings,
            generaliser,
            serves_plugins: false,
        }
    }

    /// Passes over what a plugin may add to any stop: `JSON-async` packets before it, and actions in it.
    pub(super) fn serving_plugins(self, serves_plugins: bool) -> Self {
        Self { serves_plugins, ..self }
    }

    /// Plays to the end, or until `enough` replies have differed.
    pub(super) fn play(
        mut self,
        transcript: &Transcript,
        enough: usize,
    ) -> Result<Played, Unbound> {
        let lines = &transcript.lines;
        // An update keeps a portable transcript portable.
        let mut slots = lines.iter().flat_map(Line::patterns).flat_map(Pattern::slots);
        self.generaliser = Generaliser::new(slots.all(|it| it.sample.is_none()).then(<_>::default));
        let (mut differences, mut updated) = (Vec::new(), transcript.clone());
        let mut index = 0;
        while index < lines.len() && differences.len() < enough {
            match self.step(&lines[index..]) {
                Ok(None) => {}
                Ok(Some(Mismatch { offset, actual })) => {
                    differences.push(Difference::reply(
                        &lines[..=index],
                        offset,
                        &self.client.events,
                    ));
                    updated.lines[index].body = actual;
                }
                Err(PlayError::Wire(error)) => {
                    differences.push(Difference::absence(
                        &lines[..=index],
                        error,
                        &self.client.events,
                    ));
                    break;
                }
                Err(PlayError::Unbound(name)) if differences.is_empty() => {
                    return Err(Unbound { line: lines[index].number, name });
                }
                // The reply that should have given the value is among the differences.
                Err(PlayError::Unbound(_)) => break,
            }
            index += 1;
        }
        let updated = (index == lines.len()).then_some(updated);
        Ok(Played { events: self.client.events, differences, updated })
    }

    /// Plays the first of `lines`.
    fn step(&mut self, lines: &[Line]) -> Result<Option<Mismatch>, PlayError> {
        let line = &lines[0];
        if line.body == Body::Exact(Act::Opened) || !self.client.is_open(line.channel) {
            self.client.open(line.channel)?;
        }
        match (&line.body, line.side) {
            // The client acknowledges as the server requires, so one transcript suits both modes.
            (Body::Exact(Act::Opened | Act::Sent(Frame::Ack)), _) => {}
            (Body::Exact(act), Side::Client) => self.client.act(line.channel, act.clone()),
            (Body::Packet(options), Side::Client) => {
                self.resolve_symbols(&lines[..lines.len().min(2)])?;
                let data = options[0]
                    .fill(&self.bindings)
                    .map_err(|name| PlayError::Unbound(name.into()))?;
                self.generaliser.pattern(line.channel, Side::Client, &data);
                self.client.request(line.channel, &data);
            }
            (_, Side::Server) => return Ok(self.expect(line, &lines[1..])?),
        }
        Ok(None)
    }

    fn expect(&mut self, line: &Line, later: &[Line]) -> Result<Option<Mismatch>, WireError> {
        let next = later.iter().find(|it| it.channel == line.channel);
        let nack = Body::Exact(Act::Sent(Frame::Nack));
        let refused = next.is_some_and(|it| it.side == Side::Client && it.body == nack);
        let expects_output = line.patterns().any(Pattern::is_output);
        let skips_output = self.client.is_running(line.channel) && !expects_output;
        let deadline = Instant::now() + self.timeout;
        loop {
            let event = self.client.receive(line.channel, deadline, refused)?;
            match (data(&event), event.act) {
                (_, act) if matches!(&line.body, Body::Exact(due) if *due == act) => {
                    return Ok(None);
                }
                (Some(data), _) if skips_output && is_output(&data) => {}
                (Some(data), _)
                    if self.serves_plugins && skips_output && data.starts_with(b"JSON-async:") => {}
                (Some(data), _) => {
                    let plain = self.serves_plugins.then(|| without_actions(&data)).flatten();
                    // A transcript that has the actions matches the reply as it is.
                    let mut bindings = self.bindings.clone();
                    let is_as_written = line.patterns().any(|it| {
                        it.matches(&data, &mut bindings).is_ok()
                            && it.to_string().contains("-actions:")
                    });
                    return Ok(self.compare(
                        line,
                        plain.as_ref().filter(|_| !is_as_written).unwrap_or(&data),
                    ));
                }
                (None, Act::Closed) => return Err(WireError::Closed(event.channel)),
                (None, act) => return Ok(Some(Mismatch { offset: 0, actual: Body::Exact(act) })),
            }
        }
    }

    fn compare(&mut self, line: &Line, data: &[u8]) -> Option<Mismatch> {
        let mut actual = self.generaliser.pattern(line.channel, Side::Server, data);
        let mut offset = 0;
        for option in line.patterns() {
            offset = offset.max(option.matches(data, &mut self.bindings).err()?);
        }
        line.patterns().for_each(|option| option.salvage(data, &mut self.bindings));
        // The new line has to use the names that the rest of the transcript does.
        for slot in actual.slots_mut() {
            let value = self.generaliser.value_of(&slot.name);
            let known = self.bindings.iter().find(|(_, bound)| Some(*bound) == value);
            slot.name = known.map_or(ANY, |(name, _)| name).to_owned();
        }
        Some(Mismatch { offset, actual: Body::Packet(vec![actual]) })
    }

    /// Binds the symbols of a request and its reply, while the host can still be asked.
    fn resolve_symbols(&mut self, lines: &[Line]) -> Result<(), PlayError> {
        for slot in lines.iter().flat_map(Line::patterns).flat_map(Pattern::slots) {
            let Some(symbol) = slot.name.strip_prefix('&') else { continue };
            let address =
                (self.symbols)(symbol).ok_or_else(|| PlayError::Unbound(slot.name.clone()))?;
            let address = address.wrapping_add(self.slide()?);
            self.bindings.insert(slot.name.clone(), Value::Number(address));
        }
        Ok(())
    }

    /// Asks the host where its program lies. One with no auxiliary vector has not moved it.
    fn slide(&mut self) -> Result<u64, WireError> {
        if self.slide.is_none() && self.client.is_open(Channel::HOST) {
            self.client.request(Channel::HOST, program::AUXV);
            let reply = self.client.receive(Channel::HOST, Instant::now() + self.timeout, false)?;
            let loaded = data(&reply).and_then(|reply| program::entry(&reply));
            let linked = (self.symbols)(program::ENTRY_SYMBOL);
            self.slide = Some(loaded.zip(linked).map_or(0, |(at, due)| at.wrapping_sub(due)));
        }
        Ok(self.slide.unwrap_or(0))
    }
}

/// A stop reply without the keys that carry actions, if it has any.
fn without_actions(data: &[u8]) -> Option<Vec<u8>> {
    let (stop, mut plain) = (StopReply::parse(data)?, data.to_vec());
    let keys: Vec<_> = stop.actions().map(|it| it.1).collect();
    for key in keys.iter().rev() {
        let end = (key.offset + key.value.len() + 1).min(plain.len());
        plain.drain(key.offset.saturating_sub(key.name.len() + 1).min(end)..end);
    }
    (!keys.is_empty()).then_some(plain)
}
