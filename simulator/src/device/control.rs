//! Telling the device where to stop, and how to go on. All of it needs [`Config::debug`](super::Config::debug).

use super::Device;
use crate::{Error, Filter, FlatAddress, Lanes, Module, Motion, Result, Watchpoint};

impl Device {
    /// Sets what the following calls of [`run`](Self::run) do. After any stop, the motion is `Continue` again.
    pub fn resume(&mut self, motion: Motion) -> Result<()> {
        match motion {
            Motion::Step(lanes) | Motion::Only(lanes) => self.check_lanes(lanes)?,
            Motion::StepBack(lane) => self.check_lanes(lane.into())?,
            Motion::ContinueBack => drop(self.core()?),
            Motion::Continue => {}
        }
        match self.running.as_mut().and_then(|execution| execution.debugger.as_mut()) {
            Some(debugger) => debugger.resume(motion),
            None if motion == Motion::Continue => {}
            None => return Err(Error::NotDebugging),
        }
        Ok(())
    }

    fn check_lanes(&self, lanes: Lanes) -> Result<()> {
        let exists = lanes.iter().try_for_each(|lane| self.warp_of(lane).map(drop));
        if lanes.mask.is_empty() { Err(Error::NoSuchLane) } else { exists }
    }

    /// Whether each kernel stops before its first instruction.
    pub fn stop_on_launch(&mut self, stop: bool) {
        self.points.on_launch = stop;
    }

    /// Stops lanes that are about to execute `address`, even as the first instruction after a resume.
    /// Inserting it again replaces the filter. Memory never shows it.
    pub fn insert_breakpoint(
        &mut self,
        address: FlatAddress,
        filter: Option<Filter>,
    ) -> Result<()> {
        if !self.modules.iter().any(|module| module.code.op(address.0).is_some()) {
            return Err(Error::NotCode(address));
        }
        self.points.breakpoints.insert(address.0, filter);
        patch(&mut self.modules, address.0, true);
        Ok(())
    }

    /// Removes a breakpoint, and says whether there was one.
    pub fn remove_breakpoint(&mut self, address: FlatAddress) -> bool {
        patch(&mut self.modules, address.0, false);
        self.points.breakpoints.remove(&address.0).is_some()
    }

    /// Lets these lanes' warp go past the breakpoint that they stand on, once.
    pub fn pass_breakpoint(&mut self, lanes: Lanes) {
        let pc = self
            .lane(lanes.first())
            .map(|lane| lane.pc.0)
            .ok()
            .filter(|pc| self.points.breakpoints.contains_key(pc));
        if let Some((pc, debugger)) =
            pc.zip(self.running.as_mut().and_then(|execution| execution.debugger.as_mut()))
        {
            debugger.pass(lanes, pc);
        }
    }

    /// Stops lanes after they have accessed a range. Inserting it twice is the same as once.
    pub fn insert_watchpoint(&mut self, watchpoint: Watchpoint) {
        self.remove_watchpoint(watchpoint);
        self.points.watchpoints.push(watchpoint);
    }

    /// Removes a watchpoint, and says whether there was one.
    pub fn remove_watchpoint(&mut self, watchpoint: Watchpoint) -> bool {
        self.points.watchpoints.extract_if(.., |other| *other == watchpoint).count() > 0
    }

    /// Makes watchpoints on shared memory fire in one block only, or with `None` in all.
    pub fn watch_shared_in(&mut self, block: Option<u64>) {
        self.points.shared_block = block;
    }

    /// Removes every breakpoint and watchpoint, and the stop on launch.
    pub fn clear_debug_points(&mut self) {
        for pc in std::mem::take(&mut self.points).breakpoints.into_keys() {
            patch(&mut self.modules, pc, false);
        }
    }
}

/// Only the module that holds `pc` takes any notice.
pub(super) fn patch(modules: &mut [Module], pc: u32, inserted: bool) {
    modules.iter_mut().for_each(|module| module.code.set_breakpoint(pc, inserted));
}
