//! The special-function unit. It works in double precision, and so rounds a float only once, with the same result on every host.

use std::f64::consts::PI;

use super::double;
use super::float::{canonical, single};
use crate::LaneMask;
use crate::isa::SPECIAL_FUNCTIONS;
use crate::row::{Row, WideRow};

/// In the order of their numbers in the device header.
const FUNCTIONS: [fn(f64, f64) -> f64; SPECIAL_FUNCTIONS] = [
    |x, _| libm::sin(x),
    |x, _| libm::cos(x),
    |x, _| libm::tan(x),
    |x, _| libm::asin(x),
    |x, _| libm::acos(x),
    |x, _| libm::atan(x),
    |x, _| libm::sinh(x),
    |x, _| libm::cosh(x),
    |x, _| libm::tanh(x),
    |x, _| libm::asinh(x),
    |x, _| libm::acosh(x),
    |x, _| libm::atanh(x),
    |x, _| libm::exp(x),
    |x, _| libm::exp2(x),
    |x, _| libm::exp10(x),
    |x, _| libm::expm1(x),
    |x, _| libm::log(x),
    |x, _| libm::log2(x),
    |x, _| libm::log10(x),
    |x, _| libm::log1p(x),
    |x, _| libm::cbrt(x),
    |x, _| x.sqrt().recip(),
    |x, _| libm::erf(x),
    |x, _| libm::erfc(x),
    |x, _| libm::tgamma(x),
    |x, _| libm::lgamma(x),
    |x, _| x.floor(),
    |x, _| x.ceil(),
    |x, _| x.trunc(),
    |x, _| x.round(),
    |x, _| x.round_ties_even(),
    |x, _| if x.is_finite() && x != 0.0 { libm::ilogb(x).into() } else { x.abs().ln() },
    libm::pow,
    libm::atan2,
    libm::hypot,
    libm::fmod,
    libm::remainder,
    |x, y| libm::ldexp(x, y as i32),
    |x, _| sin_pi(x),
    |x, _| sin_pi(0.5 - libm::remainder(x, 2.0).abs()) + 0.0,
    |x, _| libm::j0(x),
    |x, _| libm::j1(x),
    |x, _| libm::y0(x),
    |x, _| libm::y1(x),
    |x, order| libm::jn(order as i32, x),
    |x, order| libm::yn(order as i32, x),
    |x, y| (libm::remquo(x, y).1 % 8).into(),
];

/// Exactly zero at whole numbers, where multiplying by an inexact π would not be.
fn sin_pi(x: f64) -> f64 {
    let turn = libm::remainder(x, 2.0);
    let folded = if turn.abs() > 0.5 { 1f64.copysign(turn) - turn } else { turn };
    if x.fract() == 0.0 { 0f64.copysign(x) } else { libm::sin(PI * folded) }
}

#[inline(never)]
pub(super) fn evaluate(function: u32, x: &Row, y: &Row, lanes: LaneMask) -> Row {
    let function = FUNCTIONS[function as usize];
    let mut result = Row::ZERO;
    for lane in lanes.indices() {
        result[lane] = canonical(function(single(x[lane]).into(), single(y[lane]).into()) as f32);
    }
    result
}

#[inline(never)]
pub(super) fn evaluate_double(function: u32, x: &WideRow, y: &WideRow, lanes: LaneMask) -> WideRow {
    let function = FUNCTIONS[function as usize];
    WideRow::of_lanes(lanes, |lane| {
        double::canonical(function(f64::from_bits(x.get(lane)), f64::from_bits(y.get(lane))))
    })
}
