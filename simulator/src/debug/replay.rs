//! Moving a debugged kernel through time: on from the present, or through what history has recorded.

use super::Change;
use super::probes::Probes;
use crate::Lanes;
use crate::execute::Printed;
use crate::schedule::{Core, STRETCH, Stall};
use crate::state::Machine;

/// A debugged kernel's core, at some moment of its history.
pub(super) struct Replay<'a> {
    pub(super) core: &'a mut Core,
    pub(super) machine: Machine<'a>,
    pub(super) probes: Probes<'a>,
    pub(super) output: &'a mut Vec<u8>,
}

impl Replay<'_> {
    pub(super) fn now(&self) -> u64 {
        self.core.counts.warp_instructions
    }

    /// Whether it runs for the first time, and not through recorded history.
    pub(super) fn is_live(&self) -> bool {
        self.probes.is_live
    }

    /// Changes the state, and so ends any recorded future.
    pub(super) fn change(&mut self, change: Change) {
        if !std::mem::replace(&mut self.probes.is_live, true) {
            self.probes.checkers.forget();
        }
        self.probes.history.record(change.clone(), self.core, self.machine.memory);
        change.apply(self.core, self.machine, &mut self.probes);
    }

    pub(super) fn prepare(&mut self) -> Result<Lanes, Stall> {
        self.core.prepare(self.machine, &mut self.probes)?;
        Ok(self.core.next_lanes().expect("the core is prepared"))
    }

    /// Runs at most `budget` instructions of one warp.
    pub(super) fn advance(&mut self, budget: u64) -> Result<(), Stall> {
        let budget = budget.min(self.probes.history.clear_run(self.now()));
        let result = self.core.run(budget, self.machine, &mut self.probes);
        self.record_progress();
        result
    }

    /// Like [`advance`](Self::advance), but through as many warps' turns as history lets pass at once.
    pub(super) fn advance_turns(&mut self, budget: u64) -> Result<(), Stall> {
        let budget = budget.min(self.probes.history.clear_run(self.now())).min(STRETCH);
        let result = self.core.run_turns(budget, self.machine, &mut self.probes);
        self.record_progress();
        result
    }

    fn record_progress(&mut self) {
        let printed = self.core.output.drain(..).filter(|_| self.probes.is_live);
        self.output.extend(printed.flat_map(|Printed { text, .. }| text));
        self.probes.history.catch_up(self.core, self.machine);
        self.probes.is_live = !self.probes.history.is_past(self.now());
    }

    pub(super) fn rewind(&mut self, time: u64) {
        self.probes.passes.clear();
        self.probes.history.rewind(time, self.core, self.machine);
        self.probes.is_live = !self.probes.history.is_past(self.now());
    }
}
