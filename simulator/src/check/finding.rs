//! What a checker objects to.

use std::collections::HashSet;

use crate::observer::{Access, Operation};
use crate::{LaneId, Lanes, Space};

/// One lane's access.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub(crate) lane: LaneId,
    pub(crate) pc: u32,
    pub(crate) return_address: u32,
    pub(crate) operation: Operation,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Finding {
    pub(crate) site: Site,
    pub(crate) size: u32,
    pub(crate) space: Space,
    pub(crate) address: u32,
    /// The other access of a race, or `None` for an uninitialised read.
    pub(crate) earlier: Option<Site>,
}

impl Finding {
    pub(crate) fn lanes(&self) -> Lanes {
        self.site.lane.into()
    }
}

/// Keeps the first finding for each pair of instructions, so that execution can go on past it.
#[derive(Debug, Default)]
pub(super) struct Findings {
    seen: HashSet<(u32, Option<u32>)>,
    pending: Option<Finding>,
}

impl Findings {
    pub(super) fn has_pending(&self) -> bool {
        self.pending.is_some()
    }

    pub(super) fn take_pending(&mut self) -> Option<Finding> {
        self.pending.take()
    }

    #[cold]
    pub(super) fn add(&mut self, access: &Access, lane: usize, earlier: Option<Site>) {
        if self.pending.is_none() && self.seen.insert((access.pc, earlier.map(|site| site.pc))) {
            let Access { pc, operation, size, space, .. } = *access;
            let site = Site {
                lane: access.lanes.id(lane),
                pc,
                return_address: access.return_addresses[lane],
                operation,
            };
            self.pending =
                Some(Finding { site, size, space, address: access.addresses[lane], earlier });
        }
    }
}
