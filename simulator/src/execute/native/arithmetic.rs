//! Translating arithmetic on 32 bits.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::assembler::{Assembler, HIGH, LOW, Routine, at, each, emit, low};
use super::encodings::VPBLENDD;
use super::frame::Frame;
use crate::isa::{Kind, Op, csr, rounding};
use crate::row::{Row, SIGN};

impl<'a> Assembler<'a> {
    /// Says whether `op` is of this family, as the other families' functions do.
    pub(super) fn integer(&mut self, op: &'a Op) -> bool {
        use Kind::*;
        let (a, b, shift) = (low(op.rs1), low(op.rs2), (op.imm % 32) as i8);
        macro_rules! binary {
            ($name:ident) => {{
                self.read(LOW, a);
                each!(self, k; $name Ry(k), Ry(k), [r12 + b + at(k)]);
            }};
        }
        macro_rules! with_immediate {
            ($name:ident) => {{
                self.splat(HIGH, op.imm);
                each!(self, k; $name Ry(k), Ry(HIGH), [r12 + a + at(k)]);
            }};
        }
        macro_rules! shift_by_immediate {
            ($name:ident) => {{
                self.read(LOW, a);
                each!(self, k; $name Ry(k), Ry(k), shift);
            }};
        }
        macro_rules! shift_by_register {
            ($name:ident) => {{
                self.read(LOW, a);
                self.splat(8, 31);
                each!(self, k; vpand ymm9, ymm8, [r12 + b + at(k)]; $name Ry(k), Ry(k), ymm9);
            }};
        }
        // On RV64 these look at high words too, unless a mask clears them.
        if matches!(op.kind, SltI | SltuI | XorI | OrI | Slt | Sltu | Xor | Or | And)
            || (op.kind == AndI && op.imm & SIGN != 0)
        {
            self.need_narrow(op);
        }
        match op.kind {
            Nop => return true,
            Constant => self.constant_result(op.imm),
            Unwritten => self.constant_result(0),
            Coordinate if op.imm != csr::CLOCK => self.coordinate(op.imm),
            AddI => with_immediate!(vpaddd),
            XorI => with_immediate!(vpxor),
            OrI => with_immediate!(vpor),
            AndI => with_immediate!(vpand),
            SllI => shift_by_immediate!(vpslld),
            SrlI => shift_by_immediate!(vpsrld),
            SraI => shift_by_immediate!(vpsrad),
            Add => binary!(vpaddd),
            Sub => binary!(vpsubd),
            Xor => binary!(vpxor),
            Or => binary!(vpor),
            And => binary!(vpand),
            Mul => binary!(vpmulld),
            Sll => shift_by_register!(vpsllvd),
            Srl => shift_by_register!(vpsrlvd),
            Sra => shift_by_register!(vpsravd),
            SltI => {
                with_immediate!(vpcmpgtd);
                self.ones_for_true();
            }
            Slt => {
                self.less(op);
                self.ones_for_true();
            }
            SltuI => {
                with_immediate!(vpmaxud);
                each!(self, k; vpcmpeqd Ry(k), Ry(k), [r12 + a + at(k)]);
                self.ones_for_false();
            }
            Sltu => {
                self.at_least_unsigned(op);
                self.ones_for_false();
            }
            Mulh => self.high_product(LOW, op, true),
            Mulhu => self.high_product(LOW, op, false),
            _ => return false,
        }
        self.complete(op);
        true
    }

    pub(super) fn single(&mut self, op: &'a Op) -> bool {
        use Kind::*;
        let (a, b) = (low(op.rs1), low(op.rs2));
        macro_rules! binary {
            ($name:ident, $then:ident) => {{
                self.read(LOW, a);
                each!(self, k; $name Ry(k), Ry(k), [r12 + b + at(k)]);
                self.$then();
            }};
        }
        macro_rules! fused {
            ($name:ident) => {{
                self.read(LOW, low(op.imm as u8));
                self.read(HIGH, a);
                each!(self, k; $name Ry(k), Ry(HIGH + k), [r12 + b + at(k)]);
                self.canonical();
            }};
        }
        match op.kind {
            Fadd => binary!(vaddps, canonical),
            Fsub => binary!(vsubps, canonical),
            Fmul => binary!(vmulps, canonical),
            Fdiv => binary!(vdivps, canonical),
            Feq => binary!(vcmpeqps, ones_for_true),
            Flt => binary!(vcmpltps, ones_for_true),
            Fle => binary!(vcmpleps, ones_for_true),
            Fmadd => fused!(vfmadd231ps),
            Fmsub => fused!(vfmsub231ps),
            Fnmsub => fused!(vfnmadd231ps),
            Fnmadd => fused!(vfnmsub231ps),
            Fsqrt => {
                each!(self, k; vsqrtps Ry(k), [r12 + a + at(k)]);
                self.canonical();
            }
            Fsgnj if a == b => self.read(LOW, a),
            Fsgnj | Fsgnjn | Fsgnjx => {
                self.read(LOW, a);
                self.splat(8, SIGN);
                for k in 0..4 {
                    // The sign is flipped where this has it set.
                    match op.kind {
                        Fsgnj => {
                            emit!(self; vpxor ymm9, Ry(k), [r12 + b + at(k)]; vpand ymm9, ymm9, ymm8)
                        }
                        Fsgnjn => {
                            emit!(self; vpxor ymm9, Ry(k), [r12 + b + at(k)]; vpandn ymm9, ymm9, ymm8)
                        }
                        _ => emit!(self; vpand ymm9, ymm8, [r12 + b + at(k)]),
                    }
                    emit!(self; vpxor Ry(k), Ry(k), ymm9);
                }
            }
            IntToFloat if op.imm == rounding::NEAREST_EVEN => {
                each!(self, k; vcvtdq2ps Ry(k), [r12 + a + at(k)])
            }
            FloatToInt if op.imm == rounding::TOWARDS_ZERO => {
                // The host gives the least integer for whatever is out of range.
                let fallback = self.fallback(op);
                self.splat(8, SIGN);
                each!(self, k; vcvttps2dq Ry(k), [r12 + a + at(k)]; vpcmpeqd Ry(HIGH + k), Ry(k), ymm8);
                self.union(HIGH);
                emit!(self; vptest ymm8, ymm8; jnz =>fallback);
            }
            _ => return false,
        }
        self.complete(op);
        true
    }

    pub(super) fn constant_result(&mut self, word: u32) {
        self.splat(LOW, word);
        self.copy_first_chunk(LOW);
    }

    pub(super) fn copy_first_chunk(&mut self, row: u8) {
        emit!(self; vmovdqa Ry(row + 1), Ry(row); vmovdqa Ry(row + 2), Ry(row); vmovdqa Ry(row + 3), Ry(row));
    }

    fn coordinate(&mut self, number: u32) {
        match number {
            csr::THREAD_IDX..csr::BLOCK_IDX => {
                let axis = (number - csr::THREAD_IDX) as i32 * size_of::<Row>() as i32;
                emit!(self; mov rax, [r13 + offset_of!(Frame, thread_indices) as i32]);
                each!(self, k; vmovdqa Ry(k), [rax + axis + at(k)]);
            }
            csr::BLOCK_IDX..csr::LANE => {
                let place =
                    offset_of!(Frame, coordinates) as i32 + 4 * (number - csr::BLOCK_IDX) as i32;
                each!(self, k; vpbroadcastd Ry(k), DWORD [r13 + place]);
            }
            csr::LANE => {
                let lanes = self.constant(&Row::from_fn(|lane| lane as u32).0);
                emit!(self; lea rax, [=>lanes]);
                each!(self, k; vmovdqa Ry(k), [rax + at(k)]);
            }
            _ => {
                emit!(self; vmovd xmm0, r15d; vpbroadcastd ymm0, xmm0);
                self.copy_first_chunk(LOW);
            }
        }
    }

    /// All ones where the first operand is the lesser.
    pub(super) fn less(&mut self, op: &Op) {
        self.read(LOW, low(op.rs2));
        each!(self, k; vpcmpgtd Ry(k), Ry(k), [r12 + low(op.rs1) + at(k)]);
    }

    /// All ones where the first operand is not the lesser.
    pub(super) fn at_least_unsigned(&mut self, op: &Op) {
        self.read(LOW, low(op.rs1));
        each!(self, k; vpmaxud ymm8, Ry(k), [r12 + low(op.rs2) + at(k)]; vpcmpeqd Ry(k), Ry(k), ymm8);
    }

    fn ones_for_true(&mut self) {
        each!(self, k; vpsrld Ry(k), Ry(k), 31);
    }

    fn ones_for_false(&mut self) {
        self.splat(8, 1);
        each!(self, k; vpaddd Ry(k), Ry(k), ymm8);
    }

    /// The high words of the products of the operands' low words.
    pub(super) fn high_product(&mut self, into: u8, op: &Op, is_signed: bool) {
        const ODD_WORDS: i8 = 0b11_11_01_01_u8 as i8;
        for k in 0..4 {
            emit!(self
                ; vmovdqa ymm8, [r12 + low(op.rs1) + at(k)]
                ; vmovdqa ymm9, [r12 + low(op.rs2) + at(k)]
                ; vpshufd ymm10, ymm8, ODD_WORDS
                ; vpshufd ymm11, ymm9, ODD_WORDS
            );
            if is_signed {
                emit!(self; vpmuldq ymm8, ymm8, ymm9; vpmuldq ymm10, ymm10, ymm11);
            } else {
                emit!(self; vpmuludq ymm8, ymm8, ymm9; vpmuludq ymm10, ymm10, ymm11);
            }
            emit!(self; vpshufd ymm8, ymm8, ODD_WORDS);
            self.on_registers(VPBLENDD, [into + k, 8, 10], Some(0xaa));
        }
    }

    pub(super) fn canonical(&mut self) {
        let back = self.out.new_dynamic_label();
        let has_nan = self.aside(move |this| {
            let canonical = this.routine(Routine::Canonical);
            emit!(this; call =>canonical; jmp =>back);
        });
        emit!(self
            ; vcmpunordps ymm8, ymm0, ymm1
            ; vcmpunordps ymm9, ymm2, ymm3
            ; vorps ymm8, ymm8, ymm9
            ; vtestps ymm8, ymm8
            ; jnz =>has_nan
            ; =>back
        );
    }
}
