//! Values of 64 bits on the fast path. [`wide`](crate::execute::wide) says how registers hold them.

use super::Fast;
use super::packed::{Doubles, Packed, PackedWide};
use crate::LaneMask;
use crate::isa::Op;
use crate::row::{Row, sign_word};

impl<const RV64: bool, const WHOLE: bool> Fast<'_, '_, RV64, WHOLE> {
    #[inline(always)]
    pub(super) fn wide_lanes(&self, register: u8) -> LaneMask {
        self.warp.wide_lanes[usize::from(register)] & self.lanes
    }

    #[inline(always)]
    pub(super) fn has_wide_operand(&self, op: &Op) -> bool {
        RV64 && !(self.wide_lanes(op.rs1) | self.wide_lanes(op.rs2)).is_empty()
    }

    #[inline(always)]
    pub(super) fn stored_high(&self, register: u8) -> &Row {
        &self.warp.high_words[usize::from(register)]
    }

    /// All 64 bits of a register, in the active lanes.
    #[inline(always)]
    pub(super) fn wide(&self, register: u8) -> PackedWide {
        let (low, wide) = (self.get(register), self.wide_lanes(register));
        let stored = Packed::new(self.avx2, self.stored_high(register));
        let high = if wide == self.lanes {
            stored
        } else if wide.is_empty() {
            low.signs()
        } else {
            low.signs().replace(stored, Packed::mask(self.avx2, wide))
        };
        PackedWide { low, high }
    }

    #[inline(always)]
    fn set_both(&mut self, op: &Op, PackedWide { low, high }: PackedWide) {
        self.set_low(op, low);
        self.warp.high_words[usize::from(op.rd)] = self.merged(self.stored_high(op.rd), high);
        self.warp.wide_lanes[usize::from(op.rd)] |= self.lanes;
    }

    /// Keeps the high words only if some active lane needs them.
    #[inline(always)]
    pub(super) fn set_wide(&mut self, op: &Op, value: PackedWide) {
        if self.masked(value.low.signs() ^ value.high).is_zero() {
            self.set_low(op, value.low);
            self.warp.wide_lanes[usize::from(op.rd)] &= !self.lanes;
        } else {
            self.set_both(op, value);
        }
    }

    #[inline(always)]
    pub(super) fn doubles(&self, register: u8) -> Doubles {
        Doubles::new(self.wide(register))
    }

    /// Leaves NaNs to the executor.
    #[inline(always)]
    pub(super) fn set_doubles(&mut self, op: &Op, result: Doubles) -> Option<()> {
        if result.has_nan() {
            return None;
        }
        self.set_both(op, result.planes());
        Some(())
    }

    #[inline(always)]
    fn set_sum(&mut self, op: &Op, b: PackedWide) {
        let a = self.wide(op.rs1);
        let low = a.low.plus(b.low);
        let carry = low.unsigned_at_least(a.low).plus(self.splat(1));
        self.set_wide(op, PackedWide { low, high: a.high.plus(b.high).plus(carry) });
    }

    #[inline(always)]
    pub(super) fn add_immediate(&mut self, op: &Op) {
        let (a, b) = (self.get(op.rs1), self.splat(op.imm));
        let sum = a.plus(b);
        // The sign can change without an overflow only towards that of the immediate.
        let overflow = if sign_word(op.imm) == 0 { a.clear_in(sum) } else { sum.clear_in(a) };
        if self.wide_lanes(op.rs1).is_empty() && self.masked(overflow).lacks_signs() {
            self.set(op, sum);
        } else {
            self.set_sum(op, PackedWide { low: b, high: self.splat(sign_word(op.imm)) });
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, op: &Op) {
        let (a, b) = (self.get(op.rs1), self.get(op.rs2));
        let sum = a.plus(b);
        if !self.has_wide_operand(op) && self.masked((a ^ sum) & (b ^ sum)).lacks_signs() {
            self.set(op, sum);
        } else {
            self.set_sum(op, self.wide(op.rs2));
        }
    }

    /// The operands are narrow.
    #[inline(always)]
    pub(super) fn subtract(&mut self, op: &Op) -> Option<()> {
        let (a, b) = (self.get(op.rs1), self.get(op.rs2));
        let difference = a.minus(b);
        if !self.masked((a ^ b) & (a ^ difference)).lacks_signs() {
            return None;
        }
        self.set(op, difference);
        Some(())
    }

    /// The operands are narrow.
    #[inline(always)]
    pub(super) fn multiply(&mut self, op: &Op) {
        let (a, b) = (self.get(op.rs1), self.get(op.rs2));
        self.set_wide(op, PackedWide { low: a.times(b), high: a.high_product(b) });
    }

    #[inline(always)]
    pub(super) fn shift_left(&mut self, op: &Op) {
        let (a, by) = (self.get(op.rs1), op.imm % 32);
        let low = a.shift_left(self.splat(by));
        if op.imm >= 32 {
            self.set_both(op, PackedWide { low: self.splat(0), high: low });
        } else if self.wide_lanes(op.rs1).is_empty() && self.masked(a).lacks(!0 << (31 - by)) {
            self.set(op, low);
        } else {
            let high = self.wide(op.rs1).high.shift_left(self.splat(by));
            self.set_wide(op, PackedWide { low, high: high | a.shift_right(self.splat(32 - by)) });
        }
    }

    #[inline(always)]
    pub(super) fn shift_right<const SIGNED: bool>(&mut self, op: &Op) {
        let (a, by) = (self.wide(op.rs1), self.splat(op.imm % 32));
        let shifted = if SIGNED { a.high.shift_right_signed(by) } else { a.high.shift_right(by) };
        let value = if op.imm >= 32 {
            PackedWide { low: shifted, high: if SIGNED { shifted.signs() } else { self.splat(0) } }
        } else {
            let low = a.low.shift_right(by) | a.high.shift_left(self.splat(32 - op.imm));
            PackedWide { low, high: shifted }
        };
        self.set_wide(op, value);
    }
}
