//! Translating arithmetic on 64 bits. [`wide`](crate::execute::wide) says how registers hold such values.

use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::assembler::{
    Assembler, HIGH, LOW, Routine, SCRATCH, at, each, emit, high, low, wide_lanes,
};
use super::encodings::{
    VCVTDQ2PD, VCVTPD2PS, VCVTPS2PD, VFMADD213PD, VFMSUB213PD, VFNMADD213PD, VFNMSUB213PD, VSHUFPS,
};
use crate::isa::rounding::NEAREST_EVEN;
use crate::isa::{Conversion, Format, Kind, Op};
use crate::row::SIGN;

impl<'a> Assembler<'a> {
    pub(super) fn wide(&mut self, op: &'a Op) -> bool {
        use Kind::*;
        let (a, b, by) = (low(op.rs1), low(op.rs2), (op.imm % 32) as i8);
        match op.kind {
            AddI64 | Add64 => self.add(op),
            Sub64 => {
                self.need_narrow(op);
                self.read(HIGH, a);
                each!(self, k
                    ; vpsubd Ry(k), Ry(HIGH + k), [r12 + b + at(k)]
                    ; vpxor ymm8, Ry(HIGH + k), [r12 + b + at(k)]
                    ; vpxor ymm9, Ry(HIGH + k), Ry(k)
                    ; vpand Ry(HIGH + k), ymm8, ymm9
                );
                self.complete_unless(op, HIGH, SIGN);
            }
            Mul64 => {
                self.need_narrow(op);
                self.read(LOW, a);
                each!(self, k; vpmulld Ry(k), Ry(k), [r12 + b + at(k)]);
                self.high_product(HIGH, op, true);
                self.complete_wide(op);
            }
            SllI64 if op.imm >= 32 => {
                self.read(HIGH, a);
                each!(self, k; vpslld Ry(HIGH + k), Ry(HIGH + k), by; vpxor Ry(k), Ry(k), Ry(k));
                self.complete_double(op);
            }
            SllI64 => {
                self.need_narrow(op);
                self.read(HIGH, a);
                each!(self, k; vpslld Ry(k), Ry(HIGH + k), by);
                // Nothing is lost if the bits that leave, and the one that becomes the sign, are all zero.
                self.complete_unless(op, HIGH, !0 << (31 - by));
            }
            SrlI64 | SraI64 => {
                self.read_wide(op.rs1);
                for k in 0..4 {
                    let upper = HIGH + k;
                    emit!(self; vpsrld Ry(k), Ry(k), by; vpslld ymm8, Ry(upper), 32 - by; vpor Ry(k), Ry(k), ymm8);
                    match (op.kind, op.imm >= 32) {
                        (SrlI64, false) => emit!(self; vpsrld Ry(upper), Ry(upper), by),
                        (SrlI64, true) => {
                            emit!(self; vpsrld Ry(k), Ry(upper), by; vpxor Ry(upper), Ry(upper), Ry(upper))
                        }
                        (_, false) => emit!(self; vpsrad Ry(upper), Ry(upper), by),
                        (_, true) => {
                            emit!(self; vpsrad Ry(k), Ry(upper), by; vpsrad Ry(upper), Ry(upper), 31)
                        }
                    }
                }
                self.complete_wide(op);
            }
            _ => return false,
        }
        true
    }

    /// NaNs are left to the interpreter.
    pub(super) fn double(&mut self, op: &'a Op) -> bool {
        use Kind::*;
        let operands = match op.kind {
            Dadd | Dsub | Dmul | Ddiv => &[op.rs1, op.rs2][..],
            Dmadd | Dmsub | Dnmsub | Dnmadd => &[op.rs1, op.rs2, op.imm as u8],
            Dsgnj if op.rs1 == op.rs2 => {
                self.read_wide(op.rs1);
                self.complete_double(op);
                return true;
            }
            Convert => return self.convert(op),
            _ => return false,
        };
        let fallback = self.fallback(op);
        operands.iter().for_each(|&register| self.fill_high(register));
        emit!(self; vpxor ymm11, ymm11, ymm11);
        for k in 0..4 {
            // Lanes 0, 1, 4 and 5 of the chunk go to the one register, and the rest to the other.
            for (half, result) in [(0, LOW + k), (1, HIGH + k)] {
                for (&register, into) in operands.iter().zip([result, 8, 9]) {
                    emit!(self; vmovdqa Ry(into), [r12 + low(register) + at(k)]);
                    if half == 0 {
                        emit!(self; vpunpckldq Ry(into), Ry(into), [r12 + high(register) + at(k)]);
                    } else {
                        emit!(self; vpunpckhdq Ry(into), Ry(into), [r12 + high(register) + at(k)]);
                    }
                }
                match op.kind {
                    Dadd => emit!(self; vaddpd Ry(result), Ry(result), ymm8),
                    Dsub => emit!(self; vsubpd Ry(result), Ry(result), ymm8),
                    Dmul => emit!(self; vmulpd Ry(result), Ry(result), ymm8),
                    Ddiv => emit!(self; vdivpd Ry(result), Ry(result), ymm8),
                    Dmadd => self.on_registers(VFMADD213PD, [result, 8, 9], None),
                    Dmsub => self.on_registers(VFMSUB213PD, [result, 8, 9], None),
                    Dnmsub => self.on_registers(VFNMADD213PD, [result, 8, 9], None),
                    _ => self.on_registers(VFNMSUB213PD, [result, 8, 9], None),
                }
            }
            emit!(self; vcmpunordpd ymm8, Ry(LOW + k), Ry(HIGH + k); vpor ymm11, ymm11, ymm8);
            self.split_planes(k);
        }
        emit!(self; vptest ymm11, ymm11; jnz =>fallback);
        self.complete_double(op);
        true
    }

    fn convert(&mut self, op: &'a Op) -> bool {
        let (Conversion { from, to, rounding }, source) = (Conversion::unpack(op.imm), low(op.rs1));
        match (from, to) {
            (Format::Single | Format::I32, Format::Double) => {
                let (fallback, widen) =
                    (self.fallback(op), if from == Format::Single { VCVTPS2PD } else { VCVTDQ2PD });
                for k in 0..4 {
                    emit!(self; vmovdqa xmm8, [r12 + source + at(k)]; vmovdqa xmm9, [r12 + source + at(k) + 16]);
                    self.on_registers(widen, [LOW + k, 0, 8], None);
                    self.on_registers(widen, [HIGH + k, 0, 9], None);
                    emit!(self; vcmpunordpd ymm8, Ry(LOW + k), Ry(HIGH + k); vptest ymm8, ymm8; jnz =>fallback);
                    self.split_values(k);
                }
                self.complete_double(op);
            }
            (Format::Double, Format::Single) if rounding == NEAREST_EVEN => {
                self.read_wide(op.rs1);
                for k in 0..4 {
                    emit!(self; vpunpckldq ymm8, Ry(LOW + k), Ry(HIGH + k); vpunpckhdq ymm9, Ry(LOW + k), Ry(HIGH + k));
                    emit!(self; vperm2i128 ymm10, ymm8, ymm9, 0x20; vperm2i128 ymm11, ymm8, ymm9, 0x31);
                    self.on_registers(VCVTPD2PS, [8, 0, 10], None);
                    self.on_registers(VCVTPD2PS, [9, 0, 11], None);
                    emit!(self; vperm2i128 Ry(k), ymm8, ymm9, 0x20);
                }
                self.canonical();
                self.write(low(op.rd), LOW);
                self.mark_narrow(op.rd);
            }
            _ => return false,
        }
        true
    }

    /// Turns a chunk's two registers of 64-bit values into one of low words and one of high words, in each half.
    fn split_planes(&mut self, k: u8) {
        self.on_registers(VSHUFPS, [8, LOW + k, HIGH + k], Some(0b10_00_10_00));
        self.on_registers(VSHUFPS, [HIGH + k, LOW + k, HIGH + k], Some(0b11_01_11_01));
        emit!(self; vmovdqa Ry(LOW + k), ymm8);
    }

    /// Turns a chunk's first four values of 64 bits, and its last four, into its low words and its high words.
    pub(super) fn split_values(&mut self, k: u8) {
        self.split_planes(k);
        emit!(self; vpermq Ry(LOW + k), Ry(LOW + k), 0xd8u8 as i8; vpermq Ry(HIGH + k), Ry(HIGH + k), 0xd8u8 as i8);
    }

    fn add(&mut self, op: &'a Op) {
        let wide = self.aside(|this| this.add_to_stack_pointer(op));
        self.if_wide(op, wide);
        if op.kind == Kind::AddI64 && op.imm == 0 {
            self.read(LOW, low(op.rs1));
            return self.complete(op);
        }
        self.sum(op);
        // The sum overflows if its sign is neither operand's.
        each!(self, k
            ; vpxor ymm8, Ry(k), [r12 + low(op.rs1) + at(k)]
            ; vpxor Ry(HIGH + k), Ry(HIGH + k), Ry(k)
            ; vpand Ry(HIGH + k), Ry(HIGH + k), ymm8
        );
        self.complete_unless(op, HIGH, SIGN);
    }

    /// The low words of the sum, and those of the second operand.
    fn sum(&mut self, op: &Op) {
        if op.kind == Kind::AddI64 {
            self.splat(HIGH, op.imm);
            self.copy_first_chunk(HIGH);
        } else {
            self.read(HIGH, low(op.rs2));
        }
        each!(self, k; vpaddd Ry(k), Ry(HIGH + k), [r12 + low(op.rs1) + at(k)]);
    }

    /// Pointers into the stack are the common wide values. Their low words have the top bit set, and if that bit is still
    /// set when a narrow value has been added, the high words stay as they are.
    fn add_to_stack_pointer(&mut self, op: &'a Op) {
        let (fallback, next) = (self.fallback(op), self.label_after(op));
        let orders = [(op.rs1, op.rs2), (op.rs2, op.rs1)];
        self.sum(op);
        for &(pointer, other) in &orders[..if op.kind == Kind::AddI64 { 1 } else { 2 }] {
            emit!(self
                ; mov eax, [r12 + wide_lanes(pointer)]
                ; not eax
                ; or eax, [r12 + wide_lanes(other)]
                ; test eax, r15d
                ; jnz >otherwise
                ; vpcmpeqd ymm8, ymm8, ymm8
            );
            each!(self, k; vpand Ry(HIGH + k), Ry(k), [r12 + low(pointer) + at(k)]; vpxor Ry(HIGH + k), Ry(HIGH + k), ymm8);
            self.union(HIGH);
            emit!(self; vtestps ymm8, ymm8; jnz =>fallback);
            self.read(HIGH, high(pointer));
            self.complete_double(op);
            emit!(self; jmp =>next; otherwise:);
        }
        emit!(self; jmp =>fallback);
    }

    /// Completes with a narrow result, unless some active lane of the row `overflow` has any of `bits`.
    fn complete_unless(&mut self, op: &'a Op, overflow: u8, bits: u32) {
        let (fallback, bits) = (self.fallback(op), self.constant(&[bits; 8]));
        self.union(overflow);
        emit!(self; vptest ymm8, [=>bits]; jnz =>fallback);
        self.complete(op);
    }

    /// Makes a register's stored high words right in the active lanes. Nothing reads them where it is narrow.
    fn fill_high(&mut self, register: u8) {
        let fill = self.routine(Routine::FillHigh);
        emit!(self
            ; mov eax, [r12 + wide_lanes(register)]
            ; andn eax, eax, r15d
            ; jz >filled
            ; lea rsi, [r12 + low(register)]
            ; call =>fill
            ; filled:
        );
    }

    /// Reads all 64 bits of a register, in the active lanes.
    pub(super) fn read_wide(&mut self, register: u8) {
        self.read(LOW, low(register));
        each!(self, k; vpsrad Ry(HIGH + k), Ry(k), 31);
        emit!(self; test [r12 + wide_lanes(register)], r15d; jz >narrow);
        self.fill_high(register);
        self.read(HIGH, high(register));
        emit!(self; narrow:);
    }

    /// For a result that is seldom narrow.
    pub(super) fn complete_double(&mut self, op: &Op) {
        self.write(low(op.rd), LOW);
        self.write(high(op.rd), HIGH);
        emit!(self; or [r12 + wide_lanes(op.rd)], r15d);
    }

    /// Keeps the high words only if some active lane needs them.
    pub(super) fn complete_wide(&mut self, op: &'a Op) {
        let wide = self.aside(|this| {
            this.complete_double(op);
            let next = this.label_after(op);
            emit!(this; jmp =>next);
        });
        each!(self, k; vpsrad Ry(SCRATCH + k), Ry(k), 31; vpxor Ry(SCRATCH + k), Ry(SCRATCH + k), Ry(HIGH + k));
        self.union(SCRATCH);
        emit!(self; vptest ymm8, ymm8; jnz =>wide);
        self.write(low(op.rd), LOW);
        self.mark_narrow(op.rd);
    }
}
