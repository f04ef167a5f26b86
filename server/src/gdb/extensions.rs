//! A process's optional abilities, in `gdbstub`'s terms.

use gdbstub::common::Tid;
use gdbstub::target::ext::base::reverse_exec::{ReverseCont, ReverseStep};
use gdbstub::target::ext::breakpoints::{
    Breakpoints, HwWatchpoint, HwWatchpointOps, SwBreakpoint, SwBreakpointOps, WatchKind,
};
use gdbstub::target::ext::libraries::Libraries;
use gdbstub::target::ext::monitor_cmd::{ConsoleOutput, MonitorCmd};
use gdbstub::target::ext::target_description_xml_override::TargetDescriptionXmlOverride;
use gdbstub::target::ext::thread_extra_info::ThreadExtraInfo;
use gdbstub::target::{TargetError, TargetResult};

use super::target::{Adapter, thread};
use crate::process::{Access, Error, Result, Watchpoint, target_xml, xml_text};

/// Small enough that no console packet exceeds what GDB reads at once.
const CONSOLE_PIECE: usize = 1024;
/// The return address of an outermost frame, such as a kernel's. For `until`, `advance` and a local's
/// watchpoint, GDB sets a breakpoint there, and gives up if it is refused.
const NO_CALLER: u64 = 0;

/// Copies the part of `text` that was asked for.
fn page(text: &str, offset: u64, length: usize, buffer: &mut [u8]) -> usize {
    let rest = text.as_bytes().get(offset as usize..).unwrap_or_default();
    let length = length.min(rest.len()).min(buffer.len());
    buffer[..length].copy_from_slice(&rest[..length]);
    length
}

impl TargetDescriptionXmlOverride for Adapter {
    fn target_description_xml(
        &self,
        annex: &[u8],
        offset: u64,
        length: usize,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        if annex != b"target.xml" {
            return Err(TargetError::NonFatal);
        }
        // Told nothing, GDB assumes Linux: it would step by breakpoints and look for `ld.so`'s library list.
        let xml = target_xml(self.process.description())
            .replace("</architecture>", "</architecture><osabi>none</osabi>");
        Ok(page(&xml, offset, length, buffer))
    }
}

impl Libraries for Adapter {
    fn get_libraries(
        &self,
        offset: u64,
        length: usize,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let mut xml = String::from("<library-list>");
        for library in &self.libraries {
            let name = xml_text(&library.path.to_string_lossy());
            xml += &format!(
                r#"<library name="{name}"><segment address="{:#x}"/></library>"#,
                library.base
            );
        }
        Ok(page(&(xml + "</library-list>"), offset, length, buffer))
    }
}

impl ThreadExtraInfo for Adapter {
    fn thread_extra_info(&self, tid: Tid, buffer: &mut [u8]) -> Result<usize> {
        let found = self.threads.iter().find(|it| it.id == thread(tid));
        // GDB keeps one thread when the focus leaves them all, and asks for no more names after an empty one.
        Ok(page(found.map_or("out of view", |it| &it.name), 0, usize::MAX, buffer))
    }
}

impl MonitorCmd for Adapter {
    fn handle_monitor_cmd(&mut self, command: &[u8], mut console: ConsoleOutput<'_>) -> Result<()> {
        let Some(monitor) = self.process.monitor() else { return Ok(()) };
        let output = monitor.run_command(self.selected, &String::from_utf8_lossy(command));
        for piece in output
            .unwrap_or_else(|error| format!("error: {error}\n"))
            .as_bytes()
            .chunks(CONSOLE_PIECE)
        {
            console.write_raw(piece);
            console.flush();
        }
        self.threads = self.process.threads();
        Ok(())
    }
}

impl Breakpoints for Adapter {
    fn support_sw_breakpoint(&mut self) -> Option<SwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_watchpoint(&mut self) -> Option<HwWatchpointOps<'_, Self>> {
        self.process.watchpoints().is_some().then_some(self)
    }
}

impl SwBreakpoint for Adapter {
    fn add_sw_breakpoint(&mut self, address: u64, kind: usize) -> TargetResult<bool, Self> {
        let breakpoints = self.process.breakpoints();
        let inserted = breakpoints
            .is_some_and(|it| it.insert_breakpoint_of_kind(address, kind as u64).is_ok());
        Ok(inserted || address == NO_CALLER)
    }

    fn remove_sw_breakpoint(&mut self, address: u64, _kind: usize) -> TargetResult<bool, Self> {
        let removed =
            self.process.breakpoints().is_some_and(|it| it.remove_breakpoint(address).is_ok());
        Ok(removed || address == NO_CALLER)
    }
}

fn watchpoint(address: u64, size: u64, kind: WatchKind) -> Watchpoint {
    let access = match kind {
        WatchKind::Write => Access::Write,
        WatchKind::Read => Access::Read,
        WatchKind::ReadWrite => Access::Any,
    };
    Watchpoint { address, size, access }
}

impl HwWatchpoint for Adapter {
    fn add_hw_watchpoint(
        &mut self,
        address: u64,
        size: u64,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        Ok(self
            .process
            .watchpoints()
            .is_some_and(|it| it.insert_watchpoint(watchpoint(address, size, kind)).is_ok()))
    }

    fn remove_hw_watchpoint(
        &mut self,
        address: u64,
        size: u64,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        Ok(self
            .process
            .watchpoints()
            .is_some_and(|it| it.remove_watchpoint(watchpoint(address, size, kind)).is_ok()))
    }
}

fn irreversible() -> Error {
    Error::other("this device cannot run backwards")
}

impl ReverseStep<Tid> for Adapter {
    /// `bs` names no thread, and the crate's guess is the first.
    fn reverse_step(&mut self, _: Tid) -> Result<()> {
        self.process.reverse().ok_or_else(irreversible)?.step_back(self.selected)
    }
}

impl ReverseCont<Tid> for Adapter {
    fn reverse_cont(&mut self) -> Result<()> {
        self.process.reverse().ok_or_else(irreversible)?.continue_back()
    }
}
