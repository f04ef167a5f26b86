//! The clauses that hold at every moment of every session.
//!
//! A [`Watcher`] needs nothing but the events, so the same rules judge a live case, a transcript
//! and a customer's packet log. Only the server is judged. Once a client leaves the protocol, as
//! some scenarios do on purpose, good servers answer in different ways, so the watcher stops
//! pairing replies with requests on that connection and checks only what each packet shows alone.

mod findings;
mod json;
mod libraries;
mod link;
mod peer;
mod plugin;
mod queries;
mod reply;
mod request;
mod stop;
mod text;

use std::collections::BTreeMap;

use lanewise_protocol::frame::Frame;

use crate::contract::Contract;
use crate::traffic::{Act, Channel, Event, Side};
use findings::Findings;
pub use findings::{Breach, Rule};
use link::Framing;
use peer::Peer;
use plugin::Plugins;
pub(crate) use reply::{could_start_reply, fits};
use request::Kind;
pub(crate) use request::Request;

/// Judges a session one event at a time.
#[derive(Debug, Default)]
pub struct Watcher {
    connections: BTreeMap<Channel, (Framing, Peer)>,
    /// By host connection: a case may run two sessions at once.
    plugins: BTreeMap<Channel, Plugins>,
    findings: Findings,
    acks_hidden: bool,
    lock_step: bool,
    is_first_revision: bool,
}

impl Watcher {
    /// A watcher for a record that may leave acknowledgements out. A client in `lock_step`, as LLDB
    /// is, sends a request only once it has had the last reply or has given up on it.
    pub(crate) fn for_record(shows_acks: bool, lock_step: bool) -> Self {
        Self { acks_hidden: !shows_acks, lock_step, ..Self::default() }
    }

    /// A watcher for one revision of the contract.
    pub(crate) fn of(contract: &Contract) -> Self {
        let is_first_revision = contract.revision == 1;
        Self { is_first_revision, findings: Findings::new(is_first_revision), ..Self::default() }
    }

    /// Takes the next event, and returns the clauses that it breaks.
    pub fn observe(&mut self, event: &Event) -> Vec<Breach> {
        self.judge(event, true)
    }

    /// Takes an event that may have crossed another connection, so earlier replies do not bind it.
    pub(crate) fn observe_guessed(&mut self, event: &Event) -> Vec<Breach> {
        self.judge(event, false)
    }

    fn judge(&mut self, event: &Event, certain: bool) -> Vec<Breach> {
        match &event.act {
            Act::Opened => {
                if event.channel == Channel::HOST {
                    self.plugins.clear();
                }
                let link = if self.acks_hidden { Framing::default() } else { Framing::opened() };
                self.connections.insert(event.channel, (link, Peer::opened()));
            }
            Act::Closed => {}
            Act::Sent(frame) => {
                let (link, peer) = self.connections.entry(event.channel).or_default();
                if self.lock_step && *frame == Frame::Oversized {
                    // The log does not show this reply, which may have changed any of these.
                    peer.threads.clear();
                    self.plugins.values_mut().for_each(Plugins::forget_libraries);
                }
                if event.side == Side::Client {
                    if self.lock_step {
                        link.keep_step(frame, &mut self.findings);
                    }
                    link.client_sent(frame, peer);
                } else if let Some(reply) = link.server_sent(frame, peer, &mut self.findings) {
                    let stranger = &mut Peer::default();
                    let peer = if certain { peer } else { stranger };
                    reply::judge(&reply, peer, &mut self.findings);
                    let initializes = matches!(reply.request.kind, Kind::Initialize(_))
                        && reply.data.len() > "[]".len();
                    let nearest_host =
                        self.plugins.range(..=event.channel).next_back().map(|it| *it.0);
                    let host = nearest_host.filter(|_| !initializes).unwrap_or(event.channel);
                    let plugins = self
                        .plugins
                        .entry(host)
                        .or_insert_with(|| Plugins::new(self.is_first_revision));
                    plugins.judge(&reply, peer, &mut self.findings);
                }
                if link.is_running() {
                    self.plugins.values_mut().for_each(Plugins::note_running);
                }
            }
        }
        self.findings.next_event()
    }

    /// The clauses that the session so far has put to the test.
    pub fn exercised(&self) -> impl Iterator<Item = &'static str> {
        self.findings.exercised().map(Rule::clause)
    }
}

/// Judges a whole session.
pub fn judge(events: &[Event]) -> Vec<Breach> {
    let mut watcher = Watcher::default();
    events.iter().flat_map(|event| watcher.observe(event)).collect()
}
