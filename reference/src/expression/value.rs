//! Typed values, and their parts.

use std::sync::Arc;

use lanewise_plugin::process::{Error, Result};

use super::Scope;
use super::number::{Number, Rank};

/// An array shows this many elements.
const SHOWN: u32 = 8;

pub(super) fn optimised_out() -> Error {
    Error::other("optimised out")
}

/// Sizes are in bytes.
#[derive(Clone, Debug)]
pub(super) enum Type {
    Signed(u32),
    Unsigned(u32),
    Float(u32),
    Pointer(Arc<Self>, u32),
    Reference(Arc<Self>, u32),
    Array(Arc<Self>, u32),
    Struct { size: u32, members: Arc<[Member]> },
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
            | Self::Reference(_, size)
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
        let (Type::Array(element, _) | Type::Pointer(element, _), Number::Integer(index, _)) =
            (&self.kind, index)
        else {
            return Err(Error::other(
                "only an array or a pointer can be indexed, and only by an integer",
            ));
        };
        let index = index as i64;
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

    /// What a reference stands for. Any other value stands for itself.
    pub(super) fn referent(self, scope: Scope) -> Result<Self> {
        let Type::Reference(kind, _) = &self.kind else { return Ok(self) };
        Ok(Self { kind: (**kind).clone(), place: Storage::Memory(self.bits(scope)?) })
    }

    fn bits(&self, scope: Scope) -> Result<u64> {
        let size = self.kind.size().min(8) as usize;
        let bytes = match &self.place {
            Storage::Memory(address) => return scope.read(*address, size),
            Storage::Bytes(bytes) => bytes.get(..size).ok_or_else(optimised_out)?,
        };
        Ok(bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    pub(super) fn number(&self, scope: Scope) -> Result<Number> {
        match self.kind {
            Type::Signed(size @ 1..=8) => {
                let spare = 64 - 8 * size;
                let value = (self.bits(scope)? << spare).cast_signed() >> spare;
                Ok(Number::Integer(value.into(), if size > 4 { Rank::Long } else { Rank::Int }))
            }
            Type::Unsigned(size @ 1..=8) => {
                let rank = match size {
                    ..4 => Rank::Int,
                    4 => Rank::Unsigned,
                    _ => Rank::UnsignedLong,
                };
                Ok(Number::Integer(self.bits(scope)?.into(), rank))
            }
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
            Type::Pointer(..) | Type::Reference(..) => Ok(format!("{:#x}", self.bits(scope)?)),
            Type::Struct { members, .. } => {
                list(members.iter().map(|it| self.part(it.offset, &it.kind)).collect(), false)
            }
            Type::Array(element, count) => {
                let part = |index: u32| self.part(index.wrapping_mul(element.size()), element);
                list((0..SHOWN.min(*count)).map(part).collect(), *count > SHOWN)
            }
            _ => Ok(match self.number(scope)? {
                Number::Integer(value, _) => value.to_string(),
                Number::Float(value) => value.to_string(),
                Number::Double(value) => value.to_string(),
            }),
        }
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        let (kind, bits) = match number {
            Number::Integer(value, rank) if rank.is_signed() => {
                (Type::Signed(rank.bytes()), value as u64)
            }
            Number::Integer(value, rank) => (Type::Unsigned(rank.bytes()), value as u64),
            Number::Float(value) => (Type::Float(4), value.to_bits().into()),
            Number::Double(value) => (Type::Float(8), value.to_bits()),
        };
        Self { kind, place: Storage::Bytes(bits.to_le_bytes().into()) }
    }
}
