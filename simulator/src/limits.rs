//! What the device refuses to exceed.

use crate::Dim3;

/// Lanes in a block.
pub const BLOCK_LANES: u32 = 1024;
/// A grid's extent in blocks, as in CUDA.
pub const GRID: Dim3 = Dim3::new(i32::MAX as u32, 65_535, 65_535);
/// Bytes of address space for buffers, including the guard gap after each.
pub const GLOBAL_BYTES: u32 = 3 << 29;
/// Bytes of shared memory in a block: all of its module's `__shared__` variables, and the dynamic part.
pub const SHARED_BYTES: u32 = 1 << 20;
/// Bytes of `extern __shared__` memory when the launch does not say.
pub const DEFAULT_DYNAMIC_SHARED_BYTES: u32 = 48 << 10;
/// Bytes of private memory in a lane.
pub const STACK_BYTES: u32 = 64 << 10;
/// Bytes in a code object's file, and in its image.
pub const MODULE_BYTES: u32 = 128 << 20;
/// Bytes of instructions in a code object.
pub const CODE_BYTES: u32 = 8 << 20;
/// Arguments to a kernel.
pub const ARGUMENTS: usize = 256;
/// Blocks resident at once, for each host thread.
pub const RESIDENT_BLOCKS: usize = 16;
/// Host threads.
pub const THREADS: usize = 256;
/// Bytes of checkpoints for running backwards. Beyond this the oldest history is forgotten.
pub const HISTORY_BYTES: usize = 64 << 20;
/// Bytes in a string, a field or a precision of `printf`.
pub const PRINTF_FIELD_BYTES: usize = 4096;
/// Warp instructions in a [`Timeline`](crate::Timeline).
pub const TIMELINE_INSTRUCTIONS: usize = 1 << 18;
/// Accesses that the race checker remembers beyond four for each word. Past this it may miss a race.
pub const RACE_RECORDS: usize = 1 << 21;
/// Uses of locks and flags that the race checker remembers. It takes what came before them to be ordered.
pub const RACE_RELEASES: usize = 1 << 21;
