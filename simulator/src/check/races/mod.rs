//! The race checker. Each word remembers enough accesses to stand for all that it has had, so a run with a race has a finding.
//!
//! A word has two sets. Its *writes* are the latest ones that do not conflict with one another: atomics, or stores of one
//! value. Its *others* are what any write must come after: the reads since then, or else the writes before those.
//! Whatever leaves a set is ordered before something that stays, unless a race has been found.

mod abilities;
mod order;
mod record;
mod releases;
mod sets;

use foldhash::HashMap;

use super::finding::{Findings, Problem, Site};
use crate::kernel::Kernel;
use crate::limits::RESIDENT_BLOCKS;
use crate::observer::{Access, Event, Operation};
use crate::{LaneMask, Module, Space};
use abilities::Abilities;
use order::Order;
use record::Record;
use sets::{Lists, Set};

/// Bytes of device memory whose shadow is allocated at once.
const TILE: u32 = 1024;
const WORDS: usize = TILE as usize / 4;

#[derive(Clone, Default)]
struct Writes {
    set: Set,
    /// What they stored, unless they are atomics.
    value: u32,
    /// No read has come since.
    is_latest: bool,
}

/// A cell for each word, until the first narrower access splits them into a cell for each byte.
/// Memory that is only read, or only written, has just one of the two lists.
#[derive(Default)]
struct Tile {
    is_split: bool,
    writes: Vec<Writes>,
    others: Vec<Set>,
}

impl Tile {
    fn cells(&self) -> usize {
        if self.is_split { 4 * WORDS } else { WORDS }
    }

    #[cold]
    fn split(&mut self, lists: &mut Lists) {
        let mut writes = Vec::with_capacity(4 * self.writes.len());
        for Writes { set, value, is_latest } in std::mem::take(&mut self.writes) {
            let bytes = lists.quadruple(set).into_iter().zip(value.to_le_bytes());
            writes.extend(bytes.map(|(set, byte)| Writes { set, value: byte.into(), is_latest }));
        }
        let others = self.others.drain(..).flat_map(|set| lists.quadruple(set)).collect();
        *self = Self { is_split: true, writes, others };
    }
}

type Tiles = HashMap<u32, Tile>;

pub(super) struct Races {
    abilities: Abilities,
    /// Records keep their pc as a distance from here.
    slide: u32,
    order: Order,
    lists: Lists,
    global: Tiles,
    shared: [Tiles; RESIDENT_BLOCKS],
}

impl Races {
    pub(super) fn new(kernel: &Kernel, module: &Module) -> Self {
        Self::with(Abilities::of(&module.code, kernel.entry), module.slide())
    }

    fn with(abilities: Abilities, slide: u32) -> Self {
        let (order, global, shared) = Default::default();
        Self { abilities, slide, order, lists: Lists::new(abilities), global, shared }
    }

    pub(super) fn forget(&mut self) {
        *self = Self::with(self.abilities, self.slide);
    }

    pub(super) fn event(&mut self, slot: usize, event: Event) {
        self.order.event(slot, event);
        if let Event::Admitted = event {
            for tile in self.shared[slot].values_mut() {
                tile.writes.iter_mut().for_each(|writes| self.lists.clear(&mut writes.set));
                tile.others.iter_mut().for_each(|set| self.lists.clear(set));
            }
        }
    }

    pub(super) fn access(&mut self, access: &Access, findings: &mut Findings) {
        let Self { order, lists, slide, .. } = self;
        let tiles = match access.space {
            Space::Shared => &mut self.shared[access.slot],
            _ => &mut self.global,
        };
        let (record, last_barrier) =
            (Record::new(access, order.now(), *slide), order.last_barrier(access.slot));
        let mut visitor =
            Visitor { access, record, last_barrier, slide: *slide, order, lists, findings };
        let Access { addresses, size, operation, .. } = *access;
        let mut lanes = access.lanes.mask.indices().peekable();
        while let Some(&first) = lanes.peek() {
            let number = addresses[first] / TILE;
            let tile = tiles.entry(number).or_default();
            if size < 4 && !tile.is_split {
                tile.split(visitor.lists);
            }
            while let Some(lane) = lanes.next_if(|&lane| addresses[lane] / TILE == number) {
                let mut together = LaneMask::only(lane as u32);
                while operation != Operation::Store
                    && let Some(next) = lanes.next_if(|&next| addresses[next] == addresses[lane])
                {
                    together |= LaneMask::only(next as u32);
                }
                visitor.record.lanes = together;
                visitor.visit(tile, lane);
            }
        }
        // An atomic acquires only once it has been checked: it might as well have come before the release.
        if operation.is_atomic() && self.abilities.releases {
            self.order.atomic(access);
        }
    }
}

/// Takes one instruction's lanes to their cells.
struct Visitor<'a> {
    access: &'a Access<'a>,
    record: Record,
    last_barrier: record::Time,
    slide: u32,
    order: &'a mut Order,
    lists: &'a mut Lists,
    findings: &'a mut Findings,
}

impl Visitor<'_> {
    #[inline(always)]
    fn visit(&mut self, tile: &mut Tile, lane: usize) {
        let Access { addresses, values, high_values, size, operation, .. } = *self.access;
        let offset = (addresses[lane] % TILE) as usize;
        let (first, count, bits) = match tile.is_split {
            true => (offset, size as usize, 8),
            false => (offset / 4, size as usize / 4, 32),
        };
        let value = u64::from(high_values[lane]) << 32 | u64::from(values[lane]);
        for part in 0..count {
            if operation.writes() {
                self.write(
                    tile,
                    first + part,
                    (value >> (bits * part)) as u32 & u32::MAX >> (32 - bits),
                );
            } else {
                self.read(tile, first + part);
            }
        }
    }

    #[inline(always)]
    fn read(&mut self, tile: &mut Tile, cell: usize) {
        if tile.others.is_empty() {
            tile.others = vec![Set::default(); tile.cells()];
        }
        if let Some(writes) = tile.writes.get_mut(cell) {
            self.check(&mut writes.set);
            if std::mem::take(&mut writes.is_latest) {
                self.lists.clear(&mut tile.others[cell]);
            }
        }
        self.lists.add(&mut tile.others[cell], self.record, self.last_barrier);
    }

    #[inline(always)]
    fn write(&mut self, tile: &mut Tile, cell: usize, value: u32) {
        let cells = tile.cells();
        if tile.writes.is_empty() {
            tile.writes = vec![Writes::default(); cells];
        }
        let (writes, is_atomic) = (&mut tile.writes[cell], self.access.operation.is_atomic());
        let conflicts = self.lists.records(&writes.set).first().is_some_and(|earlier| {
            earlier.operation().is_atomic() != is_atomic || (!is_atomic && writes.value != value)
        });
        if conflicts {
            self.check(&mut writes.set);
        }
        if conflicts && writes.is_latest {
            tile.others.resize_with(cells, Set::default);
            std::mem::swap(&mut tile.others[cell], &mut writes.set);
        } else if let Some(others) = tile.others.get_mut(cell) {
            self.check(others);
        }
        if conflicts {
            self.lists.clear(&mut writes.set);
        }
        self.lists.add(&mut writes.set, self.record, self.last_barrier);
        (writes.value, writes.is_latest) = (value, true);
    }

    /// Requires all of a set to be ordered before the current lanes.
    #[inline(always)]
    fn check(&mut self, set: &mut Set) {
        let records = self.lists.records(set);
        if !records.iter().all(|earlier| earlier.plainly_precedes(&self.record, self.last_barrier))
        {
            self.check_closely(set);
        }
    }

    #[inline(never)]
    fn check_closely(&mut self, set: &mut Set) {
        let Access { pc, slot, operation, size, addresses, .. } = *self.access;
        let lanes = self.access.lanes.with(self.record.lanes);
        let mut has_raced = false;
        for record in self.lists.records(set).iter().rev() {
            let earlier_pc = record.pc(self.slide);
            if self.findings.has_race(pc, earlier_pc) {
                has_raced = true;
                continue;
            }
            let mut pairs = lanes
                .iter()
                .flat_map(|lane| record.lanes_near(lanes).iter().map(move |it| (it, lane)));
            let unordered =
                pairs.find(|&(it, lane)| !self.order.precedes(it, record.time, slot, lane));
            if let Some((earlier, lane)) = unordered {
                let (earlier, earlier_operation) =
                    (Site { lane: earlier, pc: earlier_pc }, record.operation());
                let address = addresses[lane.lane() as usize];
                let race = Problem::Race { operation, size, address, earlier, earlier_operation };
                self.findings.add(lane, pc, race);
                has_raced = true;
            }
        }
        // A long list that has shown a race is not worth walking for each of the lanes to come.
        if has_raced && set.is_list() {
            self.lists.clear(set);
        }
    }
}
