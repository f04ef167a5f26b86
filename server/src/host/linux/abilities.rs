//! What a traced process can do beyond running and stopping.

use std::os::fd::OwnedFd;

use libc::{MAP_ANONYMOUS, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};

use super::debug_registers::{DebugRegisters, SLOTS, Trap};
use super::layout::Layout;
use super::{Tracee, pid, procfs, sys, thread_id};
use crate::host::{Host, Permissions, Preferences, ProcessId, Region, SharedObject};
use crate::process::{Breakpoints, Error, Result, ThreadId, Watchpoint, Watchpoints};

impl Host for Tracee {
    fn id(&self) -> ProcessId {
        ProcessId(thread_id(self.id).0)
    }

    fn was_attached(&self) -> bool {
        self.attached
    }

    fn prefer(&mut self, preferences: Preferences, passed_signals: &[u8]) {
        if preferences.debugger != self.preferences.debugger {
            self.layout = Layout::new(preferences.debugger);
        }
        (self.preferences, self.passed_signals) = (preferences, passed_signals.into());
    }

    fn take_children(&mut self) -> Vec<Box<dyn Host>> {
        self.children.drain(..).map(|child| Box::new(child) as _).collect()
    }

    fn exit_source(&self) -> Result<OwnedFd> {
        Ok(sys::pidfd(self.id)?)
    }

    fn auxv(&self) -> Result<Vec<u8>> {
        Ok(std::fs::read(format!("/proc/{}/auxv", self.live_thread()))?)
    }

    fn siginfo(&self, thread: ThreadId) -> Result<Vec<u8>> {
        Ok(sys::siginfo(pid(thread)?)?.0.into())
    }

    fn regions(&mut self) -> Result<&[Region]> {
        if self.regions.is_empty() {
            self.regions = procfs::regions(self.live_thread())?;
        }
        Ok(&self.regions)
    }

    fn shared_objects(&mut self) -> Result<Vec<SharedObject>> {
        let auxv = self.auxv()?;
        procfs::shared_objects(&mut self.memory, &auxv)
    }

    fn allocate(&mut self, size: u64, permissions: Permissions) -> Result<u64> {
        let Permissions { read, write, execute } = permissions;
        let bits = [(read, PROT_READ), (write, PROT_WRITE), (execute, PROT_EXEC)];
        let protection: i32 = bits.iter().filter(|(allowed, _)| *allowed).map(|(_, bit)| bit).sum();
        let flags = MAP_PRIVATE | MAP_ANONYMOUS;
        let arguments = [0, size, protection as u64, flags as u64, u64::MAX, 0];
        let address = self.inject_syscall(libc::SYS_mmap, arguments)?;
        self.allocations.insert(address, size);
        Ok(address)
    }

    fn free(&mut self, address: u64) -> Result<()> {
        let unknown = || Error::other(format!("nothing was allocated at {address:#x}"));
        let size = *self.allocations.get(&address).ok_or_else(unknown)?;
        self.inject_syscall(libc::SYS_munmap, [address, size, 0, 0, 0, 0])?;
        self.allocations.remove(&address);
        Ok(())
    }
}

impl Tracee {
    /// One thread takes them now, so that the kernel's refusal reaches the client. The others do as they resume.
    fn set_debug_registers(&mut self, wanted: DebugRegisters) -> Result<()> {
        self.task(thread_id(self.live_thread()))?.load(wanted)?;
        self.debug_registers = wanted;
        Ok(())
    }
}

impl Breakpoints for Tracee {
    fn insert_breakpoint(&mut self, address: u64) -> Result<()> {
        self.set_debug_registers(self.debug_registers.with(Trap::Breakpoint(address))?)
    }

    fn remove_breakpoint(&mut self, address: u64) -> Result<()> {
        self.set_debug_registers(self.debug_registers.without(Trap::Breakpoint(address)))
    }
}

impl Watchpoints for Tracee {
    fn watchpoint_capacity(&self) -> usize {
        SLOTS
    }

    fn insert_watchpoint(&mut self, watchpoint: Watchpoint) -> Result<()> {
        self.set_debug_registers(self.debug_registers.with(Trap::Watchpoint(watchpoint))?)
    }

    fn remove_watchpoint(&mut self, watchpoint: Watchpoint) -> Result<()> {
        self.set_debug_registers(self.debug_registers.without(Trap::Watchpoint(watchpoint)))
    }
}
