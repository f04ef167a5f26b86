//! From an instruction word to an [`Op`].

use super::Kind::{self, *};
use super::{Conversion, F0, Format, Op, SINK, SPECIAL_FUNCTIONS, atomic, csr, rounding};

const EBREAK: u32 = 0x0010_0073;
/// `csrrw x0, cycle, x0`, which is what assemblers emit for `unimp` and clang for `__builtin_trap`.
const UNIMP: u32 = 0xc000_1073;
const NOP: u32 = 0x0000_0013;

/// Decodes the instruction at `pc`. Ranks are left at zero.
pub(super) fn decode(word: u32, pc: u32, is_64_bit: bool) -> Op {
    let word = Word(word);
    let op = if is_64_bit { word.decode_rv64(pc) } else { word.decode(pc) };
    Op { pc, ..op.unwrap_or(word.op(Illegal, 0)) }
}

#[derive(Clone, Copy)]
struct Word(u32);

impl Word {
    fn bits(self, lowest: u32, count: u32) -> u32 {
        self.0 >> lowest & ((1 << count) - 1)
    }

    /// The sign bit, copied into every position from `lowest` up.
    fn sign(self, lowest: u32) -> u32 {
        ((self.0 as i32 >> 31) as u32) << lowest
    }

    fn funct3(self) -> usize {
        self.bits(12, 3) as usize
    }

    fn funct7(self) -> u32 {
        self.bits(25, 7)
    }

    fn rs2(self) -> u32 {
        self.bits(20, 5)
    }

    /// An instruction on integer registers.
    fn op(self, kind: Kind, imm: u32) -> Op {
        let rd = Some(self.bits(7, 5) as u8).filter(|&rd| rd != 0).unwrap_or(SINK);
        let (rs1, rs2) = (self.bits(15, 5) as u8, self.rs2() as u8);
        Op { kind, rd, rs1, rs2, imm, pc: 0, rank: 0, loop_rank: 0 }
    }

    /// An instruction whose `rs2` field is part of its immediate.
    fn with_immediate(self, kind: Kind, imm: u32) -> Op {
        Op { rs2: 0, ..self.op(kind, imm) }
    }

    /// An instruction whose `rd` field is part of its immediate.
    fn without_result(self, kind: Kind, imm: u32) -> Op {
        Op { rd: SINK, ..self.op(kind, imm) }
    }

    fn immediate(self) -> u32 {
        self.sign(12) | self.bits(20, 12)
    }

    fn store(self, kind: Kind) -> Op {
        self.without_result(kind, self.immediate() & !31 | self.bits(7, 5))
    }

    fn reading_floats(self, kind: Kind, imm: u32) -> Op {
        let op = self.op(kind, imm);
        Op { rs1: op.rs1 + F0, rs2: op.rs2 + F0, ..op }
    }

    fn writing_float(self, op: Op) -> Op {
        Op { rd: self.bits(7, 5) as u8 + F0, ..op }
    }

    fn on_floats(self, kind: Kind, imm: u32) -> Op {
        self.writing_float(self.reading_floats(kind, imm))
    }

    /// The static rounding mode. The dynamic one is always nearest-even.
    fn rounding(self) -> Option<u32> {
        match self.bits(12, 3) {
            5 | 6 => None,
            7 => Some(0),
            mode => Some(mode),
        }
    }

    /// What RV64 adds to RV32, or widens. Its instructions on words are RV32's plain ones under another opcode.
    fn decode_rv64(self, pc: u32) -> Option<Op> {
        let (funct3, immediate, shift) = (self.funct3(), self.immediate(), self.bits(20, 6));
        let on_words = || Self(self.0 & !8).decode(pc);
        Some(match (self.bits(0, 7), funct3) {
            _ if self.0 == NOP => self.op(Nop, 0),
            (0x17, _) if (pc as i32).checked_add((self.0 & !0xfff) as i32).is_none() => {
                Op { kind: UnsignedConstant, ..self.decode(pc)? }
            }
            (0x03, 3) => self.with_immediate(Ld, immediate),
            (0x03, 6) => self.with_immediate(Lwu, immediate),
            (0x23, 3) => self.store(Sd),
            (0x13, 0) if self.bits(15, 5) == 0 => self.with_immediate(Constant, immediate),
            (0x13, 0) => self.with_immediate(AddI64, immediate),
            (0x13, 1 | 5) => match (funct3, self.bits(26, 6)) {
                (1, 0) => self.with_immediate(SllI64, shift),
                (5, 0) => self.with_immediate(SrlI64, shift),
                (5, 0x10) => self.with_immediate(SraI64, shift),
                _ => return None,
            },
            (0x33, _) => {
                let kind = match (self.funct7(), funct3) {
                    (0, _) => [Add64, Sll64, Slt, Sltu, Xor, Srl64, Or, And][funct3],
                    (1, _) => {
                        [Mul64, Mulh64, Mulhsu64, Mulhu64, Div64, Divu64, Rem64, Remu64][funct3]
                    }
                    (0x20, 0) => Sub64,
                    (0x20, 5) => Sra64,
                    _ => return None,
                };
                self.op(kind, 0)
            }
            (0x1b, 0 | 1 | 5) => on_words()?,
            (0x3b, _) => on_words().filter(|op| {
                matches!(op.kind, Add | Sub | Sll | Srl | Sra | Mul | Div | Divu | Rem | Remu)
            })?,
            (0x2f, 3) => self.op(Atomic64, self.standard_atomic()?),
            (0x53, _) => match (self.funct7(), self.rs2(), funct3) {
                (0x60 | 0x61 | 0x68 | 0x69, 2 | 3, _) => self.integer_conversion()?,
                (0x71, 0, 0) => self.reading_floats(AddI64, 0),
                (0x79, 0, 0) => self.writing_float(self.op(AddI64, 0)),
                _ => self.float()?,
            },
            _ => self.decode(pc)?,
        })
    }

    fn decode(self, pc: u32) -> Option<Op> {
        let (funct3, immediate, upper) = (self.funct3(), self.immediate(), self.0 & !0xfff);
        let without_sources = |kind, imm| Op { rs1: 0, ..self.with_immediate(kind, imm) };
        Some(match self.bits(0, 7) {
            _ if self.0 == NOP => self.op(Nop, 0),
            _ if self.0 == EBREAK || self.0 == UNIMP => self.op(Trap, 0),
            0x37 => without_sources(Constant, upper),
            0x17 => without_sources(Constant, pc.wrapping_add(upper)),
            0x6f => {
                let low = self.bits(20, 1) << 11 | self.bits(21, 10) << 1;
                without_sources(Jal, pc.wrapping_add(self.sign(20) | self.bits(12, 8) << 12 | low))
            }
            0x67 if funct3 == 0 => self.with_immediate(Jalr, immediate),
            0x63 => {
                let low = self.bits(25, 6) << 5 | self.bits(8, 4) << 1;
                let target = pc.wrapping_add(self.sign(12) | self.bits(7, 1) << 11 | low);
                self.without_result(
                    [Beq, Bne, Illegal, Illegal, Blt, Bge, Bltu, Bgeu][funct3],
                    target,
                )
            }
            0x03 => self.with_immediate(*[Lb, Lh, Lw, Illegal, Lbu, Lhu].get(funct3)?, immediate),
            0x23 => self.store(*[Sb, Sh, Sw].get(funct3)?),
            0x13 => match (funct3, self.funct7()) {
                (1, 0) => self.with_immediate(SllI, self.rs2()),
                (5, 0) => self.with_immediate(SrlI, self.rs2()),
                (5, 0x20) => self.with_immediate(SraI, self.rs2()),
                _ => {
                    let kinds = [AddI, Illegal, SltI, SltuI, XorI, Illegal, OrI, AndI];
                    self.with_immediate(kinds[funct3], immediate)
                }
            },
            0x33 => match (self.funct7(), funct3) {
                (0, _) => self.op([Add, Sll, Slt, Sltu, Xor, Srl, Or, And][funct3], 0),
                (1, _) => self.op([Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu][funct3], 0),
                (0x20, 0) => self.op(Sub, 0),
                (0x20, 5) => self.op(Sra, 0),
                _ => return None,
            },
            0x0f if funct3 == 0 => self.without_result(Fence, 0),
            0x2f if funct3 == 2 => self.op(Atomic, self.standard_atomic()?),
            0x2f if funct3 == 1 && self.bits(27, 5) == atomic::COMPARE_AND_SWAP => {
                self.op(Atomic16, atomic::COMPARE_AND_SWAP)
            }
            0x07 if funct3 & !1 == 2 => {
                self.writing_float(self.with_immediate([Lw, Ld][funct3 & 1], immediate))
            }
            0x27 if funct3 & !1 == 2 => {
                Op { rs2: self.rs2() as u8 + F0, ..self.store([Sw, Sd][funct3 & 1]) }
            }
            0x43 | 0x47 | 0x4b | 0x4f => self.arithmetic(5 + self.bits(2, 2) as usize)?,
            0x53 => self.float()?,
            0x73 if funct3 & 3 != 0 => Op { rs2: 0, ..self.control_register()? },
            0x0b => self.simt()?,
            _ => return None,
        })
    }

    fn standard_atomic(self) -> Option<u32> {
        let operation = self.bits(27, 5);
        let known = match operation {
            atomic::LOAD_RESERVED => self.rs2() == 0,
            _ => operation <= atomic::COMPARE_AND_SWAP || operation.is_multiple_of(4),
        };
        known.then_some(operation)
    }

    /// The one of two things that goes with the instruction's precision, single or double.
    fn by_precision<T>(self, single: T, double: T) -> Option<T> {
        [single, double].into_iter().nth(self.bits(25, 2) as usize)
    }

    /// An operation that rounds, by its position in `Directed::OPERATIONS`.
    fn arithmetic(self, operation: usize) -> Option<Op> {
        let doubles = [Dadd, Dsub, Dmul, Ddiv, Dsqrt, Dmadd, Dmsub, Dnmsub, Dnmadd];
        let kind = self.by_precision(super::Directed::OPERATIONS, doubles)?[operation];
        let rs3 = self.bits(27, 5) as u8 + F0;
        Some(match self.rounding()? {
            rounding::NEAREST_EVEN => self.on_floats(kind, rs3.into()),
            mode => {
                let is_double = self.by_precision(false, true)?;
                self.on_floats(Directed, super::Directed::pack(operation, is_double, mode, rs3))
            }
        })
    }

    fn conversion(self, from: Format, to: Format) -> Option<u32> {
        Some(Conversion { from, to, rounding: self.rounding()? }.pack())
    }

    fn integer_conversion(self) -> Option<Op> {
        let integer = Format::ALL[self.rs2() as usize];
        let float = self.by_precision(Format::Single, Format::Double)?;
        Some(if self.bits(27, 5) == 0x18 {
            self.reading_floats(Convert, self.conversion(float, integer)?)
        } else {
            self.writing_float(self.op(Convert, self.conversion(integer, float)?))
        })
    }

    fn float(self) -> Option<Op> {
        let (funct3, rs2) = (self.funct3(), self.rs2() as usize);
        let is_double = self.by_precision(false, true)?;
        let choose = |single: &[Kind], double: &[Kind]| {
            self.by_precision(single, double)?.get(funct3).copied()
        };
        Some(match (self.bits(27, 5), rs2, is_double) {
            (operation @ 0..4, ..) => self.arithmetic(operation as usize)?,
            (0x0b, 0, _) => self.arithmetic(4)?,
            (0x04, ..) => {
                self.on_floats(choose(&[Fsgnj, Fsgnjn, Fsgnjx], &[Dsgnj, Dsgnjn, Dsgnjx])?, 0)
            }
            (0x05, ..) => self.on_floats(choose(&[Fmin, Fmax], &[Dmin, Dmax])?, 0),
            (0x14, ..) => self.reading_floats(choose(&[Fle, Flt, Feq], &[Dle, Dlt, Deq])?, 0),
            (0x08, 1, false) => {
                self.on_floats(Convert, self.conversion(Format::Double, Format::Single)?)
            }
            (0x08, 0, true) => {
                self.on_floats(Convert, self.conversion(Format::Single, Format::Double)?)
            }
            (0x18 | 0x1a, 0..2, true) => self.integer_conversion()?,
            (0x18, 0..2, false) => {
                self.reading_floats([FloatToInt, FloatToUnsigned][rs2], self.rounding()?)
            }
            (0x1a, 0..2, false) => {
                self.writing_float(self.op([IntToFloat, UnsignedToFloat][rs2], self.rounding()?))
            }
            (0x1c, 0, _) => self.reading_floats(choose(&[AddI, Fclass], &[Illegal, Dclass])?, 0),
            (0x1e, 0, false) if funct3 == 0 => self.writing_float(self.op(AddI, 0)),
            _ => return None,
        })
    }

    fn control_register(self) -> Option<Op> {
        let number = self.bits(20, 12);
        let only_reads = self.funct3() & 2 != 0 && self.bits(15, 5) == 0;
        match number {
            // fflags, frm and fcsr read as zero and ignore writes.
            1..=3 => Some(self.op(Constant, 0)),
            csr::THREAD_IDX..=csr::CLOCK if only_reads && number & 3 != 3 => {
                Some(self.op(Coordinate, number))
            }
            _ => None,
        }
    }

    fn simt(self) -> Option<Op> {
        let funct7 = self.funct7();
        Some(match (self.funct3(), funct7 as usize) {
            (0, 9) => self.op(Unwritten, 0),
            (0, index) => {
                let kinds =
                    [Exit, Barrier, WarpSync, Ballot, Match, Printf, Assert, Sleep, PackedPrintf];
                self.op(*kinds.get(index)?, 0)
            }
            (1, index) => {
                self.op([Shuffle, ShuffleUp, ShuffleDown, ShuffleXor][index & 3], self.bits(27, 5))
            }
            (2, ..SPECIAL_FUNCTIONS) => self.on_floats(Special, funct7),
            (3, 0..3) => self.op(Atomic, atomic::FLOAT_ADD + funct7),
            (4, ..SPECIAL_FUNCTIONS) => self.on_floats(SpecialDouble, funct7),
            (5, 0 | 1 | 4 | 5 | 8 | 12 | 16 | 20 | 24 | 28 | 32) => {
                Op { rs1: self.bits(15, 5) as u8, ..self.on_floats(Atomic64, funct7) }
            }
            (6, 2..10) => self.without_result(CheckAlignment, funct7),
            (7, _) => self.without_result(CheckBounds, funct7),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 50_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_word_decodes_to_registers_that_exist(word: u32, pc: u32, is_64_bit: bool) {
            let op = decode(word, pc, is_64_bit);
            prop_assert!((1..=SINK).contains(&op.rd) && op.rs1 < SINK && op.rs2 < SINK);
            prop_assert_ne!(op.kind, Breakpoint);
            if word & 3 != 3 {
                prop_assert_eq!(op.kind, Illegal, "there are no compressed instructions");
            }
        }
    }
}
