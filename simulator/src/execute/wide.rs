//! Registers of 64 bits, and RV64's integer arithmetic.
//!
//! A lane's value is *narrow* if its high word is its low word's sign, and the high word is then not stored. Each
//! common instruction first tries the 32-bit operation, and does the whole one only if an operand or a result is wide.

use super::atomic::operation_of;
use super::vectors::Vectors;
use super::{Cause, Executor, Pause, integer, outlined};
use crate::LaneMask;
use crate::isa::{Kind, Op};
use crate::observer::Operation;
use crate::row::{Row, SIGN, WideRow, sign_word};

impl<V: Vectors> Executor<'_, V> {
    #[inline(always)]
    fn wide_lanes(&self, register: u8) -> LaneMask {
        self.warp.wide_lanes[usize::from(register)]
    }

    #[inline(always)]
    pub(super) fn touches_wide_register(&self, op: &Op) -> bool {
        (self.wide_lanes(op.rs1) | self.wide_lanes(op.rs2) | self.wide_lanes(op.rd))
            .overlaps(self.active())
    }

    #[inline(always)]
    fn has_wide_operand(&self, op: &Op) -> bool {
        (self.wide_lanes(op.rs1) | self.wide_lanes(op.rs2)).overlaps(self.active())
    }

    /// All 64 bits of a register, in the active lanes.
    #[inline(always)]
    pub(super) fn wide(&self, register: u8) -> WideRow {
        let (low, stored) =
            (*self.register(register), &self.warp.high_words[usize::from(register)]);
        let wide = self.wide_lanes(register);
        if !self.active().overlaps(!wide) {
            return WideRow { low, high: *stored };
        }
        let mut high = low.map(sign_word);
        if wide.overlaps(self.active()) {
            self.vectors.merge(&mut high, wide, stored);
        }
        WideRow { low, high }
    }

    #[inline(always)]
    pub(super) fn complete_narrow(&mut self, op: &Op, result: &Row) {
        let active = self.active();
        self.warp.wide_lanes[usize::from(op.rd)] &= !active;
        self.complete(op, result);
    }

    /// For a result that is seldom narrow.
    #[inline(always)]
    pub(super) fn complete_double(&mut self, op: &Op, result: &WideRow) {
        let (active, rd) = (self.active(), usize::from(op.rd));
        self.vectors.merge(&mut self.warp.high_words[rd], active, &result.high);
        self.warp.wide_lanes[rd] |= active;
        self.complete(op, &result.low);
    }

    #[inline(always)]
    pub(super) fn complete_wide(&mut self, op: &Op, result: &WideRow) {
        let wide =
            self.vectors.compare(&result.low, &result.high, |low, high| high != sign_word(low));
        if wide.overlaps(self.active()) {
            self.complete_double(op, result)
        } else {
            self.complete_narrow(op, &result.low)
        }
    }

    /// Deals with a wide operand to a kind that RV32 has too, and says whether that has executed the instruction.
    #[inline(always)]
    pub(super) fn meet_wide_operand(&mut self, kind: Kind, op: &Op) -> Result<bool, Pause> {
        use Kind::*;
        let immediate = |imm: u32| imm as i32 as u64;
        let (operation, size) = match kind {
            Lb | Lbu => (Operation::Load, 1),
            Lh | Lhu => (Operation::Load, 2),
            Lw | Lwu | Jalr => (Operation::Load, 4),
            Ld => (Operation::Load, 8),
            Sb => (Operation::Store, 1),
            Sh => (Operation::Store, 2),
            Sw => (Operation::Store, 4),
            Sd => (Operation::Store, 8),
            Atomic16 => (operation_of(op), 2),
            Atomic => (operation_of(op), 4),
            Atomic64 => (operation_of(op), 8),
            _ => {
                match kind {
                    SltI => self
                        .wide_unary(op, move |a, imm| ((a as i64) < immediate(imm) as i64).into()),
                    SltuI => self.wide_unary(op, move |a, imm| (a < immediate(imm)).into()),
                    XorI => self.wide_unary(op, move |a, imm| a ^ immediate(imm)),
                    OrI => self.wide_unary(op, move |a, imm| a | immediate(imm)),
                    AndI => self.wide_unary(op, move |a, imm| a & immediate(imm)),
                    Slt => self.wide_binary(op, |a, b| ((a as i64) < b as i64).into()),
                    Sltu => self.wide_binary(op, |a, b| (a < b).into()),
                    Xor => self.on_each_plane(op, |a, b| a ^ b),
                    Or => self.on_each_plane(op, |a, b| a | b),
                    And => self.on_each_plane(op, |a, b| a & b),
                    Beq | Bne | Blt | Bge | Bltu | Bgeu => {
                        outlined!(self, op, |this| this.branch_wide(kind, op))
                    }
                    _ => return Ok(false),
                }
                return Ok(true);
            }
        };
        // Every address is below 4 GiB, so an access needs only the low word once the high one is known to be zero.
        let (high, wide) =
            (&self.warp.high_words[usize::from(op.rs1)], self.wide_lanes(op.rs1) & self.active());
        if wide.is_empty() || self.vectors.lacks(high, !0) {
            return Ok(false);
        }
        let far = high.select(|high| high != 0) & wide;
        if far.is_empty() {
            return Ok(false);
        }
        let displacement = if operation.is_atomic() { 0 } else { immediate(op.imm) };
        let address = self.warp.value(op.rs1, far.first()).wrapping_add(displacement);
        let cause = if kind == Jalr {
            Cause::Jump { target: address }
        } else {
            Cause::FarAddress { operation, size, address }
        };
        Err(self.fault(far, cause))
    }

    #[inline(always)]
    fn branch_wide(&mut self, kind: Kind, op: &Op) {
        let (a, b) = (self.wide(op.rs1), self.wide(op.rs2));
        let high_equal = self.vectors.compare(&a.high, &b.high, |a, b| a == b);
        let holds = if let Kind::Beq | Kind::Bne = kind {
            high_equal & self.vectors.compare(&a.low, &b.low, |a, b| a == b)
        } else {
            let flip = if let Kind::Blt | Kind::Bge = kind { SIGN } else { 0 };
            self.vectors.compare(&a.high, &b.high, |a, b| (a ^ flip) < (b ^ flip))
                | high_equal & self.vectors.compare(&a.low, &b.low, |a, b| a < b)
        };
        self.branch_lanes(
            op,
            if let Kind::Bne | Kind::Bge | Kind::Bgeu = kind { !holds } else { holds },
        );
    }

    #[inline(always)]
    fn on_each_plane(&mut self, op: &Op, f: impl Fn(u32, u32) -> u32 + Copy) {
        outlined!(self, op, |this| {
            let (a, b) = (this.wide(op.rs1), this.wide(op.rs2));
            this.complete_wide(
                op,
                &WideRow { low: a.low.zip(&b.low, f), high: a.high.zip(&b.high, f) },
            );
        });
    }

    /// `f` is given the immediate too.
    #[inline(always)]
    pub(super) fn wide_unary(&mut self, op: &Op, f: impl Fn(u64, u32) -> u64) {
        outlined!(self, op, |this| {
            let a = this.wide(op.rs1);
            this.complete_wide(
                op,
                &WideRow::from_fn(
                    #[inline(always)]
                    |lane| f(a.get(lane), op.imm),
                ),
            );
        });
    }

    #[inline(always)]
    pub(super) fn wide_binary(&mut self, op: &Op, f: impl Fn(u64, u64) -> u64) {
        outlined!(self, op, |this| {
            let (a, b) = (this.wide(op.rs1), this.wide(op.rs2));
            this.complete_wide(
                op,
                &WideRow::from_fn(
                    #[inline(always)]
                    |lane| f(a.get(lane), b.get(lane)),
                ),
            );
        });
    }

    /// Completes with `result` if that is all of it: if the operands are narrow, and no lane of `overflow` has any of `bits`.
    #[inline(always)]
    fn try_narrow(&mut self, op: &Op, result: &Row, overflow: &Row, bits: u32) -> bool {
        let fits = self.vectors.lacks(overflow, bits) && !self.has_wide_operand(op);
        if fits {
            self.complete_narrow(op, result);
        }
        fits
    }

    #[inline(always)]
    fn try_narrow_sum(&mut self, op: &Op, b: &Row) -> bool {
        let a = self.register(op.rs1);
        let sum = a.zip(b, u32::wrapping_add);
        let overflow = Row::from_fn(|lane| (a[lane] ^ sum[lane]) & (b[lane] ^ sum[lane]));
        self.try_narrow(op, &sum, &overflow, SIGN)
    }

    #[inline(always)]
    fn complete_sum(&mut self, op: &Op, b: &WideRow) {
        let a = self.wide(op.rs1);
        let low = a.low.zip(&b.low, u32::wrapping_add);
        let high = Row::from_fn(|lane| {
            a.high[lane].wrapping_add(b.high[lane]).wrapping_add((low[lane] < a.low[lane]).into())
        });
        self.complete_wide(op, &WideRow { low, high });
    }

    #[inline(always)]
    pub(super) fn add_immediate(&mut self, op: &Op) {
        if !self.try_narrow_sum(op, &Row::splat(op.imm)) {
            outlined!(self, op, |this| this.complete_sum(
                op,
                &WideRow { low: Row::splat(op.imm), high: Row::splat(sign_word(op.imm)) }
            ));
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, op: &Op) {
        if !self.try_narrow_sum(op, &{ *self.register(op.rs2) }) {
            outlined!(self, op, |this| this.complete_sum(op, &this.wide(op.rs2)));
        }
    }

    #[inline(always)]
    pub(super) fn subtract(&mut self, op: &Op) {
        let (a, b) = (self.register(op.rs1), self.register(op.rs2));
        let difference = a.zip(b, u32::wrapping_sub);
        let overflow = Row::from_fn(|lane| (a[lane] ^ b[lane]) & (a[lane] ^ difference[lane]));
        if !self.try_narrow(op, &difference, &overflow, SIGN) {
            self.wide_binary(op, u64::wrapping_sub);
        }
    }

    #[inline(always)]
    pub(super) fn multiply(&mut self, op: &Op) {
        if self.has_wide_operand(op) {
            return self.wide_binary(op, u64::wrapping_mul);
        }
        let (a, b) = (self.register(op.rs1), self.register(op.rs2));
        let high = a.zip(b, |a, b| integer::high_product(a as i32, b as i32));
        self.complete_wide(op, &WideRow { low: a.zip(b, u32::wrapping_mul), high });
    }

    /// `narrow` serves where both operands are narrow and not negative.
    #[inline(always)]
    pub(super) fn divide(
        &mut self,
        op: &Op,
        narrow: impl Fn(u32, u32) -> u32,
        wide: impl Fn(u64, u64) -> u64,
    ) {
        outlined!(self, op, |this| {
            let (a, b) = (this.register(op.rs1), this.register(op.rs2));
            if !this.try_narrow(op, &a.zip(b, narrow), &a.zip(b, |a, b| a | b), SIGN) {
                this.wide_binary(op, wide);
            }
        });
    }

    #[inline(always)]
    pub(super) fn shift_left(&mut self, op: &Op) {
        let (a, by) = (*self.register(op.rs1), op.imm % 32);
        let shifted = a.map(|word| word << by);
        if op.imm >= 32 {
            return self.complete_double(op, &WideRow { low: Row::ZERO, high: shifted });
        }
        // Nothing is lost if the bits that leave, and the one that becomes the sign, are all zero.
        if !self.try_narrow(op, &shifted, &a, !0 << (31 - by)) {
            self.wide_unary(op, u64::wrapping_shl);
        }
    }

    #[inline(always)]
    pub(super) fn shift_right<const SIGNED: bool>(&mut self, op: &Op) {
        let (a, by) = (self.wide(op.rs1), op.imm % 32);
        let shifted =
            a.high.map(|word| if SIGNED { (word as i32 >> by) as u32 } else { word >> by });
        let result = if op.imm >= 32 {
            WideRow { low: shifted, high: if SIGNED { shifted.map(sign_word) } else { Row::ZERO } }
        } else {
            WideRow {
                low: a.low.zip(&a.high, |low, high| low >> by | high << 1 << (31 - by)),
                high: shifted,
            }
        };
        if self.vectors.lacks(&result.low.zip(&result.high, |low, high| low >> 31 | high), !0) {
            self.complete_narrow(op, &result.low);
        } else {
            self.complete_wide(op, &result);
        }
    }
}
