//! What lanes have learnt of one another through locks and flags.
//!
//! A vector clock with an entry for each lane of a grid would be too large to copy at each atomic. So each release is
//! one node, which points to what its lane and its address knew, and the clock is worked out only when two accesses conflict.

use std::collections::hash_map::Entry;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::record::Time;
use crate::limits::{BLOCK_LANES, RACE_RELEASES};
use crate::row::Row;
use crate::{LaneId, WARP_SIZE};

/// Stands for a whole block as a thread: a lane passes on what barriers have ordered before it.
const WHOLE_BLOCK: u32 = BLOCK_LANES;
const PROOFS: usize = 1 << 16;
/// How many of a block's releases after an access are tried as a short cut to it.
const SHORT_CUTS: usize = 256;

/// A node, with all that it points to. They are numbered from 1, in the order of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Knowledge(u64);

impl Knowledge {
    pub(super) const NOTHING: Self = Self(0);

    pub(super) fn or(self, other: Self) -> Self {
        if self == Self::NOTHING { other } else { self }
    }
}

/// A lane publishes its own accesses, its block's up to the last barrier, and its warp's up to these clocks.
pub(super) struct Release {
    pub(super) lane: LaneId,
    pub(super) last_barrier: Time,
    pub(super) clocks: Option<Arc<Row>>,
}

impl Release {
    /// Whether it publishes what a thread of its block did at `time`, which is before the release.
    fn covers(&self, lane: LaneId, time: Time) -> bool {
        let clocks = self.clocks.as_ref().filter(|_| lane.warp() == self.lane.warp());
        lane == self.lane
            || time < self.last_barrier
            || clocks.is_some_and(|it| time < it[lane.lane() as usize])
    }
}

struct Node {
    /// For a release, the first of its address's. Each of those includes all the earlier ones.
    chain: Knowledge,
    release: Option<Release>,
    parents: [Knowledge; 2],
    time: Time,
}

/// The part of one node's vector clock that has been needed so far. It goes back in time, a node at a time.
#[derive(Default)]
pub(super) struct Search {
    start: Knowledge,
    pending: BinaryHeap<Knowledge>,
    seen: HashSet<Knowledge>,
    clock: HashMap<LaneId, Time>,
    /// The latest release that it has reached of each chain.
    chains: HashMap<Knowledge, Knowledge>,
}

impl Search {
    fn reach(&mut self, node: Knowledge) {
        if node != Knowledge::NOTHING && self.seen.insert(node) {
            self.pending.push(node);
        }
    }

    fn learn(&mut self, Release { lane, last_barrier, clocks }: &Release, time: Time) {
        let mates = clocks.iter().flat_map(|clocks| (lane.warp() * WARP_SIZE..).zip(clocks.0));
        for (thread, time) in mates.chain([(lane.thread, time), (WHOLE_BLOCK, *last_barrier)]) {
            let known = self.clock.entry(LaneId { thread, ..*lane }).or_default();
            *known = time.max(*known);
        }
    }

    fn covers(&self, lane: LaneId, time: Time) -> bool {
        let is_later = |id| self.clock.get(&id).is_some_and(|&known| time < known);
        is_later(lane) || is_later(LaneId { thread: WHOLE_BLOCK, ..lane })
    }
}

#[derive(Default)]
pub(super) struct Releases {
    nodes: VecDeque<Node>,
    /// By block, in order.
    releases: HashMap<u64, VecDeque<Knowledge>>,
    /// How many nodes have been dropped, and the time of the last.
    forgotten: (u64, Time),
    /// For an access, the latest node that was found to cover it. A later search need go no further back.
    proofs: HashMap<(LaneId, Time), Knowledge>,
}

impl Releases {
    fn node(&self, knowledge: Knowledge) -> Option<&Node> {
        self.nodes.get(knowledge.0.checked_sub(self.forgotten.0 + 1)? as usize)
    }

    /// The second parent of a release is the one before it at the same address.
    pub(super) fn add(
        &mut self,
        release: Option<Release>,
        parents: [Knowledge; 2],
        time: Time,
    ) -> Knowledge {
        if self.nodes.len() == RACE_RELEASES {
            self.forget_oldest();
        }
        let own = Knowledge(self.forgotten.0 + self.nodes.len() as u64 + 1);
        let chain = self.node(parents[1]).map_or(own, |previous| previous.chain);
        release
            .iter()
            .for_each(|it| self.releases.entry(it.lane.block).or_default().push_back(own));
        self.nodes.push_back(Node { chain, release, parents, time });
        own
    }

    fn forget_oldest(&mut self) {
        let Some(Node { release, time, .. }) = self.nodes.pop_front() else { return };
        self.forgotten = (self.forgotten.0 + 1, time);
        if let Some(Entry::Occupied(mut all)) = release.map(|it| self.releases.entry(it.lane.block))
        {
            all.get_mut().pop_front();
            if all.get().is_empty() {
                all.remove();
            }
        }
    }

    /// Whether a release that soon followed the access comes before one that the search has reached at the same address.
    fn has_short_cut(&self, lane: LaneId, time: Time, search: &Search) -> bool {
        let Some(all) = self.releases.get(&lane.block) else { return false };
        let first = all.partition_point(|&it| self.node(it).is_none_or(|node| node.time <= time));
        all.range(first..).take(SHORT_CUTS).any(|&id| {
            self.node(id).is_some_and(|node| {
                node.release.as_ref().is_some_and(|release| release.covers(lane, time))
                    && search.chains.get(&node.chain).is_some_and(|&reached| id <= reached)
            })
        })
    }

    pub(super) fn join(&mut self, a: Knowledge, b: Knowledge, time: Time) -> Knowledge {
        let (older, newer) = (a.min(b), a.max(b));
        let adds_nothing = [Knowledge::NOTHING, newer].contains(&older)
            || self.node(newer).is_some_and(|node| node.parents.contains(&older));
        if adds_nothing { newer } else { self.add(None, [a, b], time) }
    }

    /// Whether `knowledge` includes what `lane` did at `time`. `search` may have the work of the last such question.
    pub(super) fn covers(
        &mut self,
        knowledge: Knowledge,
        lane: LaneId,
        time: Time,
        search: &mut Search,
    ) -> bool {
        if knowledge == Knowledge::NOTHING {
            return false;
        }
        if search.start != knowledge {
            *search = Search { start: knowledge, ..Search::default() };
            search.reach(knowledge);
        }
        let (proof, mut steps) = (self.proofs.get(&(lane, time)).copied(), 0u32);
        while !search.covers(lane, time) && !proof.is_some_and(|it| search.seen.contains(&it)) {
            let Some(&next) = search.pending.peek() else { return false };
            let Some(node) = self.node(next) else { return time < self.forgotten.1 };
            if node.time <= time {
                return false;
            }
            search.pending.pop();
            node.parents.into_iter().for_each(|parent| search.reach(parent));
            if let Some(release) = &node.release {
                search.learn(release, node.time);
                search.chains.entry(node.chain).or_insert(next);
            }
            steps += 1;
            if steps.is_power_of_two() && self.has_short_cut(lane, time, search) {
                break;
            }
        }
        if self.proofs.len() == PROOFS {
            self.proofs.clear();
        }
        self.proofs.insert((lane, time), knowledge);
        true
    }
}
