//! What each instruction does.

use super::float::{self, canonical, single};
use super::printf::Layout;
use super::vectors::Vectors;
use super::{Cause, Executor, Pause, double, integer, outlined, special};
use crate::isa::{Kind, Op};
use crate::observer::Event;
use crate::row::{Row, SIGN};

impl<V: Vectors> Executor<'_, V> {
    /// Executes `op` for the active lanes, after `issued` others in this turn. On an error nothing has changed.
    #[inline(always)]
    pub(super) fn issue<const RV64: bool>(&mut self, op: &Op, issued: u32) -> Result<(), Pause> {
        let mut kind = op.kind;
        if kind == Kind::Breakpoint {
            kind = self.meet_breakpoint()?;
        }
        if RV64 && self.touches_wide_register(op) {
            return outlined!(self, op, |this| this.issue_wide(kind, op, issued));
        }
        self.execute(kind, op, issued)
    }

    #[inline(always)]
    fn issue_wide(&mut self, kind: Kind, op: &Op, issued: u32) -> Result<(), Pause> {
        let active = self.active();
        if !self.meet_wide_operand(kind, op)? {
            self.execute(kind, op, issued)?;
            if kind < Kind::UnsignedConstant {
                self.warp.wide_lanes[usize::from(op.rd)] &= !active;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn execute(&mut self, kind: Kind, op: &Op, issued: u32) -> Result<(), Pause> {
        use Kind::*;
        match kind {
            Nop => self.advance(),
            Constant => self.immediate(op, |_, imm| imm),
            Coordinate => {
                outlined!(self, op, |this| this.complete(op, &this.coordinate(op.imm, issued)))
            }

            AddI => self.immediate(op, |a, imm| a.wrapping_add(imm)),
            SltI => self.immediate(op, |a, imm| ((a as i32) < imm as i32).into()),
            SltuI => self.immediate(op, |a, imm| (a < imm).into()),
            XorI => self.immediate(op, |a, imm| a ^ imm),
            OrI => self.immediate(op, |a, imm| a | imm),
            AndI => self.immediate(op, |a, imm| a & imm),
            SllI => self.immediate(op, |a, imm| a.wrapping_shl(imm)),
            SrlI => self.immediate(op, |a, imm| a.wrapping_shr(imm)),
            SraI => self.immediate(op, |a, imm| (a as i32).wrapping_shr(imm) as u32),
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

            Beq => outlined!(self, op, |this| this.branch(op, |a, b| a == b)),
            Bne => outlined!(self, op, |this| this.branch(op, |a, b| a != b)),
            Blt => outlined!(self, op, |this| this.branch(op, |a, b| (a as i32) < b as i32)),
            Bge => outlined!(self, op, |this| this.branch(op, |a, b| a as i32 >= b as i32)),
            Bltu => outlined!(self, op, |this| this.branch(op, |a, b| a < b)),
            Bgeu => outlined!(self, op, |this| this.branch(op, |a, b| a >= b)),
            Jal => outlined!(self, op, |this| this.jump(op)),
            Jalr => outlined!(self, op, |this| this.jump_indirectly(op))?,

            Lw => outlined!(self, op, |this| this.load::<4>(op, |word| word))?,
            Lh => outlined!(self, op, |this| this.load::<2>(op, |word| word as i16 as u32))?,
            Lhu => outlined!(self, op, |this| this.load::<2>(op, |word| word & 0xffff))?,
            Lb => outlined!(self, op, |this| this.load::<1>(op, |word| word as i8 as u32))?,
            Lbu => outlined!(self, op, |this| this.load::<1>(op, |word| word & 0xff))?,
            Sw => outlined!(self, op, |this| this.store::<4>(op))?,
            Sh => outlined!(self, op, |this| this.store::<2>(op))?,
            Sb => outlined!(self, op, |this| this.store::<1>(op))?,
            Atomic => self.atomic::<4>(op)?,
            Atomic16 => self.atomic::<2>(op)?,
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
            Fmadd => outlined!(self, op, |this| this.fused(op, 0, 0)),
            Fmsub => outlined!(self, op, |this| this.fused(op, 0, SIGN)),
            Fnmsub => outlined!(self, op, |this| this.fused(op, SIGN, 0)),
            Fnmadd => outlined!(self, op, |this| this.fused(op, SIGN, SIGN)),
            Fsgnj => self.binary(op, |a, b| a & !SIGN | b & SIGN),
            Fsgnjn => self.binary(op, |a, b| a & !SIGN | !b & SIGN),
            Fsgnjx => self.binary(op, |a, b| a ^ b & SIGN),
            Feq => self.binary(op, |a, b| (single(a) == single(b)).into()),
            Flt => self.binary(op, |a, b| (single(a) < single(b)).into()),
            Fle => self.binary(op, |a, b| (single(a) <= single(b)).into()),
            Fclass => self.convert(op, |row, _| float::classify(row)),
            FloatToInt => self.convert(op, float::to_integer::<true>),
            FloatToUnsigned => self.convert(op, float::to_integer::<false>),
            IntToFloat => self.convert(op, float::from_integer::<true>),
            UnsignedToFloat => self.convert(op, float::from_integer::<false>),
            Special => outlined!(self, op, |this| {
                let (x, y) = (this.register(op.rs1), this.register(op.rs2));
                this.complete(op, &special::evaluate(op.imm, x, y, this.active()));
            }),

            Exit => self.exit(),
            Barrier => {
                self.warp.flow.wait_at_barrier(op);
                self.warp.flow.select();
            }
            WarpSync | Ballot | Match | Shuffle | ShuffleUp | ShuffleDown | ShuffleXor => {
                let op = &Op { kind, ..*op };
                outlined!(self, op, |this| this.warp_operation(op));
            }
            Printf => self.printf(op, Layout::Tagged)?,
            PackedPrintf => self.printf(op, Layout::Packed)?,
            Assert => outlined!(self, op, |this| this.assert(op))?,
            Unwritten => self.immediate(op, |_, _| 0),
            CheckAlignment => outlined!(self, op, |this| this.check_alignment(op))?,
            CheckBounds => self.check_bounds(op)?,
            Sleep => {
                self.advance();
                self.give_way();
            }
            Trap => return Err(self.fault(self.active(), Cause::Trap)),
            Illegal | Breakpoint => return Err(self.fault(self.active(), Cause::Illegal)),

            UnsignedConstant => self.wide_unary(op, |_, imm| imm.into()),
            AddI64 => outlined!(self, op, |this| this.add_immediate(op)),
            SllI64 => outlined!(self, op, |this| this.shift_left(op)),
            SrlI64 => outlined!(self, op, |this| this.shift_right::<false>(op)),
            SraI64 => outlined!(self, op, |this| this.shift_right::<true>(op)),
            Add64 => outlined!(self, op, |this| this.add(op)),
            Sub64 => outlined!(self, op, |this| this.subtract(op)),
            Sll64 => self.wide_binary(op, |a, b| a.wrapping_shl(b as u32)),
            Srl64 => self.wide_binary(op, |a, b| a.wrapping_shr(b as u32)),
            Sra64 => self.wide_binary(op, |a, b| (a as i64).wrapping_shr(b as u32) as u64),
            Mul64 => outlined!(self, op, |this| this.multiply(op)),
            Mulh64 => self.wide_binary(op, |a, b| integer::wide_high_product(a as i64, b as i64)),
            Mulhsu64 => self.wide_binary(op, |a, b| integer::wide_high_product(a as i64, b)),
            Mulhu64 => self.wide_binary(op, integer::wide_high_product),
            Div64 => self.divide(op, integer::quotient::<true>, integer::wide_quotient::<true>),
            Divu64 => self.divide(op, integer::quotient::<true>, integer::wide_quotient::<false>),
            Rem64 => self.divide(op, integer::remainder::<true>, integer::wide_remainder::<true>),
            Remu64 => self.divide(op, integer::remainder::<true>, integer::wide_remainder::<false>),

            Lwu => outlined!(self, op, |this| this.load_unsigned_word(op))?,
            Ld => outlined!(self, op, |this| this.load_double_word(op))?,
            Sd => outlined!(self, op, |this| this.store_double_word(op))?,
            Atomic64 => self.atomic::<8>(op)?,

            Dadd => self.on_doubles(op, |a, b| a + b),
            Dsub => self.on_doubles(op, |a, b| a - b),
            Dmul => self.on_doubles(op, |a, b| a * b),
            Ddiv => self.on_doubles(op, |a, b| a / b),
            Dsqrt => self.on_doubles(op, |a, _| a.sqrt()),
            Dmin => self.on_doubles(op, double::minimum),
            Dmax => self.on_doubles(op, double::maximum),
            Dmadd => self.fuse_doubles(op, |a, b, c| a.mul_add(b, c)),
            Dmsub => self.fuse_doubles(op, |a, b, c| a.mul_add(b, -c)),
            Dnmsub => self.fuse_doubles(op, |a, b, c| (-a).mul_add(b, c)),
            Dnmadd => self.fuse_doubles(op, |a, b, c| (-a).mul_add(b, -c)),
            Dsgnj => self.on_high_words(op, |a, b| a & !SIGN | b & SIGN),
            Dsgnjn => self.on_high_words(op, |a, b| a & !SIGN | !b & SIGN),
            Dsgnjx => self.on_high_words(op, |a, b| a ^ b & SIGN),
            Deq => self.test_doubles(op, |a, b| (a == b).into()),
            Dlt => self.test_doubles(op, |a, b| (a < b).into()),
            Dle => self.test_doubles(op, |a, b| (a <= b).into()),
            Dclass => self.test_doubles(op, |a, _| double::classify(a)),
            SpecialDouble => outlined!(self, op, |this| {
                let (x, y) = (this.wide(op.rs1), this.wide(op.rs2));
                this.complete_double(op, &special::evaluate_double(op.imm, &x, &y, this.active()));
            }),
            Convert => outlined!(self, op, |this| this.convert_wide(op)),
            Directed => self.directed(op),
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
        self.immediate(op, move |a, _| f(a));
    }

    #[inline(always)]
    fn immediate(&mut self, op: &Op, f: impl Fn(u32, u32) -> u32) {
        outlined!(self, op, |this| this.complete(op, &this.register(op.rs1).map(|a| f(a, op.imm))));
    }

    /// `f` is given the rounding mode.
    #[inline(always)]
    fn convert(&mut self, op: &Op, f: impl Fn(&Row, u32) -> Row) {
        outlined!(self, op, |this| this.complete(op, &f(this.register(op.rs1), op.imm)));
    }

    #[inline(always)]
    fn binary(&mut self, op: &Op, f: impl Fn(u32, u32) -> u32) {
        outlined!(self, op, |this| this
            .complete(op, &this.register(op.rs1).zip(this.register(op.rs2), f)));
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
