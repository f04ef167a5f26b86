//! What a warp can reach beyond its own registers and stacks.

use super::vectors::Bounds;
use crate::Space;
use crate::isa::csr;
use crate::kernel::Kernel;
use crate::memory::{Region, Words};
use crate::observer::{Interest, Operation};
use crate::row::Row;
use crate::state::{BlockContext, Machine, Warp};

/// What stays the same throughout a warp's turn.
pub(super) struct Surroundings<'a> {
    pub(super) block: &'a BlockContext,
    pub(super) machine: Machine<'a>,
    pub(super) interest: Interest,
}

/// A buffer, a part of a module, or a block's shared memory.
#[derive(Clone, Copy)]
pub(super) struct Memory<'a> {
    pub(super) space: Space,
    pub(super) words: &'a Words,
    /// The flat address of its first byte.
    pub(super) start: u32,
    /// The offsets at which the access may start.
    pub(super) valid: Bounds,
}

impl<'a> Memory<'a> {
    /// The part of a block's shared memory that could hold `address`.
    #[inline(always)]
    pub(super) fn shared(
        address: u32,
        size: u32,
        kernel: &Kernel,
        block: &'a BlockContext,
    ) -> Option<Self> {
        let start = kernel.shared.start;
        let part = kernel.shared_parts.iter().find(|part| address < part.end)?;
        let valid = Bounds::new(part.start - start..part.end - start, size)?;
        Some(Self { space: Space::Shared, words: &block.shared, start, valid })
    }

    /// A region, if it allows the access.
    #[inline(always)]
    pub(super) fn global(region: &'a Region, operation: Operation, size: u32) -> Option<Self> {
        let valid = Bounds::new(0..region.bytes.len(), size)?;
        let memory =
            Self { space: Space::Global, words: &region.bytes, start: region.start, valid };
        (region.purpose.is_writable() || !operation.writes()).then_some(memory)
    }
}

/// The value of a CSR other than the clock.
#[inline(always)]
pub(super) fn coordinate(number: u32, warp: &Warp, block: &BlockContext, kernel: &Kernel) -> Row {
    let axis = number as usize % 4;
    Row::splat(match (number, number & !3) {
        (_, csr::THREAD_IDX) => return kernel.thread_indices[warp.index as usize][axis],
        (_, csr::BLOCK_IDX) => block.coordinates.axes()[axis],
        (_, csr::BLOCK_DIM) => kernel.info.block.axes()[axis],
        (_, csr::GRID_DIM) => kernel.info.grid.axes()[axis],
        (csr::LANE, _) => return Row::from_fn(|lane| lane as u32),
        _ => {
            debug_assert_eq!(number, csr::ACTIVE_MASK);
            warp.flow.active.lanes.0
        }
    })
}
