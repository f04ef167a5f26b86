//! Keeps a variable without an initialiser visible to `--check uninit` in optimised code.
//!
//! The optimiser would replace its value by whatever is convenient. So each starts with the result of an instruction
//! that gives an unwritten zero. Where the variable is written before it is read, the optimiser drops that instruction.

use std::collections::HashSet;
use std::fmt::Write;

use super::accesses::{Pointers, Slot, location_of};
use crate::cuda::ir::pattern;

/// A larger array stays in memory, where the checker sees it anyway.
const MOST_ELEMENTS: u32 = 16;

const INSTRUCTION: &str = ".insn r 0x0b, 0, 9,";

/// What follows a line if it declares a variable. In code that is to be optimised, that starts a lifetime.
pub(super) fn mark(line: &str, id: usize, pointers: &Pointers) -> Option<String> {
    let start =
        pattern!(r"^  call void @llvm\.lifetime\.start\S*\((?:i64 [0-9]+, )?([^)]*)\).*!dbg");
    let slot = pointers.root(start.captures(line)?.extract::<1>().1[0]).slot?;
    fill(slot, id, location_of(line))
}

/// The marks that the optimiser has left in a function.
#[derive(Default)]
pub(super) struct Marks<'a>(HashSet<&'a str>);

impl<'a> Marks<'a> {
    /// Whether a line only marks a variable that has stayed in memory. It must be shown each line in turn.
    pub(super) fn is_needless(&mut self, line: &'a str, pointers: &Pointers<'a>) -> bool {
        if let Some((name, value)) = line.trim_start().split_once(" = ") {
            let cast =
                || pattern!(r"^(?:trunc|bitcast|sext|inttoptr) \S+ (%\S+) to ").captures(value);
            let is_cast = !self.0.is_empty() && cast().is_some_and(|it| self.0.contains(&it[1]));
            self.0.extend((is_cast || value.contains(INSTRUCTION)).then_some(name));
            return false;
        }
        let store = pattern!(r"^  store \S+ (%[^\s,]+), ([^,]+),");
        let Some((_, [value, pointer])) = store.captures(line).map(|it| it.extract()) else {
            return false;
        };
        self.0.contains(value) && pointers.root(pointer).slot.is_some()
    }
}

/// The lines that fill a number, a pointer or a small array of them. `id` keeps them apart from those of other variables.
fn fill(slot: Slot, id: usize, location: &str) -> Option<String> {
    let Slot { name, kind: whole, .. } = slot;
    let (count, kind) = match pattern!(r"^\[([0-9]+) x (.*)\]$").captures(whole) {
        Some(found) => {
            let (_, [count, kind]) = found.extract();
            (count.parse().ok().filter(|&count| count <= MOST_ELEMENTS)?, kind)
        }
        None => (1, whole),
    };
    let (word, wide, value) =
        (format!("%lw.unwritten.{id}"), format!("%lw.wide.{id}"), format!("%lw.value.{id}"));
    let conversion = match kind {
        "i8" | "i16" => format!("trunc i32 {word}"),
        "i32" | "float" => format!("bitcast i32 {word}"),
        "i64" | "double" => format!("bitcast i64 {wide}"),
        _ if kind == "ptr" || kind.ends_with('*') => format!("inttoptr i64 {wide}"),
        _ => return None,
    };
    let mut text = format!(
        "  {word} = call i32 asm \"{INSTRUCTION} $0, x0, x0 # {id}\", \"=r\"() nounwind readnone willreturn{location}\n  \
         {wide} = sext i32 {word} to i64{location}\n  {value} = {conversion} to {kind}{location}\n"
    );
    let pointer_to = |kind: &str| if kind == "ptr" { "ptr".into() } else { format!("{kind}*") };
    for index in 0..count {
        let (element, indices) =
            (format!("%lw.element.{id}.{index}"), format!("i32 0, i32 {index}"));
        let indices = if slot.is_array() { &indices } else { "i32 0" };
        _ = writeln!(
            text,
            "  {element} = getelementptr {whole}, {} {name}, {indices}",
            pointer_to(whole)
        );
        _ = writeln!(text, "  store {kind} {value}, {} {element}{location}", pointer_to(kind));
    }
    Some(text)
}
