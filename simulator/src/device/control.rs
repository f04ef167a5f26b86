//! Telling the device where to stop, and how to go on. All of it needs [`Config::debug`](super::Config::debug).

use super::Device;
use crate::debug::OwnedWatchpoint;
use crate::memory::private_owner;
use crate::{Error, Filter, FlatAddress, Lanes, Module, Motion, Result, Watchpoint};

impl Device {
    /// Sets what the following calls of [`run`](Self::run) do. After any stop, the motion is `Continue` again.
    pub fn resume(&mut self, motion: Motion) -> Result<()> {
        match motion {
            Motion::Step(lanes) | Motion::Only(lanes) => self.check_lanes(lanes)?,
            Motion::StepBack(lane) | Motion::StepBackOver(lane) | Motion::StepBackOut(lane) => {
                self.check_lanes(lane.into())?
            }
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
        let debugger = self.running.as_mut().and_then(|execution| execution.debugger.as_mut());
        debugger.into_iter().for_each(|debugger| debugger.revoke_passes(address.0));
        self.points.breakpoints.remove(&address.0).is_some()
    }

    /// Gives the breakpoints at these addresses a condition, and no others. The caller evaluates it:
    /// see [`StopReason::Condition`](crate::StopReason::Condition).
    pub fn set_conditional(&mut self, addresses: impl IntoIterator<Item = FlatAddress>) {
        self.points.conditional = addresses.into_iter().map(|address| address.0).collect();
    }

    /// Answers a stop for a condition. These lanes hit the breakpoint, and with none their warp passes it.
    pub fn decide(&mut self, holds_in: Lanes) {
        let debugger = self.running.as_mut().and_then(|execution| execution.debugger.as_mut());
        debugger.into_iter().for_each(|debugger| debugger.decide(holds_in));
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
    /// One on a running kernel's private memory ends with that lane, and one on its shared memory with the kernel.
    pub fn insert_watchpoint(&mut self, watchpoint: Watchpoint) {
        self.remove_watchpoint(watchpoint);
        let address = watchpoint.address.0;
        let slot = private_owner(address).and_then(|it| self.core().ok()?.slots.get(it.slot));
        let block = slot.filter(|block| block.resident).map(|block| block.context.index);
        let kernel = self.running.as_ref().map(|execution| &execution.grid.kernel);
        let kernel = kernel.filter(|kernel| block.is_some() || kernel.shared.contains(&address));
        let launch = kernel.map(|kernel| kernel.info.serial);
        self.points.watchpoints.push(OwnedWatchpoint { watchpoint, launch, block });
    }

    /// Removes a watchpoint, and says whether there was one.
    pub fn remove_watchpoint(&mut self, watchpoint: Watchpoint) -> bool {
        self.points.watchpoints.extract_if(.., |other| other.watchpoint == watchpoint).count() > 0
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
