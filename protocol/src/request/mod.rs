//! Requests, parsed once at the edge. Each family has an enum of its own, and a server a handler for each.

mod extension;
mod fields;
mod parse;

pub use extension::Extension;

use crate::Dialect;
use crate::accelerator::{HitRequest, LibraryQuery};

/// What a client asks of a server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Negotiation, and questions about the machine.
    Handshake(Handshake),
    /// Starting a program, or attaching to one.
    Launch(Launch),
    /// Listing and selecting threads.
    Threads(Threads),
    /// Registers of the named thread, or of the selected one.
    Registers(Registers, Option<u64>),
    /// Memory.
    Memory(Memory),
    /// Breakpoints and watchpoints.
    Traps(Traps),
    /// Resuming and ending.
    Control(Control),
    /// `qXfer`: a slice of a document.
    Transfer(Transfer),
    /// The accelerator packets.
    Accelerator(Accelerator),
    /// `qRcmd`.
    Monitor(String),
    /// Anything else. Unless it is an [`Extension`], it gets the empty reply.
    Unknown,
}

/// A known packet whose arguments make no sense.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed packet: {0}")]
pub struct Malformed(String);

/// Negotiation, and questions about the machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Handshake {
    /// `qSupported`, with the client's features.
    Supported(Vec<String>),
    /// `QStartNoAckMode`.
    NoAcks,
    /// `QThreadSuffixSupported`.
    ThreadSuffix,
    /// `QListThreadsInStopReply`.
    ThreadsInStopReply,
    /// `QEnableErrorStrings`.
    ErrorStrings,
    /// `!`.
    Extended,
    /// `qEcho`, whole, since it is its own reply.
    Echo(String),
    /// `vCont?`.
    ResumeActions,
    /// `qHostInfo`.
    HostInfo,
    /// `qProcessInfo`.
    ProcessInfo,
    /// `qGDBServerVersion`.
    Version,
    /// `qAttached`.
    Attached,
    /// `qWatchpointSupportInfo`.
    WatchpointCapacity,
}

/// Starting a program, or attaching to one. Paths and arguments are bytes, as the system has them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Launch {
    /// `QEnvironment` or `QEnvironmentHexEncoded`: a name and its value.
    SetVariable(Vec<u8>, Vec<u8>),
    /// `QEnvironmentUnset`.
    UnsetVariable(Vec<u8>),
    /// `QEnvironmentReset`.
    ResetVariables,
    /// `QSetWorkingDir`.
    SetFolder(Vec<u8>),
    /// `qGetWorkingDir`.
    Folder,
    /// `QSetSTDIN`, `QSetSTDOUT` or `QSetSTDERR`: a descriptor's number, and its file.
    Redirect(usize, Vec<u8>),
    /// `QSetSTDIOWindowSize`: columns, then rows.
    WindowSize(u16, u16),
    /// `QSetDisableASLR` or `QDisableRandomization`.
    DisableAslr(bool),
    /// `QLaunchArch` or `QSetDetachOnError`, which LLDB expects to be accepted.
    Hint,
    /// `vRun`, answered with a stop reply.
    Run(Vec<Vec<u8>>),
    /// `A`, answered with `OK`.
    Arguments(Vec<Vec<u8>>),
    /// `qLaunchSuccess`.
    Succeeded,
    /// `vAttach`.
    Attach(u64),
    /// `I`: the program's standard input.
    Input(Vec<u8>),
}

/// A thread as a client names it. `None` stands for "any" and for "all".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ThreadRef {
    /// The process, in the multiprocess form.
    pub process: Option<u64>,
    /// The thread.
    pub thread: Option<u64>,
}

/// Listing and selecting threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threads {
    /// `?`.
    LastStop,
    /// `qThreadStopInfo`.
    StopOf(ThreadRef),
    /// `jThreadsInfo`.
    Info,
    /// `qfThreadInfo`.
    First,
    /// `qsThreadInfo`.
    Next,
    /// `qC`.
    Current,
    /// `Hg`.
    Select(ThreadRef),
    /// `Hc`.
    SelectForResume(ThreadRef),
    /// `T`.
    IsAlive(ThreadRef),
}

/// Registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Registers {
    /// `p`.
    Read(usize),
    /// `P`.
    Write(usize, Vec<u8>),
    /// `g`.
    ReadAll,
    /// `G`.
    WriteAll(Vec<u8>),
    /// `QSaveRegisterState`.
    Save,
    /// `QRestoreRegisterState`.
    Restore(u64),
}

/// An address, with its suffix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The address.
    pub address: u64,
    /// The address space. Zero is the default one.
    pub space: u64,
    /// The thread that looks.
    pub thread: Option<u64>,
}

/// Memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Memory {
    /// `m` or the fork's `qMemRead`, with a length.
    ReadHex(Place, usize),
    /// `x`, with a length.
    ReadBinary(Place, usize),
    /// `MultiMemRead`: addresses and lengths.
    ReadRanges(Vec<(u64, usize)>),
    /// `M` or `X`.
    Write(Place, Vec<u8>),
    /// `jAddressSpacesInfo`.
    Spaces,
    /// `qMemoryRegionInfo`. With no address it asks whether the packet is known.
    Region(Option<u64>),
    /// `_M`: a size, and some of the letters `rwx`.
    Allocate(u64, String),
    /// `_m`.
    Free(u64),
}

/// The digit after `Z` or `z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrapKind {
    /// 0.
    Software,
    /// 1.
    Hardware,
    /// 2.
    Write,
    /// 3.
    Read,
    /// 4.
    Access,
}

/// One `Z` or `z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TrapChange {
    /// Whether it is `Z`.
    pub insert: bool,
    /// What is set or cleared.
    pub kind: TrapKind,
    /// Where.
    pub address: u64,
    /// A watchpoint's length, or a breakpoint instruction's.
    pub size: u64,
}

/// Breakpoints and watchpoints.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Traps {
    /// `Z` or `z`.
    One(TrapChange),
    /// `jMultiBreakpoint`, whose entries fail one by one.
    Many(Vec<Result<TrapChange, Malformed>>),
}

/// What a resumed thread does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Action {
    /// Whether it stops after one instruction.
    pub step: bool,
    /// A signal to deliver, in the client's numbering.
    pub signal: Option<u8>,
}

/// Resuming and ending.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Control {
    /// `vCont`. The leftmost action that matches a thread applies to it.
    Resume(Vec<(Action, ThreadRef)>),
    /// `c`, `C`, `s` or `S`.
    ResumeSelected(Action),
    /// `bs`.
    StepBack,
    /// `bc`.
    ContinueBack,
    /// `QPassSignals`, in the client's numbering.
    PassSignals(Vec<u8>),
    /// `k`.
    Kill,
    /// `vKill`.
    KillProcess(u64),
    /// `D`, perhaps with a process.
    Detach(Option<u64>),
}

/// `qXfer:OBJECT:read`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// The kind of document.
    pub object: String,
    /// Which one of that kind.
    pub annex: String,
    /// Where the slice starts.
    pub offset: usize,
    /// Its greatest length.
    pub length: usize,
}

/// The accelerator packets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Accelerator {
    /// `…Initialize`.
    Initialize(Dialect),
    /// `…BreakpointHit`.
    Hit(Dialect, HitRequest),
    /// `…GetDynamicLoaderLibraryInfo`.
    Libraries(Dialect, LibraryQuery),
    /// `jLLDBSettings`.
    Settings,
}
