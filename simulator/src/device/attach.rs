//! Debugging a kernel that started with no debugger.
//!
//! Its blocks may be spread over several cores. Those cannot become one, since each gave its lanes the same stack
//! addresses. So the debugger sees one core, and the cores take turns at being that one.

use std::path::PathBuf;

use super::Device;
use super::execution::Execution;
use crate::debug::Debugger;
use crate::schedule::{Core, Stall};
use crate::{ModuleId, Stop};

/// Instructions after which the debugged core makes way, since it may be waiting for another's block.
const CORE_TURN: u64 = 1 << 22;

impl Device {
    /// Turns [`Config::debug`](super::Config::debug) on, even for a kernel that is running. Its history starts here.
    pub fn start_debugging(&mut self) {
        self.config.debug = true;
        if self.running.as_ref().is_some_and(|execution| execution.debugger.is_none()) {
            self.turn_to_core(0, true);
        }
    }

    /// Turns it off, and gives the running kernel its speed back, unless that has recorded history yet to replay.
    pub fn stop_debugging(&mut self) {
        self.config.debug = false;
        if let Some(Execution { debugger, cores, .. }) = &mut self.running {
            debugger.take_if(|debugger| debugger.runs_on(&cores[0]));
        }
    }

    /// Says where a loaded module's file now is.
    pub fn set_module_path(&mut self, id: ModuleId, path: PathBuf) {
        if let Some(module) = self.modules.iter_mut().find(|module| module.id() == id) {
            module.set_path(path);
        }
    }

    /// The blocks that are resident on other host threads than those of [`blocks`](Self::blocks), in order.
    pub fn other_blocks(&self) -> Vec<u64> {
        let others = self.running.iter().flat_map(|execution| &execution.cores[1..]);
        let resident = others.flat_map(|core| &core.slots).filter(|block| block.resident);
        let mut blocks = Vec::from_iter(resident.map(|block| block.context.index));
        blocks.sort_unstable();
        blocks
    }

    /// If it is one of the [`other_blocks`](Self::other_blocks), shows its host thread's blocks. History starts again.
    pub fn turn_to_block(&mut self, block: u64) {
        if let Some(core) = self.other_core(|core| core.block(block).is_some()) {
            self.turn_to_core(core, self.is_debugged());
        }
    }

    /// Takes how a slice of `budget` instructions has ended, and passes the turn on if the debugged core has had its own.
    pub(super) fn share_turns(
        &mut self,
        result: Result<Option<Stop>, Stall>,
        budget: u64,
    ) -> Result<Option<Stop>, Stall> {
        let Some(Execution { debugger: Some(debugger), cores, .. }) = &self.running else {
            return result;
        };
        let is_over = match result {
            Err(Stall::Drained) => true,
            Ok(None) => {
                cores[0].counts.warp_instructions % CORE_TURN < budget
                    && debugger.runs_on(&cores[0])
            }
            _ => false,
        };
        let has_work = |core: &Core| core.slots.iter().any(|block| block.resident);
        let Some(next) = self.other_core(has_work).filter(|_| is_over) else { return result };
        self.turn_to_core(next, true);
        Ok(None)
    }

    fn is_debugged(&self) -> bool {
        self.running.as_ref().is_some_and(|execution| execution.debugger.is_some())
    }

    fn other_core(&self, is_wanted: impl Fn(&Core) -> bool) -> Option<usize> {
        Some(1 + self.running.as_ref()?.cores[1..].iter().position(is_wanted)?)
    }

    fn turn_to_core(&mut self, core: usize, is_debugged: bool) {
        let Some(Execution { grid, cores, debugger, .. }) = &mut self.running else { return };
        cores.rotate_left(core);
        let machine = grid.machine(&self.modules, &self.memory);
        *debugger = is_debugged.then(|| Debugger::new(&cores[0], machine));
    }
}
