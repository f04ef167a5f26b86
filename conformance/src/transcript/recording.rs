//! Collects a relayed session, in bounded memory.

use super::MAX_BYTES;
use super::payload::wire_bytes;
use crate::traffic::{Act, Event};

/// The events of a session, up to what a transcript can hold.
#[derive(Debug, Default)]
pub struct Recording {
    events: Vec<Event>,
    /// An upper bound on the length of the transcript's text.
    size: u64,
}

impl Recording {
    /// Keeps an event and passes it on unchanged, as [`Relay::run`](super::Relay::run) wants.
    pub fn pass(&mut self, event: Event) -> Vec<Event> {
        /// A byte may be spelt `\xNN`, and a line has a prefix and placeholders.
        const GROWTH: (u64, u64) = (4, 64);
        let length = if let Act::Sent(frame) = &event.act { wire_bytes(frame).len() } else { 0 };
        self.size += length as u64 * GROWTH.0 + GROWTH.1;
        if !self.is_full() {
            self.events.push(event.clone());
        }
        vec![event]
    }

    /// Whether later events have been left out.
    pub fn is_full(&self) -> bool {
        self.size > MAX_BYTES
    }

    /// What was kept.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// How many packets were kept.
    pub fn packets(&self) -> usize {
        self.events.iter().filter_map(Event::payload).count()
    }
}
