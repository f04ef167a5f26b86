//! Where a warp's lanes are, and which of them issue next.

use crate::LaneMask;
use crate::isa::{Code, Op};
use crate::row::Row;

/// What a lane is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaneState {
    /// It takes part in its warp's next instruction.
    Active,
    /// It could run, but other lanes of its warp go first.
    Diverged,
    /// It waits for the rest of its block. Its pc is that of the barrier.
    AtBarrier,
    /// It waits for the lanes that its vote, shuffle or `__syncwarp` names.
    AtWarpSync,
    /// It has finished.
    Exited,
}

/// Lanes that are at the same place.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Group {
    pub(crate) pc: u32,
    /// Calls that have not returned.
    pub(crate) depth: u32,
    pub(crate) lanes: LaneMask,
}

#[derive(Clone, Copy, Debug)]
struct Parked {
    group: Group,
    rank: u32,
}

impl Parked {
    /// Higher runs sooner.
    fn priority(&self) -> (u32, u32) {
        (self.group.depth, !self.rank)
    }
}

/// Lanes that have issued `op`, and wait for others before it completes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Waiting {
    pub(crate) group: Group,
    pub(crate) op: Op,
}

/// Each live lane is in exactly one group. `active` is empty only if no lane can run.
#[derive(Clone, Debug)]
pub(crate) struct Flow {
    pub(crate) active: Group,
    /// The rank at which the active lanes meet or overtake parked ones, and so must be [`park`](Self::park)ed.
    pub(crate) limit: u32,
    pub(crate) live: LaneMask,
    pub(crate) at_barrier: Vec<Waiting>,
    pub(crate) at_sync: Vec<Waiting>,
    /// Sorted by priority.
    parked: Vec<Parked>,
    /// Groups that run only when no parked one can.
    yielded: Vec<Parked>,
    /// Lanes that have been active since the last [`relieve`](Self::relieve).
    served: LaneMask,
    exit_pcs: Row,
}

impl Flow {
    pub(crate) fn new() -> Self {
        Self {
            active: Group::default(),
            limit: u32::MAX,
            live: LaneMask::NONE,
            at_barrier: Vec::new(),
            at_sync: Vec::new(),
            parked: Vec::new(),
            yielded: Vec::new(),
            served: LaneMask::NONE,
            exit_pcs: Row::ZERO,
        }
    }

    /// Starts `lanes` at `pc`. Any earlier lanes have all exited.
    pub(crate) fn start(&mut self, pc: u32, lanes: LaneMask) {
        self.live = lanes;
        self.activate_all(Group { pc, depth: 0, lanes });
    }

    /// Activates a group of all the live lanes, which has no rival.
    #[inline(always)]
    fn activate_all(&mut self, group: Group) {
        (self.active, self.limit, self.served) = (group, u32::MAX, group.lanes);
    }

    #[inline(always)]
    pub(crate) fn can_run(&self) -> bool {
        !self.active.lanes.is_empty()
    }

    #[inline(always)]
    pub(crate) fn has_parked(&self) -> bool {
        !self.parked.is_empty()
    }

    /// Queues a group, merging it with any that is at the same place.
    pub(crate) fn park(&mut self, mut group: Group, mut rank: u32) {
        if group.lanes.is_empty() {
            return;
        }
        let same_place =
            |other: &Parked| (other.group.pc, other.group.depth) == (group.pc, group.depth);
        if let Some(index) = self.parked.iter().rposition(same_place) {
            let other = self.parked.remove(index);
            group.lanes |= other.group.lanes;
            rank = rank.min(other.rank);
        }
        let parked = Parked { group, rank };
        let place = self.parked.partition_point(|other| other.priority() < parked.priority());
        self.parked.insert(place, parked);
    }

    /// Leaves no lane active, until the next [`select`](Self::select).
    #[inline(always)]
    pub(crate) fn take_active(&mut self) -> Group {
        let group = self.active;
        self.active.lanes = LaneMask::NONE;
        group
    }

    /// Activates the group that should run first. No lane is active beforehand.
    #[inline]
    pub(crate) fn select(&mut self) {
        if self.parked.is_empty() && !self.yielded.is_empty() {
            self.recall_yielded();
        }
        let Some(Parked { group, .. }) = self.parked.pop() else { return };
        self.active = group;
        self.served |= group.lanes;
        let rival = self.parked.last().filter(|rival| rival.group.depth == group.depth);
        self.limit = rival.map_or(u32::MAX, |rival| rival.rank);
    }

    /// Lets the active lanes compete with the parked ones.
    pub(crate) fn reselect(&mut self, code: &Code) {
        let group = self.take_active();
        self.park(group, code.rank(group.pc));
        self.select();
    }

    #[cold]
    fn recall_yielded(&mut self) {
        while let Some(Parked { group, rank }) = self.yielded.pop() {
            self.park(group, rank);
        }
    }

    /// Puts the active lanes behind all others. Returns whether any others can run.
    pub(crate) fn give_way(&mut self, code: &Code) -> bool {
        let others = self.has_parked();
        let group = self.take_active();
        self.yielded.push(Parked { group, rank: code.rank(group.pc) });
        self.select();
        others
    }

    /// Puts lanes that have not run since the last call ahead of the rest, which may be spinning on them.
    pub(crate) fn relieve(&mut self, code: &Code) {
        let served = std::mem::replace(&mut self.served, self.active.lanes);
        let neglected = |parked: &Parked| parked.group.lanes.overlaps(!served);
        if self.parked.iter().chain(&self.yielded).any(neglected) {
            let group = self.take_active();
            self.park(group, code.rank(group.pc));
            self.recall_yielded();
            self.yielded.extend(self.parked.extract_if(.., |parked| !neglected(parked)));
            self.served = LaneMask::NONE;
            self.select();
        }
    }

    /// Sends all the live lanes, which wait at a barrier, on to `pc`.
    #[inline]
    pub(crate) fn leave_barrier(&mut self, pc: u32, code: &Code) {
        if let [only] = &self.at_barrier[..] {
            self.activate_all(Group { pc, depth: only.group.depth, lanes: self.live });
            self.at_barrier.clear();
        } else {
            std::hint::cold_path();
            while let Some(Waiting { group, .. }) = self.at_barrier.pop() {
                self.park(Group { pc, ..group }, code.rank(pc));
            }
            self.select();
        }
    }

    /// Leaves no lane active, until the next [`select`](Self::select).
    #[inline(always)]
    pub(crate) fn wait_at_barrier(&mut self, op: &Op) {
        // Then the entry is written in place, and not copied from a temporary that has not reached the cache.
        if self.at_barrier.len() == self.at_barrier.capacity() {
            std::hint::cold_path();
            self.at_barrier.reserve(1);
        }
        let Group { depth, lanes, .. } = self.take_active();
        self.at_barrier.extend([Waiting { group: Group { pc: op.pc, depth, lanes }, op: *op }]);
    }

    /// Leaves no lane active, until the next [`select`](Self::select).
    #[inline(always)]
    pub(crate) fn exit_active(&mut self, pc: u32) {
        let lanes = self.take_active().lanes;
        self.live &= !lanes;
        self.exit_pcs.merge(lanes, &Row::splat(pc));
    }

    pub(crate) fn waiting(&self) -> LaneMask {
        let waiting = self.at_barrier.iter().chain(&self.at_sync);
        waiting.fold(LaneMask::NONE, |lanes, waiting| lanes | waiting.group.lanes)
    }

    /// A lane's state and pc.
    pub(crate) fn lane(&self, lane: u32) -> (LaneState, u32) {
        let exited = (LaneState::Exited, self.exit_pcs[lane as usize]);
        self.group_of(lane).map_or(exited, |(state, group)| (state, group.pc))
    }

    /// How many of a lane's calls have not returned.
    pub(crate) fn depth(&self, lane: u32) -> u32 {
        self.group_of(lane).map_or(0, |(_, group)| group.depth)
    }

    fn group_of(&self, lane: u32) -> Option<(LaneState, Group)> {
        let queued = self.parked.iter().chain(&self.yielded);
        std::iter::once((LaneState::Active, self.active))
            .chain(queued.map(|parked| (LaneState::Diverged, parked.group)))
            .chain(self.at_barrier.iter().map(|waiting| (LaneState::AtBarrier, waiting.group)))
            .chain(self.at_sync.iter().map(|waiting| (LaneState::AtWarpSync, waiting.group)))
            .find(|(_, group)| group.lanes.contains(lane))
    }

    /// Moves a lane that is active or diverged.
    pub(crate) fn jump(&mut self, lane: u32, pc: u32, code: &Code) {
        let lanes = LaneMask::only(lane);
        let queued =
            self.parked.iter_mut().chain(&mut self.yielded).map(|parked| &mut parked.group);
        let mut groups = queued.chain(Some(&mut self.active));
        let Some(group) = groups.find(|group| group.lanes.overlaps(lanes)) else { return };
        group.lanes &= !lanes;
        let moved = Group { pc, depth: group.depth, lanes };
        self.parked.retain(|parked| !parked.group.lanes.is_empty());
        self.yielded.retain(|parked| !parked.group.lanes.is_empty());
        self.park(moved, code.rank(pc));
        self.reselect(code);
    }
}
