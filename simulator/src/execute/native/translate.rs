//! Translating a page of instructions.

use std::mem::offset_of;
use std::ops::Range;

use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::assembler::{Assembler, Routine, emit};
use crate::isa::{Code, Op, Translation};
use crate::state::Warp;

pub(super) fn page(code: &Code, page: Range<usize>, is_whole: bool) -> Translation {
    let (mut assembler, ops) = (Assembler::new(code, page.clone(), is_whole), &code.ops()[page]);
    let entries = ops.iter().map(|op| assembler.instruction(op)).collect();
    if let Some(last) = ops.last() {
        let end = assembler.label_after(last);
        emit!(assembler; =>end);
        assembler.jump_far(last.pc + 4);
    }
    Translation { bytes: assembler.finish(Assembler::write_routine), entries }
}

impl<'a> Assembler<'a> {
    /// Returns where its code starts.
    fn instruction(&mut self, op: &'a Op) -> usize {
        let (start, label) =
            (self.out.offset().0, self.label_of(op.pc).expect("it is in the page"));
        let stop = self.aside(|this| {
            let stop = this.routine(Routine::Stop);
            emit!(this; mov eax, op.pc as i32; jmp =>stop);
        });
        emit!(self; =>label; sub r14d, 1; jb =>stop);
        if !self.is_whole {
            emit!(self; cmp DWORD [r12 + offset_of!(Warp, flow.limit) as i32], op.rank as i32; jbe =>stop);
        }
        let families =
            [Self::integer, Self::single, Self::wide, Self::double, Self::control, Self::access];
        if !families.into_iter().any(|translates| translates(self, op)) {
            let fallback = self.fallback(op);
            emit!(self; jmp =>fallback);
        }
        start
    }
}
