//! A decoded instruction, and the numbers in it.

/// Registers are numbered in one file: `x0` to `x31`, `f0` to `f31`, then [`SINK`].
pub(crate) const F0: u8 = 32;
/// Where writes to `x0` go, so that no instruction tests for it.
pub(crate) const SINK: u8 = 64;
pub(crate) const RA: u8 = 1;
pub(crate) const SP: u8 = 2;
pub(crate) const A0: u8 = 10;

/// What an instruction does. The list is flat so that dispatch is one jump.
#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Nop, Constant, Coordinate,
    AddI, SltI, SltuI, XorI, OrI, AndI, SllI, SrlI, SraI,
    Add, Sub, Sll, Slt, Sltu, Xor, Srl, Sra, Or, And,
    Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu,
    Beq, Bne, Blt, Bge, Bltu, Bgeu, Jal, Jalr,
    Lw, Lh, Lhu, Lb, Lbu, Sw, Sh, Sb, Atomic, Fence,
    Fadd, Fsub, Fmul, Fdiv, Fsqrt, Fmin, Fmax, Fmadd, Fmsub, Fnmsub, Fnmadd,
    Fsgnj, Fsgnjn, Fsgnjx, Feq, Flt, Fle, Fclass,
    FloatToInt, FloatToUnsigned, IntToFloat, UnsignedToFloat, Special,
    Exit, Barrier, WarpSync, Ballot, Match, Shuffle, ShuffleUp, ShuffleDown, ShuffleXor,
    Printf, Assert, Sleep, Trap, Illegal,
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
pub(crate) const SPECIAL_FUNCTIONS: usize = 40;

/// A decoded instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Op {
    pub(crate) kind: Kind,
    pub(crate) rd: u8,
    pub(crate) rs1: u8,
    pub(crate) rs2: u8,
    /// The immediate, absolute target, third source, rounding mode, CSR or sub-operation.
    pub(crate) imm: u32,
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
