//! Integer multiplication and division, in forms that vectorise.

#[inline(always)]
pub(super) fn high_product(a: impl Into<i64>, b: impl Into<i64>) -> u32 {
    (a.into().wrapping_mul(b.into()) >> 32) as u32
}

/// The low 32 bits of a whole number below 2^51 in size. Unlike `as`, this needs no range checks.
#[inline(always)]
pub(super) fn low_bits(whole: f64) -> u32 {
    const ALIGNER: f64 = (3u64 << 51) as f64;
    (whole + ALIGNER).to_bits() as u32
}

/// No vector unit divides integers, but a double's quotient of two words truncates exactly.
#[inline(always)]
pub(super) fn quotient<const SIGNED: bool>(a: u32, b: u32) -> u32 {
    let exact = if SIGNED {
        f64::from(a as i32) / f64::from(b as i32)
    } else {
        f64::from(a) / f64::from(b)
    };
    if b == 0 { u32::MAX } else { low_bits(exact.trunc()) }
}

#[inline(always)]
pub(super) fn remainder<const SIGNED: bool>(a: u32, b: u32) -> u32 {
    a.wrapping_sub(quotient::<SIGNED>(a, b).wrapping_mul(b))
}

#[inline(always)]
pub(super) fn wide_high_product(a: impl Into<i128>, b: impl Into<i128>) -> u64 {
    (a.into().wrapping_mul(b.into()) >> 64) as u64
}

#[inline(always)]
pub(super) fn wide_quotient<const SIGNED: bool>(a: u64, b: u64) -> u64 {
    match b {
        0 => u64::MAX,
        _ if SIGNED => (a as i64).wrapping_div(b as i64) as u64,
        _ => a / b,
    }
}

#[inline(always)]
pub(super) fn wide_remainder<const SIGNED: bool>(a: u64, b: u64) -> u64 {
    a.wrapping_sub(wide_quotient::<SIGNED>(a, b).wrapping_mul(b))
}
