//! A case's connections, at the level of packets. Everything that crosses them is recorded here.

use std::time::{Duration, Instant};

use lanewise_protocol::frame::{self, Decoder, Frame};

use super::facts::FactBook;
use super::halt::{Blame, Halt, Outcome, clause};
use super::plugin::Plugins;
use super::registers::Register;
use super::stop::Stop;
use crate::traffic::{Act, Channel, Event, Side, excerpt};
use crate::wire::{Endpoint, Wire, WireError};

/// How many frames may come while we wait for one reply.
const MAX_FRAMES_A_REPLY: usize = 4096;
/// How many events one case may have.
const MAX_EVENTS: usize = 200_000;
/// The most that one reply may expand to.
const MAX_REPLY: usize = 16 << 20;

/// What the debugger knows about the other end of one connection.
#[derive(Default)]
pub(crate) struct Peer {
    pub(super) no_ack: bool,
    /// The scenario answers the next packet itself, with `+` or `-`.
    pub(super) withholds_ack: bool,
    pub(super) running: bool,
    /// The process has ended, or the connection has.
    pub(super) gone: bool,
    pub(super) thread_suffix: bool,
    pub(super) features: String,
    pub(super) stop: Option<Stop>,
    pub(super) registers: Option<Vec<Register>>,
    pub(super) big_endian: Option<bool>,
    /// The reply to `vCont?`.
    pub(super) resumes: Option<Vec<u8>>,
    /// The register in which a lane last showed its tag.
    pub(super) tag_register: Option<usize>,
    pub(super) settings: Option<serde_json::Value>,
    /// The last request, for messages.
    asked: String,
    sent: Option<Decoder>,
}

impl Peer {
    /// Takes note of a reply that changes how later packets are read, whichever step asked for it.
    fn learn(&mut self, reply: &[u8]) {
        match self.asked.split(':').next() {
            Some("QStartNoAckMode") => self.no_ack |= reply == b"OK",
            Some("QThreadSuffixSupported") => self.thread_suffix = reply == b"OK",
            Some("qSupported") => self.features = String::from_utf8_lossy(reply).into_owned(),
            _ => {}
        }
        if std::mem::take(&mut self.running) || self.asked == "?" {
            self.stop = Stop::parse(reply).or(self.stop.take());
            self.gone = self.stop.as_ref().is_some_and(Stop::is_exit);
        }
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

impl Heard {
    /// The value of a scenario's variable `heard`.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Ack => "ack",
            Self::Nack => "nack",
            Self::Closed => "closed",
            Self::Packet(_) => "packet",
        }
    }
}

pub(crate) struct Session<'a> {
    wire: &'a mut dyn Wire,
    timeout: Duration,
    pub(super) facts: FactBook<'a>,
    pub(super) events: Vec<Event>,
    pub(super) peers: Vec<Peer>,
    pub(super) current: Channel,
    pub(super) host: Option<Channel>,
    pub(super) device: Option<Channel>,
    pub(super) plugins: Plugins,
    /// How far the host program lies from its file addresses, once known.
    pub(super) host_slide: Option<u64>,
    /// The device's libraries, until its next stop for them.
    pub(super) libraries: Option<Vec<super::modules::Library>>,
}

impl<'a> Session<'a> {
    pub(super) fn new(wire: &'a mut dyn Wire, facts: FactBook<'a>, timeout: Duration) -> Self {
        Self {
            wire,
            timeout,
            facts,
            events: Vec::new(),
            peers: Vec::new(),
            current: Channel::HOST,
            host: None,
            device: None,
            plugins: Plugins::default(),
            host_slide: None,
            libraries: None,
        }
    }

    pub(super) fn peer(&mut self) -> &mut Peer {
        &mut self.peers[self.current.0]
    }

    /// Does something on another connection, and comes back.
    pub(super) fn on<T>(&mut self, channel: Channel, act: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.current, channel);
        let result = act(self);
        self.current = before;
        result
    }

    pub(super) fn channel_named(&self, name: &str) -> Outcome<Channel> {
        match name {
            "host" => self.host.ok_or(Halt::NotApplicable("a bare stub has no host".to_owned())),
            _ => self.device.ok_or("no device has connected yet".into()),
        }
    }

    pub(super) fn open(&mut self, endpoint: Endpoint) -> Outcome<Channel> {
        let channel = self.wire.open(endpoint).map_err(|error| error.to_string())?;
        self.peers.push(Peer::default());
        self.events.push(Event { channel, side: Side::Client, act: Act::Opened });
        Ok(channel)
    }

    pub(super) fn close(&mut self) {
        self.wire.close(self.current);
        self.peer().gone = true;
        self.events.push(Event { channel: self.current, side: Side::Client, act: Act::Closed });
    }

    pub(super) fn send_raw(&mut self, bytes: &[u8]) {
        let channel = self.current;
        self.wire.send(channel, bytes);
        for frame in self.peer().sent.get_or_insert_with(|| Decoder::new(usize::MAX)).feed(bytes) {
            if let Frame::Packet(packet) = &frame {
                let peer = self.peer();
                peer.asked = excerpt(&packet.payload);
                peer.running |= packet.is_intact() && is_resume(&packet.payload);
            }
            self.events.push(Event { channel, side: Side::Client, act: Act::Sent(frame) });
        }
    }

    /// Sends a packet. A target that is running is stopped first, as it would not listen.
    pub(super) fn post(&mut self, payload: &[u8]) -> Outcome<()> {
        self.halt()?;
        self.send_raw(&frame::encode(payload));
        Ok(())
    }

    pub(super) fn ask(&mut self, request: impl AsRef<[u8]>) -> Outcome<Vec<u8>> {
        self.post(request.as_ref())?;
        Ok(self.reply_on(&[self.current])?.1)
    }

    pub(super) fn ask_ok(&mut self, request: impl AsRef<[u8]>) -> Outcome<()> {
        let reply = self.ask(&request)?;
        if reply == b"OK" { Ok(()) } else { Err(Halt::wrong_reply(request, "OK", &reply)) }
    }

    pub(super) fn ask_json(&mut self, request: impl AsRef<[u8]>) -> Outcome<serde_json::Value> {
        let reply = self.ask(&request)?;
        parse_json(&reply).ok_or_else(|| Halt::wrong_reply(request, "escaped JSON", &reply))
    }

    /// The next packet on any of `channels`.
    pub(super) fn reply_on(&mut self, channels: &[Channel]) -> Outcome<(Channel, Vec<u8>)> {
        let (channel, heard) = self.hear(channels, false)?;
        let asked = &self.peers[channel.0].asked;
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
                    let peer = &mut self.peers[channel.0];
                    (peer.gone, peer.running) = (true, false);
                    return Ok((channel, Heard::Closed));
                }
                Err(error) => return Err(self.waiting_failed(channels, &error)),
            };
            self.events.push(Event { channel, side: Side::Server, act: Act::Sent(frame.clone()) });
            let heard = match frame {
                Frame::Ack if with_acks => Some(Heard::Ack),
                Frame::Nack => Some(Heard::Nack),
                Frame::Packet(packet) => self.on(channel, |it| it.take_packet(&packet.payload))?,
                Frame::Oversized => break,
                _ => None,
            };
            if let Some(heard) = heard {
                return Ok((channel, heard));
            }
        }
        Err(self.waiting_failed(channels, &WireError::Flood))
    }

    fn waiting_failed(&self, channels: &[Channel], error: &WireError) -> Halt {
        format!("{error}, after `{}`", self.peers[channels[0].0].asked).into()
    }

    fn take_packet(&mut self, payload: &[u8]) -> Outcome<Option<Heard>> {
        if !self.peer().no_ack && !std::mem::take(&mut self.peer().withholds_ack) {
            self.send_raw(b"+");
        }
        // The rules report a bad run. Taken as it is, it then fails whatever step expected it.
        let payload = frame::expand_runs(payload).unwrap_or_else(|_| payload.to_vec());
        if payload.len() > MAX_REPLY {
            return Err(self.waiting_failed(&[self.current], &WireError::Flood));
        }
        if payload
            .strip_prefix(b"O")
            .is_some_and(|text| !text.is_empty() && hex::decode(text).is_ok())
        {
            return Ok(None);
        }
        self.peer().learn(&payload);
        Ok(Some(Heard::Packet(payload)))
    }

    /// Opens a session of the manifest's server, and makes it the current one.
    pub(super) fn connect(&mut self, endpoint: Endpoint) -> Outcome<()> {
        self.current = self.open(endpoint).blame(clause::CONNECTS)?;
        let bare = self.facts.manifest()["bare"] == true;
        (self.host, self.device) =
            if bare { (None, Some(self.current)) } else { (Some(self.current), None) };
        (self.plugins, self.host_slide, self.libraries) = Default::default();
        Ok(())
    }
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

pub(super) fn parse_hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok()
}

/// The pairs of a `key:value;` reply.
pub(super) fn fields(text: &[u8]) -> Vec<(String, String)> {
    let text = String::from_utf8_lossy(text);
    let pairs = text
        .split(';')
        .filter(|it| !it.is_empty())
        .map(|it| it.split_once(':').unwrap_or((it, "")));
    pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}
