//! What every process can do, and how it offers more.

use std::os::fd::BorrowedFd;
use std::path::PathBuf;

use super::{
    AddressSpaces, Breakpoints, Description, Kernels, Libraries, Monitor, Progress, Result, Resume,
    Reverse, Thread, ThreadId, Watchpoints,
};

/// The default address space.
pub trait Memory {
    /// Fills as much of `buffer` as is readable, from its start, and returns how much that was.
    /// Inserted breakpoints never show.
    fn read_memory(&mut self, address: u64, buffer: &mut [u8]) -> Result<usize>;

    /// Writes all of `data`. Inserted breakpoints stay in force.
    fn write_memory(&mut self, address: u64, data: &[u8]) -> Result<()>;
}

/// Something that a debugger can stop, inspect and resume. It starts stopped.
pub trait Process: Memory {
    /// The architecture and its registers.
    fn description(&self) -> &Description;

    /// The file of the program that it runs, if it has one. The debugger takes symbols from it.
    fn executable(&self) -> Option<PathBuf> {
        None
    }

    /// Its auxiliary vector, if it runs under Linux. LLDB places such a program's code by it.
    fn auxiliary_vector(&self) -> Option<Vec<u8>> {
        None
    }

    /// The threads at this stop, the one to show first leading. Never empty: an idle device shows a placeholder.
    fn threads(&mut self) -> Vec<Thread>;

    /// Fills `value` with a register, numbered as in [`Description::registers`], in the target's byte order.
    fn read_register(&mut self, thread: ThreadId, register: usize, value: &mut [u8]) -> Result<()>;

    /// Sets a register. `value` has the register's size.
    fn write_register(&mut self, thread: ThreadId, register: usize, value: &[u8]) -> Result<()>;

    /// Sets the process going, and returns at once. The server then calls [`advance`](Self::advance) until it stops.
    fn resume(&mut self, plan: &Resume) -> Result<()>;

    /// Does a few milliseconds of work at most, without blocking, and says where that leaves the process.
    fn advance(&mut self) -> Result<Progress>;

    /// What becomes readable when a [`Progress::Waiting`] process has more to do.
    fn wake_source(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    /// What it has printed since the last call. The debugger shows it while the process runs.
    fn take_console_output(&mut self) -> Vec<u8> {
        Vec::new()
    }

    /// Asks a running process to stop. [`advance`](Self::advance) reports the stop.
    fn interrupt(&mut self) -> Result<()>;

    /// Ends the process.
    fn kill(&mut self) -> Result<()>;

    /// Removes every breakpoint and watchpoint, and lets the process run with no debugger.
    /// The server goes on advancing a detached device until it or its host exits.
    fn detach(&mut self) -> Result<()>;

    /// Software breakpoints: `Z0`.
    fn breakpoints(&mut self) -> Option<&mut dyn Breakpoints> {
        None
    }

    /// Hardware breakpoints: `Z1`.
    fn hardware_breakpoints(&mut self) -> Option<&mut dyn Breakpoints> {
        None
    }

    /// Watchpoints: `Z2` to `Z4`.
    fn watchpoints(&mut self) -> Option<&mut dyn Watchpoints> {
        None
    }

    /// Memory outside the default address space.
    fn address_spaces(&mut self) -> Option<&mut dyn AddressSpaces> {
        None
    }

    /// Code objects that come and go.
    fn libraries(&mut self) -> Option<&mut dyn Libraries> {
        None
    }

    /// Running backwards: `bc` and `bs`.
    fn reverse(&mut self) -> Option<&mut dyn Reverse> {
        None
    }

    /// Kernels and their grids.
    fn kernels(&mut self) -> Option<&mut dyn Kernels> {
        None
    }

    /// Commands of the process's own: `qRcmd`.
    fn monitor(&mut self) -> Option<&mut dyn Monitor> {
        None
    }
}
