//! The undefined bits of one warp's registers and stacks. Defined values cost one test of a mask.

use std::ops::Range;

use foldhash::HashMap;

use super::taint::{Taint, Word};
use crate::LaneMask;
use crate::isa::SINK;
use crate::limits::STACK_BYTES;

pub(super) struct Registers {
    tainted: [LaneMask; SINK as usize + 1],
    /// By register and lane. An entry counts only while the mask has its lane.
    taints: HashMap<(u8, u8), Taint>,
}

impl Registers {
    pub(super) fn new() -> Self {
        Self { tainted: [LaneMask::NONE; _], taints: HashMap::default() }
    }

    #[inline]
    pub(super) fn tainted(&self, register: u8) -> LaneMask {
        self.tainted[usize::from(register)]
    }

    pub(super) fn get(&self, register: u8, lane: usize) -> Option<Taint> {
        self.tainted(register).contains(lane as u32).then(|| self.taints[&(register, lane as u8)])
    }

    #[inline]
    pub(super) fn define(&mut self, register: u8, lanes: LaneMask) {
        self.tainted[usize::from(register)] &= !lanes;
    }

    pub(super) fn set(&mut self, register: u8, lane: usize, taint: Taint) {
        self.tainted[usize::from(register)] |= LaneMask::only(lane as u32);
        self.taints.insert((register, lane as u8), taint);
    }
}

/// One word of each lane's stack.
#[derive(Clone, Copy, Default)]
struct StackRow {
    /// For each byte, the lanes in which it has an undefined bit.
    undefined: [LaneMask; 4],
    /// The lanes whose undefined bits were stored here, and have a [`Word`] that says which they are.
    stored: LaneMask,
}

/// Addresses are offsets in a lane's window.
pub(super) struct Stack {
    /// What a new frame holds.
    blank: StackRow,
    /// From the top down.
    rows: Vec<StackRow>,
    words: HashMap<(usize, u8), Word>,
}

fn depth(offset: u32) -> usize {
    (!offset % STACK_BYTES / 4) as usize
}

fn bytes(offset: u32, size: u32) -> Range<usize> {
    let first = offset as usize % 4;
    first..4.min(first + size as usize)
}

impl Stack {
    /// The launch has written the first `arguments` words.
    pub(super) fn new(is_unwritten: bool, arguments: usize) -> Self {
        let undefined = [if is_unwritten { LaneMask::ALL } else { LaneMask::NONE }; 4];
        let blank = StackRow { undefined, stored: LaneMask::NONE };
        Self { blank, rows: vec![StackRow::default(); arguments], words: HashMap::default() }
    }

    fn row(&self, offset: u32) -> &StackRow {
        self.rows.get(depth(offset)).unwrap_or(&self.blank)
    }

    fn row_mut(&mut self, offset: u32) -> &mut StackRow {
        self.rows.resize(self.rows.len().max(depth(offset) + 1), self.blank);
        &mut self.rows[depth(offset)]
    }

    /// The lanes make a frame of these offsets.
    pub(super) fn push(&mut self, frame: Range<u32>, lanes: LaneMask) {
        let is_unwritten = !self.blank.undefined[0].is_empty();
        let rows = self.rows.iter_mut().take(depth(frame.start) + 1).skip(depth(frame.end) + 1);
        for StackRow { undefined, stored } in rows {
            *undefined = undefined.map(|all| if is_unwritten { all | lanes } else { all & !lanes });
            *stored &= !lanes;
        }
    }

    /// The lanes that would read an undefined bit there.
    pub(super) fn undefined(&self, offset: u32, size: u32) -> LaneMask {
        let of = |offset| self.row(offset).undefined[bytes(offset, size)].iter().copied();
        of(offset).chain(of(offset | 4).filter(|_| size == 8)).fold(LaneMask::NONE, |a, b| a | b)
    }

    pub(super) fn define(&mut self, offset: u32, size: u32, lanes: LaneMask) {
        self.row_mut(offset).undefined[bytes(offset, size)]
            .iter_mut()
            .for_each(|all| *all &= !lanes);
        if size == 8 {
            self.define(offset | 4, 4, lanes);
        }
    }

    pub(super) fn word(&self, offset: u32, lane: usize) -> Word {
        let row = self.row(offset);
        let bits =
            u32::from_le_bytes(row.undefined.map(|all| 0xff * u8::from(all.contains(lane as u32))));
        let stored = self
            .words
            .get(&(depth(offset), lane as u8))
            .filter(|_| row.stored.contains(lane as u32));
        stored.map_or(Word { bits, origin: None }, |word| Word { bits: word.bits & bits, ..*word })
    }

    pub(super) fn set(&mut self, offset: u32, lane: usize, field: u32, new: Word) {
        let old = self.word(offset, lane);
        let word =
            Word { bits: old.bits & !field | new.bits & field, origin: new.origin.or(old.origin) };
        self.words.insert((depth(offset), lane as u8), word);
        let (row, only) = (self.row_mut(offset), LaneMask::only(lane as u32));
        row.stored |= only;
        for (all, byte) in row.undefined.iter_mut().zip(word.bits.to_le_bytes()) {
            *all = if byte == 0 { *all & !only } else { *all | only };
        }
    }
}
