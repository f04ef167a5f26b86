//! Arithmetic, by C's rules. A condition that came out otherwise than in the debugger would hide a hit.

use std::cmp::Ordering;

use lanewise_plugin::process::{Error, Result};

/// C's integer types after promotion. Arithmetic on two of them is in the later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Int,
    Unsigned,
    Long,
    UnsignedLong,
}

impl Rank {
    /// Converts a value to this type, keeping its low bits.
    pub(super) fn wrap(self, value: i128) -> i128 {
        match self {
            Self::Int => (value as i32).into(),
            Self::Unsigned => (value as u32).into(),
            Self::Long => (value as i64).into(),
            Self::UnsignedLong => (value as u64).into(),
        }
    }

    pub(super) fn bytes(self) -> u32 {
        if self < Self::Long { 4 } else { 8 }
    }

    pub(super) fn is_signed(self) -> bool {
        matches!(self, Self::Int | Self::Long)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Integer(i128, Rank),
    Float(f32),
    Double(f64),
}

impl From<bool> for Number {
    fn from(holds: bool) -> Self {
        Self::Integer(holds.into(), Rank::Int)
    }
}

impl Number {
    pub(super) fn is_true(self) -> bool {
        match self {
            Self::Integer(value, _) => value != 0,
            _ => self.real(true) != 0.0,
        }
    }

    fn real(self, is_double: bool) -> f64 {
        match self {
            Self::Integer(value, _) if is_double => value as f64,
            Self::Integer(value, _) => (value as f32).into(),
            Self::Float(value) => value.into(),
            Self::Double(value) => value,
        }
    }

    pub(super) fn apply(self, operator: &str, other: Self) -> Result<Self> {
        match (self, operator, other) {
            (_, "&&", _) => Ok((self.is_true() && other.is_true()).into()),
            (_, "||", _) => Ok((self.is_true() || other.is_true()).into()),
            (Self::Integer(a, rank), "<<" | ">>", Self::Integer(b, _)) => {
                if !(0..i128::from(8 * rank.bytes())).contains(&b) {
                    return Err(Error::other(format!("a shift by {b} is undefined")));
                }
                Ok(Self::Integer(rank.wrap(if operator == "<<" { a << b } else { a >> b }), rank))
            }
            (Self::Integer(a, left), _, Self::Integer(b, right)) => {
                on_integers(a, operator, b, left.max(right))
            }
            _ => self.on_reals(operator, other),
        }
    }

    fn on_reals(self, operator: &str, other: Self) -> Result<Self> {
        let is_double = matches!((self, other), (Self::Double(_), _) | (_, Self::Double(_)));
        let (x, y) = (self.real(is_double), other.real(is_double));
        let value = match operator {
            "+" => x + y,
            "-" => x - y,
            "*" => x * y,
            "/" => x / y,
            _ => return compare(operator, x.partial_cmp(&y)),
        };
        Ok(if is_double { Self::Double(value) } else { Self::Float(value as f32) })
    }
}

fn on_integers(a: i128, operator: &str, b: i128, rank: Rank) -> Result<Number> {
    let (a, b) = (rank.wrap(a), rank.wrap(b));
    let value = match operator {
        "/" | "%" if b == 0 => return Err(Error::other("division by zero")),
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a / b,
        "%" => a % b,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        _ => return compare(operator, Some(a.cmp(&b))),
    };
    Ok(Number::Integer(rank.wrap(value), rank))
}

fn compare(operator: &str, order: Option<Ordering>) -> Result<Number> {
    Ok(Number::from(match operator {
        "==" => order.is_some_and(Ordering::is_eq),
        "!=" => order.is_none_or(Ordering::is_ne),
        "<" => order.is_some_and(Ordering::is_lt),
        "<=" => order.is_some_and(Ordering::is_le),
        ">" => order.is_some_and(Ordering::is_gt),
        ">=" => order.is_some_and(Ordering::is_ge),
        _ => return Err(Error::other(format!("`{operator}` needs integers"))),
    }))
}
