//! Where RISC-V's floating point differs from the host's.

use std::num::FpCategory;

use super::integer::low_bits;
use crate::isa::rounding::*;
use crate::row::Row;

pub(super) const CANONICAL_NAN: u32 = 0x7fc0_0000;

#[inline(always)]
pub(super) fn single(bits: u32) -> f32 {
    f32::from_bits(bits)
}

/// The bits of a result. Every NaN is the same one.
#[inline(always)]
pub(super) fn canonical(value: f32) -> u32 {
    if value.is_nan() { CANONICAL_NAN } else { value.to_bits() }
}

/// A number beats a NaN, and -0 is below +0.
#[inline(always)]
pub(super) fn minimum(a: u32, b: u32) -> u32 {
    let (x, y) = (single(a), single(b));
    if x == y { a | b } else { canonical(if (x < y) | y.is_nan() { x } else { y }) }
}

#[inline(always)]
pub(super) fn maximum(a: u32, b: u32) -> u32 {
    let (x, y) = (single(a), single(b));
    if x == y { a & b } else { canonical(if (x > y) | y.is_nan() { x } else { y }) }
}

#[inline(never)]
pub(super) fn classify(row: &Row) -> Row {
    row.map(|bits| class_bit(single(bits).classify(), bits >> 31 != 0, bits >> 22 & 1 != 0))
}

/// The result of `fclass`. `is_quiet` matters only for a NaN.
pub(super) fn class_bit(category: FpCategory, is_negative: bool, is_quiet: bool) -> u32 {
    let distance_from_zero = match category {
        FpCategory::Nan => return 1 << (8 + u32::from(is_quiet)),
        FpCategory::Zero => 0,
        FpCategory::Subnormal => 1,
        FpCategory::Normal => 2,
        FpCategory::Infinite => 3,
    };
    1 << if is_negative { 3 - distance_from_zero } else { 4 + distance_from_zero }
}

/// Rounds and saturates. A NaN gives the largest value.
#[inline(always)]
pub(super) fn to_integer<const SIGNED: bool>(row: &Row, rounding: u32) -> Row {
    let rounded = match rounding {
        TOWARDS_ZERO => row.map(|bits| single(bits).trunc().to_bits()),
        _ => round(row, rounding),
    };
    let (least, most) =
        if SIGNED { (i32::MIN.into(), i32::MAX.into()) } else { (0.0, u32::MAX.into()) };
    rounded.map(|bits| {
        let whole = f64::from(single(bits));
        let capped = if whole < most { whole } else { most };
        low_bits(if capped > least { capped } else { least })
    })
}

#[inline(never)]
fn round(row: &Row, rounding: u32) -> Row {
    let round = match rounding {
        NEAREST_EVEN => f32::round_ties_even,
        DOWN => f32::floor,
        UP => f32::ceil,
        _ => f32::round,
    };
    row.map(|bits| round(single(bits)).to_bits())
}

#[inline(always)]
pub(super) fn from_integer<const SIGNED: bool>(row: &Row, rounding: u32) -> Row {
    match rounding {
        NEAREST_EVEN => {
            row.map(|word| f32::to_bits(if SIGNED { word as i32 as f32 } else { word as f32 }))
        }
        _ => from_integer_directed(row, rounding, SIGNED),
    }
}

#[inline(never)]
fn from_integer_directed(row: &Row, rounding: u32, signed: bool) -> Row {
    row.map(|word| {
        let exact = if signed { f64::from(word as i32) } else { f64::from(word) };
        let nearest = exact as f32;
        let below = if f64::from(nearest) > exact { nearest.next_down() } else { nearest };
        let above = if f64::from(nearest) < exact { nearest.next_up() } else { nearest };
        let (inner, outer) = if exact < 0.0 { (above, below) } else { (below, above) };
        let is_tie = exact - f64::from(below) == f64::from(above) - exact;
        f32::to_bits(match rounding {
            TOWARDS_ZERO => inner,
            DOWN => below,
            UP => above,
            _ if is_tie => outer,
            _ => nearest,
        })
    })
}
