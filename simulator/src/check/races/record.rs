//! An access, as the race checker remembers it.

use crate::observer::{Access, Operation};
use crate::{LaneMask, Lanes};

/// A count of synchronising events. An access bears the count at which it happened.
pub(super) type Time = u32;

/// Some lanes of one warp that went to one place together. It is empty if there are none.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Record {
    pub(super) lanes: LaneMask,
    pub(super) time: Time,
    /// The low half of the block's index, which keeps the shadow small.
    block: u32,
    /// From the lowest bit: 5 for the warp, 2 for the operation, and the instruction's number in its module.
    packed: u32,
}

/// What two records' lanes have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Distance {
    Warp,
    Block,
    Grid,
}

impl Record {
    pub(super) fn new(access: &Access, time: Time, slide: u32) -> Self {
        let Lanes { block, warp, mask } = access.lanes;
        let packed = ((access.pc - slide) / 4) << 7 | (access.operation as u32) << 5 | warp;
        Self { lanes: mask, time, block: block as u32, packed }
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.lanes.is_empty()
    }

    pub(super) fn pc(&self, slide: u32) -> u32 {
        slide + 4 * (self.packed >> 7)
    }

    #[inline(always)]
    pub(super) fn operation(&self) -> Operation {
        use Operation::*;
        [Load, Store, Atomic, Exchange][self.packed as usize >> 5 & 3]
    }

    /// Its lanes, with the high half of the block's index taken from `near`.
    pub(super) fn lanes_near(&self, near: Lanes) -> Lanes {
        let block = near.block >> 32 << 32 | u64::from(self.block);
        Lanes { block, warp: self.packed & 31, mask: self.lanes }
    }

    #[inline(always)]
    pub(super) fn distance(&self, other: &Self) -> Distance {
        match (self.block == other.block, (self.packed ^ other.packed) & 31) {
            (true, 0) => Distance::Warp,
            (true, _) => Distance::Block,
            (false, _) => Distance::Grid,
        }
    }

    /// Whether a barrier, or being the same lane, orders it before all of `later`, whose block last passed a barrier then.
    #[inline(always)]
    pub(super) fn plainly_precedes(&self, later: &Self, last_barrier: Time) -> bool {
        match self.distance(later) {
            Distance::Grid => false,
            _ if self.time < last_barrier => true,
            Distance::Block => false,
            Distance::Warp => (self.lanes | later.lanes).0.is_power_of_two(),
        }
    }

    /// Drops the lanes that `later` can stand for, since whatever comes after it comes after them.
    #[inline(always)]
    pub(super) fn prune(&mut self, later: &Self, last_barrier: Time) {
        match self.distance(later) {
            Distance::Grid => {}
            _ if self.time < last_barrier => self.lanes = LaneMask::NONE,
            Distance::Block => {}
            Distance::Warp => self.lanes &= !later.lanes,
        }
    }

    /// Takes in `other` if they differ only in their lanes, and says whether it did.
    #[inline(always)]
    pub(super) fn absorb(&mut self, other: &Self) -> bool {
        let is_same =
            (self.block, self.packed, self.time) == (other.block, other.packed, other.time);
        if is_same {
            self.lanes |= other.lanes;
        }
        is_same
    }
}
