//! A decoded instruction, and the numbers in it.

/// Registers are numbered in one file: `x0` to `x31`, `f0` to `f31`, then [`SINK`].
pub(crate) const F0: u8 = 32;
/// Where writes to `x0` go, so that no instruction tests for it.
pub(crate) const SINK: u8 = 64;
pub(crate) const RA: u8 = 1;
pub(crate) const SP: u8 = 2;
pub(crate) const TP: u8 = 4;
pub(crate) const A0: u8 = 10;

/// Numbers the kinds far apart, so that a `match` on one compiles to a tree of comparisons and not to a table of jumps.
///
/// Many virtual machines predict no indirect jump whose target varies, as a defence against Spectre. One then costs
/// about 10 ns, which is several times the rest of an instruction. The tree costs 1 to 2 ns on any machine.
macro_rules! sparse_kinds {
    ($($(#[$doc:meta])* $name:ident,)+) => {
        enum Position { $($name,)+ }

        /// What an instruction does.
        ///
        /// The kinds before `UnsignedConstant` have a result of 32 bits, which RV64 sign-extends. So RV64's `addw` is
        /// `Add`, and its `and`, `slt` and `beq` are those kinds too for as long as their operands fit in 32 bits.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[repr(u16)]
        pub(crate) enum Kind { $($(#[$doc])* $name = Position::$name as u16 * 67,)+ }
    };
}

sparse_kinds! {
    Nop, Constant, Coordinate,
    AddI, SltI, SltuI, XorI, OrI, AndI, SllI, SrlI, SraI,
    Add, Sub, Sll, Slt, Sltu, Xor, Srl, Sra, Or, And,
    Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu,
    Beq, Bne, Blt, Bge, Bltu, Bgeu, Jal, Jalr,
    Lw, Lh, Lhu, Lb, Lbu, Sw, Sh, Sb, Atomic, Atomic16, Fence,
    Fadd, Fsub, Fmul, Fdiv, Fsqrt, Fmin, Fmax, Fmadd, Fmsub, Fnmsub, Fnmadd,
    Fsgnj, Fsgnjn, Fsgnjx, Feq, Flt, Fle, Fclass,
    FloatToInt, FloatToUnsigned, IntToFloat, UnsignedToFloat, Special,
    Exit, Barrier, WarpSync, Ballot, Match, Shuffle, ShuffleUp, ShuffleDown, ShuffleXor,
    Printf, PackedPrintf, Assert, Sleep, Trap, Illegal, Unwritten, CheckAlignment, CheckBounds,
    UnsignedConstant, AddI64, SllI64, SrlI64, SraI64, Add64, Sub64, Sll64, Srl64, Sra64,
    Mul64, Mulh64, Mulhsu64, Mulhu64, Div64, Divu64, Rem64, Remu64,
    Lwu, Ld, Sd, Atomic64,
    Dadd, Dsub, Dmul, Ddiv, Dsqrt, Dmin, Dmax, Dmadd, Dmsub, Dnmsub, Dnmadd,
    Dsgnj, Dsgnjn, Dsgnjx, Deq, Dlt, Dle, Dclass, SpecialDouble,
    /// A [`Conversion`] with 64 bits on either side.
    Convert,
    /// [`Directed`] arithmetic.
    Directed,
    /// Stands in for the instruction under a breakpoint, so that other instructions pay nothing.
    Breakpoint,
}

/// The operation of a [`Kind::Atomic`], in [`Op::imm`]. The standard ones have their `funct5`.
pub(crate) mod atomic {
    pub(crate) const ADD: u32 = 0;
    pub(crate) const SWAP: u32 = 1;
    pub(crate) const LOAD_RESERVED: u32 = 2;
    pub(crate) const STORE_CONDITIONAL: u32 = 3;
    pub(crate) const XOR: u32 = 4;
    pub(crate) const COMPARE_AND_SWAP: u32 = 5;
    pub(crate) const OR: u32 = 8;
    pub(crate) const AND: u32 = 12;
    pub(crate) const MIN: u32 = 16;
    pub(crate) const MAX: u32 = 20;
    pub(crate) const MIN_UNSIGNED: u32 = 24;
    pub(crate) const MAX_UNSIGNED: u32 = 28;
    pub(crate) const FLOAT_ADD: u32 = 32;
    pub(crate) const INCREMENT: u32 = 33;
    pub(crate) const DECREMENT: u32 = 34;

    /// Whether it is of the kinds that locks are made of.
    pub(crate) fn is_exchange(operation: u32) -> bool {
        matches!(operation, SWAP | COMPARE_AND_SWAP | LOAD_RESERVED | STORE_CONDITIONAL)
    }
}

/// RISC-V's rounding modes. The fifth is to nearest, with ties away from zero.
pub(crate) mod rounding {
    pub(crate) const NEAREST_EVEN: u32 = 0;
    pub(crate) const TOWARDS_ZERO: u32 = 1;
    pub(crate) const DOWN: u32 = 2;
    pub(crate) const UP: u32 = 3;
}

/// A type of number. The integers are in the order of the conversions' `rs2` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    I32,
    U32,
    I64,
    U64,
    Single,
    Double,
}

impl Format {
    pub(super) const ALL: [Self; 6] =
        [Self::I32, Self::U32, Self::I64, Self::U64, Self::Single, Self::Double];
}

/// What [`Op::imm`] holds for a [`Kind::Convert`].
#[derive(Clone, Copy)]
pub(crate) struct Conversion {
    pub(crate) from: Format,
    pub(crate) to: Format,
    pub(crate) rounding: u32,
}

impl Conversion {
    pub(super) fn pack(self) -> u32 {
        u32::from_le_bytes([self.from as u8, self.to as u8, self.rounding as u8, 0])
    }

    pub(crate) fn unpack(imm: u32) -> Self {
        let [from, to, rounding, _] = imm.to_le_bytes().map(usize::from);
        Self { from: Format::ALL[from], to: Format::ALL[to], rounding: rounding as u32 }
    }
}

/// What [`Op::imm`] holds for arithmetic that does not round to nearest-even.
#[derive(Clone, Copy)]
pub(crate) struct Directed {
    /// The single-precision kind that does the same with the usual rounding.
    pub(crate) operation: Kind,
    pub(crate) is_double: bool,
    pub(crate) rounding: u32,
    pub(crate) rs3: u8,
}

impl Directed {
    #[rustfmt::skip]
    pub(super) const OPERATIONS: [Kind; 9] = {
        use Kind::*;
        [Fadd, Fsub, Fmul, Fdiv, Fsqrt, Fmadd, Fmsub, Fnmsub, Fnmadd]
    };

    /// `operation` is a position in [`Self::OPERATIONS`].
    pub(super) fn pack(operation: usize, is_double: bool, rounding: u32, rs3: u8) -> u32 {
        u32::from_le_bytes([operation as u8, is_double.into(), rounding as u8, rs3])
    }

    pub(crate) fn unpack(imm: u32) -> Self {
        let [operation, is_double, rounding, rs3] = imm.to_le_bytes();
        let operation = Self::OPERATIONS[usize::from(operation)];
        Self { operation, is_double: is_double != 0, rounding: rounding.into(), rs3 }
    }
}

/// The read-only CSRs. Each of the first four starts a run of x, y and z.
pub(crate) mod csr {
    pub(crate) const THREAD_IDX: u32 = 0xcc0;
    pub(crate) const BLOCK_IDX: u32 = 0xcc4;
    pub(crate) const BLOCK_DIM: u32 = 0xcc8;
    pub(crate) const GRID_DIM: u32 = 0xccc;
    pub(crate) const LANE: u32 = 0xcd0;
    pub(crate) const ACTIVE_MASK: u32 = 0xcd1;
    pub(crate) const CLOCK: u32 = 0xcd2;
}

/// How many functions the special-function unit has.
pub(crate) const SPECIAL_FUNCTIONS: usize = 47;

/// A decoded instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Op {
    pub(crate) kind: Kind,
    pub(crate) rd: u8,
    pub(crate) rs1: u8,
    pub(crate) rs2: u8,
    /// The immediate, absolute target, third source, rounding mode, CSR or sub-operation.
    pub(crate) imm: u32,
    pub(crate) pc: u32,
    /// Its place in the order in which diverged lanes run.
    pub(crate) rank: u32,
    /// The rank of a lane that jumps back to here: just after the loop that starts here.
    pub(crate) loop_rank: u32,
}

/// The position of the instruction at `pc` among those from `base`. The rotation sends a misaligned address far out of range.
#[inline(always)]
pub(super) fn index_from(base: u32, pc: u32) -> usize {
    pc.wrapping_sub(base).rotate_right(2) as usize
}
