//! The link layer of one connection: framing, acknowledgements, and which reply answers which request.

use std::collections::VecDeque;

use lanewise_protocol::frame::{self, Frame, Packet};

use super::findings::{Findings, Rule};
use super::peer::Peer;
use super::request::{Kind, Request};
use super::text::{is_hex_bytes, quote};

/// A server's packet and the request that it answers.
#[derive(Debug)]
pub(super) struct Reply {
    pub(super) request: Request,
    /// The payload with runs expanded, still escaped.
    pub(super) escaped: Vec<u8>,
    /// The payload as a client reads it.
    pub(super) data: Vec<u8>,
    /// `data`, for the packets that are text.
    pub(super) text: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Acks {
    #[default]
    Unknown,
    On,
    Off,
}

/// A client's packet that waits for its `+` or `-`.
#[derive(Debug)]
enum Unacknowledged {
    Intact { size: usize },
    Corrupt,
}

#[derive(Debug, Default)]
pub(super) struct Framing {
    acks: Acks,
    unacknowledged: VecDeque<Unacknowledged>,
    pending: VecDeque<Request>,
    /// The server's latest packet, which `-` asks for again.
    last: Option<Packet>,
    resend_due: bool,
    client_owes_ack: bool,
    /// The latest request has had its `+`, in a record that does not show the mode.
    seems_acknowledged: bool,
    is_lock_step: bool,
    interrupted: bool,
    /// The client has asked for a mode in which replies take other forms.
    exotic: bool,
    /// The client has left the protocol, or a breach has made the pairing unsure.
    adrift: bool,
}

impl Framing {
    pub(super) fn opened() -> Self {
        Self { acks: Acks::On, ..Self::default() }
    }

    pub(super) fn is_running(&self) -> bool {
        self.adrift || self.pending.iter().any(Request::is_resume)
    }

    /// A new request shows that the last one is over, so even a connection adrift starts afresh.
    pub(super) fn keep_step(&mut self, frame: &Frame, found: &mut Findings) {
        let Frame::Packet(packet) = frame else { return };
        let late = self.pending.pop_back().filter(|late| !self.adrift && !late.is_resume());
        if let Some(late) = &late {
            found.require(Rule::Answered, false, || {
                format!("the client gave up waiting for the reply to {}", quote(&late.text))
            });
        }
        (self.is_lock_step, self.resend_due) = (true, false);
        self.pending.clear();
        self.unacknowledged.clear();
        (self.client_owes_ack, self.seems_acknowledged) = (false, false);
        // LLDB sends `qEcho` to flush a reply that may yet come.
        self.adrift = self.exotic || late.is_some() || packet.payload.starts_with(b"qEcho");
    }

    pub(super) fn client_sent(&mut self, frame: &Frame, peer: &Peer) {
        match frame {
            Frame::Ack => self.client_owes_ack = false,
            Frame::Nack => {
                self.resend_due = true;
                self.adrift |= self.acks != Acks::On || !self.client_owes_ack;
            }
            Frame::Interrupt => {
                self.interrupted = true;
                self.adrift |= !peer.has_process && !self.is_running();
            }
            Frame::Packet(packet) => self.request(packet, peer),
            _ => self.adrift = true,
        }
    }

    fn request(&mut self, packet: &Packet, peer: &Peer) {
        let size = packet.payload.len();
        self.adrift |=
            self.is_running() || self.client_owes_ack || size as u64 > peer.packet_size();
        if !packet.is_intact() {
            // Without acknowledgements, a server may run such a packet or drop it.
            self.adrift |= self.acks != Acks::On;
            self.unacknowledged.push_back(Unacknowledged::Corrupt);
            return;
        }
        let request = Request::parse(&packet.payload);
        self.exotic |= request.name == "QEnableCompression" || request.text == "QNonStop:1";
        // These need no reply.
        self.adrift |= self.exotic
            || matches!(&*request.name, "" | "k" | "R" | "r" | "F")
            || (request.kind == Kind::Malformed && request.name == "vCont");
        // A server need not take a checksum in upper case.
        self.adrift |= packet.checksum.iter().any(u8::is_ascii_uppercase);
        if self.adrift {
            return;
        }
        if self.acks == Acks::On {
            self.unacknowledged.push_back(Unacknowledged::Intact { size });
        }
        self.pending.push_back(request);
    }

    /// Checks a frame, and returns it if it answers a request.
    pub(super) fn server_sent(
        &mut self,
        frame: &Frame,
        peer: &Peer,
        found: &mut Findings,
    ) -> Option<Reply> {
        let mut reply = None;
        match frame {
            Frame::Ack | Frame::Nack if self.adrift => {}
            Frame::Ack | Frame::Nack => self.acknowledgement(*frame == Frame::Ack, found),
            Frame::Packet(packet) => reply = self.packet(packet, peer, found),
            Frame::Oversized => {
                self.client_owes_ack = self.acks == Acks::On;
                self.pending.pop_front();
            }
            // Clients skip a notification that they do not know.
            Frame::Notification(_) => {}
            Frame::Junk(junk) if junk.starts_with(b"$") => {
                found.require(Rule::Escaping, false, || {
                    format!("the packet {} is cut short by a bare `$`", quote(junk))
                });
            }
            Frame::Junk(_) | Frame::Interrupt => {
                let stray = crate::traffic::Act::Sent(frame.clone());
                found.require(Rule::QuietLine, false, || format!("the server sent {stray}"));
                return None;
            }
        }
        self.adrift |= !found.is_clean();
        reply
    }

    fn acknowledgement(&mut self, accepted: bool, found: &mut Findings) {
        let sign = if accepted { '+' } else { '-' };
        match (self.acks, self.unacknowledged.pop_front()) {
            (Acks::Unknown, _) => {
                self.adrift |= !accepted;
                self.seems_acknowledged = accepted && self.is_lock_step;
            }
            (Acks::Off, _) => found.require(Rule::NoAck, false, || {
                format!("the server sent `{sign}` after it had agreed to `QStartNoAckMode`")
            }),
            (Acks::On, Some(Unacknowledged::Corrupt)) => {
                found.require(Rule::Nack, !accepted, || {
                    "a packet with a wrong checksum got `+`".to_owned()
                })
            }
            (Acks::On, Some(Unacknowledged::Intact { size })) => {
                found.require(Rule::Ack, accepted, || {
                    format!("a sound packet of {size} bytes got `-`")
                });
            }
            // Some stubs greet a client with `+`, as clients greet them.
            (Acks::On, None) => found.require(Rule::Ack, accepted && self.last.is_none(), || {
                format!("the server sent `{sign}` with no packet to acknowledge")
            }),
        }
    }

    fn packet(&mut self, packet: &Packet, peer: &Peer, found: &mut Findings) -> Option<Reply> {
        found.require(
            found.checksum_rule(self.acks == Acks::On || self.seems_acknowledged),
            packet.is_intact(),
            || {
                let (sent, due) = (quote(packet.checksum), quote(frame::checksum(&packet.payload)));
                format!("the checksum is {sent}, but the payload sums to {due}")
            },
        );
        found.check(Rule::QuietLine, Ok(()));
        let expanded = frame::expand_runs(&packet.payload).map_err(|error| error.to_string());
        let escaped = found.check(Rule::RunLength, expanded)?;
        let data = frame::unescape(&escaped).map_err(|error| error.to_string());
        let data = found.check(Rule::Escaping, data)?;
        if self.adrift || !found.is_clean() || self.is_retransmission(packet, found) {
            return None;
        }
        self.check_acknowledged(found);
        let text = String::from_utf8_lossy(&data).into_owned();
        let request = self.pair(&text, found)?;
        if request.name == "QStartNoAckMode" && text == "OK" && self.acks == Acks::On {
            (self.acks, self.client_owes_ack) = (Acks::Off, false);
        }
        // An interrupt that crosses the exit finds no process, and lldb-server says so.
        self.adrift |= self.interrupted && peer.has_process && text.starts_with(['W', 'X']);
        self.interrupted &= !request.is_resume();
        Some(Reply { request, escaped, data, text })
    }

    fn is_retransmission(&mut self, packet: &Packet, found: &mut Findings) -> bool {
        self.client_owes_ack = self.acks == Acks::On;
        let last = self.last.replace(packet.clone());
        let resent = std::mem::take(&mut self.resend_due);
        if let Some(last) = last.filter(|_| resent) {
            found.require(Rule::Retransmit, last.payload == packet.payload, || {
                format!("`-` asks for {} again", quote(&last.payload))
            });
        }
        resent
    }

    fn check_acknowledged(&mut self, found: &mut Findings) {
        if self.acks == Acks::Off {
            found.check(Rule::NoAck, Ok(()));
        } else if self.unacknowledged.len() >= self.pending.len() {
            match self.unacknowledged.pop_front() {
                Some(Unacknowledged::Corrupt) => found.require(Rule::Nack, false, || {
                    "a packet with a wrong checksum got a reply, not `-`".to_owned()
                }),
                Some(_) => {
                    found.require(Rule::Ack, false, || "the reply has no `+` before it".into())
                }
                None => {}
            }
        }
    }

    /// Takes the request that `text` answers. Output that precedes a reply answers none.
    fn pair(&mut self, text: &str, found: &mut Findings) -> Option<Request> {
        let oldest = self.pending.front();
        found.require(Rule::Unasked, oldest.is_some(), || {
            format!("{} answers no request: each has had its reply", quote(text))
        });
        if oldest?.is_interim(text.as_bytes()) {
            let valid = text.strip_prefix('O').is_none_or(is_hex_bytes);
            found.require(Rule::ReplyForm, valid, || {
                format!("the output {} is not in hex", quote(text))
            });
            return None;
        }
        found.check(Rule::Answered, Ok(()));
        self.pending.pop_front()
    }
}
