//! What translated code reads besides its warp, and the host's registers that it keeps things in.
//!
//! | Register | Holds |
//! |---|---|
//! | `r12`, `r13` | The `Warp`, and the [`Frame`] |
//! | `r14d` | How many more instructions may be issued |
//! | `r15d`, and `ymm12` to `ymm15` | The active lanes; and for part of a warp, all ones in each of them |
//! | `ymm0` to `ymm3`, `ymm4` to `ymm7` | A row of low words, and one of high words or a second operand |
//!
//! The rest are scratch. No value stays in a register from one instruction to the next, so each can be entered.

use std::sync::atomic::AtomicUsize;

use crate::observer::Operation;
use crate::row::Row;

/// Instructions that lie this far apart share a window.
const WINDOWS: usize = 128;

/// Flat addresses that may be accessed unobserved. The default has none.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Window {
    pub(super) first: u32,
    pub(super) bytes: u32,
    /// Where the host keeps the first byte.
    pub(super) host: usize,
}

/// Why translated code has returned.
#[derive(Clone, Copy)]
#[repr(u32)]
pub(super) enum Return {
    /// The pc is that of an instruction which it has not issued.
    Before,
    /// It has issued the barrier at the pc, and the lanes have yet to wait there.
    Barrier,
    /// It has issued the jump at the pc, which ends the lanes, and they have yet to exit.
    Exit,
    /// The interpreter has done more than move the same lanes to the next instruction.
    Interpreted,
}

#[repr(C)]
pub(in crate::execute) struct Frame {
    /// All ones in each active lane.
    pub(super) mask: Row,
    /// Scratch rows for accesses that go lane by lane.
    pub(super) offsets: Row,
    pub(super) values: [Row; 2],
    /// The memory that each load, and each store, last went to. It nearly always goes there again.
    pub(super) windows: [Window; 2 * WINDOWS],
    /// The shared memory that any of the windows look onto, or zero.
    pub(super) shared: usize,
    /// `blockIdx`, `blockDim` and `gridDim`, in the order of their CSRs.
    pub(super) coordinates: [[u32; 4]; 3],
    /// The warp's `threadIdx`.
    pub(super) thread_indices: *const [Row; 3],
    /// The rows of the warp's stack that may be accessed unobserved.
    pub(super) stack: *const Row,
    pub(super) stack_rows: usize,
    /// The entries of the translations that are running.
    pub(super) entries: *const AtomicUsize,
    pub(super) has_parked: bool,
    /// What [`interpret`](Self::interpret) is given.
    pub(super) context: *mut (),
    /// Issues the instruction at an index, with so many more allowed after it. Says whether to go on to the next.
    pub(super) interpret: unsafe extern "sysv64" fn(*mut Frame, u32, u32) -> bool,
}

/// The place among the windows of the access at `pc`.
pub(super) fn window_of(pc: u32, operation: Operation) -> usize {
    usize::from(operation.writes()) * WINDOWS + pc as usize / 4 % WINDOWS
}
