//! The race checker: each place remembers its last write, its last read and one more access.

use std::collections::HashMap;

use super::order::{Order, Time};
use super::{Findings, Site};
use crate::limits::RESIDENT_BLOCKS;
use crate::observer::{Access, Event, Operation};
use crate::{LaneId, Space};

/// Bytes of device memory whose shadow is allocated at once.
const TILE: u32 = 1024;

#[derive(Clone, Copy, Debug)]
struct Record {
    /// The low half of the block's index, which keeps the shadow small.
    block: u32,
    time: Time,
    pc: u32,
    thread: u16,
    operation: Operation,
}

impl Record {
    #[inline]
    fn lane(&self, near: LaneId) -> LaneId {
        LaneId { block: near.block >> 32 << 32 | u64::from(self.block), thread: self.thread.into() }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Cell {
    write: Option<Record>,
    /// What that write stored.
    value: u32,
    read: Option<Record>,
    /// An access that a later one of its kind replaced, although it was not ordered before that one.
    rival: Option<Record>,
}

/// A cell for each word, until the first narrower access splits them into a cell for each byte.
#[derive(Debug)]
struct Tile(Vec<Cell>);

impl Tile {
    fn new() -> Self {
        Self(vec![Cell::default(); TILE as usize / 4])
    }

    #[inline]
    fn cells(&mut self, address: u32, size: u32) -> &mut [Cell] {
        let offset = (address % TILE) as usize;
        if self.0.len() < TILE as usize {
            if size == 4 {
                return std::slice::from_mut(&mut self.0[offset / 4]);
            }
            self.0 = self.0.iter().flat_map(|&cell| [cell; 4]).collect();
        }
        &mut self.0[offset..offset + size as usize]
    }
}

#[derive(Default)]
pub(super) struct Races {
    order: Order,
    global: HashMap<u32, Tile>,
    shared: [HashMap<u32, Tile>; RESIDENT_BLOCKS],
}

impl Races {
    pub(super) fn event(&mut self, slot: usize, event: Event) {
        self.order.event(slot, event);
        if let Event::Admitted = event {
            self.shared[slot].clear();
        }
    }

    pub(super) fn access(&mut self, access: &Access, findings: &mut Findings) {
        let tiles = if access.space == Space::Shared {
            &mut self.shared[access.slot]
        } else {
            &mut self.global
        };
        if access.operation.is_atomic() {
            self.order.atomic(access);
        }
        // An atomic counts as before the release that it makes.
        let time = self.order.now - Time::from(access.operation.is_atomic());
        let mut lanes = access.lanes.mask.indices().peekable();
        while let Some(&first) = lanes.peek() {
            let number = access.addresses[first] / TILE;
            let tile = tiles.entry(number).or_insert_with(Tile::new);
            while let Some(lane) = lanes.next_if(|&lane| access.addresses[lane] / TILE == number) {
                let address = access.addresses[lane];
                for cell in tile.cells(address, access.size.min(4)) {
                    visit(cell, access, lane, access.values[lane], time, &self.order, findings);
                }
                if access.size == 8 {
                    for cell in tile.cells(address + 4, 4) {
                        visit(
                            cell,
                            access,
                            lane,
                            access.high_values[lane],
                            time,
                            &self.order,
                            findings,
                        );
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn visit(
    cell: &mut Cell,
    access: &Access,
    lane: usize,
    value: u32,
    time: Time,
    order: &Order,
    findings: &mut Findings,
) {
    let Access { pc, operation, .. } = *access;
    let id = access.lanes.id(lane);
    let record =
        Some(Record { block: id.block as u32, time, pc, thread: id.thread as u16, operation });
    let is_unordered =
        |other: &Record| !order.precedes(other.lane(id), other.time, access.slot, id);
    let mut race = |other: Record| {
        let earlier = Site {
            lane: other.lane(id),
            pc: other.pc,
            return_address: 0,
            operation: other.operation,
        };
        findings.add(access, lane, Some(earlier));
    };
    // Atomics do not conflict with one another, and nor do stores of one value, as in `found = 1`.
    let conflicts = |write: &Record| match (write.operation, operation) {
        (Operation::Store, Operation::Store) => cell.value != value,
        (earlier, _) => !(earlier.is_atomic() && operation.is_atomic()),
    };
    let unordered_write = cell.write.filter(is_unordered);
    if let Some(write) = unordered_write.filter(conflicts) {
        race(write);
    }
    if operation.writes() {
        let reads = [cell.read, cell.rival.filter(|rival| !rival.operation.writes())];
        reads.into_iter().flatten().filter(is_unordered).for_each(race);
        cell.rival = unordered_write.filter(|write| !conflicts(write)).or(cell.rival);
        (cell.write, cell.value) = (record, value);
    } else {
        // The last of many atomics does not hide the others from a plain read by its own lane.
        cell.rival
            .into_iter()
            .filter(|rival| rival.operation.writes() && is_unordered(rival))
            .for_each(race);
        cell.rival = cell.read.filter(is_unordered).or(cell.rival);
        cell.read = record;
    }
}
