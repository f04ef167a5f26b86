//! The code that a page's instructions share.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::assembler::{Assembler, LOW, MASK, Routine, TO_HIGH, at, each, emit};
use super::frame::{Frame, Return};
use crate::execute::float::CANONICAL_NAN;
use crate::row::Row;
use crate::state::Warp;

impl Assembler<'_> {
    /// Returns to the caller of the translated code, with the pc that is in `eax`.
    pub(super) fn leave(&mut self, reason: Return) {
        emit!(self; mov [r12 + offset_of!(Warp, flow.active.pc) as i32], eax; mov eax, reason as i32; ret);
    }

    pub(super) fn write_routine(&mut self, routine: Routine) {
        match routine {
            Routine::Stop => {
                emit!(self; add r14d, 1);
                self.leave(Return::Before);
            }
            Routine::Leave => self.leave(Return::Before),
            // It takes the instruction's index in `esi`, and sets the zero flag if the caller must return.
            Routine::Interpret => {
                emit!(self
                    ; vzeroupper
                    ; mov rdi, r13
                    ; mov edx, r14d
                    ; call QWORD [r13 + offset_of!(Frame, interpret) as i32]
                    ; test al, al
                    ; mov eax, Return::Interpreted as i32
                );
                if !self.is_whole {
                    each!(self, k; vmovdqa Ry(MASK + k), [r13 + offset_of!(Frame, mask) as i32 + at(k)]);
                }
                emit!(self; ret);
            }
            // It makes each NaN among the low words the one that RISC-V gives.
            Routine::Canonical => {
                self.splat(9, CANONICAL_NAN);
                each!(self, k; vcmpunordps ymm8, Ry(LOW + k), Ry(LOW + k); vblendvps Ry(LOW + k), Ry(LOW + k), ymm9, ymm8);
                emit!(self; ret);
            }
            // It writes the high words of the lanes `eax` of the register at `rsi`, in which they are signs.
            Routine::FillHigh => {
                let bits = self.constant(&Row::from_fn(|lane| 1 << lane).0);
                emit!(self; vmovd xmm8, eax; vpbroadcastd ymm8, xmm8; lea rax, [=>bits]);
                each!(self, k
                    ; vpand ymm9, ymm8, [rax + at(k)]
                    ; vpcmpeqd ymm9, ymm9, [rax + at(k)]
                    ; vmovdqa ymm10, [rsi + at(k)]
                    ; vpsrad ymm10, ymm10, 31
                    ; vmovdqa ymm11, [rsi + TO_HIGH + at(k)]
                    ; vblendvps ymm11, ymm11, ymm10, ymm9
                    ; vmovdqa [rsi + TO_HIGH + at(k)], ymm11
                );
                emit!(self; ret);
            }
            Routine::Access(operation, size) => self.write_access(operation, size),
        }
    }
}
