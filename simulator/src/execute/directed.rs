//! Arithmetic that does not round to nearest-even, as CUDA's `__fadd_rd` and its kin ask for. It is done in software.

use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::Executor;
use super::vectors::Vectors;
use crate::isa::rounding::*;
use crate::isa::{Directed, Format, Kind, Op};
use crate::row::WideRow;

impl<V: Vectors> Executor<'_, V> {
    #[inline(never)]
    pub(super) fn directed(&mut self, op: &Op) {
        let Directed { operation, is_double, rounding, rs3 } = Directed::unpack(op.imm);
        let rows = [op.rs1, op.rs2, rs3].map(|register| self.wide(register));
        let result = WideRow::of_lanes(self.active(), |lane| {
            let operands = rows.each_ref().map(|row| row.get(lane));
            if is_double {
                compute::<Double>(operation, operands, mode(rounding), |x| {
                    f64::from_bits(x).sqrt().to_bits()
                })
            } else {
                let root = |x| f32::from_bits(x as u32).sqrt().to_bits().into();
                compute::<Single>(
                    operation,
                    operands.map(|bits| (bits as u32).into()),
                    mode(rounding),
                    root,
                )
            }
        });
        self.complete_wide(op, &result);
    }
}

fn mode(rounding: u32) -> Round {
    match rounding {
        NEAREST_EVEN => Round::NearestTiesToEven,
        TOWARDS_ZERO => Round::TowardZero,
        DOWN => Round::TowardNegative,
        UP => Round::TowardPositive,
        _ => Round::NearestTiesToAway,
    }
}

fn canonical<F: Float>(value: F) -> u64 {
    if value.is_nan() { F::NAN } else { value }.to_bits() as u64
}

/// `nearest_root` is the host's square root, on bits.
fn compute<F: FloatConvert<Quad>>(
    operation: Kind,
    operands: [u64; 3],
    mode: Round,
    nearest_root: impl Fn(u64) -> u64,
) -> u64 {
    let [a, b, c] = operands.map(|bits| F::from_bits(bits.into()));
    let result = match operation {
        Kind::Fadd => a.add_r(b, mode),
        Kind::Fsub => a.sub_r(b, mode),
        Kind::Fmul => a.mul_r(b, mode),
        Kind::Fdiv => a.div_r(b, mode),
        Kind::Fmadd => a.mul_add_r(b, c, mode),
        Kind::Fmsub => a.mul_add_r(b, -c, mode),
        Kind::Fnmsub => (-a).mul_add_r(b, c, mode),
        Kind::Fnmadd => (-a).mul_add_r(b, -c, mode),
        _ => {
            return canonical(direct_root(a, F::from_bits(nearest_root(operands[0]).into()), mode));
        }
    };
    canonical(result.value)
}

/// Moves the nearest square root by one place if it lies on the wrong side. Its square is exact in quadruple precision.
fn direct_root<F: FloatConvert<Quad>>(radicand: F, root: F, mode: Round) -> F {
    let [exact, wide] = [radicand, root].map(|value| value.convert(&mut false).value);
    let square: Quad = (wide * wide).value;
    match mode {
        Round::TowardPositive if square < exact => root.next_up().value,
        Round::TowardNegative | Round::TowardZero if square > exact => root.next_down().value,
        _ => root,
    }
}

/// Converts a double or an integer of 64 bits.
#[inline(never)]
pub(super) fn to_float(bits: u64, from: Format, to: Format, rounding: u32) -> u64 {
    let integer = if from == Format::I64 { (bits as i64).into() } else { bits.into() };
    match (from, to) {
        (Format::Double, _) => canonical::<Single>(
            Double::from_bits(bits.into()).convert_r(mode(rounding), &mut false).value,
        ),
        (_, Format::Double) => canonical(Double::from_i128_r(integer, mode(rounding)).value),
        _ => canonical(Single::from_i128_r(integer, mode(rounding)).value),
    }
}
