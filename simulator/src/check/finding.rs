//! What a checker objects to.

use std::collections::VecDeque;

use foldhash::HashSet;

use super::chunk::Chunk;
use super::uninit::taint::Origin;
use crate::observer::Operation;
use crate::{LaneId, LaneMask, Lanes};

/// A lane at an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub(crate) lane: LaneId,
    pub(crate) pc: u32,
}

/// How a value matters.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Use {
    Branch,
    Address,
    Print,
    Result,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Problem {
    Race {
        operation: Operation,
        size: u32,
        address: u32,
        earlier: Site,
        earlier_operation: Operation,
    },
    Undefined {
        usage: Use,
        origin: Origin,
    },
    /// An access beside a block of the device's heap, or to one that has been freed.
    Heap {
        operation: Operation,
        size: u32,
        address: u32,
        chunk: Chunk,
    },
    /// An access to a pool that is in none of its regions. The nearest below has this start and end.
    OutsideRegions {
        operation: Operation,
        size: u32,
        address: u32,
        region: Option<(u32, u32)>,
    },
    /// An access that the host program has forbidden.
    Forbidden {
        operation: Operation,
        size: u32,
        address: u32,
    },
    /// These lanes are left out of the masks that they give. The lowest gives `mask`.
    OutsideMask {
        lanes: LaneMask,
        mask: u32,
    },
    /// A lane that `mask` names went to a warp operation with another mask, and never came to this one.
    MasksDisagree {
        mask: u32,
        other: Site,
        other_mask: u32,
    },
    /// The thread ended without waiting at `barrier`. It had waited there before, or else it went on to the site.
    SkippedBarrier {
        barrier: u32,
        thread: u32,
        went_on: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Finding {
    pub(crate) site: Site,
    pub(crate) problem: Problem,
}

impl Finding {
    pub(crate) fn lanes(&self) -> Lanes {
        self.site.lane.into()
    }

    /// The instructions that make it differ from others. An undefined value counts once, however it is used.
    fn key(&self) -> [u32; 2] {
        // No instruction lies at the small numbers.
        match self.problem {
            Problem::Race { earlier, .. } => [self.site.pc, earlier.pc],
            Problem::Undefined { origin, .. } => [origin.pc, 0],
            Problem::OutsideMask { .. } => [self.site.pc, 1],
            Problem::MasksDisagree { .. } => [self.site.pc, 2],
            Problem::SkippedBarrier { .. } => [self.site.pc, 3],
            Problem::Heap { .. } | Problem::OutsideRegions { .. } => [self.site.pc, 4],
            Problem::Forbidden { .. } => [self.site.pc, 5],
        }
    }
}

/// Keeps the first of each finding, so that execution can go on past it.
#[derive(Debug, Default)]
pub(super) struct Findings {
    seen: HashSet<[u32; 2]>,
    pending: VecDeque<Finding>,
}

impl Findings {
    pub(super) fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    pub(super) fn take_pending(&mut self) -> Option<Finding> {
        self.pending.pop_front()
    }

    pub(super) fn has_race(&self, pc: u32, earlier_pc: u32) -> bool {
        self.seen.contains(&[pc, earlier_pc])
    }

    #[cold]
    pub(super) fn add(&mut self, lane: LaneId, pc: u32, problem: Problem) {
        let finding = Finding { site: Site { lane, pc }, problem };
        if self.seen.insert(finding.key()) {
            self.pending.push_back(finding);
        }
    }
}
