//! The blocks that no core has taken.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// The most blocks that a core takes at once.
const BATCH: u64 = 32;
/// Until each core can have this many batches, blocks go out singly. So all of a small grid can be resident,
/// and cores finish together.
const BATCHES: u64 = 32;

// Every host thread writes to it, so it has its cache lines to itself.
#[derive(Debug)]
#[repr(align(128))]
pub(crate) struct Backlog {
    next: AtomicU64,
    blocks: u64,
    cores: u64,
}

impl Backlog {
    pub(crate) fn new(blocks: u64, cores: usize) -> Self {
        Self { next: AtomicU64::new(0), blocks, cores: cores as u64 }
    }

    /// The next few blocks, or none if all are taken.
    pub(crate) fn take(&self) -> Range<u64> {
        let after =
            |first: u64| first + ((self.blocks - first) / (self.cores * BATCHES)).clamp(1, BATCH);
        let first = self
            .next
            .fetch_update(Relaxed, Relaxed, |first| (first < self.blocks).then(|| after(first)));
        first.map_or(0..0, |first| first..after(first))
    }

    /// The first block that has not been taken.
    pub(crate) fn position(&self) -> u64 {
        self.next.load(Relaxed)
    }

    pub(crate) fn rewind(&self, position: u64) {
        self.next.store(position, Relaxed);
    }
}
