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

enum Place<'a> {
    /// This offset in each lane's stack.
    Stack(u32),
    /// The first lane's address, and the extent that it is in.
    Memory(u32, Extent<'a>),
}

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
    fn place(&mut self, op: &Op, operation: Operation, size: u32) -> Option<Place<'a>> {
        let address = self.first_address(op)?;
        Some(if address >= PRIVATE_BASE {
            Place::Stack(self.stack_offset(op, address, operation, size)?)
        } else {
            Place::Memory(address, self.around.unobserved(op, address, operation)?)
        })
    }

    /// The address of each chunk's first lane, if a whole warp goes validly to elements of `size` that are `stride` apart
    /// within each chunk. So the rows of a 2-D block count.
    #[inline(always)]
    fn chunks(&self, op: &Op, extent: Extent, size: u32, stride: u32) -> Option<[u32; 4]> {
        let bases = self.register(op.rs1);
        if !WHOLE || bases[1].wrapping_sub(bases[0]) != stride {
            return None;
        }
        let [a, b, c, d] = [bases[0], bases[CHUNK], bases[2 * CHUNK], bases[3 * CHUNK]];
        let distances = self.get(op.rs1).minus(Packed::splat_chunks(self.avx2, [a, b, c, d]));
        let at = |base: u32| base.wrapping_add(op.imm);
        let [a, b, c, d] = [at(a), at(b), at(c), at(d)];
        let fits = |address| extent.holds(address, size + stride * (CHUNK as u32 - 1));
        let is_valid = fits(a) && fits(b) && fits(c) && fits(d) && (a | b | c | d) % size == 0;
        (is_valid && (distances ^ Packed::rising(self.avx2, CHUNK, stride)).is_zero())
            .then_some([a, b, c, d])
    }

    /// Whether a whole warp goes validly to consecutive elements, from `address` on. That is the commonest case of all.
    #[inline(always)]
    fn is_consecutive(&self, op: &Op, address: u32, extent: Extent, size: u32) -> bool {
        let bases = self.register(op.rs1);
        WHOLE
            && bases[LANES - 1].wrapping_sub(bases[0]) == size * (LANES as u32 - 1)
            && extent.holds(address, size * LANES as u32)
            && address % size == 0
            && (self.get(op.rs1).minus(self.splat(bases[0]))
                ^ Packed::rising(self.avx2, LANES, size))
            .is_zero()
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

    /// Where the host keeps the word at a flat address, if the extent holds it.
    #[inline(always)]
    fn host(&self, extent: Extent, address: u32) -> *mut u32 {
        let (words, start) = extent.words(self.block);
        words
            .as_ptr()
            .cast::<u32>()
            .cast_mut()
            .wrapping_byte_sub(start as usize)
            .wrapping_byte_add(address as usize)
    }

    #[inline(always)]
    fn host_chunks(&self, extent: Extent, [a, b, c, d]: [u32; 4]) -> [*mut u32; 4] {
        [self.host(extent, a), self.host(extent, b), self.host(extent, c), self.host(extent, d)]
    }

    /// The words that hold the lanes' values.
    #[inline(always)]
    pub(super) fn load<const SIZE: u32>(&mut self, op: &Op) -> Option<Packed> {
        let (address, extent) = match self.place(op, Load, SIZE)? {
            Place::Stack(offset) => {
                return Some(Packed::new(self.avx2, self.warp.stack.row(offset)));
            }
            Place::Memory(address, extent) => (address, extent),
        };
        if SIZE == 4 {
            if self.is_consecutive(op, address, extent, SIZE) {
                // SAFETY: that has checked the bounds.
                return Some(unsafe {
                    Packed::read(self.avx2, spaced(self.host(extent, address), CHUNK))
                });
            }
            if let Some(addresses) = self.chunks(op, extent, SIZE, 0) {
                // SAFETY: as above.
                return Some(unsafe {
                    Packed::read_one_each(self.avx2, self.host_chunks(extent, addresses))
                });
            }
            if let Some(addresses) = self.chunks(op, extent, SIZE, SIZE) {
                // SAFETY: as above.
                return Some(unsafe {
                    Packed::read(self.avx2, self.host_chunks(extent, addresses))
                });
            }
        }
        let (words, offsets) = self.offsets(op, extent, SIZE)?;
        Some(Packed::new(self.avx2, &self.avx2.gather(words, &offsets)))
    }

    #[inline(always)]
    pub(super) fn load_small<const SIZE: u32, const SIGNED: bool>(
        &mut self,
        op: &Op,
    ) -> Option<()> {
        let words = self.load::<SIZE>(op)?;
        let below =
            (self.get(op.rs1).plus(self.splat(op.imm)) & self.splat(3)).shift_left(self.splat(3));
        let unused = self.splat(32 - 8 * SIZE);
        let at_top = words.shift_left(unused.minus(below));
        self.set(
            op,
            if SIGNED { at_top.shift_right_signed(unused) } else { at_top.shift_right(unused) },
        );
        Some(())
    }

    #[inline(always)]
    pub(super) fn load_unsigned_word(&mut self, op: &Op) -> Option<()> {
        let low = self.load::<4>(op)?;
        self.set_wide(op, PackedWide { low, high: self.splat(0) });
        Some(())
    }

    #[inline(always)]
    pub(super) fn load_double_word(&mut self, op: &Op) -> Option<()> {
        let value = match self.place(op, Load, 8)? {
            Place::Stack(offset) => PackedWide {
                low: Packed::new(self.avx2, self.warp.stack.row(offset)),
                high: Packed::new(self.avx2, self.warp.stack.row(offset + 4)),
            },
            Place::Memory(address, extent) if self.is_consecutive(op, address, extent, 8) => {
                let [first, last] = halves(self.host(extent, address));
                // SAFETY: that has checked the bounds.
                Doubles::from_memory(unsafe {
                    [Packed::read(self.avx2, first), Packed::read(self.avx2, last)]
                })
                .planes()
            }
            Place::Memory(address, extent) => {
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
        match self.place(op, Store, 4)? {
            Place::Stack(offset) => self.store_on_stack(offset, self.get(op.rs2)),
            Place::Memory(address, extent) if self.is_consecutive(op, address, extent, 4) => {
                // SAFETY: that has checked the bounds.
                unsafe { self.get(op.rs2).write(spaced(self.host(extent, address), CHUNK)) }
            }
            Place::Memory(_, extent) => {
                if let Some(addresses) = self.chunks(op, extent, 4, 4) {
                    // SAFETY: as above.
                    unsafe { self.get(op.rs2).write(self.host_chunks(extent, addresses)) }
                } else {
                    let (words, offsets) = self.offsets(op, extent, 4)?;
                    self.avx2.scatter::<4>(words, &offsets, self.lanes, self.register(op.rs2));
                }
            }
        }
        Some(())
    }

    /// Only to the stack.
    #[inline(always)]
    pub(super) fn store_small<const SIZE: u32>(&mut self, op: &Op) -> Option<()> {
        let offset = self.stack_offset(op, self.first_address(op)?, Store, SIZE)?;
        let (old, shift) = (Packed::new(self.avx2, self.warp.stack.row(offset)), offset % 4 * 8);
        let field = self.splat((u32::MAX >> (32 - 8 * SIZE)) << shift);
        self.store_on_stack(
            offset,
            field.clear_in(old) | field & self.get(op.rs2).shift_left(self.splat(shift)),
        );
        Some(())
    }

    #[inline(always)]
    pub(super) fn store_double_word(&mut self, op: &Op) -> Option<()> {
        match self.place(op, Store, 8)? {
            Place::Stack(offset) => {
                let value = self.wide(op.rs2);
                self.store_on_stack(offset, value.low);
                self.store_on_stack(offset + 4, value.high);
            }
            Place::Memory(address, extent) if self.is_consecutive(op, address, extent, 8) => {
                let [first, last] = halves(self.host(extent, address));
                let values = self.doubles(op.rs2).into_memory();
                // SAFETY: that has checked the bounds.
                unsafe {
                    values[0].write(first);
                    values[1].write(last);
                }
            }
            Place::Memory(..) => return None,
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
