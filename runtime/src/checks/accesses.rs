//! The accesses to memory in a function's IR, and where their pointers come from.

use std::collections::HashMap;

use crate::cuda::ir::{pattern, until_unnested};

pub(super) enum Extent<'a> {
    /// A load or a store of this type.
    Value(&'a str),
    /// A copy or a fill of as many bytes as this operand says.
    Bytes(&'a str),
}

pub(super) struct Access<'a> {
    /// An operand: a type, perhaps attributes, and a value.
    pub(super) pointer: &'a str,
    pub(super) extent: Extent<'a>,
    pub(super) alignment: u32,
    pub(super) writes: bool,
    /// `, !dbg !N`, or nothing.
    pub(super) location: &'a str,
}

fn operands(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let operand;
        (operand, text) = until_unnested(Some(text).filter(|text| !text.is_empty())?, ',');
        Some(operand.trim_start())
    })
}

/// The number after the word `align`.
pub(super) fn alignment_in(text: &str) -> Option<u32> {
    text.split([' ', ',']).skip_while(|&word| word != "align").nth(1)?.parse().ok()
}

pub(super) fn location_of(line: &str) -> &str {
    pattern!(r", !dbg ![0-9]+").find(line).map_or("", |found| found.as_str())
}

pub(super) fn of(line: &str) -> Vec<Access<'_>> {
    let head = pattern!(
        r"^  (?:%\S+ = (load) (?:volatile )?|(store) (?:volatile )?|(?:tail )?call void @llvm\.(memcpy|memmove|memset)\.\S*?\()"
    );
    let Some(found) = head.captures(line) else { return Vec::new() };
    let (start, [verb]) = found.extract();
    let rest = &line[start.len()..];
    let access = |pointer, extent, aligned: &str, writes| Access {
        pointer,
        extent,
        alignment: alignment_in(aligned).unwrap_or(1),
        writes,
        location: location_of(line),
    };
    match (verb, &Vec::from_iter(operands(until_unnested(rest, ')').0))[..]) {
        _ if rest.starts_with("atomic ") => Vec::new(),
        ("load", &[kind, pointer, aligned, ..]) => {
            vec![access(pointer, Extent::Value(kind), aligned, false)]
        }
        ("store", &[value, pointer, aligned, ..]) => {
            // Only the type of a pointer to a function has a space outside brackets.
            let is_function = until_unnested(value, ' ').1.starts_with('(');
            let kind = if is_function { "i8*" } else { until_unnested(value, ' ').0 };
            vec![access(pointer, Extent::Value(kind), aligned, true)]
        }
        ("memset", &[to, _, bytes, ..]) => vec![access(to, Extent::Bytes(bytes), to, true)],
        ("memcpy" | "memmove", &[to, from, bytes, ..]) => vec![
            access(from, Extent::Bytes(bytes), from, false),
            access(to, Extent::Bytes(bytes), to, true),
        ],
        _ => Vec::new(),
    }
}

/// `NAME = alloca KIND, align ALIGNMENT`
#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub(super) name: &'a str,
    pub(super) kind: &'a str,
    pub(super) alignment: u32,
}

impl<'a> Slot<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let (name, rest) = line.trim_start().split_once(" = alloca ")?;
        let (kind, rest) = until_unnested(rest, ',');
        Some(Self { name, kind, alignment: alignment_in(rest).unwrap_or(1) })
    }

    pub(super) fn is_array(&self) -> bool {
        self.kind.starts_with('[') && self.kind.ends_with(']')
    }
}

/// What a pointer was made from, by offsets and casts.
pub(super) struct Root<'a> {
    pub(super) operand: &'a str,
    /// It is a local variable.
    pub(super) slot: Option<Slot<'a>>,
    /// Some offset on the way is not a constant.
    pub(super) is_indexed: bool,
    /// Some offset leads into a struct, or an array of them.
    pub(super) is_in_struct: bool,
}

impl<'a> Root<'a> {
    fn new(operand: &'a str) -> Self {
        Self { operand, slot: None, is_indexed: false, is_in_struct: false }
    }

    pub(super) fn is_constant(&self) -> bool {
        !value_of(self.operand).starts_with('%')
    }
}

fn value_of(operand: &str) -> &str {
    if operand.ends_with(')') { "" } else { operand.rsplit(' ').next().unwrap_or_default() }
}

pub(super) struct Pointers<'a> {
    slots: HashMap<&'a str, Slot<'a>>,
    /// What each pointer is made from, in one step.
    sources: HashMap<&'a str, Root<'a>>,
}

impl<'a> Pointers<'a> {
    pub(super) fn of(body: &[&'a str]) -> Self {
        let source = |line: &'a str| {
            let step = pattern!(r"^  (%\S+) = (?:bitcast|getelementptr(?: inbounds| nusw| nuw)*) ");
            let (start, [name]) = step.captures(line)?.extract();
            let operands =
                Vec::from_iter(operands(&line[start.len()..]).filter(|it| !it.starts_with('!')));
            let source = match operands[..] {
                [cast] => Root::new(cast.rsplit_once(" to ")?.0),
                [kind, base, ref indices @ ..] => Root {
                    is_indexed: indices.iter().any(|index| index.contains('%')),
                    is_in_struct: kind.contains('%') && indices.len() > 1,
                    ..Root::new(base)
                },
                [] => return None,
            };
            Some((name, source))
        };
        let slots = body.iter().filter_map(|line| Slot::parse(line));
        Self {
            slots: slots.map(|slot| (slot.name, slot)).collect(),
            sources: body.iter().filter_map(|line| source(line)).collect(),
        }
    }

    pub(super) fn root(&self, operand: &'a str) -> Root<'a> {
        let mut root = Root::new(operand);
        // Code that cannot be reached may define a pointer by itself.
        for _ in 0..self.sources.len() {
            let Some(source) = self.sources.get(value_of(root.operand)) else { break };
            root.operand = source.operand;
            root.is_indexed |= source.is_indexed;
            root.is_in_struct |= source.is_in_struct;
        }
        Root { slot: self.slots.get(value_of(root.operand)).copied(), ..root }
    }
}
