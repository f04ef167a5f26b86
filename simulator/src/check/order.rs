//! Which accesses happen before which.
//!
//! A barrier orders a block, and a warp operation orders its lanes. A lock or flag orders the lane
//! that releases it, by an exchange or by any atomic after a fence, with lanes that use it later.
//! Only each lane's first and last release of an address is kept, which errs towards silence.

use std::collections::HashMap;

use crate::limits::{BLOCK_LANES, RESIDENT_BLOCKS};
use crate::observer::{Access, Event, Operation};
use crate::row::{LANES, Row};
use crate::{LaneId, Lanes, WARP_SIZE};

/// How many locks and flags are remembered for a lane, and for a block.
const ACQUIRED: usize = 8;

/// A count of synchronising events. An access bears the count at which it happened.
pub(super) type Time = u32;

/// When each of the latest few addresses was acquired.
#[derive(Clone, Debug, Default)]
struct Acquired(Vec<(u32, Time)>);

impl Acquired {
    fn add(&mut self, address: u32, time: Time) {
        if let Some(entry) = self.0.iter_mut().find(|entry| entry.0 == address) {
            entry.1 = entry.1.max(time);
            return;
        }
        if self.0.len() == ACQUIRED {
            self.0.remove(0);
        }
        self.0.push((address, time));
    }

    fn absorb(&mut self, other: &Self) {
        other.0.iter().for_each(|&(address, time)| self.add(address, time));
    }
}

#[derive(Clone, Debug, Default)]
struct LaneOrder {
    /// Accesses by each lane of its warp before this time are ordered before its own.
    clocks: Option<Box<Row>>,
    fenced: bool,
    acquired: Acquired,
}

#[derive(Clone, Debug, Default)]
struct BlockOrder {
    last_barrier: Time,
    /// What its lanes had acquired by then.
    acquired: Acquired,
    /// Only as many as have done more than pass barriers.
    lanes: Vec<LaneOrder>,
}

impl BlockOrder {
    fn warp(&mut self, lanes: Lanes) -> &mut [LaneOrder] {
        let first = (lanes.warp * WARP_SIZE) as usize;
        if self.lanes.len() < first + LANES {
            self.lanes.resize_with(first + LANES, LaneOrder::default);
        }
        &mut self.lanes[first..first + LANES]
    }
}

/// The releases of one address by one lane or block.
#[derive(Clone, Copy, Debug)]
struct Releases {
    first: Time,
    /// They publish the accesses before this time.
    covering: Time,
}

/// Stands for a whole block as a releaser: a lane passes on what barriers have ordered before it.
const WHOLE_BLOCK: u32 = BLOCK_LANES;

#[derive(Debug, Default)]
pub(super) struct Order {
    pub(super) now: Time,
    blocks: [BlockOrder; RESIDENT_BLOCKS],
    releases: HashMap<(u32, LaneId), Releases>,
}

impl Order {
    fn tick(&mut self) -> Time {
        self.now = self.now.saturating_add(1);
        self.now
    }

    pub(super) fn event(&mut self, slot: usize, event: Event) {
        let now = self.tick();
        let block = &mut self.blocks[slot];
        match event {
            Event::Admitted => *block = BlockOrder::default(),
            Event::Barrier => {
                block.last_barrier = now;
                for lane in &mut block.lanes {
                    block.acquired.absorb(&std::mem::take(&mut lane.acquired));
                }
            }
            Event::Fence(lanes) => {
                let warp = block.warp(lanes);
                lanes.mask.indices().for_each(|lane| warp[lane].fenced = true);
            }
            Event::WarpSync(lanes) => {
                let warp = block.warp(lanes);
                let (mut clocks, mut acquired) = (Row::ZERO, Acquired::default());
                for lane in lanes.mask.indices().map(|lane| &warp[lane]) {
                    clocks = clocks.zip(lane.clocks.as_deref().unwrap_or(&Row::ZERO), u32::max);
                    acquired.absorb(&lane.acquired);
                }
                clocks.merge(lanes.mask, &Row::splat(now));
                for lane in lanes.mask.indices() {
                    **warp[lane].clocks.get_or_insert_with(|| Box::new(clocks)) = clocks;
                    warp[lane].acquired.0.clone_from(&acquired.0);
                }
            }
        }
    }

    /// Notes that an atomic acquires its address, and perhaps releases it.
    pub(super) fn atomic(&mut self, access: &Access) {
        let now = self.tick();
        let block = &mut self.blocks[access.slot];
        let last_barrier = block.last_barrier;
        let warp = block.warp(access.lanes);
        for lane in access.lanes.mask.indices() {
            let (address, id) = (access.addresses[lane], access.lanes.id(lane));
            warp[lane].acquired.add(address, now);
            if access.operation != Operation::Exchange && !warp[lane].fenced {
                continue;
            }
            let mut release = |thread, covering: Time| {
                let releases = self.releases.entry((address, LaneId { thread, ..id }));
                let releases = releases.or_insert(Releases { first: now, covering });
                releases.covering = releases.covering.max(covering);
            };
            release(id.thread, now);
            release(WHOLE_BLOCK, last_barrier);
            let mates =
                warp[lane].clocks.iter().flat_map(|clocks| (id.warp() * WARP_SIZE..).zip(clocks.0));
            mates
                .filter(|&(_, time)| time > last_barrier)
                .for_each(|(mate, time)| release(mate, time));
        }
    }

    /// Whether what `earlier` did at `time` is ordered before what `lane`, of the block in `slot`, does now.
    #[inline]
    pub(super) fn precedes(&self, earlier: LaneId, time: Time, slot: usize, lane: LaneId) -> bool {
        let (block, same_block) = (&self.blocks[slot], earlier.block == lane.block);
        (same_block && (earlier.thread == lane.thread || time < block.last_barrier))
            || (!block.lanes.is_empty() && self.synchronised(earlier, time, slot, lane))
    }

    #[inline(never)]
    fn synchronised(&self, earlier: LaneId, time: Time, slot: usize, lane: LaneId) -> bool {
        let block = &self.blocks[slot];
        let own = block.lanes.get(lane.thread as usize);
        let same_warp = (earlier.block, earlier.warp()) == (lane.block, lane.warp());
        let clocks = own.and_then(|own| own.clocks.as_ref()).filter(|_| same_warp);
        if clocks.is_some_and(|clocks| time < clocks[earlier.lane() as usize]) {
            return true;
        }
        let mut acquired = own.iter().flat_map(|own| &own.acquired.0).chain(&block.acquired.0);
        acquired.any(|&(address, acquired_at)| {
            [earlier.thread, WHOLE_BLOCK]
                .into_iter()
                .filter_map(|thread| self.releases.get(&(address, LaneId { thread, ..earlier })))
                .any(|releases| releases.first <= acquired_at && time < releases.covering)
        })
    }
}
