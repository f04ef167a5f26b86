//! One connection through the proxy.
//!
//! The tap acknowledges packets itself, and keeps the server in no-ack mode. So a rule can ask the
//! server questions of its own, or none, and the client sees one well-formed exchange.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Once;

use lanewise_protocol::frame::{self, Decoder, Frame};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use serde_json::Value as Json;

use crate::fault::{Fault, Rule, Side};
use crate::proxy::intercept_device;
use crate::text::{bytes, framed, regex, starts, text};

/// What the proxy prints when a rule first applies.
pub(crate) const APPLIED: &str = "the fault is applied";
/// The reference server's `PacketSize`.
const PACKET_SIZE: usize = 1 << 20;

struct End {
    socket: UnixStream,
    decoder: Decoder,
    frames: VecDeque<Frame>,
    is_open: bool,
}

impl End {
    fn new(socket: UnixStream, limit: usize) -> Self {
        Self { socket, decoder: Decoder::new(limit), frames: VecDeque::new(), is_open: true }
    }

    fn fill(&mut self) {
        let mut buffer = [0; 1 << 14];
        let size = self.socket.read(&mut buffer).unwrap_or(0);
        self.is_open = size > 0;
        self.frames.extend(self.decoder.feed(&buffer[..size]));
    }

    fn send(&mut self, bytes: &[u8]) -> bool {
        self.socket.write_all(bytes).is_ok()
    }
}

pub(crate) struct Tap {
    /// The request in hand, as the server will get it.
    pub(crate) request: String,
    /// Each earlier request as the client sent it, with the reply before any rule changed it.
    pub(crate) history: Vec<(String, String)>,
    pub(crate) acknowledging: bool,
    pub(crate) is_first_client: bool,
    /// Bytes to send after the reply.
    pub(crate) afterwards: String,
    /// How many bytes to send at a time.
    pub(crate) write_size: usize,
    /// For a rule to remember something by.
    pub(crate) flag: bool,
    pub(crate) note: String,
    reply: Option<String>,
    true_reply: String,
    is_muted: bool,
    last_sent: String,
    fault: &'static Fault,
    pub(crate) side: Side,
    client: End,
    server: End,
}

impl Tap {
    pub(crate) fn new(
        fault: &'static Fault,
        side: Side,
        client: UnixStream,
        server: UnixStream,
    ) -> Self {
        Self {
            request: String::new(),
            history: Vec::new(),
            acknowledging: true,
            is_first_client: true,
            afterwards: String::new(),
            write_size: usize::MAX,
            flag: false,
            note: String::new(),
            reply: None,
            true_reply: String::new(),
            is_muted: false,
            last_sent: String::new(),
            fault,
            side,
            client: End::new(client, PACKET_SIZE),
            server: End::new(server, usize::MAX),
        }
    }

    /// Serves the client until either end closes.
    pub(crate) fn relay(mut self) {
        self.ask("QStartNoAckMode");
        for rule in self.rules() {
            if let Rule::Greeting(greet) = rule {
                announce();
                greet(&mut self);
            }
        }
        loop {
            if let Some(packet) = self.server_packet() {
                self.send(&packet);
            } else if let Some(frame) = self.client.frames.pop_front() {
                self.hear(frame);
            } else if !self.wait() {
                break;
            }
        }
        for rule in self.rules() {
            if let Rule::Parting(part) = rule {
                announce();
                part(&mut self);
            }
        }
    }

    fn rules(&self) -> impl Iterator<Item = &'static Rule> + use<> {
        let side = self.side;
        self.fault.rules.iter().filter(move |it| it.0 == side).map(|it| &it.1)
    }

    /// Reads from whichever end speaks first. False once either has closed.
    fn wait(&mut self) -> bool {
        if !self.client.is_open || !self.server.is_open {
            return false;
        }
        let ends = [&mut self.client, &mut self.server];
        let mut watched =
            ends.each_ref().map(|it| PollFd::new(it.socket.as_fd(), PollFlags::POLLIN));
        poll(&mut watched, PollTimeout::NONE).expect("sockets can be polled");
        let ready = watched.map(|it| it.any() == Some(true));
        ends.into_iter().zip(ready).filter(|it| it.1).for_each(|it| it.0.fill());
        true
    }

    fn server_packet(&mut self) -> Option<String> {
        std::iter::from_fn(|| self.server.frames.pop_front()).find_map(|frame| match frame {
            Frame::Packet(packet) => Some(intercept_device(self.fault, text(&packet.payload))),
            _ => None,
        })
    }

    fn hear(&mut self, frame: Frame) {
        let heard = self.rules().try_fold(frame, |frame, rule| match rule {
            Rule::Hearing(hear) => {
                announce();
                hear(self, frame)
            }
            _ => Some(frame),
        });
        match heard {
            Some(Frame::Packet(it)) if it.is_intact() || !self.acknowledging => {
                if self.acknowledging {
                    self.write("+");
                }
                self.exchange(text(&it.payload));
            }
            Some(Frame::Packet(_) | Frame::Oversized) if self.acknowledging => _ = self.write("-"),
            Some(Frame::Oversized) => _ = self.send("E01"),
            Some(Frame::Nack) if self.acknowledging => _ = self.send(&self.last_sent.clone()),
            Some(Frame::Interrupt) => self.interrupt(),
            _ => {}
        }
    }

    fn exchange(&mut self, request: String) {
        (self.request, self.reply, self.is_muted) = (request.clone(), None, false);
        for rule in self.rules() {
            if let Rule::Request(pattern, apply) = rule
                && starts(&request, pattern)
            {
                announce();
                apply(self);
            }
        }
        let reply = self.reply().clone();
        if !self.is_muted {
            self.send(&reply);
        }
        let afterwards = std::mem::take(&mut self.afterwards);
        self.write(&afterwards);
        self.acknowledging &= !(request == "QStartNoAckMode" && reply == "OK");
        self.history.push((request, std::mem::take(&mut self.true_reply)));
    }

    /// Asks the server something. Output and interrupts pass through meanwhile.
    pub(crate) fn ask(&mut self, request: &str) -> String {
        self.post(request);
        loop {
            let is_no_request = |it: &mut Frame| !matches!(it, Frame::Packet(_) | Frame::Oversized);
            if let Some(packet) = self.server_packet() {
                if request.starts_with('x') || !packet.starts_with('O') || packet == "OK" {
                    return packet;
                }
                self.send(&packet);
            } else if starts(request, "vCont;|[cCsSb]")
                && let Some(frame) = self.client.frames.pop_front_if(is_no_request)
            {
                self.hear(frame);
            } else if !self.wait() {
                self.is_muted = true;
                return String::new();
            }
        }
    }

    /// Sends the server a request, and does not wait.
    pub(crate) fn post(&mut self, request: &str) {
        self.server.send(&frame::encode(&bytes(request)));
    }

    pub(crate) fn interrupt(&mut self) {
        self.server.send(&[frame::INTERRUPT]);
    }

    /// The reply that the client will get. The first call passes the request to the server.
    pub(crate) fn reply(&mut self) -> &mut String {
        if self.reply.is_none() {
            self.true_reply = self.ask(&self.request.clone());
        }
        self.reply.get_or_insert_with(|| self.true_reply.clone())
    }

    pub(crate) fn answer(&mut self, reply: impl Into<String>) {
        self.reply = Some(reply.into());
    }

    pub(crate) fn mute(&mut self) {
        self.is_muted = true;
    }

    pub(crate) fn rewrite(&mut self, pattern: &str, with: &str) {
        self.request = regex(pattern).replace_all(&self.request, with).into_owned();
    }

    pub(crate) fn edit(&mut self, pattern: &str, with: &str) {
        self.map(|reply| regex(pattern).replace_all(reply, with).into_owned());
    }

    /// Replaces what the pattern's first group matches in the reply.
    pub(crate) fn edit_with(&mut self, pattern: &str, change: impl Fn(&str) -> String) {
        let replace = |found: &regex::Captures| {
            let (all, group) = (found.get_match(), found.get(1).expect("a group"));
            let (start, end) = (group.start() - all.start(), group.end() - all.start());
            [&all.as_str()[..start], &change(group.as_str()), &all.as_str()[end..]].concat()
        };
        self.map(|reply| regex(pattern).replace_all(reply, replace).into_owned());
    }

    pub(crate) fn map(&mut self, change: impl FnOnce(&str) -> String) {
        *self.reply() = change(self.reply());
    }

    /// Changes the reply, if it is JSON.
    pub(crate) fn edit_json(&mut self, change: impl FnOnce(&mut Json)) {
        let data = frame::unescape(&bytes(self.reply())).unwrap_or_default();
        if let Ok(mut json @ (Json::Array(_) | Json::Object(_))) = serde_json::from_slice(&data) {
            change(&mut json);
            self.answer(text(&frame::escape(json.to_string().as_bytes())));
        }
    }

    /// Sends the client a packet now. False once it has gone.
    pub(crate) fn send(&mut self, payload: &str) -> bool {
        payload.clone_into(&mut self.last_sent);
        self.write(&framed(payload))
    }

    /// Sends the client bytes now. False once it has gone.
    pub(crate) fn write(&mut self, wire: &str) -> bool {
        let wire = self.rules().fold(wire.to_owned(), |wire, rule| match rule {
            Rule::Writing(change) if !wire.is_empty() => {
                announce();
                change(self, wire)
            }
            _ => wire,
        });
        bytes(&wire).chunks(self.write_size).all(|piece| self.client.send(piece))
    }

    /// Sends the same bytes until the client has gone.
    pub(crate) fn flood(&mut self, wire: &str) {
        while self.client.send(wire.as_bytes()) {}
    }

    /// Keeps both ends open, and serves neither again.
    pub(crate) fn freeze(&mut self) {
        loop {
            std::thread::park();
        }
    }

    pub(crate) fn hang_up(&mut self) {
        self.client.socket.shutdown(Shutdown::Both).ok();
    }
}

pub(crate) fn announce() {
    static FIRST: Once = Once::new();
    FIRST.call_once(|| eprintln!("{APPLIED}"));
}
