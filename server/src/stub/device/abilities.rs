//! What a stub may offer beyond that.

use super::StubDevice;
use crate::process::{
    AddressSpace, AddressSpaces, Breakpoints, Error, Libraries, Library, Monitor, Process, Result,
    Reverse, SpaceId, ThreadId, WatchTiming, Watchpoint, Watchpoints,
};
use crate::stub::remote::refused;
use crate::stub::traps::Trap;

impl StubDevice {
    pub(super) fn breakpoints_of_digit(&mut self, digit: u8) -> &mut dyn Breakpoints {
        self.breakpoint_digit = digit;
        self
    }

    fn require(&self, feature: &str) -> Result<()> {
        let missing = || Error::other(format!("the stub does not offer {feature}"));
        self.supported.has(feature).then_some(()).ok_or_else(missing)
    }
}

impl Breakpoints for StubDevice {
    fn insert_breakpoint(&mut self, address: u64) -> Result<()> {
        let is_x86 = self.description().architecture.starts_with("i386");
        self.insert_breakpoint_of_kind(address, if is_x86 { 1 } else { 4 })
    }

    fn insert_breakpoint_of_kind(&mut self, address: u64, kind: u64) -> Result<()> {
        self.check_address(address)?;
        self.traps.insert(&mut self.remote, Trap::breakpoint(self.breakpoint_digit, address), kind)
    }

    fn remove_breakpoint(&mut self, address: u64) -> Result<()> {
        self.traps.remove(&mut self.remote, Trap::breakpoint(self.breakpoint_digit, address))
    }
}

impl Watchpoints for StubDevice {
    fn watch_timing(&self) -> WatchTiming {
        self.features.watch_timing
    }

    fn watchpoint_capacity(&self) -> usize {
        self.features.watchpoint_capacity.unwrap_or(0)
    }

    fn insert_watchpoint(&mut self, watchpoint: Watchpoint) -> Result<()> {
        self.check_address(watchpoint.address)?;
        self.traps.insert(&mut self.remote, Trap::watchpoint(watchpoint), watchpoint.size)
    }

    fn remove_watchpoint(&mut self, watchpoint: Watchpoint) -> Result<()> {
        self.traps.remove(&mut self.remote, Trap::watchpoint(watchpoint))
    }
}

fn suffix(space: SpaceId, thread: Option<ThreadId>) -> String {
    let thread = thread.map(|it| format!("thread:{:x};", it.0));
    format!(";address_space:{:x};{}", space.0, thread.unwrap_or_default())
}

impl AddressSpaces for StubDevice {
    fn spaces(&self) -> Vec<AddressSpace> {
        self.features.spaces.clone()
    }

    fn spaces_are_writable(&self) -> bool {
        self.supported.has("address-space-writes")
    }

    fn read_space(
        &mut self,
        space: SpaceId,
        thread: Option<ThreadId>,
        address: u64,
        buffer: &mut [u8],
    ) -> Result<usize> {
        self.read(address, buffer, &suffix(space, thread))
    }

    /// A stub that does not know the suffix would write the default space.
    fn write_space(
        &mut self,
        space: SpaceId,
        thread: Option<ThreadId>,
        address: u64,
        data: &[u8],
    ) -> Result<()> {
        self.require("address-space-writes")?;
        self.write(address, data, &suffix(space, thread))
    }
}

impl Libraries for StubDevice {
    fn loaded_libraries(&mut self) -> Vec<Library> {
        self.all_libraries()
    }
}

impl Reverse for StubDevice {
    fn step_back(&mut self, thread: ThreadId) -> Result<()> {
        self.require("ReverseStep")?;
        self.run_backwards(Some(thread))
    }

    fn continue_back(&mut self) -> Result<()> {
        self.require("ReverseContinue")?;
        self.run_backwards(None)
    }
}

impl Monitor for StubDevice {
    /// The text comes in `O` packets, or as the reply itself.
    fn run_command(&mut self, thread: ThreadId, command: &str) -> Result<String> {
        // The debugger's selection may be of a thread that has gone, which is no reason to refuse a command.
        let _ = self.remote.select(thread);
        let request = format!("qRcmd,{}", hex::encode(command));
        let reply = self.remote.ask(&request)?;
        let text = [self.remote.take_output(), hex::decode(&reply).unwrap_or_default()].concat();
        let text = String::from_utf8_lossy(&text).into_owned();
        self.refresh()?;
        match reply.as_str() {
            "" => Err(Error::other("the stub has no monitor commands")),
            _ if reply == "OK" || hex::decode(&reply).is_ok() => Ok(text),
            _ if text.is_empty() => Err(refused(&request, &reply)),
            _ => Err(Error::other(text.trim_end())),
        }
    }
}
