//! A watchpoint, as a debugger asks for it.

use crate::FlatAddress;

/// The accesses that a watchpoint sees. An atomic both reads and writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    /// Reads.
    Read,
    /// Writes, whether or not they change anything.
    Write,
    /// Both.
    Any,
}

/// A watched range of flat addresses, in any space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watchpoint {
    /// Its first byte.
    pub address: FlatAddress,
    /// Its length in bytes.
    pub size: u32,
    /// What it sees.
    pub access: Watch,
}
