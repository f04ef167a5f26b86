//! The special-function unit. It works in double precision and rounds once, with the same result on every host.

use std::f64::consts::PI;

use super::float::{canonical, single};
use crate::LaneMask;
use crate::isa::SPECIAL_FUNCTIONS;
use crate::row::Row;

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
    |x, _| libm::log2(x.abs()).floor(),
    libm::pow,
    libm::atan2,
    libm::hypot,
    libm::fmod,
    libm::remainder,
    |x, y| libm::ldexp(x, y as i32),
    |x, _| sin_pi(x),
    |x, _| sin_pi(0.5 - libm::remainder(x, 2.0)),
];

/// Exactly zero at whole numbers, where multiplying by an inexact π would not be.
fn sin_pi(x: f64) -> f64 {
    if x.fract() == 0.0 { 0f64.copysign(x) } else { libm::sin(PI * libm::remainder(x, 2.0)) }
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
