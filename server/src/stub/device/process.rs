//! What every stub can do.

use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;

use super::StubDevice;
use crate::process::{
    AddressSpaces, Breakpoints, Description, Error, Libraries, Memory, Monitor, Process, Progress,
    Result, Resume, Reverse, Thread, ThreadId, Watchpoints,
};
use crate::stub::traps::{HARDWARE, SOFTWARE};

/// Some stubs refuse a read that is only partly mapped, so none crosses a multiple of this.
const PAGE_BYTES: u64 = 1024;

impl StubDevice {
    /// Reads as much as there is. `suffix` names an address space.
    pub(super) fn read(&mut self, address: u64, buffer: &mut [u8], suffix: &str) -> Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            let at = address + filled as u64;
            let to_page_end = (PAGE_BYTES - at % PAGE_BYTES) as usize;
            let length = (buffer.len() - filled).min(self.remote.piece_bytes()).min(to_page_end);
            let request = format!("m{at:x},{length:x}{suffix}");
            match self.check_address(at).and_then(|()| self.remote.ask_hex(&request)) {
                Ok(mut piece) => {
                    piece.truncate(length);
                    buffer[filled..][..piece.len()].copy_from_slice(&piece);
                    filled += piece.len();
                }
                Err(_) => break,
            }
        }
        self.remote.check().map(|()| filled)
    }

    pub(super) fn write(&mut self, address: u64, data: &[u8], suffix: &str) -> Result<()> {
        self.check_address(address + data.len().saturating_sub(1) as u64)?;
        let piece_bytes = self.remote.piece_bytes();
        for (index, piece) in data.chunks(piece_bytes).enumerate() {
            let at = address + (index * piece_bytes) as u64;
            self.remote.ask_ok(&format!(
                "M{at:x},{:x}:{}{suffix}",
                piece.len(),
                hex::encode(piece)
            ))?;
        }
        Ok(())
    }

    /// A stub for a small machine may cut an address down to 32 bits, and so reach other memory.
    pub(super) fn check_address(&self, address: u64) -> Result<()> {
        let fits = self.description().pointer_size > 4 || u32::try_from(address).is_ok();
        fits.then_some(()).ok_or(Error::BadAddress(address))
    }
}

impl Memory for StubDevice {
    fn read_memory(&mut self, address: u64, buffer: &mut [u8]) -> Result<usize> {
        self.read(address, buffer, "")
    }

    fn write_memory(&mut self, address: u64, data: &[u8]) -> Result<()> {
        self.write(address, data, "")
    }
}

impl Process for StubDevice {
    fn description(&self) -> &Description {
        self.registers.description()
    }

    fn executable(&self) -> Option<PathBuf> {
        self.program.clone()
    }

    fn auxiliary_vector(&self) -> Option<Vec<u8>> {
        self.features.auxiliary_vector.clone()
    }

    fn threads(&mut self) -> Vec<Thread> {
        self.listed_threads().into()
    }

    fn read_register(&mut self, thread: ThreadId, register: usize, value: &mut [u8]) -> Result<()> {
        self.check_thread(thread)?;
        self.registers.read(&mut self.remote, thread, register, value)
    }

    fn write_register(&mut self, thread: ThreadId, register: usize, value: &[u8]) -> Result<()> {
        self.check_thread(thread)?;
        self.registers.write(&mut self.remote, thread, register, value)
    }

    fn resume(&mut self, plan: &Resume) -> Result<()> {
        self.run_forwards(plan)
    }

    fn advance(&mut self) -> Result<Progress> {
        self.poll()
    }

    fn wake_source(&self) -> Option<BorrowedFd<'_>> {
        (!self.is_detached()).then(|| self.remote.as_fd())
    }

    fn take_console_output(&mut self) -> Vec<u8> {
        self.remote.take_output()
    }

    fn interrupt(&mut self) -> Result<()> {
        self.stop()
    }

    /// This gives the stub a chance to tidy up. If the server started it, it ends when the device is dropped.
    fn kill(&mut self) -> Result<()> {
        self.remote.send("k")
    }

    fn detach(&mut self) -> Result<()> {
        self.let_go()
    }

    fn breakpoints(&mut self) -> Option<&mut dyn Breakpoints> {
        Some(self.breakpoints_of_digit(SOFTWARE))
    }

    fn hardware_breakpoints(&mut self) -> Option<&mut dyn Breakpoints> {
        self.features.has_hardware_breakpoints.then(|| self.breakpoints_of_digit(HARDWARE))
    }

    fn watchpoints(&mut self) -> Option<&mut dyn Watchpoints> {
        self.features.watchpoint_capacity.is_some().then_some(self)
    }

    fn address_spaces(&mut self) -> Option<&mut dyn AddressSpaces> {
        (!self.features.spaces.is_empty()).then_some(self)
    }

    fn libraries(&mut self) -> Option<&mut dyn Libraries> {
        self.has_libraries().then_some(self)
    }

    fn reverse(&mut self) -> Option<&mut dyn Reverse> {
        (self.supported.has("ReverseStep") || self.supported.has("ReverseContinue")).then_some(self)
    }

    /// No packet asks whether a stub has commands, so it is taken to.
    fn monitor(&mut self) -> Option<&mut dyn Monitor> {
        Some(self)
    }
}
