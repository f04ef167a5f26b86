//! Conversions that have 64 bits on either side.

use super::vectors::Vectors;
use super::{Executor, directed, double, float};
use crate::isa::rounding::*;
use crate::isa::{Conversion, Format, Op};
use crate::row::WideRow;

impl<V: Vectors> Executor<'_, V> {
    #[inline(always)]
    pub(super) fn convert_wide(&mut self, op: &Op) {
        use Format::*;
        let (Conversion { from, to, rounding }, source) =
            (Conversion::unpack(op.imm), self.wide(op.rs1));
        macro_rules! each {
            (|$bits:ident| $value:expr) => {
                WideRow::from_fn(
                    #[inline(always)]
                    |lane| {
                        let $bits = source.get(lane);
                        $value
                    },
                )
            };
        }
        let result = match (from, to, rounding) {
            (Single, Double, _) => {
                each!(|bits| double::canonical(float::single(bits as u32).into()))
            }
            (I32, Double, _) => each!(|bits| f64::from(bits as i32).to_bits()),
            (U32, Double, _) => each!(|bits| f64::from(bits as u32).to_bits()),
            (Double, Single, NEAREST_EVEN) => {
                each!(|bits| float::canonical(f64::from_bits(bits) as f32).into())
            }
            (I64, Single, NEAREST_EVEN) => each!(|bits| (bits as i64 as f32).to_bits().into()),
            (U64, Single, NEAREST_EVEN) => each!(|bits| (bits as f32).to_bits().into()),
            (I64, Double, NEAREST_EVEN) => each!(|bits| (bits as i64 as f64).to_bits()),
            (U64, Double, NEAREST_EVEN) => each!(|bits| (bits as f64).to_bits()),
            (_, Single | Double, _) => WideRow::of_lanes(self.active(), |lane| {
                directed::to_float(source.get(lane), from, to, rounding)
            }),
            (Single, ..) => {
                each!(|bits| to_integer(float::single(bits as u32).into(), to, rounding))
            }
            _ => each!(|bits| to_integer(f64::from_bits(bits), to, rounding)),
        };
        self.complete_wide(op, &result);
    }
}

/// Rounds and saturates. A NaN gives the largest value, and a result of 32 bits is sign-extended.
#[inline(always)]
fn to_integer(value: f64, to: Format, rounding: u32) -> u64 {
    let whole = match rounding {
        _ if value.is_nan() => f64::INFINITY,
        TOWARDS_ZERO => value,
        NEAREST_EVEN => value.round_ties_even(),
        DOWN => value.floor(),
        UP => value.ceil(),
        _ => value.round(),
    };
    match to {
        Format::I32 => whole as i32 as u64,
        Format::U32 => whole as u32 as i32 as u64,
        Format::I64 => whole as i64 as u64,
        _ => whole as u64,
    }
}
