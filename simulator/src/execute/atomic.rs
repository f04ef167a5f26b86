//! Atomics. A warp's lanes take effect one after another, from the lowest.

use std::sync::atomic::Ordering::SeqCst;

use super::float::{canonical, single};
use super::parts::{Part, Request};
use super::vectors::Vectors;
use super::{Executor, Pause, double};
use crate::Space;
use crate::isa::atomic::*;
use crate::isa::{Op, SINK};
use crate::memory::insert_bytes;
use crate::observer::Operation;
use crate::row::{Row, WideRow};

/// After this many atomics in a row have changed nothing, the lanes are taken to be spinning.
const SPIN: u32 = 4;

impl<V: Vectors> Executor<'_, V> {
    /// An atomic on `SIZE` bytes.
    #[inline(never)]
    pub(super) fn atomic<const SIZE: u32>(&mut self, op: &Op) -> Result<(), Pause> {
        let operation = operation_of(op);
        let parts = self.partition(&Request { op, operation, size: SIZE })?;
        let read = |register| match SIZE {
            8 => self.wide(register),
            _ => WideRow { low: *self.register(register), high: Row::ZERO },
        };
        let (addresses, operands) = (*self.register(op.rs1), read(op.rs2));
        let mut allowed = self.active();
        let expected = if op.imm == STORE_CONDITIONAL {
            allowed &=
                self.warp.reserved.addresses.compare(&addresses, |held, wanted| held == wanted);
            self.warp.reserved.values
        } else if op.rd == SINK {
            WideRow::ZERO
        } else {
            read(op.rd)
        };

        let (mut olds, mut changed) = (WideRow::ZERO, false);
        for part in &parts {
            for lane in (part.lanes & allowed).indices() {
                let new =
                    |old| combine::<SIZE>(op.imm, old, operands.get(lane), expected.get(lane));
                let old = self.update::<SIZE>(part, lane, new);
                olds.set(lane, old);
                changed |= new(old) != old;
            }
        }

        let (active, reserved) = (self.active(), &mut self.warp.reserved);
        if op.imm == LOAD_RESERVED {
            reserved.addresses.merge(active, &addresses);
            reserved.values.low.merge(active, &olds.low);
            reserved.values.high.merge(active, &olds.high);
        } else if op.imm == STORE_CONDITIONAL {
            reserved.addresses.merge(active, &Row::ZERO);
            olds = WideRow::from_fn(|lane| {
                (!allowed.contains(lane as u32) || olds.get(lane) != expected.get(lane)).into()
            });
        }
        if SIZE == 8 {
            self.complete_wide(op, &olds)
        } else {
            self.complete(op, &olds.low)
        }
        // A maximum that changes nothing is ordinary work, and so is any update whose result is unused.
        let polls =
            op.rd != SINK && (operation == Operation::Exchange || matches!(op.imm, ADD | OR));
        self.notice_spinning(changed, polls);
        Ok(())
    }

    /// Replaces one lane's value, and returns the old one.
    #[inline(always)]
    fn update<const SIZE: u32>(
        &mut self,
        part: &Part,
        lane: usize,
        new: impl Fn(u64) -> u64,
    ) -> u64 {
        let offset = part.offsets[lane];
        // No other host thread sees shared or private memory, so they need no bus lock.
        let global = part.memory.filter(|memory| memory.space == Space::Global);
        if SIZE == 8 {
            let Some(memory) = global else {
                let old = self.double_word(part, lane);
                self.write_double_word(part, lane, new(old));
                return old;
            };
            let change = |old| Some(new(old)).filter(|&new| new != old);
            let (Ok(old) | Err(old)) =
                memory.words.double_word(offset).fetch_update(SeqCst, SeqCst, change);
            return old;
        }
        let field = |word: u32| {
            if SIZE == 4 { word.into() } else { u64::from(word >> (offset % 4 * 8) & 0xffff) }
        };
        let Some(memory) = global else {
            let old = field(self.word(part, lane));
            self.write(part, lane, new(old) as u32, SIZE);
            return old;
        };
        let change = |old| {
            Some(insert_bytes(old, new(field(old)) as u32, offset, SIZE)).filter(|&new| new != old)
        };
        let (Ok(old) | Err(old)) = memory.words.word(offset).fetch_update(SeqCst, SeqCst, change);
        field(old)
    }

    fn notice_spinning(&mut self, changed: bool, polls: bool) {
        let futile = &mut self.warp.futile_atomics;
        *futile = if changed { 0 } else { *futile + u32::from(polls) };
        if *futile == SPIN {
            *futile = 0;
            self.give_way();
        }
    }
}

pub(super) fn operation_of(op: &Op) -> Operation {
    if is_exchange(op.imm) { Operation::Exchange } else { Operation::Atomic }
}

/// `old` and the result have no bits beyond `SIZE` bytes.
#[inline(always)]
fn combine<const SIZE: u32>(operation: u32, old: u64, operand: u64, expected: u64) -> u64 {
    let spare = 64 - 8 * SIZE;
    let signed = |value: u64| (value << spare) as i64;
    let new = match operation {
        ADD => old.wrapping_add(operand),
        SWAP => operand,
        COMPARE_AND_SWAP | STORE_CONDITIONAL if signed(old) == signed(expected) => operand,
        XOR => old ^ operand,
        OR => old | operand,
        AND => old & operand,
        MIN if signed(operand) < signed(old) => operand,
        MAX if signed(operand) > signed(old) => operand,
        MIN_UNSIGNED => old.min(operand),
        MAX_UNSIGNED => old.max(operand),
        FLOAT_ADD if SIZE == 8 => double::canonical(f64::from_bits(old) + f64::from_bits(operand)),
        FLOAT_ADD => canonical(single(old as u32) + single(operand as u32)).into(),
        INCREMENT if old >= operand => 0,
        INCREMENT => old + 1,
        DECREMENT if old == 0 || old > operand => operand,
        DECREMENT => old - 1,
        _ => old,
    };
    new << spare >> spare
}
