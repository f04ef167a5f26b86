//! Finding the memory that a flat address leads to.

use super::vectors::Bounds;
use crate::Space;
use crate::kernel::Kernel;
use crate::memory::Words;
use crate::observer::Operation;
use crate::state::{BlockContext, Machine};

/// The flat addresses of a buffer, of a part of a module, or of a part of shared memory.
#[derive(Clone, Copy)]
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
    pub(super) fn space(self) -> Space {
        if self.words.is_some() { Space::Global } else { Space::Shared }
    }

    /// Its flat addresses, and where the host keeps the first of them.
    #[cfg(target_arch = "x86_64")]
    pub(super) fn host_view(self, block: &BlockContext) -> (std::ops::Range<u32>, usize) {
        let words = self.words.unwrap_or(&block.shared).as_ptr().expose_provenance();
        (self.first..self.first + self.bytes, words + (self.first - self.start) as usize)
    }

    /// Gives `None` if an access of `size` cannot fit in it.
    #[inline(always)]
    pub(super) fn memory(self, block: &'a BlockContext, size: u32) -> Option<Memory<'a>> {
        let (words, start, offset) =
            (self.words.unwrap_or(&block.shared), self.start, self.first - self.start);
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
