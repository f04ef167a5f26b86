//! A page of host code as it is written, and the pieces that many instructions are made of.

use std::mem::offset_of;
use std::ops::Range;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};

use crate::isa::{Code, Op};
use crate::observer::Operation;
use crate::row::Row;
use crate::state::Warp;

/// Appends instructions.
macro_rules! emit {
    ($assembler:ident; $($code:tt)*) => { dynasmrt::dynasm!($assembler.out; .arch x64; $($code)*) };
}
pub(super) use emit;

/// Appends instructions for each of a row's four chunks.
macro_rules! each {
    ($assembler:ident, $chunk:ident; $($code:tt)*) => {
        for $chunk in 0..4u8 {
            dynasmrt::dynasm!($assembler.out; .arch x64; $($code)*);
        }
    };
}
pub(super) use each;

/// The first of the four vector registers that hold each thing.
pub(super) const LOW: u8 = 0;
pub(super) const HIGH: u8 = 4;
pub(super) const SCRATCH: u8 = 8;
pub(super) const MASK: u8 = 12;

/// Where a chunk is in a row.
pub(super) fn at(chunk: u8) -> i32 {
    32 * i32::from(chunk)
}

/// Where a register's low words are in a [`Warp`].
pub(super) fn low(register: u8) -> i32 {
    (offset_of!(Warp, registers) + size_of::<Row>() * usize::from(register)) as i32
}

/// How far after its low words a register's high words are.
pub(super) const TO_HIGH: i32 =
    offset_of!(Warp, high_words) as i32 - offset_of!(Warp, registers) as i32;

pub(super) fn high(register: u8) -> i32 {
    low(register) + TO_HIGH
}

pub(super) fn wide_lanes(register: u8) -> i32 {
    (offset_of!(Warp, wide_lanes) + 4 * usize::from(register)) as i32
}

/// Code that a page's instructions share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Routine {
    /// Returns before the instruction whose pc is in `eax`, which has been taken from the budget.
    Stop,
    /// Returns before the instruction whose pc is in `eax`.
    Leave,
    Interpret,
    Canonical,
    FillHigh,
    Access(Operation, u32),
}

type Deferred<'a> = Box<dyn FnOnce(&mut Assembler<'a>) + 'a>;

pub(super) struct Assembler<'a> {
    pub(super) out: VecAssembler<X64Relocation>,
    pub(super) code: &'a Code,
    /// Whether all 32 lanes are active.
    pub(super) is_whole: bool,
    page: Range<usize>,
    /// A label for each of the page's instructions, and one for its end.
    labels: Vec<DynamicLabel>,
    /// The last instruction that has needed the interpreter, and the code that calls it.
    fallback: Option<(u32, DynamicLabel)>,
    deferred: Vec<Deferred<'a>>,
    routines: Vec<(Routine, DynamicLabel)>,
    /// How many of them have been handed out to be written.
    written: usize,
    constants: Vec<(Vec<u32>, DynamicLabel)>,
}

impl<'a> Assembler<'a> {
    pub(super) fn new(code: &'a Code, page: Range<usize>, is_whole: bool) -> Self {
        let mut out = VecAssembler::new(0);
        let labels = (0..=page.len()).map(|_| out.new_dynamic_label()).collect();
        let (deferred, routines, constants) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            out,
            code,
            is_whole,
            page,
            labels,
            fallback: None,
            deferred,
            routines,
            written: 0,
            constants,
        }
    }

    /// The label of the instruction at `pc`, if it is in this page or just after it.
    pub(super) fn label_of(&self, pc: u32) -> Option<DynamicLabel> {
        self.labels.get(self.code.index(pc).checked_sub(self.page.start)?).copied()
    }

    pub(super) fn label_after(&self, op: &Op) -> DynamicLabel {
        self.labels[self.code.index(op.pc) + 1 - self.page.start]
    }

    /// Puts code that seldom runs after the page's instructions.
    pub(super) fn aside(&mut self, write: impl FnOnce(&mut Self) + 'a) -> DynamicLabel {
        let label = self.out.new_dynamic_label();
        self.deferred.push(Box::new(move |this| {
            emit!(this; =>label);
            write(this);
        }));
        label
    }

    /// Code that has the interpreter issue `op`, and goes on from there.
    pub(super) fn fallback(&mut self, op: &'a Op) -> DynamicLabel {
        let known = self.fallback.filter(|&(pc, _)| pc == op.pc).map(|(_, label)| label);
        let label = known.unwrap_or_else(|| {
            self.aside(|this| {
                let (interpret, next) = (this.routine(Routine::Interpret), this.label_after(op));
                emit!(this; mov esi, this.code.index(op.pc) as i32; call =>interpret; jnz =>next; ret);
            })
        });
        self.fallback = Some((op.pc, label));
        label
    }

    pub(super) fn routine(&mut self, routine: Routine) -> DynamicLabel {
        label_for(routine, &mut self.routines, &mut self.out)
    }

    pub(super) fn constant(&mut self, words: &[u32]) -> DynamicLabel {
        label_for(words.to_vec(), &mut self.constants, &mut self.out)
    }

    /// Appends what has been put aside, the routines that `write` makes, and the constants.
    pub(super) fn finish(mut self, write: impl Fn(&mut Self, Routine)) -> Vec<u8> {
        while let Some(deferred) = self.deferred.pop() {
            deferred(&mut self);
        }
        while let Some(&(routine, label)) = self.routines.get(self.written) {
            self.written += 1;
            emit!(self; .align 16; =>label);
            write(&mut self, routine);
        }
        for (words, label) in std::mem::take(&mut self.constants) {
            self.out.align(32.min(4 * words.len()), 0);
            emit!(self; =>label);
            words.into_iter().for_each(|word| self.out.push_u32(word));
        }
        self.out.finalize().expect("every label is defined")
    }

    /// Fills one vector register with a word.
    pub(super) fn splat(&mut self, into: u8, word: u32) {
        let word = self.constant(&[word]);
        emit!(self; vpbroadcastd Ry(into), DWORD [=>word]);
    }

    /// Reads the row at `place` in the warp.
    pub(super) fn read(&mut self, into: u8, place: i32) {
        each!(self, k; vmovdqa Ry(into + k), [r12 + place + at(k)]);
    }

    /// Writes the active lanes of the row at `place` from the host's register `base`.
    pub(super) fn write_at(&mut self, base: u8, place: i32, from: u8) {
        if self.is_whole {
            each!(self, k; vmovdqa [Rq(base) + place + at(k)], Ry(from + k));
        } else {
            for (k, mask) in (0..4).zip(MASK..) {
                emit!(self
                    ; vmovdqa ymm8, [Rq(base) + place + at(k)]
                    ; vblendvps ymm8, ymm8, Ry(from + k), Ry(mask)
                    ; vmovdqa [Rq(base) + place + at(k)], ymm8
                );
            }
        }
    }

    /// Writes the active lanes of the row at `place` in the warp.
    pub(super) fn write(&mut self, place: i32, from: u8) {
        self.write_at(12, place, from);
    }

    /// Writes a result of 32 bits, which RV64 sign-extends.
    pub(super) fn complete(&mut self, op: &Op) {
        self.write(low(op.rd), LOW);
        if self.code.is_64_bit {
            self.mark_narrow(op.rd);
        }
    }

    pub(super) fn mark_narrow(&mut self, register: u8) {
        let place = wide_lanes(register);
        if self.is_whole {
            emit!(self; mov DWORD [r12 + place], 0);
        } else {
            emit!(self; andn eax, r15d, [r12 + place]; mov [r12 + place], eax);
        }
    }

    /// Leaves in the first scratch register each bit that some active lane of a row has.
    pub(super) fn union(&mut self, mut row: u8) {
        if !self.is_whole {
            each!(self, k; vpand Ry(SCRATCH + k), Ry(row + k), Ry(MASK + k));
            row = SCRATCH;
        }
        emit!(self; vpor ymm8, Ry(row), Ry(row + 1); vpor ymm9, Ry(row + 2), Ry(row + 3); vpor ymm8, ymm8, ymm9);
    }

    /// Jumps if an operand has more than 32 bits in some active lane.
    pub(super) fn if_wide(&mut self, op: &Op, label: DynamicLabel) {
        for register in [op.rs1, op.rs2].into_iter().filter(|&register| register != 0) {
            emit!(self; test [r12 + wide_lanes(register)], r15d; jnz =>label);
        }
    }

    /// Leaves `op` to the interpreter if an operand has more than 32 bits.
    pub(super) fn need_narrow(&mut self, op: &'a Op) {
        if self.code.is_64_bit {
            let fallback = self.fallback(op);
            self.if_wide(op, fallback);
        }
    }
}

fn label_for<T: PartialEq>(
    thing: T,
    known: &mut Vec<(T, DynamicLabel)>,
    out: &mut VecAssembler<X64Relocation>,
) -> DynamicLabel {
    let position = known.iter().position(|(other, _)| *other == thing).unwrap_or_else(|| {
        known.push((thing, out.new_dynamic_label()));
        known.len() - 1
    });
    known[position].1
}
