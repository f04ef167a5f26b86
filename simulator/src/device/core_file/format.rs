//! What a core file holds.
//!
//! A file is [`MAGIC`], its version in 4 bytes, and one gzip stream, whose checksum shows damage. The stream holds
//! *numbers* of 8 bytes, and *strings*, which are a length and that many bytes. Everything is little-endian.
//!
//! | Part | Holds |
//! |---|---|
//! | The stop | A signal, a description, and the lane's block and thread, or zeros if no kernel runs |
//! | Modules | A count; then for each its file name, slide and ELF file, and the ranges of its code and globals |
//! | Buffers | Ranges, which are a count, and then for each its address and contents |
//! | Kernels | A count; then for each its module's place above, serial number, entry, grid, block and shared bytes |
//! | Cores | A count, which is zero unless the first kernel has started; then for each a count of blocks, and those |
//! | A block | Its slot, index and shared memory; then for each lane its state, pc, 64 registers and used stack |
//!
//! It holds no layout of the interpreter's, and nothing that only running needs. Any change takes a new version.

use crate::{LaneId, LaneState};

pub(super) const MAGIC: &[u8; 16] = b"LANEWISE CORE\r\n\0";
pub(super) const VERSION: u32 = 1;

/// A state's number is its place here.
pub(super) const STATES: [LaneState; 5] = [
    LaneState::Active,
    LaneState::Diverged,
    LaneState::AtBarrier,
    LaneState::AtWarpSync,
    LaneState::Exited,
];
/// `x0` to `x31`, and then `f0` to `f31`.
pub(super) const REGISTERS: u8 = 64;
/// Memory moves in pieces of this size, so that a large buffer is never copied whole.
pub(super) const PIECE: usize = 1 << 16;

/// Where and why the device in a core file stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CoreStop {
    /// The lane to show first, if a kernel runs.
    pub lane: Option<LaneId>,
    /// The nearest signal.
    pub signal: u8,
    /// A sentence for the user.
    pub description: String,
}

impl CoreStop {
    /// What every core file starts with, whatever its version.
    pub const MAGIC: &[u8] = MAGIC;

    /// A stop. If a kernel runs, `lane` must be one of its [`blocks`](crate::Device::blocks)' lanes.
    pub fn new(lane: Option<LaneId>, signal: u8, description: String) -> Self {
        Self { lane, signal, description }
    }
}
