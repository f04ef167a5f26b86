//! Checkpoints and the journal, in bounded memory.
//!
//! A checkpoint copies the resident blocks. Global memory is too large for that, so each checkpoint
//! instead collects the old contents of the tiles that are first written after it.

use std::collections::{HashMap, VecDeque};

use super::{ByteLocation, Change};
use crate::LaneMask;
use crate::limits::HISTORY_BYTES;
use crate::memory::GlobalMemory;
use crate::observer::Unobserved;
use crate::row::Row;
use crate::schedule::Core;
use crate::state::Machine;

/// Instructions between checkpoints: a few milliseconds to replay.
const INTERVAL: u64 = 1 << 20;
const MAX_CHECKPOINTS: usize = 24;
/// Bytes of global memory that are saved at once.
const TILE: u32 = 1024;

struct Checkpoint {
    core: Core,
    next_block: u64,
    /// How many of the journal's entries had been applied.
    applied: usize,
    old_tiles: HashMap<u32, Box<[u8]>>,
    /// One of those, which the next warp is likely to write too.
    last_saved: Option<u32>,
}

impl Checkpoint {
    fn time(&self) -> u64 {
        self.core.counts.warp_instructions
    }

    fn undo_bytes(&self) -> usize {
        self.old_tiles.len() * TILE as usize
    }
}

struct Entry {
    time: u64,
    /// Whether the next warp had been chosen, which may have admitted the block that the change concerns.
    prepared: bool,
    change: Change,
}

impl Entry {
    fn footprint(&self) -> usize {
        size_of::<Self>()
            + if let Change::Write { bytes, .. } = &self.change { bytes.len() } else { 0 }
    }
}

pub(super) struct History {
    /// Oldest first, and never empty.
    checkpoints: Vec<Checkpoint>,
    journal: VecDeque<Entry>,
    applied: usize,
    /// Bytes of entries since the last checkpoint.
    fresh_journal_bytes: usize,
    /// The latest time that has been reached. Anything before it is replay.
    frontier: u64,
}

impl History {
    pub(super) fn new(core: &Core, machine: Machine) -> Self {
        let frontier = core.counts.warp_instructions;
        let mut history = Self {
            checkpoints: Vec::new(),
            journal: VecDeque::new(),
            applied: 0,
            fresh_journal_bytes: 0,
            frontier,
        };
        history.checkpoint(core, machine);
        history
    }

    fn latest(&mut self) -> &mut Checkpoint {
        self.checkpoints.last_mut().expect("there is always a checkpoint")
    }

    pub(super) fn start(&self) -> u64 {
        self.checkpoints[0].time()
    }

    pub(super) fn is_past(&self, time: u64) -> bool {
        time < self.frontier
    }

    /// How many instructions can run before the journal or the frontier needs attention.
    pub(super) fn clear_run(&self, now: u64) -> u64 {
        let next = self.journal.get(self.applied).map_or(self.frontier, |entry| entry.time);
        if self.is_past(now) { next - now } else { u64::MAX }
    }

    /// Keeps what a write to global memory is about to replace.
    fn save(&mut self, memory: &GlobalMemory, address: u32) {
        let start = address - address % TILE;
        if self.latest().last_saved.replace(start) == Some(start) {
            return;
        }
        self.latest().old_tiles.entry(start).or_insert_with(|| {
            let end = memory.holding(start).map_or(start, |region| region.end().min(start + TILE));
            let mut old = vec![0; (end - start) as usize];
            ByteLocation::Global { flat: start }.read(None, memory, &mut old);
            old.into()
        });
    }

    /// Keeps what the lanes' writes to global memory are about to replace.
    pub(super) fn save_all(&mut self, memory: &GlobalMemory, addresses: &Row, mut lanes: LaneMask) {
        while !lanes.is_empty() {
            let first = addresses[lanes.first()];
            self.save(memory, first);
            // Most warps write to one tile, and this test vectorises.
            if addresses.0.iter().fold(0, |all, address| all | (address ^ first)) < TILE {
                return;
            }
            lanes = lanes.filter(|lane| (addresses[lane] ^ first) >= TILE);
        }
    }

    /// Notes a change that is about to be applied. It ends whatever future had been recorded.
    pub(super) fn record(&mut self, change: Change, core: &Core, memory: &GlobalMemory) {
        self.save_for(&change, memory);
        self.frontier = core.counts.warp_instructions;
        let entry = Entry { time: self.frontier, prepared: core.next_lanes().is_some(), change };
        self.fresh_journal_bytes += entry.footprint();
        self.journal.truncate(self.applied);
        self.journal.push_back(entry);
        self.applied += 1;
    }

    fn save_for(&mut self, change: &Change, memory: &GlobalMemory) {
        if let &Change::Write { place: ByteLocation::Global { flat }, ref bytes } = change {
            let tiles = (flat - flat % TILE..flat + bytes.len() as u32).step_by(TILE as usize);
            tiles.for_each(|tile| self.save(memory, tile));
        }
    }

    /// After the core has run: applies the changes that were made at this time, and takes a checkpoint if one is due.
    pub(super) fn catch_up(&mut self, core: &mut Core, machine: Machine) {
        let now = core.counts.warp_instructions;
        while let Some(entry) = self.journal.get(self.applied).filter(|entry| entry.time == now) {
            if entry.prepared {
                core.prepare(machine, &mut Unobserved).expect("it was prepared the first time");
            }
            let change = entry.change.clone();
            self.save_for(&change, machine.memory);
            change.apply(core, machine, &mut Unobserved);
            self.applied += 1;
        }
        self.frontier = self.frontier.max(now);
        let (age, undo_bytes) = (now - self.latest().time(), self.latest().undo_bytes());
        if age >= INTERVAL || (age > 0 && undo_bytes + self.fresh_journal_bytes > HISTORY_BYTES / 8)
        {
            self.checkpoint(core, machine);
            self.trim(now);
        }
    }

    fn checkpoint(&mut self, core: &Core, machine: Machine) {
        let next_block = machine.backlog.position();
        self.checkpoints.push(Checkpoint {
            core: core.clone(),
            next_block,
            applied: self.applied,
            old_tiles: HashMap::new(),
            last_saved: None,
        });
        self.fresh_journal_bytes = 0;
    }

    fn trim(&mut self, now: u64) {
        while self.checkpoints.len() > 2 {
            let copies: usize =
                self.checkpoints.iter().map(|checkpoint| checkpoint.core.footprint()).sum();
            let logs = self
                .checkpoints
                .iter()
                .map(Checkpoint::undo_bytes)
                .chain(self.journal.iter().map(Entry::footprint));
            if self.checkpoints.len() > MAX_CHECKPOINTS || copies > HISTORY_BYTES / 2 {
                self.thin(now);
            } else if copies + logs.sum::<usize>() > HISTORY_BYTES && !self.is_past(now) {
                self.forget_oldest();
            } else {
                break;
            }
        }
    }

    /// Drops the checkpoint that leaves the smallest gap for its age, so that they thin out into the past.
    fn thin(&mut self, now: u64) {
        let time = |index: usize| self.checkpoints[index].time();
        let loss = |&index: &usize| {
            (time(index + 1) - time(index - 1)) * 1024 / (now - time(index) + INTERVAL)
        };
        let index =
            (1..self.checkpoints.len() - 1).min_by_key(loss).expect("there are three or more");
        for (start, old) in self.checkpoints.remove(index).old_tiles {
            self.checkpoints[index - 1].old_tiles.entry(start).or_insert(old);
        }
    }

    fn forget_oldest(&mut self) {
        self.checkpoints.remove(0);
        let dropped = self.checkpoints[0].applied;
        self.journal.drain(..dropped);
        self.applied -= dropped;
        self.checkpoints.iter_mut().for_each(|checkpoint| checkpoint.applied -= dropped);
    }

    /// Goes back to the latest checkpoint at or before `time`, or else the first.
    pub(super) fn rewind(&mut self, time: u64, core: &mut Core, machine: Machine) {
        loop {
            self.latest().last_saved = None;
            for (flat, old) in self.latest().old_tiles.drain() {
                ByteLocation::Global { flat }.write(None, machine.memory, &old);
            }
            if self.checkpoints.len() == 1 || self.latest().time() <= time {
                break;
            }
            self.checkpoints.pop();
        }
        core.clone_from(&self.latest().core);
        machine.backlog.rewind(self.latest().next_block);
        self.applied = self.latest().applied;
        self.catch_up(core, machine);
    }
}
