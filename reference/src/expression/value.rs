//! Typed values, their parts, and arithmetic on them.

use std::cmp::Ordering;

use lanewise_plugin::process::{Error, Result};

use super::Scope;

/// An array shows this many elements.
const SHOWN: u32 = 8;

/// Sizes are in bytes.
#[derive(Clone, Debug)]
pub(super) enum Type {
    Signed(u32),
    Unsigned(u32),
    Float(u32),
    Pointer(Box<Self>, u32),
    Array(Box<Self>, u32),
    Struct { size: u32, members: Vec<Member> },
    Opaque,
}

#[derive(Clone, Debug)]
pub(super) struct Member {
    pub(super) name: String,
    pub(super) offset: u32,
    pub(super) kind: Type,
}

impl Type {
    fn size(&self) -> u32 {
        match self {
            Self::Signed(size)
            | Self::Unsigned(size)
            | Self::Float(size)
            | Self::Pointer(_, size)
            | Self::Struct { size, .. } => *size,
            Self::Array(element, count) => element.size().saturating_mul(*count),
            Self::Opaque => 0,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Storage {
    Memory(u64),
    Bytes(Vec<u8>),
}

#[derive(Clone, Debug)]
pub(super) struct Value {
    pub(super) kind: Type,
    pub(super) place: Storage,
}

impl Value {
    fn part(&self, offset: u32, kind: &Type) -> Self {
        let place = match &self.place {
            Storage::Memory(address) => {
                Storage::Memory(address.wrapping_add_signed(offset.cast_signed().into()))
            }
            Storage::Bytes(bytes) => {
                Storage::Bytes(bytes.get(offset as usize..).unwrap_or_default().into())
            }
        };
        Self { kind: kind.clone(), place }
    }

    pub(super) fn member(&self, name: &str) -> Result<Self> {
        let members =
            if let Type::Struct { members, .. } = &self.kind { &members[..] } else { &[] };
        let member = members.iter().find(|member| member.name == name);
        member
            .map(|it| self.part(it.offset, &it.kind))
            .ok_or_else(|| Error::other(format!("there is no member `{name}`")))
    }

    pub(super) fn element(&self, scope: Scope, index: Number) -> Result<Self> {
        let (Type::Array(element, _) | Type::Pointer(element, _), Number::Integer(index)) =
            (&self.kind, index)
        else {
            return Err(Error::other(
                "only an array or a pointer can be indexed, and only by an integer",
            ));
        };
        let offset = (index as u32).wrapping_mul(element.size());
        Ok(match self.kind {
            Type::Array(..) => self.part(offset, element),
            _ => Self {
                kind: (**element).clone(),
                place: Storage::Memory(
                    self.bits(scope)?
                        .wrapping_add_signed(index.wrapping_mul(element.size().into())),
                ),
            },
        })
    }

    fn bits(&self, scope: Scope) -> Result<u64> {
        let size = self.kind.size().min(8) as usize;
        let bytes = match &self.place {
            Storage::Memory(address) => scope.read(*address, size)?,
            Storage::Bytes(bytes) => bytes.get(..size).ok_or(Error::other("optimised out"))?.into(),
        };
        Ok(bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    pub(super) fn number(&self, scope: Scope) -> Result<Number> {
        match self.kind {
            Type::Signed(size @ 1..=8) => {
                let spare = 64 - 8 * size;
                Ok(Number::Integer((self.bits(scope)? << spare).cast_signed() >> spare))
            }
            Type::Unsigned(_) => Ok(Number::Integer(self.bits(scope)?.cast_signed())),
            Type::Float(4) => Ok(Number::Float(f32::from_bits(self.bits(scope)? as u32))),
            Type::Float(_) => Ok(Number::Double(f64::from_bits(self.bits(scope)?))),
            Type::Pointer(..) => Err(Error::other("a pointer takes no arithmetic here: index it")),
            _ => Err(Error::other("this value is not a number")),
        }
    }

    pub(super) fn show(&self, scope: Scope) -> Result<String> {
        // Nested arrays are elided, so that a row stays a row.
        let list = |parts: Vec<Self>, more: bool| {
            let show = |part: &Self| {
                if let Type::Array(..) = part.kind { Ok("{...}".into()) } else { part.show(scope) }
            };
            let shown = parts.iter().map(show).collect::<Result<Vec<_>>>()?;
            Ok(format!("{{{}{}}}", shown.join(", "), if more { ", ..." } else { "" }))
        };
        match &self.kind {
            Type::Pointer(..) => Ok(format!("{:#x}", self.bits(scope)?)),
            Type::Unsigned(_) => Ok(self.bits(scope)?.to_string()),
            Type::Struct { members, .. } => {
                list(members.iter().map(|it| self.part(it.offset, &it.kind)).collect(), false)
            }
            Type::Array(element, count) => {
                let part = |index: u32| self.part(index.wrapping_mul(element.size()), element);
                list((0..SHOWN.min(*count)).map(part).collect(), *count > SHOWN)
            }
            _ => Ok(match self.number(scope)? {
                Number::Integer(value) => value.to_string(),
                Number::Float(value) => value.to_string(),
                Number::Double(value) => value.to_string(),
            }),
        }
    }
}

/// Arithmetic is on 64-bit integers, or as in C on the wider of the operands that are floats.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Integer(i64),
    Float(f32),
    Double(f64),
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        match number {
            Number::Integer(value) => {
                Self { kind: Type::Signed(8), place: Storage::Bytes(value.to_le_bytes().into()) }
            }
            Number::Float(value) => {
                Self { kind: Type::Float(4), place: Storage::Bytes(value.to_le_bytes().into()) }
            }
            Number::Double(value) => {
                Self { kind: Type::Float(8), place: Storage::Bytes(value.to_le_bytes().into()) }
            }
        }
    }
}

impl Number {
    fn real(self, is_double: bool) -> f64 {
        match self {
            Self::Integer(value) if is_double => value as f64,
            Self::Integer(value) => (value as f32).into(),
            Self::Float(value) => value.into(),
            Self::Double(value) => value,
        }
    }

    pub(super) fn apply(self, operator: &str, other: Self) -> Result<Self> {
        let is_double = matches!((self, other), (Self::Double(_), _) | (_, Self::Double(_)));
        let (x, y) = (self.real(is_double), other.real(is_double));
        let real = |value| if is_double { Self::Double(value) } else { Self::Float(value as f32) };
        let integers = if let (Self::Integer(a), Self::Integer(b)) = (self, other) {
            Some((a, b))
        } else {
            None
        };
        let order = integers.map_or(x.partial_cmp(&y), |(a, b)| Some(a.cmp(&b)));
        let truth = |holds: bool| Self::Integer(holds.into());
        Ok(match (operator, integers) {
            ("||", _) => truth(x != 0.0 || y != 0.0),
            ("&&", _) => truth(x != 0.0 && y != 0.0),
            ("==", _) => truth(order.is_some_and(Ordering::is_eq)),
            ("!=", _) => truth(order.is_none_or(Ordering::is_ne)),
            ("<", _) => truth(order.is_some_and(Ordering::is_lt)),
            ("<=", _) => truth(order.is_some_and(Ordering::is_le)),
            (">", _) => truth(order.is_some_and(Ordering::is_gt)),
            (">=", _) => truth(order.is_some_and(Ordering::is_ge)),
            ("/" | "%", Some((_, 0))) => return Err(Error::other("division by zero")),
            ("+", Some((a, b))) => Self::Integer(a.wrapping_add(b)),
            ("-", Some((a, b))) => Self::Integer(a.wrapping_sub(b)),
            ("*", Some((a, b))) => Self::Integer(a.wrapping_mul(b)),
            ("/", Some((a, b))) => Self::Integer(a.wrapping_div(b)),
            ("%", Some((a, b))) => Self::Integer(a.wrapping_rem(b)),
            ("&", Some((a, b))) => Self::Integer(a & b),
            ("|", Some((a, b))) => Self::Integer(a | b),
            ("^", Some((a, b))) => Self::Integer(a ^ b),
            ("<<", Some((a, b))) => Self::Integer(a.wrapping_shl(b as u32)),
            (">>", Some((a, b))) => Self::Integer(a.wrapping_shr(b as u32)),
            ("+", None) => real(x + y),
            ("-", None) => real(x - y),
            ("*", None) => real(x * y),
            ("/", None) => real(x / y),
            _ => return Err(Error::other(format!("`{operator}` needs integers"))),
        })
    }
}
