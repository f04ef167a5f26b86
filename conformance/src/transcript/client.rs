//! The debugger's end of a replayed session: its connections, and their acknowledgements.

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use lanewise_protocol::frame::{self, Frame};

use super::connect_url;
use super::payload::{data, wire_bytes};
use super::portable::is_resume;
use crate::traffic::{Act, Channel, Event, Side};
use crate::wire::{Endpoint, Wire, WireError};

/// More frames than this before one reply are a flood. A program's output counts.
const MAX_FRAMES_A_REPLY: usize = 100_000;

struct Connection {
    /// The wire's number for it, which may not be the transcript's.
    channel: Channel,
    acknowledges: bool,
    request: Vec<u8>,
}

/// Its methods take the transcript's numbers for connections.
pub(super) struct Client<'a> {
    wire: &'a mut dyn Wire,
    connections: BTreeMap<Channel, Connection>,
    /// The `connect_url`s that no connection has used yet.
    offered: VecDeque<String>,
    frames_left: usize,
    pub(super) events: Vec<Event>,
}

impl<'a> Client<'a> {
    pub(super) fn new(wire: &'a mut dyn Wire) -> Self {
        let (connections, offered, events) = Default::default();
        Self { wire, connections, offered, frames_left: MAX_FRAMES_A_REPLY, events }
    }

    pub(super) fn is_open(&self, named: Channel) -> bool {
        self.connections.contains_key(&named)
    }

    pub(super) fn is_running(&self, named: Channel) -> bool {
        is_resume(&self.connections[&named].request)
    }

    pub(super) fn open(&mut self, named: Channel) -> Result<(), WireError> {
        let channel = if named == Channel::HOST {
            self.wire.open(Endpoint::Server)?
        } else {
            let unoffered =
                || WireError::Unreachable("no reply has offered a `connect_url`".into());
            self.wire.open(Endpoint::Url(&self.offered.pop_front().ok_or_else(unoffered)?))?
        };
        self.connections.insert(named, Connection { channel, acknowledges: true, request: vec![] });
        self.events.push(Event { channel, side: Side::Client, act: Act::Opened });
        Ok(())
    }

    pub(super) fn act(&mut self, named: Channel, act: Act) {
        let connection = self.connections.get_mut(&named).expect("a line opens its connection");
        let event = Event { channel: connection.channel, side: Side::Client, act };
        match &event.act {
            Act::Sent(frame) => self.wire.send(event.channel, &wire_bytes(frame)),
            _ => self.wire.close(event.channel),
        }
        if let Some(request) = event.payload() {
            (connection.request, self.frames_left) = (request.to_vec(), MAX_FRAMES_A_REPLY);
        }
        self.events.push(event);
    }

    pub(super) fn request(&mut self, named: Channel, data: &[u8]) {
        self.act(named, Event::packet(named, Side::Client, &frame::escape(data)).act);
    }

    /// The server's next act, other than `+`. A packet is acknowledged unless it is to be `refused`.
    pub(super) fn receive(
        &mut self,
        named: Channel,
        deadline: Instant,
        refused: bool,
    ) -> Result<Event, WireError> {
        let connection = self.connections.get_mut(&named).expect("a line opens its connection");
        let event = loop {
            self.frames_left = self.frames_left.checked_sub(1).ok_or(WireError::Flood)?;
            let act = match self.wire.receive(&[connection.channel], deadline) {
                Ok((_, frame)) => Act::Sent(frame),
                Err(WireError::Closed(_)) => Act::Closed,
                Err(error) => return Err(error),
            };
            let event = Event { channel: connection.channel, side: Side::Server, act };
            self.events.push(event.clone());
            if !event.is_ack() {
                break event;
            }
        };
        if let Some(reply) = event.payload().filter(|_| connection.acknowledges && !refused) {
            connection.acknowledges = connection.request != b"QStartNoAckMode" || reply != b"OK";
            self.act(named, Act::Sent(Frame::Ack));
        }
        let offers = connect_url::offers(&data(&event).unwrap_or_default());
        self.offered.extend(offers.into_iter().map(|offer| offer.url));
        Ok(event)
    }
}
