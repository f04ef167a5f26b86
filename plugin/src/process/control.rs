//! Threads, and how they are resumed and stopped.

/// A thread's number: above zero, and never reused within a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId(pub u64);

/// A thread of a stopped process.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Thread {
    /// Its number.
    pub id: ThreadId,
    /// What the debugger calls it.
    pub name: String,
    /// Why it stopped, or `None` if it only stopped with the others.
    pub reason: Option<StopReason>,
    /// Its place in a SIMT device: which group it moves with, and whether it takes part in the group's next instruction.
    pub lane: Option<Lane>,
}

/// A thread's place among those that execute in lockstep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane {
    /// The warp or wave, numbered across the device.
    pub group: u64,
    /// The position within the group.
    pub index: u32,
    /// Whether it takes part in the group's next instruction.
    pub active: bool,
}

impl Thread {
    /// A thread that is no lane.
    pub fn new(id: ThreadId, name: impl Into<String>, reason: Option<StopReason>) -> Self {
        Self { id, name: name.into(), reason, lane: None }
    }
}

/// The accesses that a watchpoint sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Writes.
    Write,
    /// Reads.
    Read,
    /// Both.
    Any,
}

/// Why a thread stopped. Signals have Linux's numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopReason {
    /// Its pc is at a breakpoint, whose instruction has not run.
    Breakpoint,
    /// Its pc is at a hardware breakpoint.
    HardwareBreakpoint,
    /// It finished a step.
    Step,
    /// It has made a watched access, or is about to: see `Watchpoints::watch_timing`.
    Watchpoint {
        /// An address inside the watchpoint.
        address: u64,
        /// The kind of watchpoint.
        access: Access,
    },
    /// The debugger interrupted the process.
    Interrupted,
    /// It received a signal.
    Signal(u8),
    /// A fault, or any other event that needs explaining.
    Exception {
        /// The nearest signal.
        signal: u8,
        /// The sentence that the user sees.
        description: String,
    },
    /// The list of libraries changed. The debugger reads it and resumes; the user sees nothing, and the host is not stopped.
    Libraries,
    /// Running backwards reached the start of what was recorded.
    HistoryStart,
    /// Something that happens only to a process of the operating system.
    System(SystemEvent),
}

/// Why a thread of the host stopped, where no device's would.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SystemEvent {
    /// It received a signal for a fault. Unlike after an exception, the debugger delivers the signal when it resumes.
    Crash {
        /// The signal.
        signal: u8,
        /// The sentence that the user sees.
        description: String,
    },
    /// It made a process, whose number is that of this, its only thread.
    Fork(ThreadId),
    /// It made a process that borrows its memory.
    Vfork(ThreadId),
    /// It has its memory back.
    VforkDone,
    /// The process now runs another program.
    Exec,
}

/// What a resumed thread does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Motion {
    /// Whether it stops after one instruction.
    pub step: bool,
    /// A signal to deliver first.
    pub signal: Option<u8>,
}

/// Which threads a debugger resumes, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resume {
    /// The threads that it named. Each exists, and appears once.
    pub threads: Vec<(ThreadId, Motion)>,
    /// What all the others do, or `None` if they stay stopped.
    pub others: Option<Motion>,
}

impl Resume {
    /// What one thread does, or `None` if it stays stopped.
    pub fn motion_of(&self, thread: ThreadId) -> Option<Motion> {
        self.threads.iter().find(|(id, _)| *id == thread).map(|&(_, motion)| motion).or(self.others)
    }
}

/// Where a resumed process stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It has more to do at once.
    Busy,
    /// It is running, and needs no attention until its wake source is readable or it is interrupted.
    Waiting,
    /// Every thread has stopped, and the first of them has a reason.
    Stopped,
    /// It is gone.
    Exited(Exit),
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// With this status.
    Status(u8),
    /// By this signal.
    Signal(u8),
}
