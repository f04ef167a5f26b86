//! Atomics. A warp's lanes take effect one after another, from the lowest.

use std::sync::atomic::Ordering::SeqCst;

use super::access::Request;
use super::float::{canonical, single};
use super::{Executor, Pause};
use crate::Space;
use crate::isa::atomic::*;
use crate::isa::{Op, SINK};
use crate::observer::Operation;
use crate::row::Row;

/// After this many atomics in a row have changed nothing, the lanes are taken to be spinning.
const SPIN: u32 = 4;

impl Executor<'_> {
    #[inline(never)]
    pub(super) fn atomic(&mut self, op: &Op) -> Result<(), Pause> {
        let operation = match op.imm {
            SWAP | COMPARE_AND_SWAP | LOAD_RESERVED | STORE_CONDITIONAL => Operation::Exchange,
            _ => Operation::Atomic,
        };
        let addresses = *self.register(op.rs1);
        let request = Request { operation, size: 4, addresses: &addresses };
        let parts = self.partition(&request, self.active())?;
        self.announce(op, &request, &parts)?;

        let operands = *self.register(op.rs2);
        let expected = match op.imm {
            STORE_CONDITIONAL => self.warp.reserved[1],
            _ if op.rd == SINK => Row::ZERO,
            _ => *self.register(op.rd),
        };
        let reserved = self.warp.reserved[0].compare(&addresses, |held, wanted| held == wanted);
        let update = |lane: usize, old| {
            let is_lost = op.imm == STORE_CONDITIONAL && !reserved.contains(lane as u32);
            Some(combine(op.imm, old, operands[lane], expected[lane]))
                .filter(|&new| new != old && !is_lost)
        };
        let (mut olds, mut changed) = (Row::ZERO, false);
        for part in &parts {
            let offsets = self.offsets(&request, part.words);
            for lane in part.lanes.indices() {
                let outcome = match part.words {
                    Some((words, _)) if part.space == Space::Global => words
                        .word(offsets[lane])
                        .fetch_update(SeqCst, SeqCst, |old| update(lane, old)),
                    // No other host thread sees shared or private memory, so they need no bus lock.
                    Some((words, _)) => {
                        let old = words.word(offsets[lane]).load(SeqCst);
                        update(lane, old)
                            .map(|new| words.write(offsets[lane], &[new]))
                            .map(|()| old)
                            .ok_or(old)
                    }
                    None => {
                        let word = &mut self.warp.stack.row_mut(offsets[lane])[lane];
                        update(lane, *word).map(|new| std::mem::replace(word, new)).ok_or(*word)
                    }
                };
                changed |= outcome.is_ok();
                olds[lane] = outcome.unwrap_or_else(|old| old);
            }
        }

        let active = self.active();
        if op.imm == LOAD_RESERVED {
            self.warp.reserved[0].merge(active, &addresses);
            self.warp.reserved[1].merge(active, &olds);
        } else if op.imm == STORE_CONDITIONAL {
            self.warp.reserved[0].merge(active, &Row::ZERO);
            olds = Row::from_fn(|lane| {
                (!reserved.contains(lane as u32) || olds[lane] != expected[lane]).into()
            });
        }
        self.complete(op, &olds);
        // A maximum that changes nothing is ordinary work, and so is any update whose result is unused.
        let polls =
            op.rd != SINK && (operation == Operation::Exchange || matches!(op.imm, ADD | OR));
        self.warp.futile_atomics =
            if changed { 0 } else { self.warp.futile_atomics + u32::from(polls) };
        if self.warp.futile_atomics == SPIN {
            self.warp.futile_atomics = 0;
            self.give_way();
        }
        Ok(())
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
