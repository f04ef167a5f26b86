//! Which accesses happen before which.
//!
//! A barrier orders a block, and a warp operation orders its lanes. A lock or flag orders the lane that releases it, by
//! an exchange or by any atomic after a fence, with lanes that later use any atomic on it. The order is transitive.

use std::sync::Arc;

use foldhash::HashMap;

use super::record::Time;
use super::releases::{Knowledge, Release, Releases, Search};
use crate::limits::RESIDENT_BLOCKS;
use crate::observer::{Access, Event, Operation};
use crate::row::{LANES, Row};
use crate::{LaneId, Lanes, Space, WARP_SIZE};

#[derive(Clone, Default)]
struct LaneOrder {
    /// Accesses by each lane of its warp before this time are ordered before its own.
    clocks: Option<Arc<Row>>,
    fenced: bool,
    /// It includes its block's, unless it is nothing.
    knowledge: Knowledge,
}

#[derive(Default)]
struct BlockOrder {
    last_barrier: Time,
    /// What its lanes had acquired by then.
    knowledge: Knowledge,
    /// Only as many as have done more than pass barriers.
    lanes: Vec<LaneOrder>,
    /// What has been released to each address of its shared memory.
    released: HashMap<u32, Knowledge>,
    search: Search,
}

fn warp_of(all: &mut Vec<LaneOrder>, lanes: Lanes) -> &mut [LaneOrder] {
    let first = (lanes.warp * WARP_SIZE) as usize;
    if all.len() < first + LANES {
        all.resize_with(first + LANES, LaneOrder::default);
    }
    &mut all[first..first + LANES]
}

#[derive(Default)]
pub(super) struct Order {
    now: Time,
    blocks: [BlockOrder; RESIDENT_BLOCKS],
    releases: Releases,
    /// What has been released to each global address.
    released: HashMap<u32, Knowledge>,
}

impl Order {
    pub(super) fn now(&self) -> Time {
        self.now
    }

    pub(super) fn last_barrier(&self, slot: usize) -> Time {
        self.blocks[slot].last_barrier
    }

    fn tick(&mut self) -> Time {
        self.now = self.now.saturating_add(1);
        self.now
    }

    pub(super) fn event(&mut self, slot: usize, event: Event) {
        let now = self.tick();
        let (block, releases) = (&mut self.blocks[slot], &mut self.releases);
        match event {
            Event::Admitted => *block = BlockOrder::default(),
            Event::Barrier => {
                block.last_barrier = now;
                for lane in &mut block.lanes {
                    block.knowledge =
                        releases.join(block.knowledge, std::mem::take(&mut lane.knowledge), now);
                    lane.clocks = None;
                }
            }
            Event::Fence(lanes) => {
                let warp = warp_of(&mut block.lanes, lanes);
                lanes.mask.indices().for_each(|lane| warp[lane].fenced = true);
            }
            Event::WarpSync(lanes) => {
                let warp = warp_of(&mut block.lanes, lanes);
                let (mut clocks, mut knowledge, mut previous) =
                    (Row::ZERO, Knowledge::NOTHING, None);
                for lane in lanes.mask.indices().map(|lane| &warp[lane]) {
                    if let Some(own) = &lane.clocks
                        && previous.replace(Arc::as_ptr(own)) != Some(Arc::as_ptr(own))
                    {
                        clocks = clocks.zip(own, u32::max);
                    }
                    knowledge = releases.join(knowledge, lane.knowledge, now);
                }
                clocks.merge(lanes.mask, &Row::splat(now));
                let clocks = Arc::new(clocks);
                for lane in lanes.mask.indices() {
                    (warp[lane].clocks, warp[lane].knowledge) = (Some(clocks.clone()), knowledge);
                }
            }
        }
    }

    /// Notes that an atomic acquires its address, and perhaps releases it. The atomic itself comes before the release.
    pub(super) fn atomic(&mut self, access: &Access) {
        let time = self.tick();
        let block = &mut self.blocks[access.slot];
        let released = match access.space {
            Space::Shared => &mut block.released,
            _ => &mut self.released,
        };
        let warp = warp_of(&mut block.lanes, access.lanes);
        for index in access.lanes.mask.indices() {
            let (address, lane) = (access.addresses[index], &mut warp[index]);
            let own = lane.knowledge.or(block.knowledge);
            let acquired = released.get(&address).copied().unwrap_or_default();
            if access.operation == Operation::Exchange || lane.fenced {
                let (last_barrier, clocks) = (block.last_barrier, lane.clocks.clone());
                let release = Release { lane: access.lanes.id(index), last_barrier, clocks };
                lane.knowledge = self.releases.add(Some(release), [own, acquired], time);
                released.insert(address, lane.knowledge);
            } else {
                lane.knowledge = self.releases.join(own, acquired, time);
            }
        }
    }

    /// Whether what `earlier` did at `time` is ordered before what `lane`, of the block in `slot`, does now.
    pub(super) fn precedes(
        &mut self,
        earlier: LaneId,
        time: Time,
        slot: usize,
        lane: LaneId,
    ) -> bool {
        let block = &mut self.blocks[slot];
        let own = block.lanes.get(lane.thread as usize);
        let is_same_warp = earlier.warp() == lane.warp();
        let clocks = own.and_then(|own| own.clocks.as_ref()).filter(|_| is_same_warp);
        let is_near = earlier.thread == lane.thread
            || time < block.last_barrier
            || clocks.is_some_and(|clocks| time < clocks[earlier.lane() as usize]);
        let knowledge = own.map_or(block.knowledge, |own| own.knowledge.or(block.knowledge));
        (earlier.block == lane.block && is_near)
            || self.releases.covers(knowledge, earlier, time, &mut block.search)
    }
}
