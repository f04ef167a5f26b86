//! Loads and stores on the fast path: those whose lanes all go validly to one memory, or to one place in their stacks.
//!
//! Vectors move to and from memory on the assumptions that `vectors/avx2.rs` states.

use super::Fast;
use super::packed::{Doubles, Packed, PackedWide};
use crate::Space;
use crate::execute::surroundings::Memory;
use crate::execute::vectors::{CHUNK, Vectors};
use crate::isa::Op;
use crate::limits::STACK_BYTES;
use crate::memory::PRIVATE_BASE;
use crate::observer::Operation::{self, Load, Store};
use crate::row::Row;

enum Place<'a> {
    /// This offset in each lane's stack.
    Stack(u32),
    /// The memory that the first lane goes to.
    Memory(Memory<'a>),
}

impl<'a, const RV64: bool, const WHOLE: bool> Fast<'a, RV64, WHOLE> {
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
    fn place(
        &mut self,
        op: &Op,
        position: usize,
        operation: Operation,
        size: u32,
    ) -> Option<Place<'a>> {
        let (address, around) = (self.first_address(op)?, self.around);
        if address >= PRIVATE_BASE {
            return Some(Place::Stack(self.stack_offset(op, address, operation, size)?));
        }
        let memory = if around.machine.kernel.shared_reach.contains(&address) {
            Memory::shared(address, size, around.machine.kernel, around.block)?
        } else {
            let region = around.machine.memory.guess(address, self.warp.region_hint(position))?;
            Memory::global(region, operation, size)?
        };
        if around.interest.covers(memory.space, operation) {
            None
        } else {
            Some(Place::Memory(memory))
        }
    }

    /// The offset of each chunk's first lane, and how far from that lane's each lane's address is.
    #[inline(always)]
    fn chunks(&self, op: &Op, memory: &Memory) -> ([u32; 4], Packed) {
        let (bases, displacement) = (self.register(op.rs1), op.imm.wrapping_sub(memory.start));
        let [a, b, c, d] = [bases[0], bases[CHUNK], bases[2 * CHUNK], bases[3 * CHUNK]];
        let starts = [
            a.wrapping_add(displacement),
            b.wrapping_add(displacement),
            c.wrapping_add(displacement),
            d.wrapping_add(displacement),
        ];
        (starts, self.get(op.rs1).minus(Packed::splat_chunks(self.avx2, [a, b, c, d])))
    }

    /// Whether each chunk's lanes go validly to elements that lie side by side.
    #[inline(always)]
    fn is_consecutive(
        &self,
        (starts, distances): ([u32; 4], Packed),
        memory: &Memory,
        size: u32,
    ) -> bool {
        (distances ^ Packed::strides(self.avx2, size)).is_zero()
            && memory.valid.admit_all(starts, size * (CHUNK as u32 - 1))
    }

    #[inline(always)]
    fn offsets(&self, op: &Op, memory: &Memory) -> Option<Row> {
        let displacement = op.imm.wrapping_sub(memory.start);
        self.avx2.offsets(self.register(op.rs1), displacement, self.lanes, memory.valid)
    }

    /// Reads a chunk's worth of words at `skip` bytes after each start.
    ///
    /// # Safety
    ///
    /// They lie within the memory.
    #[inline(always)]
    unsafe fn read_chunks(&self, memory: &Memory, [a, b, c, d]: [u32; 4], skip: usize) -> Packed {
        // SAFETY: the caller's promise.
        unsafe {
            let first = memory.words.as_ptr().cast::<u32>().byte_add(skip);
            let at = |start: u32| first.byte_add(start as usize);
            Packed::read(self.avx2, [at(a), at(b), at(c), at(d)])
        }
    }

    #[inline(always)]
    fn write_chunks(&self, memory: &Memory, starts: [u32; 4], skip: u32, words: Packed) {
        for (start, chunk) in starts.into_iter().zip(words.row().0.as_chunks().0) {
            self.avx2.store_chunk(memory.words, start + skip, chunk);
        }
    }

    /// The words that hold the lanes' values.
    #[inline(always)]
    pub(super) fn load<const SIZE: u32>(&mut self, op: &Op, position: usize) -> Option<Packed> {
        let memory = match self.place(op, position, Load, SIZE)? {
            Place::Stack(offset) => {
                return Some(Packed::new(self.avx2, self.warp.stack.row(offset)));
            }
            Place::Memory(memory) => memory,
        };
        if WHOLE && SIZE == 4 {
            let chunks @ (starts, distances) = self.chunks(op, &memory);
            if self.is_consecutive(chunks, &memory, SIZE) {
                // SAFETY: that has checked the bounds.
                return Some(unsafe { self.read_chunks(&memory, starts, 0) });
            }
            if distances.is_zero() && memory.valid.admit_all(starts, 0) {
                let ([a, b, c, d], word) = (starts, |offset| memory.words.load(offset));
                return Some(Packed::splat_chunks(self.avx2, [word(a), word(b), word(c), word(d)]));
            }
        }
        Some(Packed::new(self.avx2, &self.avx2.gather(memory.words, &self.offsets(op, &memory)?)))
    }

    #[inline(always)]
    pub(super) fn load_small<const SIZE: u32, const SIGNED: bool>(
        &mut self,
        op: &Op,
        position: usize,
    ) -> Option<()> {
        let words = self.load::<SIZE>(op, position)?;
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
    pub(super) fn load_unsigned_word(&mut self, op: &Op, position: usize) -> Option<()> {
        let low = self.load::<4>(op, position)?;
        self.set_wide(op, PackedWide { low, high: self.splat(0) });
        Some(())
    }

    #[inline(always)]
    pub(super) fn load_double_word(&mut self, op: &Op, position: usize) -> Option<()> {
        let value = match self.place(op, position, Load, 8)? {
            Place::Stack(offset) => PackedWide {
                low: Packed::new(self.avx2, self.warp.stack.row(offset)),
                high: Packed::new(self.avx2, self.warp.stack.row(offset + 4)),
            },
            Place::Memory(memory) => {
                let chunks @ (starts, _) = self.chunks(op, &memory);
                if !WHOLE || !self.is_consecutive(chunks, &memory, 8) {
                    return None;
                }
                // SAFETY: that has checked the bounds.
                let halves = unsafe {
                    [self.read_chunks(&memory, starts, 0), self.read_chunks(&memory, starts, 32)]
                };
                Doubles::from_memory(halves).planes()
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
    pub(super) fn store_word(&mut self, op: &Op, position: usize) -> Option<()> {
        match self.place(op, position, Store, 4)? {
            Place::Stack(offset) => self.store_on_stack(offset, self.get(op.rs2)),
            Place::Memory(memory) => {
                let chunks @ (starts, _) = self.chunks(op, &memory);
                if WHOLE && self.is_consecutive(chunks, &memory, 4) {
                    self.write_chunks(&memory, starts, 0, self.get(op.rs2));
                } else {
                    let offsets = self.offsets(op, &memory)?;
                    self.avx2.scatter::<4>(
                        memory.words,
                        &offsets,
                        self.lanes,
                        self.register(op.rs2),
                    );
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
    pub(super) fn store_double_word(&mut self, op: &Op, position: usize) -> Option<()> {
        match self.place(op, position, Store, 8)? {
            Place::Stack(offset) => {
                let value = self.wide(op.rs2);
                self.store_on_stack(offset, value.low);
                self.store_on_stack(offset + 4, value.high);
            }
            Place::Memory(memory) => {
                let chunks @ (starts, _) = self.chunks(op, &memory);
                // Where chunks overlap, the halves must not be written out of the lanes' order.
                let is_apart = starts.is_sorted_by(|a, b| a.wrapping_add(64) <= *b);
                if !WHOLE || !self.is_consecutive(chunks, &memory, 8) || !is_apart {
                    return None;
                }
                let [first, last] = self.doubles(op.rs2).into_memory();
                self.write_chunks(&memory, starts, 0, first);
                self.write_chunks(&memory, starts, 32, last);
            }
        }
        Some(())
    }
}
