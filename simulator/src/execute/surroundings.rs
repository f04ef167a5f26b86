//! What a warp can reach beyond its own registers and stacks.

use super::vectors::Bounds;
use crate::Space;
use crate::isa::{Op, csr};
use crate::kernel::Kernel;
use crate::memory::Words;
use crate::observer::{Interest, Operation};
use crate::row::Row;
use crate::state::{BlockContext, Machine, Warp};

/// Instructions that lie this far apart share a place among the recent extents.
const RECENT: usize = 64;

/// What stays the same from one warp's turn to the next.
pub(super) struct Surroundings<'a> {
    pub(super) machine: Machine<'a>,
    pub(super) interest: Interest,
    /// Where each load, and each store, last went unobserved. It nearly always goes there again.
    /// They borrow the device's memory, so none can go stale.
    recent: [[Extent<'a>; RECENT]; 2],
}

impl<'a> Surroundings<'a> {
    #[inline(always)]
    pub(super) fn new(machine: Machine<'a>, interest: Interest) -> Self {
        Self { machine, interest, recent: [[Extent::default(); _]; _] }
    }

    /// The only extent that could hold `address` and allow the access, unless an observer must see it.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "only the fast path asks"))]
    pub(super) fn unobserved(
        &mut self,
        op: &Op,
        address: u32,
        operation: Operation,
    ) -> Option<&Extent<'a>> {
        let place = op.pc as usize / 4 % RECENT;
        if !self.recent[usize::from(operation.writes())][place].holds(address, 1) {
            self.look_up(place, address, operation)?;
        }
        Some(&self.recent[usize::from(operation.writes())][place])
    }

    #[cold]
    #[inline(never)]
    fn look_up(&mut self, place: usize, address: u32, operation: Operation) -> Option<()> {
        let extent = Extent::at(address, operation, self.machine)
            .filter(|extent| !self.interest.covers(extent.space(), operation))?;
        self.recent[usize::from(operation.writes())][place] = extent;
        Some(())
    }
}

/// The flat addresses of a buffer, of a part of a module, or of a part of shared memory. The default has none.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent<'a> {
    first: u32,
    bytes: u32,
    /// The flat address at which its words start.
    start: u32,
    /// `None` for the shared memory of whichever block runs.
    words: Option<&'a Words>,
}

impl<'a> Extent<'a> {
    /// The only one that could hold `address` and allow the access.
    #[inline(always)]
    pub(super) fn at(address: u32, operation: Operation, machine: Machine<'a>) -> Option<Self> {
        let Kernel { shared, shared_reach, shared_parts, .. } = machine.kernel;
        if shared_reach.contains(&address) {
            let part = shared_parts.iter().find(|part| address < part.end)?;
            let (first, bytes) = (part.start, part.end - part.start);
            return Some(Self { first, bytes, start: shared.start, words: None });
        }
        let region = machine.memory.below(address)?;
        let (first, bytes, words) = (region.start, region.bytes.len(), Some(&region.bytes));
        (region.purpose.is_writable() || !operation.writes()).then_some(Self {
            first,
            bytes,
            start: first,
            words,
        })
    }

    #[inline(always)]
    fn space(self) -> Space {
        if self.words.is_some() { Space::Global } else { Space::Shared }
    }

    /// Whether all of `bytes` at `address` lie within it.
    #[inline(always)]
    pub(super) fn holds(self, address: u32, bytes: u32) -> bool {
        u64::from(address.wrapping_sub(self.first)) + u64::from(bytes) <= self.bytes.into()
    }

    /// The index among its words of each of `addresses`, if they are all aligned and have `words` within it.
    #[inline(always)]
    pub(super) fn word_indices(
        self,
        [a, b, c, d]: [u32; 4],
        displacement: u32,
        words: u32,
    ) -> Option<[u32; 4]> {
        let most = (self.bytes / 4).checked_sub(words).filter(|_| self.first % 4 == 0)?;
        // The rotation sends a misaligned address far out of range.
        let index = |address: u32| {
            address.wrapping_add(displacement.wrapping_sub(self.first)).rotate_right(2)
        };
        let indices @ [a, b, c, d] = [index(a), index(b), index(c), index(d)];
        (a <= most && b <= most && c <= most && d <= most).then_some(indices)
    }

    /// Where the host keeps its first byte.
    #[inline(always)]
    pub(super) fn host_address(self, block: &BlockContext) -> *mut u32 {
        let words = self.words.unwrap_or(&block.shared).as_ptr().cast::<u32>().cast_mut();
        words.wrapping_byte_add((self.first - self.start) as usize)
    }

    /// Where the host keeps `bytes` at `address`, if they lie within it.
    #[inline(always)]
    pub(super) fn host_range(
        self,
        block: &BlockContext,
        address: u32,
        bytes: u32,
    ) -> Option<*mut u32> {
        let offset = address.wrapping_sub(self.first) as usize;
        self.holds(address, bytes).then(|| self.host_address(block).wrapping_byte_add(offset))
    }

    /// Its words, and the flat address at which they start.
    #[inline(always)]
    pub(super) fn words(self, block: &'a BlockContext) -> (&'a Words, u32) {
        (self.words.unwrap_or(&block.shared), self.start)
    }

    /// Gives `None` if an access of `size` cannot fit in it.
    #[inline(always)]
    pub(super) fn memory(self, block: &'a BlockContext, size: u32) -> Option<Memory<'a>> {
        let ((words, start), offset) = (self.words(block), self.first - self.start);
        let valid = Bounds::new(offset..offset + self.bytes, size)?;
        Some(Memory { space: self.space(), words, start, valid })
    }
}

/// An [`Extent`], for accesses of one size by one block.
#[derive(Clone, Copy)]
pub(super) struct Memory<'a> {
    pub(super) space: Space,
    pub(super) words: &'a Words,
    /// The flat address of its first byte.
    pub(super) start: u32,
    /// The offsets at which the access may start.
    pub(super) valid: Bounds,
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
