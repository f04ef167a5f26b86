//! What each instruction does.

use super::float::{self, canonical, single};
use super::{Cause, Executor, Pause, integer, special};
use crate::isa::{Kind, Op};
use crate::observer::Event;
use crate::row::Row;

const SIGN: u32 = 1 << 31;

impl Executor<'_> {
    /// Executes `op` for the active lanes, after `issued` others in this turn. On an error nothing has changed.
    #[inline(always)]
    pub(super) fn issue(&mut self, op: &Op, issued: u32) -> Result<(), Pause> {
        use Kind::*;
        let imm = op.imm;
        let mut kind = op.kind;
        if kind == Breakpoint {
            kind = self.meet_breakpoint()?;
        }
        match kind {
            Nop => self.advance(),
            Constant => self.complete(op, &Row::splat(imm)),
            Coordinate => self.complete(op, &self.coordinate(imm, issued)),

            AddI => self.unary(op, |a| a.wrapping_add(imm)),
            SltI => self.unary(op, |a| ((a as i32) < imm as i32).into()),
            SltuI => self.unary(op, |a| (a < imm).into()),
            XorI => self.unary(op, |a| a ^ imm),
            OrI => self.unary(op, |a| a | imm),
            AndI => self.unary(op, |a| a & imm),
            SllI => self.unary(op, |a| a.wrapping_shl(imm)),
            SrlI => self.unary(op, |a| a.wrapping_shr(imm)),
            SraI => self.unary(op, |a| (a as i32).wrapping_shr(imm) as u32),
            Add => self.binary(op, u32::wrapping_add),
            Sub => self.binary(op, u32::wrapping_sub),
            Sll => self.binary(op, u32::wrapping_shl),
            Slt => self.binary(op, |a, b| ((a as i32) < b as i32).into()),
            Sltu => self.binary(op, |a, b| (a < b).into()),
            Xor => self.binary(op, |a, b| a ^ b),
            Srl => self.binary(op, u32::wrapping_shr),
            Sra => self.binary(op, |a, b| (a as i32).wrapping_shr(b) as u32),
            Or => self.binary(op, |a, b| a | b),
            And => self.binary(op, |a, b| a & b),

            Mul => self.binary(op, u32::wrapping_mul),
            Mulh => self.binary(op, |a, b| integer::high_product(a as i32, b as i32)),
            Mulhsu => self.binary(op, |a, b| integer::high_product(a as i32, b)),
            Mulhu => self.binary(op, integer::high_product),
            Div => self.binary(op, integer::quotient::<true>),
            Divu => self.binary(op, integer::quotient::<false>),
            Rem => self.binary(op, integer::remainder::<true>),
            Remu => self.binary(op, integer::remainder::<false>),

            Beq => self.branch(op, |a, b| a == b),
            Bne => self.branch(op, |a, b| a != b),
            Blt => self.branch(op, |a, b| (a as i32) < b as i32),
            Bge => self.branch(op, |a, b| a as i32 >= b as i32),
            Bltu => self.branch(op, |a, b| a < b),
            Bgeu => self.branch(op, |a, b| a >= b),
            Jal => self.jump(op),
            Jalr => self.jump_indirectly(op)?,

            Lw => self.load::<4>(op, |word| word)?,
            Lh => self.load::<2>(op, |word| word as i16 as u32)?,
            Lhu => self.load::<2>(op, |word| word & 0xffff)?,
            Lb => self.load::<1>(op, |word| word as i8 as u32)?,
            Lbu => self.load::<1>(op, |word| word & 0xff)?,
            Sw => self.store::<4>(op)?,
            Sh => self.store::<2>(op)?,
            Sb => self.store::<1>(op)?,
            Atomic => self.atomic(op)?,
            Fence => {
                std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
                self.observer.event(self.block.slot, Event::Fence(self.lanes(self.active())));
                self.advance();
            }

            Fadd => self.binary(op, |a, b| canonical(single(a) + single(b))),
            Fsub => self.binary(op, |a, b| canonical(single(a) - single(b))),
            Fmul => self.binary(op, |a, b| canonical(single(a) * single(b))),
            Fdiv => self.binary(op, |a, b| canonical(single(a) / single(b))),
            Fsqrt => self.unary(op, |a| canonical(single(a).sqrt())),
            Fmin => self.binary(op, float::minimum),
            Fmax => self.binary(op, float::maximum),
            Fmadd => self.fused(op, 0, 0),
            Fmsub => self.fused(op, 0, SIGN),
            Fnmsub => self.fused(op, SIGN, 0),
            Fnmadd => self.fused(op, SIGN, SIGN),
            Fsgnj => self.binary(op, |a, b| a & !SIGN | b & SIGN),
            Fsgnjn => self.binary(op, |a, b| a & !SIGN | !b & SIGN),
            Fsgnjx => self.binary(op, |a, b| a ^ b & SIGN),
            Feq => self.binary(op, |a, b| (single(a) == single(b)).into()),
            Flt => self.binary(op, |a, b| (single(a) < single(b)).into()),
            Fle => self.binary(op, |a, b| (single(a) <= single(b)).into()),
            Fclass => self.complete(op, &float::classify(self.register(op.rs1))),
            FloatToInt | FloatToUnsigned => {
                self.complete(
                    op,
                    &float::to_integer(self.register(op.rs1), imm, kind == FloatToInt),
                );
            }
            IntToFloat if imm == float::NEAREST_EVEN => {
                self.unary(op, |a| (a as i32 as f32).to_bits())
            }
            UnsignedToFloat if imm == float::NEAREST_EVEN => {
                self.unary(op, |a| (a as f32).to_bits())
            }
            IntToFloat | UnsignedToFloat => {
                self.complete(
                    op,
                    &float::from_integer(self.register(op.rs1), imm, kind == IntToFloat),
                );
            }
            Special => {
                let (x, y) = (self.register(op.rs1), self.register(op.rs2));
                self.complete(op, &special::evaluate(imm, x, y, self.active()));
            }

            Exit => self.exit(),
            Barrier => self.barrier(op),
            WarpSync | Ballot | Match | Shuffle | ShuffleUp | ShuffleDown | ShuffleXor => {
                self.warp_operation(&Op { kind, ..*op });
            }
            Printf => self.printf(op)?,
            Assert => self.assert(op)?,
            Sleep => {
                self.advance();
                self.give_way();
            }
            Trap => return Err(self.fault(self.active(), Cause::Trap)),
            Illegal | Breakpoint => return Err(self.fault(self.active(), Cause::Illegal)),
        }
        Ok(())
    }

    /// Stops, or gives the kind of the instruction underneath.
    #[cold]
    fn meet_breakpoint(&mut self) -> Result<Kind, Pause> {
        let pc = self.warp.flow.active.pc;
        if self.observer.breakpoint(pc, self.lanes(self.active())) {
            return Err(Pause::Observer);
        }
        Ok(self.machine.code.kind_under_breakpoint(pc))
    }

    #[inline(always)]
    fn unary(&mut self, op: &Op, f: impl Fn(u32) -> u32) {
        self.complete(op, &self.register(op.rs1).map(f));
    }

    #[inline(always)]
    fn binary(&mut self, op: &Op, f: impl Fn(u32, u32) -> u32) {
        self.complete(op, &self.register(op.rs1).zip(self.register(op.rs2), f));
    }

    /// A multiply and add with one rounding. The masks flip the signs of the product and the addend.
    #[inline(always)]
    fn fused(&mut self, op: &Op, product: u32, addend: u32) {
        let (a, b, c) = (self.register(op.rs1), self.register(op.rs2), self.register(op.imm as u8));
        let result = Row::from_fn(
            #[inline(always)]
            |lane| {
                canonical(
                    single(a[lane] ^ product).mul_add(single(b[lane]), single(c[lane] ^ addend)),
                )
            },
        );
        self.complete(op, &result);
    }
}
