//! The three address spaces, and the flat addresses that code uses for them.
//!
//! | Flat addresses | Hold |
//! |---|---|
//! | from `0x1000_0000` | buffers, which start the global space |
//! | from `0x7000_0000` | modules, each followed by the window onto its blocks' shared space |
//! | from `0x8000_0000` | a window for each resident lane, onto its private space |

mod global;
mod stack;
mod words;

use std::fmt;

pub(crate) use global::{GlobalMemory, Purpose, Region};
pub(crate) use stack::{Stack, insert_bytes};
pub(crate) use words::Words;

use crate::limits::{BLOCK_LANES, GLOBAL_BYTES, RESIDENT_BLOCKS, STACK_BYTES};

pub(crate) const PAGE: u32 = 4096;
pub(crate) const GLOBAL_BASE: u32 = 0x1000_0000;
pub(crate) const MODULE_BASE: u32 = GLOBAL_BASE + GLOBAL_BYTES;
pub(crate) const PRIVATE_BASE: u32 = 0x8000_0000;

/// Readable code that never runs, for a debugger to show while the device is idle.
pub const IDLE_PC: FlatAddress = FlatAddress(MODULE_BASE);

/// An address as code sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FlatAddress(pub u32);

impl fmt::Display for FlatAddress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// An address space. Each starts at 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// One for the device.
    Global,
    /// One for each block.
    Shared,
    /// One for each lane.
    Private,
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Global => "global",
            Self::Shared => "shared",
            Self::Private => "private",
        })
    }
}

/// Where the private window of a thread of the block in `slot` starts.
#[inline]
pub(crate) fn private_window(slot: usize, thread: u32) -> u32 {
    PRIVATE_BASE + (slot as u32 * BLOCK_LANES + thread) * STACK_BYTES
}

/// A lane, by where its block is resident.
pub(crate) struct WindowOwner {
    pub(crate) slot: usize,
    pub(crate) thread: u32,
}

/// The lane whose private window holds `address`.
pub(crate) fn private_owner(address: u32) -> Option<WindowOwner> {
    let window = address.checked_sub(PRIVATE_BASE)? / STACK_BYTES;
    let slot = (window / BLOCK_LANES) as usize;
    (slot < RESIDENT_BLOCKS).then_some(WindowOwner { slot, thread: window % BLOCK_LANES })
}
