//! From an instruction word to an [`Op`].

use super::Kind::{self, *};
use super::{F0, Op, SINK, SPECIAL_FUNCTIONS, atomic, csr};

const EBREAK: u32 = 0x0010_0073;
/// `csrrw x0, cycle, x0`, which is what assemblers emit for `unimp` and clang for `__builtin_trap`.
const UNIMP: u32 = 0xc000_1073;
const NOP: u32 = 0x0000_0013;

/// Decodes the instruction at `pc`. Ranks are left at zero.
pub(super) fn decode(word: u32, pc: u32) -> Op {
    let word = Word(word);
    word.decode(pc).unwrap_or(word.op(Illegal, 0))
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
        Op { kind, rd, rs1, rs2, imm, rank: 0, loop_rank: 0 }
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

    fn decode(self, pc: u32) -> Option<Op> {
        let funct3 = self.funct3();
        let immediate = self.sign(12) | self.bits(20, 12);
        let store_offset = immediate & !31 | self.bits(7, 5);
        let upper = self.0 & !0xfff;
        Some(match self.bits(0, 7) {
            _ if self.0 == NOP => self.op(Nop, 0),
            _ if self.0 == EBREAK || self.0 == UNIMP => self.op(Trap, 0),
            0x37 => self.op(Constant, upper),
            0x17 => self.op(Constant, pc.wrapping_add(upper)),
            0x6f => {
                let low = self.bits(20, 1) << 11 | self.bits(21, 10) << 1;
                self.op(Jal, pc.wrapping_add(self.sign(20) | self.bits(12, 8) << 12 | low))
            }
            0x67 if funct3 == 0 => self.op(Jalr, immediate),
            0x63 => {
                let low = self.bits(25, 6) << 5 | self.bits(8, 4) << 1;
                let target = pc.wrapping_add(self.sign(12) | self.bits(7, 1) << 11 | low);
                self.op([Beq, Bne, Illegal, Illegal, Blt, Bge, Bltu, Bgeu][funct3], target)
            }
            0x03 => self.op(*[Lb, Lh, Lw, Illegal, Lbu, Lhu].get(funct3)?, immediate),
            0x23 => self.op(*[Sb, Sh, Sw].get(funct3)?, store_offset),
            0x13 => match (funct3, self.funct7()) {
                (1, 0) => self.op(SllI, self.rs2()),
                (5, 0) => self.op(SrlI, self.rs2()),
                (5, 0x20) => self.op(SraI, self.rs2()),
                _ => self
                    .op([AddI, Illegal, SltI, SltuI, XorI, Illegal, OrI, AndI][funct3], immediate),
            },
            0x33 => match (self.funct7(), funct3) {
                (0, _) => self.op([Add, Sll, Slt, Sltu, Xor, Srl, Or, And][funct3], 0),
                (1, _) => self.op([Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu][funct3], 0),
                (0x20, 0) => self.op(Sub, 0),
                (0x20, 5) => self.op(Sra, 0),
                _ => return None,
            },
            0x0f if funct3 == 0 => self.op(Fence, 0),
            0x2f if funct3 == 2 => self.standard_atomic()?,
            0x07 if funct3 == 2 => self.writing_float(self.op(Lw, immediate)),
            0x27 if funct3 == 2 => Op { rs2: self.rs2() as u8 + F0, ..self.op(Sw, store_offset) },
            0x43 | 0x47 | 0x4b | 0x4f if self.bits(25, 2) == 0 => {
                self.rounding()?;
                let kind = [Fmadd, Fmsub, Fnmsub, Fnmadd][self.bits(2, 2) as usize];
                self.on_floats(kind, self.bits(27, 5) + u32::from(F0))
            }
            0x53 => self.float()?,
            0x73 if funct3 & 3 != 0 => self.control_register()?,
            0x0b => self.simt()?,
            _ => return None,
        })
    }

    fn standard_atomic(self) -> Option<Op> {
        let operation = self.bits(27, 5);
        let known = match operation {
            atomic::LOAD_RESERVED => self.rs2() == 0,
            _ => operation <= atomic::COMPARE_AND_SWAP || operation.is_multiple_of(4),
        };
        known.then(|| self.op(Atomic, operation))
    }

    fn float(self) -> Option<Op> {
        let (funct3, rs2) = (self.funct3(), self.rs2() as usize);
        Some(match (self.funct7(), rs2, funct3) {
            (0x00 | 0x04 | 0x08 | 0x0c, ..) => self
                .on_floats([Fadd, Fsub, Fmul, Fdiv][self.bits(27, 2) as usize], self.rounding()?),
            (0x2c, 0, _) => self.on_floats(Fsqrt, self.rounding()?),
            (0x10, _, 0..3) => self.on_floats([Fsgnj, Fsgnjn, Fsgnjx][funct3], 0),
            (0x14, _, 0..2) => self.on_floats([Fmin, Fmax][funct3], 0),
            (0x50, _, 0..3) => self.reading_floats([Fle, Flt, Feq][funct3], 0),
            (0x60, 0..2, _) => {
                self.reading_floats([FloatToInt, FloatToUnsigned][rs2], self.rounding()?)
            }
            (0x68, 0..2, _) => {
                self.writing_float(self.op([IntToFloat, UnsignedToFloat][rs2], self.rounding()?))
            }
            (0x70, 0, 0..2) => self.reading_floats([AddI, Fclass][funct3], 0),
            (0x78, 0, 0) => self.writing_float(self.op(AddI, 0)),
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
            (0, index) => {
                let kinds = [Exit, Barrier, WarpSync, Ballot, Match, Printf, Assert, Sleep];
                self.op(*kinds.get(index)?, 0)
            }
            (1, index) => {
                self.op([Shuffle, ShuffleUp, ShuffleDown, ShuffleXor][index & 3], self.bits(27, 5))
            }
            (2, ..SPECIAL_FUNCTIONS) => self.on_floats(Special, funct7),
            (3, 0..3) => self.op(Atomic, atomic::FLOAT_ADD + funct7),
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
        fn any_word_decodes_to_registers_that_exist(word: u32, pc: u32) {
            let op = decode(word, pc);
            prop_assert!((1..=SINK).contains(&op.rd) && op.rs1 < SINK && op.rs2 < SINK);
            prop_assert_ne!(op.kind, Breakpoint);
            if word & 3 != 3 {
                prop_assert_eq!(op.kind, Illegal, "there are no compressed instructions");
            }
        }
    }
}
