//! Loads and stores.
//!
//! Nearly always a warp's addresses all lie in one memory, or at one offset in its stacks, and move as vectors.
//! Anything else, which includes every fault, is left to [`parts`](super::parts).

use std::sync::atomic::Ordering::Relaxed;

use super::extent::{Extent, Memory};
use super::parts::Request;
use super::vectors::Vectors;
use super::{Executor, Pause};
use crate::Space;
use crate::isa::Op;
use crate::limits::STACK_BYTES;
use crate::memory::{PRIVATE_BASE, insert_bytes};
use crate::observer::Operation;
use crate::row::{Row, WideRow};

impl<'a, V: Vectors> Executor<'a, V> {
    /// The only memory that could hold `address` and allow the access.
    #[inline(always)]
    pub(super) fn memory_at(
        &self,
        address: u32,
        operation: Operation,
        size: u32,
    ) -> Option<Memory<'a>> {
        Extent::at(address, operation, self.machine)?.memory(self.block, size)
    }

    #[inline(always)]
    pub(super) fn first_address(&self, op: &Op) -> u32 {
        self.register(op.rs1)[self.active().first()].wrapping_add(op.imm)
    }

    /// The memory to which all the active lanes validly go, and their offsets in it.
    #[inline(always)]
    fn one_memory(&self, op: &Op, operation: Operation, size: u32) -> Option<(Memory<'a>, Row)> {
        let address = Some(self.first_address(op)).filter(|&address| address < PRIVATE_BASE)?;
        let memory = self.memory_at(address, operation, size)?;
        let (bases, displacement) = (self.register(op.rs1), op.imm.wrapping_sub(memory.start));
        Some((memory, self.vectors.offsets(bases, displacement, self.active(), memory.valid)?))
    }

    /// The valid offset to which each active lane goes in its own stack.
    #[inline(always)]
    fn one_local(&self, op: &Op, size: u32) -> Option<u32> {
        let windows = &self.warp.windows;
        let offset = self.first_address(op).wrapping_sub(windows[self.active().first()]);
        let base = Some(offset)
            .filter(|offset| *offset < STACK_BYTES && offset % size == 0)?
            .wrapping_sub(op.imm);
        let others = self.vectors.compare(self.register(op.rs1), windows, |own, window| {
            own.wrapping_sub(window) != base
        });
        (!others.overlaps(self.active())).then_some(offset)
    }

    #[inline(always)]
    fn announce_whole(
        &mut self,
        op: &Op,
        operation: Operation,
        size: u32,
        space: Space,
    ) -> Result<(), Pause> {
        if self.interest.covers(space, operation) {
            return self.announce(&Request { op, operation, size }, [(space, self.active())]);
        }
        Ok(())
    }

    /// `extend` makes the result from a word whose low bits are the value.
    #[inline(always)]
    pub(super) fn load<const SIZE: u32>(
        &mut self,
        op: &Op,
        extend: impl Fn(u32) -> u32,
    ) -> Result<(), Pause> {
        let operation = Operation::Load;
        let mut words = if let Some((memory, offsets)) = self.one_memory(op, operation, SIZE) {
            self.announce_whole(op, operation, SIZE, memory.space)?;
            self.vectors.gather(memory.words, &offsets)
        } else if let Some(offset) = self.one_local(op, SIZE) {
            self.announce_whole(op, operation, SIZE, Space::Private)?;
            *self.warp.stack.row(offset)
        } else {
            self.load_in_parts(&Request { op, operation, size: SIZE })?
        };
        if SIZE < 4 {
            words = words.zip(self.register(op.rs1), |word, base| {
                extend(word >> (base.wrapping_add(op.imm) % 4 * 8))
            });
        }
        self.complete(op, &words);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn store<const SIZE: u32>(&mut self, op: &Op) -> Result<(), Pause> {
        let operation = Operation::Store;
        if let Some((memory, offsets)) = self.one_memory(op, operation, SIZE) {
            self.announce_whole(op, operation, SIZE, memory.space)?;
            self.vectors.scatter::<SIZE>(
                memory.words,
                &offsets,
                self.active(),
                self.register(op.rs2),
            );
        } else if let Some(offset) = self.one_local(op, SIZE) {
            self.announce_whole(op, operation, SIZE, Space::Private)?;
            let (active, values) = (self.active(), &self.warp.registers[usize::from(op.rs2)]);
            let row = self.warp.stack.row_mut(offset);
            let merged = if SIZE == 4 {
                *values
            } else {
                row.zip(values, |old, value| insert_bytes(old, value, offset, SIZE))
            };
            self.vectors.merge(row, active, &merged);
        } else {
            self.store_in_parts(&Request { op, operation, size: SIZE })?;
        }
        self.advance();
        Ok(())
    }

    #[inline(always)]
    pub(super) fn load_unsigned_word(&mut self, op: &Op) -> Result<(), Pause> {
        let (active, rd) = (self.active(), usize::from(op.rd));
        self.load::<4>(op, |word| word)?;
        self.warp.wide_lanes[rd] &= !active;
        if !self.vectors.lacks(&self.warp.registers[rd], 1 << 31) {
            self.vectors.merge(&mut self.warp.high_words[rd], active, &Row::ZERO);
            self.warp.wide_lanes[rd] |= active;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn load_double_word(&mut self, op: &Op) -> Result<(), Pause> {
        let (operation, size) = (Operation::Load, 8);
        let values = if let Some((memory, offsets)) = self.one_memory(op, operation, size) {
            self.announce_whole(op, operation, size, memory.space)?;
            WideRow::from_fn(|lane| memory.words.double_word(offsets[lane]).load(Relaxed))
        } else if let Some(offset) = self.one_local(op, size) {
            self.announce_whole(op, operation, size, Space::Private)?;
            WideRow { low: *self.warp.stack.row(offset), high: *self.warp.stack.row(offset + 4) }
        } else {
            self.load_double_words_in_parts(&Request { op, operation, size })?
        };
        self.complete_wide(op, &values);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn store_double_word(&mut self, op: &Op) -> Result<(), Pause> {
        let (operation, size, active, values) =
            (Operation::Store, 8, self.active(), self.wide(op.rs2));
        if let Some((memory, offsets)) = self.one_memory(op, operation, size) {
            self.announce_whole(op, operation, size, memory.space)?;
            for lane in active.indices() {
                memory.words.double_word(offsets[lane]).store(values.get(lane), Relaxed);
            }
        } else if let Some(offset) = self.one_local(op, size) {
            self.announce_whole(op, operation, size, Space::Private)?;
            self.vectors.merge(self.warp.stack.row_mut(offset), active, &values.low);
            self.vectors.merge(self.warp.stack.row_mut(offset + 4), active, &values.high);
        } else {
            self.store_double_words_in_parts(&Request { op, operation, size })?;
        }
        self.advance();
        Ok(())
    }
}
