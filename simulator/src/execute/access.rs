//! Loads and stores.
//!
//! Usually all of a warp's addresses lie in one place, at consecutive or equal offsets, and move as vectors.
//! Otherwise the lanes are split by place, and every part is checked before any of them has an effect.

use std::sync::atomic::Ordering::Relaxed;

use super::{Cause, Executor, Pause};
use crate::isa::{Op, RA, SP};
use crate::limits::STACK_BYTES;
use crate::memory::{PRIVATE_BASE, Purpose, Words};
use crate::observer::{Access, Operation, Verdict};
use crate::row::{LANES, Row};
use crate::{LaneMask, Space};

/// Lanes in a host vector. Patterns are sought in each such chunk, so that the rows of a 2-D block count.
const CHUNK: usize = 8;

/// What the active lanes ask of memory.
pub(super) struct Request<'r> {
    pub(super) operation: Operation,
    pub(super) size: u32,
    pub(super) addresses: &'r Row,
}

/// Lanes whose addresses are valid and lie in one place.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub(super) lanes: LaneMask,
    pub(super) space: Space,
    /// The memory and its first flat address, or `None` for each lane's own stack.
    pub(super) words: Option<(&'a Words, u32)>,
}

impl<'a> Executor<'a> {
    /// Those of `lanes` that go validly to the same place as the first, and their offsets in it.
    #[inline(always)]
    fn resolve(&self, request: &Request, lanes: LaneMask) -> (Part<'a>, Row) {
        let first = request.addresses[lanes.first()];
        let shared = &self.machine.kernel.shared;
        let (space, words) = if first >= PRIVATE_BASE {
            (Space::Private, None)
        } else if shared.contains(&first) {
            (Space::Shared, Some((&self.block.shared, shared.start)))
        } else {
            match self.machine.memory.below(first) {
                Some(region) if region.purpose != Purpose::Code || !request.operation.writes() => {
                    (Space::Global, Some((&region.bytes, region.start)))
                }
                _ => {
                    return (
                        Part { lanes: LaneMask::NONE, space: Space::Global, words: None },
                        Row::ZERO,
                    );
                }
            }
        };
        let offsets = self.offsets(request, words);
        // The rotation sends a misaligned offset far out of range.
        let shift = request.size.trailing_zeros();
        let slots = words.map_or(STACK_BYTES, |(words, _)| words.len()) >> shift;
        let valid = offsets.select(|offset| offset.rotate_right(shift) < slots);
        (Part { lanes: lanes & valid, space, words }, offsets)
    }

    #[inline(always)]
    pub(super) fn offsets(&self, request: &Request, words: Option<(&Words, u32)>) -> Row {
        match words {
            Some((_, start)) => request.addresses.map(|address| address.wrapping_sub(start)),
            None => request.addresses.zip(&self.warp.windows, u32::wrapping_sub),
        }
    }

    /// Splits `lanes` by place, or faults.
    #[inline(never)]
    pub(super) fn partition(
        &self,
        request: &Request,
        lanes: LaneMask,
    ) -> Result<Vec<Part<'a>>, Pause> {
        let (mut parts, mut rest, mut strays) = (Vec::new(), lanes, LaneMask::NONE);
        while !rest.is_empty() {
            let (part, _) = self.resolve(request, rest);
            let first = LaneMask::only(rest.first() as u32);
            strays |= first & !part.lanes;
            rest &= !(first | part.lanes);
            parts.extend((!part.lanes.is_empty()).then_some(part));
        }
        if strays.is_empty() {
            return Ok(parts);
        }
        let Request { operation, size, addresses } = *request;
        Err(self
            .fault(strays, Cause::Memory { operation, size, address: addresses[strays.first()] }))
    }

    /// Shows the observer an access that is about to happen.
    #[inline(never)]
    pub(super) fn announce(
        &mut self,
        op: &Op,
        request: &Request,
        parts: &[Part],
    ) -> Result<(), Pause> {
        let mut verdict = Verdict::Proceed;
        for part in parts.iter().filter(|part| self.interest.covers(part.space, request.operation))
        {
            let registers = &self.warp.registers;
            verdict = verdict.max(self.observer.access(&Access {
                pc: self.warp.flow.active.pc,
                slot: self.block.slot,
                lanes: self.lanes(part.lanes),
                operation: request.operation,
                space: part.space,
                size: request.size,
                addresses: request.addresses,
                values: &registers[usize::from(op.rs2)],
                stack_pointers: &registers[usize::from(SP)],
                return_addresses: &registers[usize::from(RA)],
            }));
        }
        match verdict {
            Verdict::Proceed => {}
            Verdict::StopAfter => (self.observer_stops, self.budget) = (true, 0),
            Verdict::StopBefore => return Err(Pause::Observer),
        }
        Ok(())
    }

    #[inline(always)]
    fn addresses(&self, op: &Op) -> Row {
        self.register(op.rs1).map(|base| base.wrapping_add(op.imm))
    }

    /// Whether the whole access is one part that nobody observes.
    #[inline(always)]
    fn is_plain(&self, part: &Part, operation: Operation) -> bool {
        part.lanes == self.active() && !self.interest.covers(part.space, operation)
    }

    /// `extend` makes the result from a word whose low bits are the value.
    #[inline(always)]
    pub(super) fn load<const SIZE: u32>(
        &mut self,
        op: &Op,
        extend: impl Fn(u32) -> u32,
    ) -> Result<(), Pause> {
        let addresses = self.addresses(op);
        let request = Request { operation: Operation::Load, size: SIZE, addresses: &addresses };
        let (part, offsets) = self.resolve(&request, self.active());
        let mut words = if self.is_plain(&part, Operation::Load) {
            self.gather(&part, &offsets)
        } else {
            self.load_in_parts(op, SIZE)?
        };
        if SIZE < 4 {
            words = words.zip(&addresses, |word, address| extend(word >> (address % 4 * 8)));
        }
        self.complete(op, &words);
        Ok(())
    }

    #[inline(never)]
    fn load_in_parts(&mut self, op: &Op, size: u32) -> Result<Row, Pause> {
        let request = Request { operation: Operation::Load, size, addresses: &self.addresses(op) };
        let parts = self.partition(&request, self.active())?;
        self.announce(op, &request, &parts)?;
        let mut words = Row::ZERO;
        for part in &parts {
            words.merge(part.lanes, &self.gather(part, &self.offsets(&request, part.words)));
        }
        Ok(words)
    }

    /// The words that hold the bytes at `offsets`.
    #[inline(always)]
    pub(super) fn gather(&self, part: &Part, offsets: &Row) -> Row {
        let mut row = Row::ZERO;
        let Some((words, _)) = part.words else {
            if let Some(offset) = uniform(offsets, part.lanes) {
                return *self.warp.stack.row(offset);
            }
            part.lanes
                .indices()
                .for_each(|lane| row[lane] = self.warp.stack.row(offsets[lane])[lane]);
            return row;
        };
        for start in (0..LANES).step_by(CHUNK) {
            let (lanes, first) = (chunk(part.lanes, start), offsets[start]);
            let into = &mut row.0[start..start + CHUNK];
            if lanes == FULL_CHUNK && has_stride(offsets, start, 4) {
                words.read(first & !3, into);
            } else if lanes == FULL_CHUNK && has_stride(offsets, start, 0) {
                into.fill(words.word(first).load(Relaxed));
            } else {
                for lane in lanes.indices() {
                    into[lane % CHUNK] = words.word(offsets[start + lane % CHUNK]).load(Relaxed);
                }
            }
        }
        row
    }

    #[inline(always)]
    pub(super) fn store<const SIZE: u32>(&mut self, op: &Op) -> Result<(), Pause> {
        let addresses = self.addresses(op);
        let request = Request { operation: Operation::Store, size: SIZE, addresses: &addresses };
        let (part, offsets) = self.resolve(&request, self.active());
        if self.is_plain(&part, Operation::Store) {
            self.scatter::<SIZE>(op, &part, &offsets);
        } else {
            self.store_in_parts::<SIZE>(op)?;
        }
        self.advance();
        Ok(())
    }

    #[inline(never)]
    fn store_in_parts<const SIZE: u32>(&mut self, op: &Op) -> Result<(), Pause> {
        let request =
            Request { operation: Operation::Store, size: SIZE, addresses: &self.addresses(op) };
        let parts = self.partition(&request, self.active())?;
        self.announce(op, &request, &parts)?;
        for part in &parts {
            self.scatter::<SIZE>(op, part, &self.offsets(&request, part.words));
        }
        Ok(())
    }

    /// Of several lanes that write one place, the highest wins.
    #[inline(always)]
    fn scatter<const SIZE: u32>(&mut self, op: &Op, part: &Part, offsets: &Row) {
        let values = &self.warp.registers[usize::from(op.rs2)];
        let stack = &mut self.warp.stack;
        let Some((words, _)) = part.words else {
            if let Some(offset) = uniform(offsets, part.lanes) {
                let row = stack.row_mut(offset);
                row.merge(
                    part.lanes,
                    &row.zip(values, |old, value| insert::<SIZE>(old, value, offset)),
                );
            } else {
                for lane in part.lanes.indices() {
                    let word = &mut stack.row_mut(offsets[lane])[lane];
                    *word = insert::<SIZE>(*word, values[lane], offsets[lane]);
                }
            }
            return;
        };
        for start in (0..LANES).step_by(CHUNK) {
            let lanes = chunk(part.lanes, start);
            if SIZE == 4 && lanes == FULL_CHUNK && has_stride(offsets, start, 4) {
                words.write(offsets[start], &values.0[start..start + CHUNK]);
            } else {
                for lane in lanes.indices().map(|lane| start + lane % CHUNK) {
                    words.write(offsets[lane], &values[lane].to_le_bytes()[..SIZE as usize]);
                }
            }
        }
    }

    /// Reads for one lane on the device's own behalf, unseen by observers.
    pub(super) fn peek(&self, lane: usize, address: u32, size: u32) -> Result<u32, Pause> {
        let request = Request { operation: Operation::Load, size, addresses: &Row::splat(address) };
        let part = self.partition(&request, LaneMask::only(lane as u32))?[0];
        Ok(self.gather(&part, &self.offsets(&request, part.words))[lane] >> (address % 4 * 8))
    }
}

const FULL_CHUNK: LaneMask = LaneMask((1 << CHUNK) - 1);

#[inline(always)]
fn chunk(lanes: LaneMask, start: usize) -> LaneMask {
    LaneMask(lanes.0 >> start) & FULL_CHUNK
}

#[inline(always)]
fn has_stride(offsets: &Row, start: usize, stride: u32) -> bool {
    let mut differences = 0;
    for step in 0..CHUNK {
        differences |= offsets[start + step] ^ offsets[start].wrapping_add(step as u32 * stride);
    }
    differences == 0
}

#[inline(always)]
fn uniform(offsets: &Row, lanes: LaneMask) -> Option<u32> {
    let first = offsets[lanes.first()];
    (!offsets.select(|offset| offset != first).overlaps(lanes)).then_some(first)
}

/// Puts the low bytes of `value` into the word that holds `offset`.
#[inline(always)]
fn insert<const SIZE: u32>(word: u32, value: u32, offset: u32) -> u32 {
    if SIZE == 4 {
        return value;
    }
    let shift = offset % 4 * 8;
    let field = (u32::MAX >> (32 - 8 * SIZE)) << shift;
    word & !field | value << shift & field
}
