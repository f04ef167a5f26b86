//! What each reader of a log gives.

use crate::traffic::Event;

/// An event of a file.
pub(super) struct Logged {
    pub(super) line: usize,
    /// The event's channel is known, not guessed.
    pub(super) certain: bool,
    pub(super) event: Event,
}
