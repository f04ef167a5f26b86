//! A stub's breakpoints and watchpoints.

use super::StubDevice;
use crate::process::{Access, Breakpoints, Result, Watchpoint, Watchpoints};

/// No packet says how many there are. The stub refuses the one too many.
const WATCHPOINT_CAPACITY: usize = 4;

impl StubDevice {
    pub(super) fn breakpoint_at(&self, address: u64) -> String {
        // The last field is the length of the trap instruction, which most stubs ignore.
        let length = if self.description.architecture.starts_with("i386") { 1 } else { 4 };
        format!("0,{address:x},{length}")
    }

    /// Some stubs count insertions, so each is passed on only once.
    pub(super) fn set_trap(&mut self, trap: String, insert: bool) -> Result<()> {
        if self.traps.contains(&trap) != insert {
            self.remote.order(&format!("{}{trap}", if insert { 'Z' } else { 'z' }))?;
            self.traps.retain(|it| *it != trap);
            self.traps.extend(insert.then_some(trap));
        }
        Ok(())
    }
}

fn watch(Watchpoint { address, size, access }: Watchpoint) -> String {
    let kind = match access {
        Access::Write => 2,
        Access::Read => 3,
        Access::Any => 4,
    };
    format!("{kind},{address:x},{size:x}")
}

impl Breakpoints for StubDevice {
    fn insert_breakpoint(&mut self, address: u64) -> Result<()> {
        self.set_trap(self.breakpoint_at(address), true)
    }

    fn remove_breakpoint(&mut self, address: u64) -> Result<()> {
        self.set_trap(self.breakpoint_at(address), false)
    }
}

impl Watchpoints for StubDevice {
    fn watchpoint_capacity(&self) -> usize {
        WATCHPOINT_CAPACITY
    }

    fn insert_watchpoint(&mut self, watchpoint: Watchpoint) -> Result<()> {
        self.set_trap(watch(watchpoint), true)
    }

    fn remove_watchpoint(&mut self, watchpoint: Watchpoint) -> Result<()> {
        self.set_trap(watch(watchpoint), false)
    }
}
