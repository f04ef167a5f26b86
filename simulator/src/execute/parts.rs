//! Accesses in general: the lanes are split by place, and every part is checked before any has an effect.

use std::sync::atomic::Ordering::Relaxed;

use super::extent::Memory;
use super::vectors::{Bounds, Vectors};
use super::{Cause, Executor, Pause};
use crate::isa::Op;
use crate::limits::STACK_BYTES;
use crate::memory::{PRIVATE_BASE, insert_bytes};
use crate::observer::{Access, Operation, Verdict};
use crate::row::{Row, WideRow};
use crate::{LaneMask, Space};

/// What the active lanes ask of memory.
#[derive(Clone, Copy)]
pub(super) struct Request<'r> {
    pub(super) op: &'r Op,
    pub(super) operation: Operation,
    pub(super) size: u32,
}

/// Lanes whose addresses are valid and lie in one place.
pub(super) struct Part<'a> {
    pub(super) lanes: LaneMask,
    /// `None` for each lane's own stack.
    pub(super) memory: Option<Memory<'a>>,
    pub(super) offsets: Row,
}

impl<'a, V: Vectors> Executor<'a, V> {
    fn addresses(&self, request: &Request) -> Row {
        // An atomic's immediate is its operation.
        let displacement = if request.operation.is_atomic() { 0 } else { request.op.imm };
        self.register(request.op.rs1).map(|base| base.wrapping_add(displacement))
    }

    /// Those of `lanes` that go validly to the same place as the first, if it does.
    fn part(
        &self,
        addresses: &Row,
        lanes: LaneMask,
        operation: Operation,
        size: u32,
    ) -> Option<Part<'a>> {
        let first = addresses[lanes.first()];
        let memory = if first >= PRIVATE_BASE {
            None
        } else {
            Some(self.memory_at(first, operation, size)?)
        };
        let (starts, bounds) = match memory {
            Some(memory) => (Row::splat(memory.start), memory.valid),
            None => (self.warp.windows, Bounds::new(0..STACK_BYTES, size)?),
        };
        let offsets = addresses.zip(&starts, u32::wrapping_sub);
        let valid = lanes & offsets.select(|offset| bounds.admit(offset));
        valid.contains(lanes.first() as u32).then_some(Part { lanes: valid, memory, offsets })
    }

    /// Splits the active lanes by place and shows them to the observer, or faults.
    pub(super) fn partition(&mut self, request: &Request) -> Result<Vec<Part<'a>>, Pause> {
        let (Request { operation, size, .. }, addresses) = (*request, self.addresses(request));
        let (mut parts, mut rest, mut strays) = (Vec::new(), self.active(), LaneMask::NONE);
        while !rest.is_empty() {
            match self.part(&addresses, rest, operation, size) {
                Some(part) => {
                    rest &= !part.lanes;
                    parts.push(part);
                }
                None => {
                    strays |= LaneMask::only(rest.first() as u32);
                    rest &= !strays;
                }
            }
        }
        if !strays.is_empty() {
            return Err(self.fault(
                strays,
                Cause::Memory { operation, size, address: addresses[strays.first()] },
            ));
        }
        let space = |part: &Part| part.memory.map_or(Space::Private, |memory| memory.space);
        self.announce(request, parts.iter().map(|part| (space(part), part.lanes)))?;
        Ok(parts)
    }

    /// Shows the observer an access that is about to happen.
    #[inline(never)]
    pub(super) fn announce(
        &mut self,
        request: &Request,
        parts: impl IntoIterator<Item = (Space, LaneMask)>,
    ) -> Result<(), Pause> {
        let Request { op, operation, size } = *request;
        let mut verdict = Verdict::Proceed;
        for (space, lanes) in
            parts.into_iter().filter(|&(space, _)| self.interest.covers(space, operation))
        {
            let (registers, addresses) = (&self.warp.registers, &self.addresses(request));
            let high_values = if size == 8 { &self.wide(op.rs2).high } else { &Row::ZERO };
            verdict = verdict.max(self.observer.access(&Access {
                pc: self.warp.flow.active.pc,
                slot: self.block.slot,
                lanes: self.lanes(lanes),
                operation,
                space,
                size,
                addresses,
                values: &registers[usize::from(op.rs2)],
                high_values,
            }));
        }
        match verdict {
            Verdict::Proceed => {}
            Verdict::StopAfter => (self.observer_stops, self.budget) = (true, 0),
            Verdict::StopBefore => return Err(Pause::Observer),
        }
        Ok(())
    }

    /// The word that holds one lane's byte.
    pub(super) fn word(&self, part: &Part, lane: usize) -> u32 {
        match part.memory {
            Some(memory) => memory.words.word(part.offsets[lane]).load(Relaxed),
            None => self.warp.stack.row(part.offsets[lane])[lane],
        }
    }

    pub(super) fn write(&mut self, part: &Part, lane: usize, value: u32, size: u32) {
        let offset = part.offsets[lane];
        match part.memory {
            Some(memory) => memory.words.store(offset, value, size),
            None => {
                let word = &mut self.warp.stack.row_mut(offset)[lane];
                *word = insert_bytes(*word, value, offset, size);
            }
        }
    }

    #[inline(never)]
    pub(super) fn load_in_parts(&mut self, request: &Request) -> Result<Row, Pause> {
        let mut words = Row::ZERO;
        for part in &self.partition(request)? {
            part.lanes.indices().for_each(|lane| words[lane] = self.word(part, lane));
        }
        Ok(words)
    }

    #[inline(never)]
    pub(super) fn store_in_parts(&mut self, request: &Request) -> Result<(), Pause> {
        let values = *self.register(request.op.rs2);
        for part in &self.partition(request)? {
            part.lanes
                .indices()
                .for_each(|lane| self.write(part, lane, values[lane], request.size));
        }
        Ok(())
    }

    pub(super) fn double_word(&self, part: &Part, lane: usize) -> u64 {
        let (offset, stack) = (part.offsets[lane], &self.warp.stack);
        match part.memory {
            Some(memory) => memory.words.double_word(offset).load(Relaxed),
            None => {
                u64::from(stack.row(offset + 4)[lane]) << 32 | u64::from(stack.row(offset)[lane])
            }
        }
    }

    pub(super) fn write_double_word(&mut self, part: &Part, lane: usize, value: u64) {
        match part.memory {
            Some(memory) => memory.words.double_word(part.offsets[lane]).store(value, Relaxed),
            None => self.warp.stack.write(lane, part.offsets[lane], &value.to_le_bytes()),
        }
    }

    #[inline(never)]
    pub(super) fn load_double_words_in_parts(
        &mut self,
        request: &Request,
    ) -> Result<WideRow, Pause> {
        let mut values = WideRow::ZERO;
        for part in &self.partition(request)? {
            part.lanes.indices().for_each(|lane| values.set(lane, self.double_word(part, lane)));
        }
        Ok(values)
    }

    #[inline(never)]
    pub(super) fn store_double_words_in_parts(&mut self, request: &Request) -> Result<(), Pause> {
        let values = self.wide(request.op.rs2);
        for part in &self.partition(request)? {
            part.lanes
                .indices()
                .for_each(|lane| self.write_double_word(part, lane, values.get(lane)));
        }
        Ok(())
    }

    /// Reads for one lane on the device's own behalf, in order to print.
    pub(super) fn peek(&self, lane: usize, address: u64, size: u32) -> Result<u32, Pause> {
        let (lanes, operation) = (LaneMask::only(lane as u32), Operation::Load);
        let far = || self.fault(lanes, Cause::FarAddress { operation, size, address });
        let address = u32::try_from(address).map_err(|_| far())?;
        self.observer.printed(lane, address, size);
        match self.part(&Row::splat(address), lanes, operation, size) {
            Some(part) => Ok(self.word(&part, lane) >> (address % 4 * 8)),
            None => Err(self.fault(lanes, Cause::Memory { operation, size, address })),
        }
    }
}
