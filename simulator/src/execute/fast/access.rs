//! Loads and stores on the fast path: those whose lanes all go validly to one memory, or to one place in their stacks.
//!
//! Vectors move to and from memory on the assumptions that `vectors/avx2.rs` states.

use std::sync::atomic::Ordering::Relaxed;

use super::Fast;
use super::packed::{Doubles, Packed, PackedWide};
use crate::Space;
use crate::execute::surroundings::Extent;
use crate::execute::vectors::{CHUNK, Vectors};
use crate::isa::Op;
use crate::limits::STACK_BYTES;
use crate::memory::{PRIVATE_BASE, Words};
use crate::observer::Operation::{self, Load, Store};
use crate::row::{LANES, Row};

impl<'a, const RV64: bool, const WHOLE: bool> Fast<'a, '_, RV64, WHOLE> {
    /// The first active lane's address, if every one's is below 4 GiB.
    #[inline(always)]
    fn first_address(&self, op: &Op) -> Option<u32> {
        let is_near = !RV64
            || self.wide_lanes(op.rs1).is_empty()
            || self.masked(Packed::new(self.avx2, self.stored_high(op.rs1))).is_zero();
        is_near.then_some(self.register(op.rs1)[self.lanes.first()].wrapping_add(op.imm))
    }

    #[inline(always)]
    fn stack_offset(&self, op: &Op, address: u32, operation: Operation, size: u32) -> Option<u32> {
        let offset = address.wrapping_sub(self.warp.windows[self.lanes.first()]);
        let offsets = self.get(op.rs1).minus(Packed::new(self.avx2, &self.warp.windows));
        let is_same = self.masked(offsets ^ self.splat(offset.wrapping_sub(op.imm))).is_zero();
        let is_valid = offset < STACK_BYTES && offset % size == 0;
        (is_same && is_valid && !self.around.interest.covers(Space::Private, operation))
            .then_some(offset)
    }

    #[inline(always)]
    fn on_stack(&self, offset: u32) -> Packed {
        Packed::new(self.avx2, self.warp.stack.row(offset))
    }

    /// Where the host keeps each chunk's words, if they are valid and `stride` apart within each chunk.
    /// So the rows of a 2-D block count.
    #[inline(always)]
    fn chunks(&self, op: &Op, extent: Extent, stride: u32) -> Option<[*mut u32; 4]> {
        let bases = self.register(op.rs1);
        if !WHOLE || bases[1].wrapping_sub(bases[0]) != stride {
            return None;
        }
        let distances = self.get(op.rs1).minus_first_of_chunk();
        if !(distances ^ Packed::rising(self.avx2, CHUNK, stride)).is_zero() {
            return None;
        }
        let firsts = [bases[0], bases[CHUNK], bases[2 * CHUNK], bases[3 * CHUNK]];
        let [a, b, c, d] =
            extent.word_indices(firsts, op.imm, 1 + stride / 4 * (CHUNK as u32 - 1))?;
        let at = |index: u32| extent.host_address(self.block).wrapping_add(index as usize);
        Some([at(a), at(b), at(c), at(d)])
    }

    /// Where the host keeps a whole warp's elements, if they are valid and consecutive. That is the commonest case of all.
    #[inline(always)]
    fn consecutive(&self, op: &Op, address: u32, extent: Extent, size: u32) -> Option<*mut u32> {
        let bases = self.register(op.rs1);
        let is_consecutive = WHOLE
            && bases[LANES - 1].wrapping_sub(bases[0]) == size * (LANES as u32 - 1)
            && address % size == 0
            && (self.get(op.rs1).minus(self.splat(bases[0]))
                ^ Packed::rising(self.avx2, LANES, size))
            .is_zero();
        if is_consecutive {
            extent.host_range(self.block, address, size * LANES as u32)
        } else {
            None
        }
    }

    /// The words that the active lanes all validly go to, and their offsets there.
    #[inline(always)]
    fn offsets(&self, op: &Op, extent: Extent<'a>, size: u32) -> Option<(&'a Words, Row)> {
        let memory = extent.memory(self.block, size)?;
        let displacement = op.imm.wrapping_sub(memory.start);
        Some((
            memory.words,
            self.avx2.offsets(self.register(op.rs1), displacement, self.lanes, memory.valid)?,
        ))
    }

    /// Gives `finish` the words that hold the lanes' values.
    #[inline(always)]
    fn load<const SIZE: u32>(
        &mut self,
        op: &Op,
        finish: impl FnOnce(&mut Self, Packed),
    ) -> Option<()> {
        let address = self.first_address(op)?;
        let words = if address >= PRIVATE_BASE {
            self.on_stack(self.stack_offset(op, address, Load, SIZE)?)
        } else {
            let extent = *self.around.unobserved(op, address, Load)?;
            if SIZE == 4
                && let Some(first) = self.consecutive(op, address, extent, SIZE)
            {
                // SAFETY: that has checked the bounds.
                unsafe { Packed::read(self.avx2, spaced(first, CHUNK)) }
            } else if SIZE == 4
                && let Some(places) = self.chunks(op, extent, 0)
            {
                // SAFETY: as above.
                unsafe { Packed::read_one_each(self.avx2, places) }
            } else if SIZE == 4
                && let Some(places) = self.chunks(op, extent, SIZE)
            {
                // SAFETY: as above.
                unsafe { Packed::read(self.avx2, places) }
            } else {
                let (words, offsets) = self.offsets(op, extent, SIZE)?;
                Packed::new(self.avx2, &self.avx2.gather(words, &offsets))
            }
        };
        finish(self, words);
        Some(())
    }

    #[inline(always)]
    pub(super) fn load_word(&mut self, op: &Op) -> Option<()> {
        self.load::<4>(
            op,
            #[inline(always)]
            |this, words| this.set(op, words),
        )
    }

    #[inline(always)]
    pub(super) fn load_small<const SIZE: u32, const SIGNED: bool>(
        &mut self,
        op: &Op,
    ) -> Option<()> {
        self.load::<SIZE>(
            op,
            #[inline(always)]
            |this, words| {
                let below = (this.get(op.rs1).plus(this.splat(op.imm)) & this.splat(3))
                    .shift_left(this.splat(3));
                let unused = this.splat(32 - 8 * SIZE);
                let at_top = words.shift_left(unused.minus(below));
                this.set(
                    op,
                    if SIGNED {
                        at_top.shift_right_signed(unused)
                    } else {
                        at_top.shift_right(unused)
                    },
                );
            },
        )
    }

    #[inline(always)]
    pub(super) fn load_unsigned_word(&mut self, op: &Op) -> Option<()> {
        self.load::<4>(
            op,
            #[inline(always)]
            |this, low| this.set_wide(op, PackedWide { low, high: this.splat(0) }),
        )
    }

    #[inline(always)]
    pub(super) fn load_double_word(&mut self, op: &Op) -> Option<()> {
        let address = self.first_address(op)?;
        let value = if address >= PRIVATE_BASE {
            let offset = self.stack_offset(op, address, Load, 8)?;
            PackedWide { low: self.on_stack(offset), high: self.on_stack(offset + 4) }
        } else {
            let extent = *self.around.unobserved(op, address, Load)?;
            if let Some([first, last]) = self.consecutive(op, address, extent, 8).map(halves) {
                // SAFETY: that has checked the bounds.
                Doubles::from_memory(unsafe {
                    [Packed::read(self.avx2, first), Packed::read(self.avx2, last)]
                })
                .planes()
            } else {
                let is_same = self
                    .masked(self.get(op.rs1) ^ self.splat(address.wrapping_sub(op.imm)))
                    .is_zero();
                if !is_same || !extent.holds(address, 8) || address % 8 != 0 {
                    return None;
                }
                let (words, start) = extent.words(self.block);
                let value = words.double_word(address - start).load(Relaxed);
                PackedWide { low: self.splat(value as u32), high: self.splat((value >> 32) as u32) }
            }
        };
        self.set_wide(op, value);
        Some(())
    }

    #[inline(always)]
    fn store_on_stack(&mut self, offset: u32, words: Packed) {
        *self.warp.stack.row_mut(offset) = self.merged(self.warp.stack.row(offset), words);
    }

    #[inline(always)]
    pub(super) fn store_word(&mut self, op: &Op) -> Option<()> {
        let address = self.first_address(op)?;
        if address >= PRIVATE_BASE {
            self.store_on_stack(self.stack_offset(op, address, Store, 4)?, self.get(op.rs2));
            return Some(());
        }
        let extent = *self.around.unobserved(op, address, Store)?;
        if let Some(first) = self.consecutive(op, address, extent, 4) {
            // SAFETY: that has checked the bounds.
            unsafe { self.get(op.rs2).write(spaced(first, CHUNK)) }
        } else if let Some(places) = self.chunks(op, extent, 4) {
            // SAFETY: as above.
            unsafe { self.get(op.rs2).write(places) }
        } else {
            let (words, offsets) = self.offsets(op, extent, 4)?;
            self.avx2.scatter::<4>(words, &offsets, self.lanes, self.register(op.rs2));
        }
        Some(())
    }

    /// Only to the stack.
    #[inline(always)]
    pub(super) fn store_small<const SIZE: u32>(&mut self, op: &Op) -> Option<()> {
        let offset = self.stack_offset(op, self.first_address(op)?, Store, SIZE)?;
        let (old, shift) = (self.on_stack(offset), offset % 4 * 8);
        let field = self.splat((u32::MAX >> (32 - 8 * SIZE)) << shift);
        self.store_on_stack(
            offset,
            field.clear_in(old) | field & self.get(op.rs2).shift_left(self.splat(shift)),
        );
        Some(())
    }

    #[inline(always)]
    pub(super) fn store_double_word(&mut self, op: &Op) -> Option<()> {
        let address = self.first_address(op)?;
        if address >= PRIVATE_BASE {
            let (offset, value) = (self.stack_offset(op, address, Store, 8)?, self.wide(op.rs2));
            self.store_on_stack(offset, value.low);
            self.store_on_stack(offset + 4, value.high);
            return Some(());
        }
        let extent = *self.around.unobserved(op, address, Store)?;
        let [first, last] = halves(self.consecutive(op, address, extent, 8)?);
        let values = self.doubles(op.rs2).into_memory();
        // SAFETY: that has checked the bounds.
        unsafe {
            values[0].write(first);
            values[1].write(last);
        }
        Some(())
    }
}

/// A place for each chunk, `words` apart.
#[inline(always)]
fn spaced(first: *mut u32, words: usize) -> [*mut u32; 4] {
    [first, first.wrapping_add(words), first.wrapping_add(2 * words), first.wrapping_add(3 * words)]
}

/// Where each chunk's first four values of 64 bits are, and where its last four.
#[inline(always)]
fn halves(first: *mut u32) -> [[*mut u32; 4]; 2] {
    [spaced(first, 2 * CHUNK), spaced(first.wrapping_add(CHUNK), 2 * CHUNK)]
}
