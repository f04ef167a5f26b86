//! Bounds for the local arrays of unoptimised code.
//!
//! Each array has unused bytes on one side, and on the other a record of its address, size and name. A lane's records
//! form a list that starts at the register `tp`. A check before an access finds the array that its pointer was made from.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use super::accesses::{Access, Extent, Root, Slot, location_of};
use super::arrays::element_of;
use crate::cuda::ir::size_of;
use crate::cuda::ir::{Metadata, pattern};

pub(super) struct LocalArrays<'a> {
    /// Each array's line in the function, its slot and its name in the source.
    arrays: Vec<(usize, Slot<'a>, &'a str)>,
    /// The line after the slots at the function's start.
    first_statement: usize,
}

impl<'a> LocalArrays<'a> {
    pub(super) fn of(body: &[&'a str], metadata: &Metadata<'a>) -> Self {
        let declared = |line: &&'a str| {
            let declaration = pattern!(r"dbg[._]declare\(.* (%[-$.\w]+), (?:metadata )?(![0-9]+),");
            let (_, [slot, variable]) = declaration.captures(line)?.extract();
            Some((slot, metadata.field(variable, "name")?.trim_matches('"')))
        };
        let names = HashMap::<_, _>::from_iter(body.iter().filter_map(declared));
        let is_statement = |line: &&str| line.starts_with("  ") && Slot::parse(line).is_none();
        let first_statement = body.iter().position(is_statement).unwrap_or_default();
        let array = |(index, line): (usize, &&'a str)| {
            let slot = Slot::parse(line).filter(Slot::is_array)?;
            Some((index, slot, *names.get(slot.name)?))
        };
        let arrays = body[..first_statement].iter().enumerate().filter_map(array).collect();
        Self { arrays, first_statement }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.arrays.is_empty()
    }

    /// What goes before and after one of the function's lines.
    pub(super) fn around(&self, index: usize, line: &str) -> (String, String) {
        if self.arrays.iter().any(|array| array.0 == index) {
            return (
                format!("  %lw.margin.{index} = alloca [16 x i8], align 4\n"),
                format!("  %lw.record.{index} = alloca [5 x i32], align 4\n"),
            );
        }
        let mut before = String::new();
        if !self.is_empty() && index == self.first_statement {
            before = self.records();
        }
        if !self.is_empty() && line.starts_with("  ret ") {
            before += &set_list("%lw.list", location_of(line));
        }
        (before, String::new())
    }

    fn records(&self) -> String {
        let mut text =
            String::from("  %lw.list = call i32 asm sideeffect \"mv $0, tp\", \"=r\"()\n");
        let mut previous = String::from("%lw.list");
        for &(index, Slot { name: slot, kind, .. }, name) in &self.arrays {
            let record = format!("[5 x i32]* %lw.record.{index}");
            _ = writeln!(text, "  %lw.start.{index} = ptrtoint {kind}* {slot} to i32");
            let words = [
                format!("i32 {previous}"),
                format!("i32 %lw.start.{index}"),
                size_of(kind),
                size_of(element_of(kind).unwrap_or("i8")),
                format!("i32 ptrtoint ({}* @\"lw.name.{name}\" to i32)", string_type(name)),
            ];
            for (word, value) in words.iter().enumerate() {
                let field = format!("%lw.word.{index}.{word}");
                _ = writeln!(
                    text,
                    "  {field} = getelementptr [5 x i32], {record}, i32 0, i32 {word}"
                );
                _ = writeln!(text, "  store {value}, i32* {field}, align 4");
            }
            previous = format!("%lw.list.{index}");
            _ = writeln!(text, "  {previous} = ptrtoint {record} to i32");
        }
        text + &set_list(&previous, "")
    }
}

fn set_list(value: &str, location: &str) -> String {
    format!("  call void asm sideeffect \"mv tp, $0\", \"r\"(i32 {value}){location}\n")
}

/// The IR spells a byte that is not ASCII as a backslash and two digits.
fn string_type(name: &str) -> String {
    format!("[{} x i8]", name.len() - 2 * name.matches('\\').count() + 1)
}

/// The definitions of the arrays' names.
pub(super) fn names<'a>(functions: impl Iterator<Item = &'a LocalArrays<'a>>) -> String {
    let names = BTreeSet::from_iter(functions.flat_map(|it| &it.arrays).map(|array| array.2));
    let define = |name: &str| {
        format!("@\"lw.name.{name}\" = private constant {} c\"{name}\\00\"\n", string_type(name))
    };
    names.into_iter().map(define).collect()
}

/// The line to put before an access that may go to a local array.
pub(super) fn check(access: &Access, root: &Root) -> Option<String> {
    if root.is_constant() || root.slot.is_some_and(|slot| !slot.is_array()) {
        return None;
    }
    let Access { pointer, writes, location, .. } = *access;
    let bytes = match access.extent {
        Extent::Value(kind) => size_of(kind),
        Extent::Bytes(count) => count.into(),
    };
    Some(format!(
        "  call void asm sideeffect \".insn r4 0x0b, 7, {}, x0, $0, $1, $2\", \"r,r,r\"({pointer}, {}, {bytes}){location}\n",
        u32::from(writes),
        root.operand
    ))
}
