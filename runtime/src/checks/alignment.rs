//! A GPU moves a `float4` with one instruction, which faults unless the address is a multiple of 16.
//! Here it becomes four, so a check before them requires what the type does.

use std::borrow::Cow;
use std::collections::HashSet;

use super::accesses::{self, Access, Extent, Pointers, Root, Slot};
use crate::cuda::ir::{self, pattern};

/// The widest access of a GPU.
const WIDEST: u32 = 16;

pub(super) struct Alignments {
    register_bytes: u32,
    /// For loads and for stores, how many bytes are left of the vector that was last checked.
    covered: [u32; 2],
}

impl Alignments {
    pub(super) fn new(is_64_bit: bool) -> Self {
        Self { register_bytes: if is_64_bit { 8 } else { 4 }, covered: [0; 2] }
    }

    pub(super) fn start_block(&mut self) {
        self.covered = [0; 2];
    }

    /// The line to put before an access, if its own instructions would let a misaligned address pass.
    pub(super) fn check(&mut self, access: &Access, root: &Root) -> Option<String> {
        let Access { pointer, writes, location, .. } = *access;
        let alignment = access.alignment.min(WIDEST);
        let (bytes, enforced) = match access.extent {
            Extent::Value(kind) => {
                let bytes = self.size_of(kind).unwrap_or(alignment);
                (bytes, self.size_of(kind).unwrap_or(1).min(self.register_bytes))
            }
            // A copy of a size that varies is a loop over bytes on a GPU too.
            Extent::Bytes(count) => (count.rsplit(' ').next()?.parse().ok()?, 4),
        };
        let covered = &mut self.covered[usize::from(writes)];
        if alignment < WIDEST && bytes <= *covered {
            *covered -= bytes;
            return None;
        }
        let is_own_variable = root.slot.is_some_and(|slot| {
            slot.alignment >= alignment && !slot.is_array() && !root.is_indexed
        });
        if alignment <= enforced || bytes == 0 || is_own_variable {
            return None;
        }
        *covered = alignment.saturating_sub(bytes);
        let funct7 = 2 * alignment.ilog2() + u32::from(writes);
        Some(format!(
            "  call void asm sideeffect \".insn r 0x0b, 6, {funct7}, x0, $0, x0\", \"r\"({pointer}){location}\n"
        ))
    }

    fn size_of(&self, kind: &str) -> Option<u32> {
        match kind {
            "half" | "bfloat" => Some(2),
            "float" => Some(4),
            "double" => Some(8),
            _ if kind == "ptr" || kind.ends_with('*') => Some(self.register_bytes),
            _ => kind.strip_prefix('i')?.parse().ok().map(|bits: u32| bits.div_ceil(8)),
        }
    }
}

/// NVIDIA's compiler aligns a local array for the vectors that are read from it, and programs rely on that.
pub(super) fn of_local_array(line: &str) -> Option<String> {
    let Slot { name, kind, .. } =
        Slot::parse(line).filter(|it| it.is_array() && it.alignment < WIDEST)?;
    Some(format!("  {name} = alloca {kind}, align {WIDEST}"))
}

/// The shared and global arrays of numbers.
pub(super) struct NumberArrays<'a>(HashSet<&'a str>);

impl<'a> NumberArrays<'a> {
    pub(super) fn of(module: &'a str) -> Self {
        let array = pattern!(r"^(@\S+) = [a-z_ ]*global (?:\[[0-9]+ x )+[a-z]");
        Self(
            module
                .lines()
                .filter_map(|line| Some(array.captures(line)?.extract::<1>().1[0]))
                .collect(),
        )
    }

    /// In `*(float4 *)&tile[i]`, clang keeps the alignment of `tile`'s elements and forgets that of `float4`.
    /// This restores it, before the optimiser, in a copy of 8 or 16 bytes whose other side does not show a looser type.
    pub(super) fn restore<'l>(&self, line: &'l str, pointers: &Pointers<'l>) -> Cow<'l, str> {
        let sides = if line.contains("@llvm.memcpy") { accesses::of(line) } else { Vec::new() };
        let [Access { extent: Extent::Bytes(count), location, .. }, _] = sides[..] else {
            return line.into();
        };
        let bytes = count
            .rsplit(' ')
            .next()
            .and_then(|it| it.parse().ok())
            .filter(|it| [8, WIDEST].contains(it));
        // The headers' own copies have no lines.
        let Some(bytes) = bytes.filter(|_| !location.is_empty()) else { return line.into() };
        let is_cast = |side: &Access| {
            let root = pointers.root(side.pointer);
            !root.is_in_struct && ir::names(root.operand).any(|name| self.0.contains(name))
        };
        let is_local_array =
            |side: &Access| pointers.root(side.pointer).slot.is_some_and(|it| it.is_array());
        let mut line = Cow::from(line);
        if sides.iter().all(|side| side.alignment >= bytes || is_cast(side) || is_local_array(side))
        {
            for side in sides.iter().filter(|side| side.alignment < bytes && is_cast(side)) {
                let aligned = side.pointer.replacen(
                    &format!("align {}", side.alignment),
                    &format!("align {bytes}"),
                    1,
                );
                line = line.replacen(side.pointer, &aligned, 1).into();
            }
        }
        line
    }
}
