//! What a back end offers, beyond being a [`Process`].

use std::ops::Range;
use std::os::fd::OwnedFd;

use crate::process::{Process, Result, ThreadId};

/// The triple of the one architecture that has a back end.
///
/// The vendor is that of Debian's and Ubuntu's LLDB. One that was built for another takes the host for a remote
/// machine, and does not find the new program after an exec.
pub(crate) const TRIPLE: &str = "x86_64-pc-linux-gnu";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ProcessId(pub(crate) u64);

/// The two debuggers differ in signal numbers, in register layout, and in how many threads' events one stop can carry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Debugger {
    #[default]
    Lldb,
    Gdb,
}

/// What the client negotiated.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Preferences {
    pub(crate) debugger: Debugger,
    pub(crate) fork_events: bool,
    pub(crate) vfork_events: bool,
}

/// Dropping one kills it if it was launched, and detaches it if it was attached.
pub(crate) trait Host: Process {
    fn id(&self) -> ProcessId;

    fn was_attached(&self) -> bool;

    /// `passed_signals` reach the program without a stop.
    fn prefer(&mut self, preferences: Preferences, passed_signals: &[u8]);

    /// The stopped processes that its forks have made since the last call.
    fn take_children(&mut self) -> Vec<Box<dyn Host>>;

    /// What becomes readable when it exits, even after it is detached.
    fn exit_source(&self) -> Result<OwnedFd>;

    fn auxv(&self) -> Result<Vec<u8>>;

    fn siginfo(&self, thread: ThreadId) -> Result<Vec<u8>>;

    /// Its mappings, in order of address.
    fn regions(&mut self) -> Result<&[Region]>;

    /// The dynamic loader's list, which is empty until the loader has run.
    fn shared_objects(&mut self) -> Result<Vec<SharedObject>>;

    fn allocate(&mut self, size: u64, permissions: Permissions) -> Result<u64>;

    fn free(&mut self, address: u64) -> Result<()>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Permissions {
    pub(crate) read: bool,
    pub(crate) write: bool,
    pub(crate) execute: bool,
}

impl Permissions {
    pub(crate) fn from_letters(letters: &str) -> Self {
        let [read, write, execute] = ['r', 'w', 'x'].map(|letter| letters.contains(letter));
        Self { read, write, execute }
    }

    pub(crate) fn letters(self) -> String {
        let letters = [(self.read, 'r'), (self.write, 'w'), (self.execute, 'x')];
        letters.into_iter().filter_map(|(allowed, letter)| allowed.then_some(letter)).collect()
    }
}

pub(crate) struct Region {
    pub(crate) range: Range<u64>,
    pub(crate) permissions: Permissions,
    pub(crate) name: String,
    pub(crate) protection_key: Option<u32>,
}

pub(crate) struct SharedObject {
    pub(crate) name: String,
    pub(crate) link_map: u64,
    pub(crate) slide: u64,
    pub(crate) dynamic_section: u64,
    /// The address of the `r_debug` that lists it, by which GDB knows the loader's namespace.
    pub(crate) namespace: u64,
}
