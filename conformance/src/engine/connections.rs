//! A case's connections, at the level of packets. Everything that crosses them is recorded here.

use std::time::{Duration, Instant};

use lanewise_protocol::frame::{self, Decoder, Frame, INTERRUPT};

use super::ending::{Ending, Outcome, describe_reply};
use crate::dialect::{OLD_SPACE_ID, SPACE_ID};
use crate::stop::StopReply;
use crate::traffic::{Act, Channel, Event, Side, excerpt};
use crate::wire::{Endpoint, Wire, WireError};

/// How many frames may come while we wait for one reply.
const MAX_FRAMES_A_REPLY: usize = 4096;
/// How many events one case may have.
const MAX_EVENTS: usize = 200_000;
/// The most that one reply may expand to.
const MAX_REPLY: usize = 16 << 20;

/// What the packets so far have settled about one connection.
#[derive(Default)]
pub(super) struct Connection {
    pub(super) no_ack: bool,
    pub(super) running: bool,
    /// The process has ended, or the connection has.
    pub(super) gone: bool,
    pub(super) thread_suffix: bool,
    /// Its address spaces are listed in the older form, and are read by `qMemRead`.
    pub(super) has_old_spaces: bool,
    /// The reply to `qSupported`.
    pub(super) features: String,
    pub(super) stop: Option<StopReply>,
    /// The scenario answers the next packet itself, with `+` or `-`.
    withholds_ack: bool,
    /// The last request, for messages.
    asked: String,
    sent: Option<Decoder>,
}

impl Connection {
    pub(super) fn supports(&self, feature: &str) -> bool {
        self.features.split(';').any(|it| it.strip_suffix('+') == Some(feature))
    }

    pub(super) fn feature(&self, name: &str) -> Option<&str> {
        let mut values = self.features.split(';').filter_map(|it| it.split_once('='));
        values.find(|it| it.0 == name).map(|it| it.1)
    }

    pub(super) fn stopped_thread(&self) -> Option<u64> {
        self.stop.as_ref()?.thread()
    }

    /// Takes note of a reply that changes how later packets are read, whichever step asked for it.
    /// Returns whether it reported a stop.
    fn learn(&mut self, reply: &[u8]) -> bool {
        let name = self.asked.split([':', ';']).next().unwrap_or_default();
        match name {
            "QStartNoAckMode" => self.no_ack |= reply == b"OK",
            "QThreadSuffixSupported" => self.thread_suffix = reply == b"OK",
            "qSupported" => self.features = String::from_utf8_lossy(reply).into_owned(),
            "jAddressSpacesInfo" => {
                let first = parse_json(reply).unwrap_or_default()[0].clone();
                self.has_old_spaces =
                    first.get(SPACE_ID).is_none() && first.get(OLD_SPACE_ID).is_some();
            }
            _ => {}
        }
        let is_due = std::mem::take(&mut self.running) || matches!(name, "?" | "vRun" | "vAttach");
        let Some(stop) = StopReply::parse(reply).filter(|_| is_due) else { return false };
        (self.gone, self.stop) = (stop.is_exit(), Some(stop));
        true
    }
}

/// What came from the server.
pub(super) enum Heard {
    Ack,
    Nack,
    Closed,
    /// A payload with its runs expanded, still escaped.
    Packet(Vec<u8>),
}

pub(super) struct Connections<'a> {
    wire: &'a mut dyn Wire,
    timeout: Duration,
    events: Vec<Event>,
    all: Vec<Connection>,
    current: Channel,
    /// Each stop, until [`Self::take_stops`] hands it on.
    stops: Vec<StopReply>,
    /// A case of revision 1 is played as it was then, so that its report can be verified.
    is_first_revision: bool,
}

impl<'a> Connections<'a> {
    pub(super) fn new(wire: &'a mut dyn Wire, timeout: Duration, is_first_revision: bool) -> Self {
        let (events, all, stops) = Default::default();
        Self { wire, timeout, events, all, current: Channel::HOST, stops, is_first_revision }
    }

    pub(super) fn is_first_revision(&self) -> bool {
        self.is_first_revision
    }

    pub(super) fn events(&self) -> &[Event] {
        &self.events
    }

    pub(super) fn into_events(self) -> Vec<Event> {
        self.events
    }

    /// Every connection, in the order that they opened.
    pub(super) fn all(&self) -> &[Connection] {
        &self.all
    }

    /// The connection that packets go to.
    pub(super) fn channel(&self) -> Channel {
        self.current
    }

    pub(super) fn current(&self) -> &Connection {
        &self.all[self.current.0]
    }

    /// Makes another connection the current one, and returns the one that was.
    pub(super) fn switch_to(&mut self, channel: Channel) -> Channel {
        std::mem::replace(&mut self.current, channel)
    }

    pub(super) fn take_stops(&mut self) -> Vec<StopReply> {
        std::mem::take(&mut self.stops)
    }

    pub(super) fn open(&mut self, endpoint: Endpoint) -> Outcome<Channel> {
        let channel = self.wire.open(endpoint).map_err(|error| error.to_string())?;
        self.all.push(Connection::default());
        self.events.push(Event { channel, side: Side::Client, act: Act::Opened });
        Ok(channel)
    }

    pub(super) fn close(&mut self) {
        self.wire.close(self.current);
        self.all[self.current.0].gone = true;
        self.events.push(Event { channel: self.current, side: Side::Client, act: Act::Closed });
    }

    pub(super) fn withhold_ack(&mut self) {
        self.all[self.current.0].withholds_ack = true;
    }

    pub(super) fn end_servers(&mut self) {
        self.wire.end_servers();
    }

    pub(super) fn let_run(&mut self) {
        self.wire.let_run(Instant::now() + self.timeout);
    }

    pub(super) fn send_raw(&mut self, bytes: &[u8]) {
        self.send_on(self.current, bytes);
    }

    fn send_on(&mut self, channel: Channel, bytes: &[u8]) {
        self.wire.send(channel, bytes);
        let connection = &mut self.all[channel.0];
        for frame in connection.sent.get_or_insert_with(|| Decoder::new(usize::MAX)).feed(bytes) {
            if let Frame::Packet(packet) = &frame {
                connection.asked = excerpt(&packet.payload);
                connection.running |= packet.is_intact() && is_resume(&packet.payload);
            }
            self.events.push(Event { channel, side: Side::Client, act: Act::Sent(frame) });
        }
    }

    /// Sends a packet. A target that is running is stopped first, as it would not listen.
    pub(super) fn post(&mut self, payload: &[u8]) -> Outcome<()> {
        self.interrupt()?;
        let is_old = self.current().has_old_spaces && !self.is_first_revision;
        let respelt = is_old.then(|| old_space_read(payload)).flatten();
        self.send_raw(&frame::encode(respelt.as_ref().map_or(payload, String::as_bytes)));
        Ok(())
    }

    /// Stops the current target, if it is running.
    pub(super) fn interrupt(&mut self) -> Outcome<()> {
        if self.current().running {
            self.send_raw(&[INTERRUPT]);
            self.next_stop(&[self.current])?;
        }
        Ok(())
    }

    pub(super) fn ask(&mut self, request: impl AsRef<[u8]>) -> Outcome<Vec<u8>> {
        self.post(request.as_ref())?;
        Ok(self.reply_on(&[self.current])?.1)
    }

    pub(super) fn ask_ok(&mut self, request: impl AsRef<[u8]>) -> Outcome<()> {
        let reply = self.ask(&request)?;
        if reply == b"OK" { Ok(()) } else { Err(Ending::wrong_reply(request, "OK", &reply)) }
    }

    pub(super) fn ask_json(&mut self, request: impl AsRef<[u8]>) -> Outcome<serde_json::Value> {
        let reply = self.ask(&request)?;
        parse_json(&reply).ok_or_else(|| Ending::wrong_reply(request, "escaped JSON", &reply))
    }

    /// The answer to a resume on any of `channels`.
    pub(super) fn next_stop(&mut self, channels: &[Channel]) -> Outcome<(Channel, StopReply)> {
        let (channel, reply) = self.reply_on(channels)?;
        let stop = StopReply::parse(&reply).ok_or_else(|| {
            let expected = vec!["a stop reply".to_owned()];
            Ending::mismatch(
                "a resume was not answered by a stop",
                expected,
                describe_reply(&reply),
            )
        })?;
        // Revision 1 acted only on the stops that it had waited for.
        self.stops.extend(self.is_first_revision.then(|| stop.clone()));
        Ok((channel, stop))
    }

    /// The next packet on any of `channels`.
    fn reply_on(&mut self, channels: &[Channel]) -> Outcome<(Channel, Vec<u8>)> {
        let (channel, heard) = self.hear(channels, false)?;
        let asked = &self.all[channel.0].asked;
        match heard {
            Heard::Packet(payload) => Ok((channel, payload)),
            Heard::Closed => {
                Err(format!("the server closed the connection after `{asked}`").into())
            }
            Heard::Ack | Heard::Nack => {
                Err(format!("the server refused `{asked}` with `-`").into())
            }
        }
    }

    /// Waits for something that a step can match. Console output and stray bytes are only recorded.
    pub(super) fn hear(
        &mut self,
        channels: &[Channel],
        with_acks: bool,
    ) -> Outcome<(Channel, Heard)> {
        let deadline = Instant::now() + self.timeout;
        for _ in 0..MAX_FRAMES_A_REPLY.min(MAX_EVENTS.saturating_sub(self.events.len())) {
            let (channel, frame) = match self.wire.receive(channels, deadline) {
                Ok(received) => received,
                Err(WireError::Closed(channel)) => {
                    self.events.push(Event { channel, side: Side::Server, act: Act::Closed });
                    let connection = &mut self.all[channel.0];
                    (connection.gone, connection.running) = (true, false);
                    return Ok((channel, Heard::Closed));
                }
                Err(error) => return Err(self.waiting_failed(channels[0], &error)),
            };
            self.events.push(Event { channel, side: Side::Server, act: Act::Sent(frame.clone()) });
            let heard = match frame {
                Frame::Ack if with_acks => Some(Heard::Ack),
                Frame::Nack => Some(Heard::Nack),
                Frame::Packet(packet) => self.take_packet(channel, &packet.payload)?,
                Frame::Oversized => break,
                _ => None,
            };
            if let Some(heard) = heard {
                return Ok((channel, heard));
            }
        }
        Err(self.waiting_failed(channels[0], &WireError::Flood))
    }

    fn waiting_failed(&self, channel: Channel, error: &WireError) -> Ending {
        format!("{error}, after `{}`", self.all[channel.0].asked).into()
    }

    fn take_packet(&mut self, channel: Channel, payload: &[u8]) -> Outcome<Option<Heard>> {
        let connection = &mut self.all[channel.0];
        if !connection.no_ack && !std::mem::take(&mut connection.withholds_ack) {
            self.send_on(channel, b"+");
        }
        // The rules report a bad run. Taken as it is, it then fails whatever step expected it.
        let payload = frame::expand_runs(payload).unwrap_or_else(|_| payload.to_vec());
        if payload.len() > MAX_REPLY {
            return Err(self.waiting_failed(channel, &WireError::Flood));
        }
        if payload
            .strip_prefix(b"O")
            .is_some_and(|text| !text.is_empty() && hex::decode(text).is_ok())
        {
            return Ok(None);
        }
        let connection = &mut self.all[channel.0];
        if connection.running && payload.starts_with(b"JSON-async:") && !self.is_first_revision {
            return Ok(None);
        }
        if connection.learn(&payload) && !self.is_first_revision {
            self.stops.extend(connection.stop.clone());
        }
        Ok(Some(Heard::Packet(payload)))
    }
}

/// An `m` with an address space, as the older fork's client spells it.
fn old_space_read(request: &[u8]) -> Option<String> {
    let (range, suffix) = str::from_utf8(request.strip_prefix(b"m")?).ok()?.split_once(';')?;
    let (address, length) = range.split_once(',')?;
    let key = |name| fields(suffix.as_bytes()).find(|it| it.0 == name).map(|it| it.1);
    let space = key("address_space").unwrap_or("0".to_owned());
    let thread = key("thread").map(|it| format!("tid:{it};")).unwrap_or_default();
    Some(format!("qMemRead:addr:{address};space:{space};length:{length};{thread}"))
}

fn is_resume(request: &[u8]) -> bool {
    matches!(request, [b'c' | b'C' | b's' | b'S', ..] | b"bc" | b"bs")
        || request.starts_with(b"vCont;")
}

pub(super) fn parse_json(payload: &[u8]) -> Option<serde_json::Value> {
    serde_json::from_slice(&frame::unescape(payload).ok()?).ok()
}

pub(super) fn is_error(reply: &[u8]) -> bool {
    matches!(reply, [b'E', b'.', ..] | [b'E', _, _] | [b'E', _, _, b';', ..])
}

/// The pairs of a `key:value;` reply.
pub(super) fn fields(reply: &[u8]) -> impl Iterator<Item = (String, String)> + use<> {
    crate::stop::keys(reply, 0).into_iter().map(|it| (it.name, it.value))
}
