//! Translating branches, calls and barriers, for lanes that stay together.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::assembler::{Assembler, HIGH, LOW, MASK, Routine, at, each, emit, low};
use super::encodings::VPMOVMSKB;
use super::frame::{Frame, Return};
use crate::isa::{Kind, Op, RA, SINK};
use crate::state::Warp;

const DEPTH: i32 = offset_of!(Warp, flow.active.depth) as i32;

impl<'a> Assembler<'a> {
    pub(super) fn control(&mut self, op: &'a Op) -> bool {
        use Kind::*;
        match op.kind {
            Beq | Bne | Blt | Bge | Bltu | Bgeu => self.branch(op),
            Jal if op.rd == SINK => self.go_to(op, op.imm),
            Jal => {
                self.link(op);
                self.jump(op.imm);
            }
            Jalr => self.jump_indirectly(op),
            Barrier => {
                emit!(self; mov eax, op.pc as i32);
                self.leave(Return::Barrier);
            }
            _ => return false,
        }
        true
    }

    /// Leaves in `eax` a bit for each lane of a row that has all ones. They are not in the lanes' order.
    fn condense(&mut self, row: u8) {
        emit!(self
            ; vpackssdw ymm8, Ry(row), Ry(row + 1)
            ; vpackssdw ymm9, Ry(row + 2), Ry(row + 3)
            ; vpacksswb ymm8, ymm8, ymm9
        );
        self.on_registers(VPMOVMSKB, [0, 0, 8], None);
    }

    fn branch(&mut self, op: &'a Op) {
        use Kind::*;
        let fallback = self.fallback(op);
        self.need_narrow(op);
        match op.kind {
            Blt | Bge => self.less(op),
            Bltu | Bgeu => self.at_least_unsigned(op),
            _ => {
                self.read(LOW, low(op.rs1));
                each!(self, k; vpcmpeqd Ry(k), Ry(k), [r12 + low(op.rs2) + at(k)]);
            }
        }
        if !self.is_whole {
            self.condense(MASK);
            emit!(self; mov ecx, eax);
        }
        self.condense(LOW);
        if let Bne | Bge | Bltu = op.kind {
            emit!(self; not eax);
        }
        if self.is_whole {
            emit!(self; cmp eax, -1);
        } else {
            emit!(self; and eax, ecx; cmp eax, ecx);
        }
        let taken = match self.label_of(op.imm) {
            Some(target) if self.is_whole => target,
            _ => self.aside(|this| this.go_to(op, op.imm)),
        };
        emit!(self; je =>taken; test eax, eax; jnz =>fallback);
        self.unless_others_go_first(op, op.pc + 4);
    }

    /// Lanes that finish an iteration may have to wait for those that are still in it.
    fn unless_others_go_first(&mut self, op: &'a Op, pc: u32) {
        if !self.is_whole {
            let (fallback, rank) = (self.fallback(op), self.code.rank_after(op.rank, pc));
            emit!(self; cmp DWORD [r12 + offset_of!(Warp, flow.limit) as i32], rank as i32; jbe =>fallback);
        }
    }

    /// Moves the lanes within their function.
    fn go_to(&mut self, op: &'a Op, pc: u32) {
        self.unless_others_go_first(op, pc);
        self.jump(pc);
    }

    fn jump(&mut self, pc: u32) {
        match self.label_of(pc) {
            Some(label) => emit!(self; jmp =>label),
            None => self.jump_far(pc),
        }
    }

    /// Goes to an instruction in another page, or to an address that has none.
    pub(super) fn jump_far(&mut self, pc: u32) {
        emit!(self; mov eax, pc as i32);
        if self.code.op(pc).is_none() {
            return self.leave(Return::Before);
        }
        emit!(self; mov ecx, self.code.index(pc) as i32);
        self.jump_to_entry();
    }

    /// Goes to the instruction whose pc is in `eax`, and whose index is in `ecx`.
    fn jump_to_entry(&mut self) {
        let leave = self.routine(Routine::Leave);
        emit!(self
            ; mov rdx, [r13 + offset_of!(Frame, entries) as i32]
            ; mov rdx, [rdx + rcx * 8]
            ; test rdx, rdx
            ; jz =>leave
            ; jmp rdx
        );
    }

    /// Writes the return address, and changes the depth. With no lanes parked, that cannot change which lanes run.
    fn link(&mut self, op: &'a Op) {
        if !self.is_whole {
            let fallback = self.fallback(op);
            emit!(self; cmp BYTE [r13 + offset_of!(Frame, has_parked) as i32], 0; jne =>fallback);
        }
        if op.rd != SINK {
            self.constant_result(op.pc + 4);
            self.complete(op);
        }
        if op.rd == RA {
            emit!(self; add DWORD [r12 + DEPTH], 1; sbb DWORD [r12 + DEPTH], 0);
        } else if is_return(op) {
            emit!(self; sub DWORD [r12 + DEPTH], 1; adc DWORD [r12 + DEPTH], 0);
        }
    }

    fn jump_indirectly(&mut self, op: &'a Op) {
        let (fallback, bases) = (self.fallback(op), low(op.rs1));
        self.need_narrow(op);
        emit!(self; tzcnt ecx, r15d; mov edx, [r12 + rcx * 4 + bases]; vpbroadcastd ymm8, DWORD [r12 + rcx * 4 + bases]);
        each!(self, k; vpxor Ry(HIGH + k), ymm8, [r12 + bases + at(k)]);
        self.union(HIGH);
        emit!(self; vptest ymm8, ymm8; jnz =>fallback; add edx, op.imm as i32; and edx, -2);
        if is_return(op) {
            emit!(self; mov eax, edx; or eax, [r12 + DEPTH]; jnz >goes_on; mov eax, op.pc as i32);
            self.leave(Return::Exit);
            emit!(self; goes_on:);
        }
        let ops = self.code.ops();
        emit!(self; mov ecx, edx; sub ecx, ops[0].pc as i32; ror ecx, 2; cmp ecx, ops.len() as i32; jae =>fallback);
        self.link(op);
        emit!(self; mov eax, edx);
        self.jump_to_entry();
    }
}

fn is_return(op: &Op) -> bool {
    op.kind == Kind::Jalr && op.rd == SINK && op.rs1 == RA
}
