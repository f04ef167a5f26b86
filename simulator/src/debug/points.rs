//! Breakpoints and watchpoints.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::{Stop, StopReason, Watch, Watchpoint};
use crate::kernel::Kernel;
use crate::memory::PRIVATE_BASE;
use crate::observer::{Access, Interest};
use crate::{FlatAddress, LaneMask, Lanes, Space};

/// The coordinates at which a breakpoint stops. The default is everywhere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    /// The ranges of `blockIdx.x`, `.y` and `.z`.
    pub block: [RangeInclusive<u32>; 3],
    /// The ranges of `threadIdx.x`, `.y` and `.z`.
    pub thread: [RangeInclusive<u32>; 3],
}

impl Default for Filter {
    fn default() -> Self {
        Self { block: [const { 0..=u32::MAX }; 3], thread: [const { 0..=u32::MAX }; 3] }
    }
}

impl Filter {
    fn select(&self, lanes: Lanes, kernel: &Kernel) -> LaneMask {
        let block = kernel.info.grid.coordinates(lanes.block).axes();
        if !self.block.iter().zip(block).all(|(range, axis)| range.contains(&axis)) {
            return LaneMask::NONE;
        }
        let axes = self.thread.iter().zip(&kernel.thread_indices[lanes.warp as usize]);
        axes.fold(lanes.mask, |mask, (range, axis)| {
            mask & axis.select(|index| range.contains(&index))
        })
    }
}

impl Watchpoint {
    fn hit(self, access: &Access, among: LaneMask) -> Option<Stop> {
        let sees = match self.access {
            Watch::Read => access.operation.reads(),
            Watch::Write => access.operation.writes(),
            Watch::Any => true,
        };
        let (start, end) = (self.address.0, self.address.0.saturating_add(self.size));
        let overlapping = access
            .addresses
            .select(|address| address < end && address.saturating_add(access.size) > start);
        let mask = overlapping & among;
        let address = FlatAddress(access.addresses[mask.first()].max(start));
        let reason = StopReason::Watchpoint { watchpoint: self, address };
        (sees && !mask.is_empty()).then(|| Stop { lanes: access.lanes.with(mask), reason })
    }
}

/// A watchpoint, and whose memory it was set on. Later blocks and kernels use the same addresses for their own.
#[derive(Debug)]
pub(crate) struct OwnedWatchpoint {
    pub(crate) watchpoint: Watchpoint,
    /// The launch's serial number, for shared and private memory.
    pub(crate) launch: Option<u64>,
    /// The block, for private memory.
    pub(crate) block: Option<u64>,
}

/// Where the debugger wants to stop. These outlive kernels.
#[derive(Debug, Default)]
pub(crate) struct Points {
    pub(crate) on_launch: bool,
    pub(crate) breakpoints: BTreeMap<u32, Option<Filter>>,
    /// The addresses at which a breakpoint has a condition.
    pub(crate) conditional: BTreeSet<u32>,
    pub(crate) watchpoints: Vec<OwnedWatchpoint>,
    /// The only block in which shared watchpoints fire.
    pub(crate) shared_block: Option<u64>,
}

impl Points {
    pub(super) fn add_interest(&self, interest: &mut Interest, kernel: &Kernel) {
        for OwnedWatchpoint { watchpoint, .. } in &self.watchpoints {
            let space = match watchpoint.address.0 {
                PRIVATE_BASE.. => Space::Private,
                address if kernel.shared.contains(&address) => Space::Shared,
                _ => Space::Global,
            };
            match watchpoint.access {
                Watch::Write => interest.add_writes(space),
                Watch::Read | Watch::Any => interest.add(space),
            }
        }
    }

    pub(super) fn breakpoint_hit(&self, pc: u32, lanes: Lanes, kernel: &Kernel) -> Option<Stop> {
        let mask = self
            .breakpoints
            .get(&pc)?
            .as_ref()
            .map_or(lanes.mask, |filter| filter.select(lanes, kernel));
        (!mask.is_empty()).then(|| Stop { lanes: lanes.with(mask), reason: StopReason::Breakpoint })
    }

    pub(super) fn watchpoint_hit(
        &self,
        access: &Access,
        among: LaneMask,
        kernel: &Kernel,
    ) -> Option<Stop> {
        if access.space == Space::Shared
            && self.shared_block.is_some_and(|block| block != access.lanes.block)
        {
            return None;
        }
        let applies = |it: &&OwnedWatchpoint| {
            it.launch.is_none_or(|launch| launch == kernel.info.serial)
                && it.block.is_none_or(|block| block == access.lanes.block)
        };
        self.watchpoints.iter().filter(applies).find_map(|it| it.watchpoint.hit(access, among))
    }
}
