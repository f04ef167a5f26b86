//! Atomics. A warp's lanes take effect one after another, from the lowest.

use std::sync::atomic::Ordering::SeqCst;

use super::float::{canonical, single};
use super::parts::{Part, Request};
use super::vectors::Vectors;
use super::{Executor, Pause};
use crate::Space;
use crate::isa::atomic::*;
use crate::isa::{Op, SINK};
use crate::observer::Operation;
use crate::row::Row;

/// After this many atomics in a row have changed nothing, the lanes are taken to be spinning.
const SPIN: u32 = 4;

impl<V: Vectors> Executor<'_, V> {
    #[inline(never)]
    pub(super) fn atomic(&mut self, op: &Op) -> Result<(), Pause> {
        let operation = match op.imm {
            SWAP | COMPARE_AND_SWAP | LOAD_RESERVED | STORE_CONDITIONAL => Operation::Exchange,
            _ => Operation::Atomic,
        };
        let parts = self.partition(&Request { op, operation, size: 4 })?;
        let (addresses, operands) = (*self.register(op.rs1), *self.register(op.rs2));
        let mut allowed = self.active();
        let expected = if op.imm == STORE_CONDITIONAL {
            allowed &=
                self.warp.reserved.addresses.compare(&addresses, |held, wanted| held == wanted);
            self.warp.reserved.values
        } else if op.rd == SINK {
            Row::ZERO
        } else {
            *self.register(op.rd)
        };

        let (mut olds, mut changed) = (Row::ZERO, false);
        for part in &parts {
            for lane in (part.lanes & allowed).indices() {
                let new = |old| combine(op.imm, old, operands[lane], expected[lane]);
                olds[lane] = self.update(part, lane, new);
                changed |= new(olds[lane]) != olds[lane];
            }
        }

        let (active, reserved) = (self.active(), &mut self.warp.reserved);
        if op.imm == LOAD_RESERVED {
            reserved.addresses.merge(active, &addresses);
            reserved.values.merge(active, &olds);
        } else if op.imm == STORE_CONDITIONAL {
            reserved.addresses.merge(active, &Row::ZERO);
            olds = Row::from_fn(|lane| {
                (!allowed.contains(lane as u32) || olds[lane] != expected[lane]).into()
            });
        }
        self.complete(op, &olds);
        // A maximum that changes nothing is ordinary work, and so is any update whose result is unused.
        let polls =
            op.rd != SINK && (operation == Operation::Exchange || matches!(op.imm, ADD | OR));
        self.notice_spinning(changed, polls);
        Ok(())
    }

    /// Replaces one lane's word, and returns the old one.
    fn update(&mut self, part: &Part, lane: usize, new: impl Fn(u32) -> u32) -> u32 {
        let change = |old| Some(new(old)).filter(|&new| new != old);
        if let Some(memory) = part.memory.filter(|memory| memory.space == Space::Global) {
            let (Ok(old) | Err(old)) =
                memory.words.word(part.offsets[lane]).fetch_update(SeqCst, SeqCst, change);
            return old;
        }
        // No other host thread sees shared or private memory, so they need no bus lock.
        let old = self.word(part, lane);
        self.write(part, lane, new(old), 4);
        old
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

#[inline(always)]
fn combine(operation: u32, old: u32, operand: u32, expected: u32) -> u32 {
    match operation {
        ADD => old.wrapping_add(operand),
        SWAP => operand,
        COMPARE_AND_SWAP | STORE_CONDITIONAL if old == expected => operand,
        XOR => old ^ operand,
        OR => old | operand,
        AND => old & operand,
        MIN => (old as i32).min(operand as i32) as u32,
        MAX => (old as i32).max(operand as i32) as u32,
        MIN_UNSIGNED => old.min(operand),
        MAX_UNSIGNED => old.max(operand),
        FLOAT_ADD => canonical(single(old) + single(operand)),
        INCREMENT if old >= operand => 0,
        INCREMENT => old + 1,
        DECREMENT if old == 0 || old > operand => operand,
        DECREMENT => old - 1,
        _ => old,
    }
}
