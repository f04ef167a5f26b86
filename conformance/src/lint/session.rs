//! What the stages of `lint` hand to one another.

use super::logged::Logged;
use crate::traffic::Event;

/// One breach, and where the file shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The clause's id.
    pub clause: &'static str,
    /// What was wrong.
    pub message: String,
    /// The line of the packet at fault.
    pub line: usize,
    /// That packet, after the request that preceded it on its connection, each with its line.
    pub packets: Vec<(usize, Event)>,
}

/// Why a reply may come when the client no longer waits for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Delay {
    Resent,
    GivenUp,
}

/// Some lines in a row of a file, as a reader has made them out.
#[derive(Default)]
pub(super) struct Session {
    pub(super) events: Vec<Logged>,
    /// The breaches that the rules cannot see in the events.
    pub(super) findings: Vec<Finding>,
    pub(super) notes: Vec<(usize, String)>,
    /// Each retry or request given up: how many events precede it, and its line.
    pub(super) delays: Vec<(usize, usize, Delay)>,
}

impl From<Vec<Logged>> for Session {
    fn from(events: Vec<Logged>) -> Self {
        Self { events, ..Self::default() }
    }
}
