//! Which bits of an instruction's result are undefined, given those of its operands.
//!
//! Moves, masks, shifts, sums and comparisons of integers are exact. In a product an undefined bit spoils all above it.
//! Anywhere else it spoils everything.

use super::taint::Taint;
use crate::isa::{self, Conversion, Format, Kind, Op};

/// One lane's operand.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub(super) value: u64,
    pub(super) taint: Option<Taint>,
}

impl Operand {
    pub(super) fn defined(value: u64) -> Self {
        Self { value, taint: None }
    }

    fn bits(self) -> u64 {
        self.taint.map_or(0, |taint| taint.bits)
    }

    fn is_zero(self) -> bool {
        self.value | self.bits() == 0
    }

    /// The least and the most that it could be, once `flip` has made it unsigned.
    fn range(self, flip: u64) -> (u64, u64) {
        ((self.value ^ flip) & !self.bits(), (self.value ^ flip) | self.bits())
    }
}

pub(super) fn extend(word: u32) -> u64 {
    word as i32 as u64
}

/// The registers that arithmetic reads. `x0` fills the rest.
#[inline]
pub(super) fn sources(op: &Op) -> [u8; 3] {
    use Kind::*;
    match op.kind {
        Nop | Constant | UnsignedConstant | Coordinate | Jal | Fence | Exit | Sleep | Trap
        | Illegal => [0; 3],
        AddI | AddI64 | Fsqrt | Dsqrt | Fclass | Dclass | Convert => [op.rs1, 0, 0],
        FloatToInt | FloatToUnsigned | IntToFloat | UnsignedToFloat => [op.rs1, 0, 0],
        Fmadd | Fmsub | Fnmsub | Fnmadd | Dmadd | Dmsub | Dnmsub | Dnmadd => {
            [op.rs1, op.rs2, op.imm as u8]
        }
        Directed => {
            let isa::Directed { operation, rs3, .. } = isa::Directed::unpack(op.imm);
            sources(&Op { kind: operation, imm: rs3.into(), ..*op })
        }
        _ => [op.rs1, op.rs2, 0],
    }
}

/// Whether undefined bits could change the outcome of a comparison of integers.
pub(super) fn is_in_doubt(kind: Kind, a: Operand, b: Operand) -> bool {
    use Kind::*;
    if let Beq | Bne = kind {
        return (a.value ^ b.value) & !(a.bits() | b.bits()) == 0;
    }
    let flip = if let Blt | Bge | Slt | SltI = kind { 1 << 63 } else { 0 };
    let ((a_least, a_most), (b_least, b_most)) = (a.range(flip), b.range(flip));
    a_most >= b_least && a_least < b_most
}

/// Whether an instruction looks at only the low words of its operands.
fn reads_words(op: &Op) -> bool {
    use Kind::*;
    match op.kind {
        SltI | SltuI | XorI | OrI | AndI | Slt | Sltu | Xor | Or | And => false,
        Convert => {
            matches!(Conversion::unpack(op.imm).from, Format::I32 | Format::U32 | Format::Single)
        }
        Directed => !isa::Directed::unpack(op.imm).is_double,
        kind => kind < UnsignedConstant,
    }
}

pub(super) fn result(op: &Op, mut operands: [Operand; 3]) -> Option<Taint> {
    use Kind::*;
    let is_word = reads_words(op);
    for operand in operands.iter_mut().filter(|_| is_word) {
        operand.taint = operand.taint.and_then(|it| it.with_bits(extend(it.bits as u32)));
    }
    if (AddI..=SraI).contains(&op.kind) || (AddI64..=SraI64).contains(&op.kind) {
        operands[1] = Operand::defined(extend(op.imm));
    }
    let [a, b, c] = operands;
    let mut taint = a.taint.or(b.taint).or(c.taint)?;
    let (x, y, width) = (a.bits(), b.bits(), if is_word { 32 } else { 64 });
    let (by, sign) = (b.value as u32 % width, 1 << (width - 1));
    let ((a_least, a_most), (b_least, b_most)) = (a.range(0), b.range(0));
    let (bits, is_copy) = match op.kind {
        // With no carry it is a move, or an `or` that the compiler has spelt as a sum.
        AddI | AddI64 | Add | Add64 => {
            let carries = a_least.wrapping_add(b_least) ^ a_most.wrapping_add(b_most);
            (x | y | carries, a_most & b_most & u64::MAX >> (64 - width) == 0)
        }
        Sub | Sub64 => {
            (x | y | (a_least.wrapping_sub(b_most) ^ a_most.wrapping_sub(b_least)), b.is_zero())
        }
        Mul | Mul64 if a.is_zero() || b.is_zero() => return None,
        Mul | Mul64 => ((x | y) | (x | y).wrapping_neg(), false),
        And | AndI => ((x | y) & (a.value | x) & (b.value | y), true),
        Or | OrI => ((x | y) & (!a.value | x) & (!b.value | y), true),
        Xor | XorI => (x | y, false),
        Slt | Sltu | SltI | SltuI => (is_in_doubt(op.kind, a, b).into(), false),
        Sll | SllI | Sll64 | SllI64 if y == 0 => {
            taint.origin.shift = taint.origin.shift.wrapping_add(by as u8);
            (x << by, true)
        }
        Srl | SrlI | Srl64 | SrlI64 | Sra | SraI | Sra64 | SraI64 if y == 0 => {
            taint.origin.shift = taint.origin.shift.wrapping_sub(by as u8);
            let is_signed = matches!(op.kind, Sra | SraI | Sra64 | SraI64);
            (
                if is_signed {
                    (x as i64 >> by) as u64
                } else {
                    (x & u64::MAX >> (64 - width)) >> by
                },
                true,
            )
        }
        Fsgnj | Dsgnj => (x & !sign | y & sign, op.rs1 == op.rs2),
        Feq | Flt | Fle | Deq | Dlt | Dle => (1, false),
        _ => return Some(Taint { bits: u64::MAX, ..taint.computed() }),
    };
    let taint = if is_copy { taint } else { taint.computed() };
    taint.with_bits(if is_word { extend(bits as u32) } else { bits })
}
