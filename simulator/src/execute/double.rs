//! Arithmetic on doubles, which take both planes of a float register at either width.

use super::float::class_bit;
use super::vectors::Vectors;
use super::{Executor, outlined};
use crate::isa::Op;
use crate::row::{Row, WideRow};

const CANONICAL_NAN: u64 = 0x7ff8 << 48;

/// The bits of a result. Every NaN is the same one.
#[inline(always)]
pub(super) fn canonical(value: f64) -> u64 {
    if value.is_nan() { CANONICAL_NAN } else { value.to_bits() }
}

/// A number beats a NaN, and -0 is below +0.
#[inline(always)]
pub(super) fn minimum(a: f64, b: f64) -> f64 {
    if (a < b) | b.is_nan() | (a == b) & a.is_sign_negative() { a } else { b }
}

#[inline(always)]
pub(super) fn maximum(a: f64, b: f64) -> f64 {
    -minimum(-a, -b)
}

pub(super) fn classify(value: f64) -> u32 {
    class_bit(value.classify(), value.is_sign_negative(), value.to_bits() >> 51 & 1 != 0)
}

#[inline(always)]
fn lane_of(row: &WideRow, lane: usize) -> f64 {
    f64::from_bits(row.get(lane))
}

impl<V: Vectors> Executor<'_, V> {
    #[inline(always)]
    pub(super) fn on_doubles(&mut self, op: &Op, f: impl Fn(f64, f64) -> f64) {
        outlined!(self, op, |this| {
            let (a, b) = (this.wide(op.rs1), this.wide(op.rs2));
            let result = WideRow::from_fn(
                #[inline(always)]
                |lane| canonical(f(lane_of(&a, lane), lane_of(&b, lane))),
            );
            this.complete_double(op, &result);
        });
    }

    #[inline(always)]
    pub(super) fn fuse_doubles(&mut self, op: &Op, f: impl Fn(f64, f64, f64) -> f64) {
        outlined!(self, op, |this| {
            let (a, b, c) = (this.wide(op.rs1), this.wide(op.rs2), this.wide(op.imm as u8));
            let result = WideRow::from_fn(
                #[inline(always)]
                |lane| canonical(f(lane_of(&a, lane), lane_of(&b, lane), lane_of(&c, lane))),
            );
            this.complete_double(op, &result);
        });
    }

    #[inline(always)]
    pub(super) fn test_doubles(&mut self, op: &Op, f: impl Fn(f64, f64) -> u32) {
        outlined!(self, op, |this| {
            let (a, b) = (this.wide(op.rs1), this.wide(op.rs2));
            this.complete_narrow(
                op,
                &Row::from_fn(
                    #[inline(always)]
                    |lane| f(lane_of(&a, lane), lane_of(&b, lane)),
                ),
            );
        });
    }

    /// For what changes only the sign.
    #[inline(always)]
    pub(super) fn on_high_words(&mut self, op: &Op, f: impl Fn(u32, u32) -> u32) {
        outlined!(self, op, |this| {
            let (a, b) = (this.wide(op.rs1), this.wide(op.rs2));
            this.complete_double(op, &WideRow { low: a.low, high: a.high.zip(&b.high, f) });
        });
    }
}
