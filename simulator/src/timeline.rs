//! A record of which lanes of one block take part in each instruction.
//!
//! The device runs a block's warps one after another, which would draw as a staircase. Here each warp
//! has its own clock, and a barrier brings all the clocks level, as if the warps ran side by side.

use crate::isa::Kind;
use crate::limits::TIMELINE_INSTRUCTIONS;
use crate::observer::Observer;
use crate::schedule::{Core, Stall};
use crate::state::Machine;
use crate::{FlatAddress, LaneMask};

/// One warp instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Issue {
    /// The warp's clock.
    pub time: u32,
    /// The instruction.
    pub pc: FlatAddress,
    /// The lanes that took part.
    pub active: LaneMask,
    /// The lanes that could have run, but were elsewhere in the code.
    pub diverged: LaneMask,
    /// The lanes that waited, at a barrier or a warp operation, once it had been issued.
    pub waiting: LaneMask,
}

/// What one block has done, up to [`TIMELINE_INSTRUCTIONS`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timeline {
    /// The block's linear index in the grid.
    pub block: u64,
    /// Each warp's instructions, in order. It is empty until the block starts.
    pub warps: Vec<Vec<Issue>>,
    /// When the block passed each barrier.
    pub barriers: Vec<u32>,
    /// Whether the block went on beyond the limit.
    pub is_cut_short: bool,
    instructions: usize,
    at_barrier: bool,
}

impl Timeline {
    pub(crate) fn of(block: u64) -> Self {
        Self { block, ..Self::default() }
    }

    /// Like [`Core::run`], but a single instruction if it is one to record.
    pub(crate) fn run(
        &mut self,
        core: &mut Core,
        budget: u64,
        machine: Machine,
        observer: &mut dyn Observer,
    ) -> Result<(), Stall> {
        core.prepare(machine, observer)?;
        let next = core.next_lanes().filter(|next| next.block == self.block);
        self.is_cut_short |= next.is_some() && self.instructions == TIMELINE_INSTRUCTIONS;
        let Some(next) = next.filter(|_| !self.is_cut_short) else {
            return core.run(budget, machine, observer);
        };
        let (slot, warp) = core.warp(next).expect("the next warp is resident");
        let pc = warp.flow.active.pc;
        let diverged = warp.flow.live & !warp.flow.waiting() & !next.mask;
        core.run(1, machine, observer)?;

        let warps = &core.slots[slot].warps;
        let warp = &warps[next.warp as usize];
        self.warps.resize(warps.len(), Vec::new());
        let issues = &mut self.warps[next.warp as usize];
        let time = end(issues).max(self.barriers.last().copied().unwrap_or(0));
        let waiting = warp.flow.waiting();
        issues.push(Issue { time, pc: FlatAddress(pc), active: next.mask, diverged, waiting });
        self.instructions += 1;

        self.at_barrier |= machine.code.op(pc).is_some_and(|op| op.kind == Kind::Barrier);
        if self.at_barrier && warps.iter().all(|warp| warp.flow.at_barrier.is_empty()) {
            self.at_barrier = false;
            // Even the warp that opens the barrier waits, if another has taken longer to get there.
            issues.last_mut().expect("one was just added").waiting = warp.flow.live;
            self.barriers.push(self.duration());
        }
        Ok(())
    }

    /// The time at which the last instruction ended.
    pub fn duration(&self) -> u32 {
        self.warps.iter().map(|issues| end(issues)).max().unwrap_or(0)
    }
}

fn end(issues: &[Issue]) -> u32 {
    issues.last().map_or(0, |issue| issue.time + 1)
}
