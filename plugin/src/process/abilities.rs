//! What a process may be able to do. The client gets the empty reply for an ability that is absent.

use std::path::PathBuf;

use super::{Access, Result, ThreadId};

/// Breakpoints. Inserting one twice is the same as inserting it once.
pub trait Breakpoints {
    /// Stops any thread that is about to execute `address`, even as the first instruction after a resume.
    fn insert_breakpoint(&mut self, address: u64) -> Result<()>;

    /// Removes the breakpoint at `address`.
    fn remove_breakpoint(&mut self, address: u64) -> Result<()>;

    /// What the server calls to insert one. `kind` is the last field of the `Z` packet: on most architectures,
    /// the length of the trap instruction that the debugger would write.
    fn insert_breakpoint_of_kind(&mut self, address: u64, _kind: u64) -> Result<()> {
        self.insert_breakpoint(address)
    }
}

/// A watched range of the default address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watchpoint {
    /// Its first byte.
    pub address: u64,
    /// Its length in bytes.
    pub size: u64,
    /// What it sees.
    pub access: Access,
}

/// When a watchpoint stops a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WatchTiming {
    /// After its access.
    After,
    /// Before its access. The debugger then lifts the watchpoint and steps.
    Before,
    /// As is usual on the architecture, which the debugger knows.
    Usual,
}

/// Watchpoints.
pub trait Watchpoints {
    /// When they stop a thread.
    fn watch_timing(&self) -> WatchTiming {
        WatchTiming::After
    }

    /// How many can be set at once.
    fn watchpoint_capacity(&self) -> usize;

    /// Sets a watchpoint.
    fn insert_watchpoint(&mut self, watchpoint: Watchpoint) -> Result<()>;

    /// Removes a watchpoint.
    fn remove_watchpoint(&mut self, watchpoint: Watchpoint) -> Result<()>;
}

/// An address space's number. Zero is the default space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SpaceId(pub u64);

/// An address space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AddressSpace {
    /// Its number.
    pub id: SpaceId,
    /// Its name.
    pub name: String,
    /// Whether its contents depend on the thread that looks.
    pub per_thread: bool,
}

/// Memory outside the default space. The server passes only listed spaces, with a thread when the space needs one.
pub trait AddressSpaces {
    /// The spaces.
    fn spaces(&self) -> Vec<AddressSpace>;

    /// Whether any of them can be written.
    fn spaces_are_writable(&self) -> bool {
        true
    }

    /// Like [`Memory::read_memory`](super::Memory::read_memory).
    fn read_space(
        &mut self,
        space: SpaceId,
        thread: Option<ThreadId>,
        address: u64,
        buffer: &mut [u8],
    ) -> Result<usize>;

    /// Like [`Memory::write_memory`](super::Memory::write_memory).
    fn write_space(
        &mut self,
        space: SpaceId,
        thread: Option<ThreadId>,
        address: u64,
        data: &[u8],
    ) -> Result<()>;
}

/// A loaded code object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Library {
    /// Its file.
    pub path: PathBuf,
    /// Where its lowest address lies.
    pub base: u64,
    /// What was added to each address in the file.
    pub slide: u64,
}

/// Code objects. Report each change with [`StopReason::Libraries`](super::StopReason::Libraries), before the new code runs.
pub trait Libraries {
    /// Everything that is loaded now. The server works out what changed.
    fn loaded_libraries(&mut self) -> Vec<Library>;
}

/// Running backwards. As after a resume, the server advances the process until it stops.
pub trait Reverse {
    /// Undoes one instruction of `thread`.
    fn step_back(&mut self, thread: ThreadId) -> Result<()>;

    /// Runs back to the latest breakpoint or watchpoint hit.
    fn continue_back(&mut self) -> Result<()>;
}

/// Commands of the process's own. One may change the list of threads.
pub trait Monitor {
    /// Runs a command, with `thread` selected in the debugger, and returns its output. The user sees an error's text.
    fn run_command(&mut self, thread: ThreadId, command: &str) -> Result<String>;
}

/// A kernel launch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// The launch's number, which is never reused.
    pub id: u64,
    /// The kernel's name.
    pub name: String,
    /// Blocks in the grid, along x, y and z.
    pub grid: [u32; 3],
    /// Threads in a block, likewise.
    pub block: [u32; 3],
}

impl Kernel {
    /// A launch of `grid` blocks, each of `block` threads.
    pub fn new(id: u64, name: impl Into<String>, grid: [u32; 3], block: [u32; 3]) -> Self {
        Self { id, name: name.into(), grid, block }
    }
}

/// Where a thread lies in its kernel's grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridPosition {
    /// The [`Kernel::id`].
    pub kernel: u64,
    /// Its `blockIdx`.
    pub block: [u32; 3],
    /// Its `threadIdx`.
    pub thread: [u32; 3],
}

/// Kernels that run on grids. Only the fork's debugger asks.
pub trait Kernels {
    /// The launches that have not finished, the oldest first.
    fn launched_kernels(&mut self) -> Vec<Kernel>;

    /// `None` for a thread that is in no grid, such as a placeholder.
    fn grid_position(&mut self, thread: ThreadId) -> Result<Option<GridPosition>>;
}
