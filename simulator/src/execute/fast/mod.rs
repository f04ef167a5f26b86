//! The fast path: the common cases of the common instructions, with AVX2, in one loop.
//!
//! It runs a warp for as long as the same lanes stay active. It never faults and tells no observer: at anything unusual
//! it stops, having changed nothing for that instruction, and the [`Executor`](super::Executor) issues it in full.
//! So the executor alone says what an instruction means, and the tests compare the two on random programs.
//!
//! Most of an instruction's cost is not its arithmetic but what surrounds it. So the pc, the budget and the lanes' mask
//! stay in the host's registers, and the loop is compiled once for each width, for whole warps and for parts of them.

mod access;
mod packed;
mod wide;

use std::hint::{black_box, cold_path};

use packed::{Doubles, Packed};

use super::surroundings::{Surroundings, coordinate};
use super::vectors::Avx2;
use crate::LaneMask;
use crate::isa::{Kind, Op, RA, SINK, csr, rounding};
use crate::row::{Row, SIGN};
use crate::state::{BlockContext, Warp};

/// Issues at most `budget` instructions for the lanes that are now active, and returns how many.
#[inline(always)]
pub(super) fn run(
    avx2: Avx2,
    warp: &mut Warp,
    block: &BlockContext,
    around: &mut Surroundings,
    budget: u32,
) -> u32 {
    // SAFETY: `avx2` proves the features.
    unsafe {
        match (around.machine.code.is_64_bit, warp.flow.active.lanes == LaneMask::ALL) {
            (false, false) => run_as::<false, false>(avx2, warp, block, around, budget),
            (false, true) => run_as::<false, true>(avx2, warp, block, around, budget),
            (true, false) => run_as::<true, false>(avx2, warp, block, around, budget),
            (true, true) => run_as::<true, true>(avx2, warp, block, around, budget),
        }
    }
}

#[inline(never)]
#[target_feature(enable = "avx2,fma,bmi1,popcnt")]
fn run_as<const RV64: bool, const WHOLE: bool>(
    avx2: Avx2,
    warp: &mut Warp,
    block: &BlockContext,
    around: &mut Surroundings,
    budget: u32,
) -> u32 {
    let lanes = if WHOLE { LaneMask::ALL } else { warp.flow.active.lanes };
    // Otherwise the compiler unpacks all of these at the start, which short turns pay for.
    let (block, around) = (black_box(block), black_box(around));
    // If it knew this for a mask, it would store through it, which is very slow on AMD's processors.
    let mask = if WHOLE { Packed::splat(avx2, !0) } else { black_box(Packed::mask(avx2, lanes)) };
    Fast::<RV64, WHOLE> { avx2, warp, block, around, lanes, mask }.issue_all(budget)
}

/// `WHOLE` says that all 32 lanes are active, so that nothing is masked and no lanes are parked.
struct Fast<'a, 'm, const RV64: bool, const WHOLE: bool> {
    avx2: Avx2,
    warp: &'a mut Warp,
    block: &'a BlockContext,
    around: &'a mut Surroundings<'m>,
    lanes: LaneMask,
    mask: Packed,
}

/// Where the lanes go after an instruction.
enum Next {
    Following,
    At(u32),
    Barrier,
    Exit,
}

impl<const RV64: bool, const WHOLE: bool> Fast<'_, '_, RV64, WHOLE> {
    #[inline(always)]
    fn issue_all(&mut self, budget: u32) -> u32 {
        let (mut pc, mut left) = (self.warp.flow.active.pc, i64::from(budget));
        'jump: loop {
            let code = self.around.machine.code;
            for op in code.ops_from(pc) {
                left -= 1;
                let may_issue = left >= 0 && (WHOLE || op.rank < self.warp.flow.limit);
                let Some(next) = (if may_issue { self.issue(op) } else { None }) else {
                    (pc, left) = (op.pc, left + 1);
                    break 'jump;
                };
                match next {
                    Next::Following => continue,
                    Next::At(target) => {
                        pc = target;
                        continue 'jump;
                    }
                    Next::Barrier => self.warp.flow.wait_at_barrier(op),
                    Next::Exit => self.warp.flow.exit_active(op.pc),
                }
                if !WHOLE {
                    self.warp.flow.select();
                }
                return budget - left as u32;
            }
            // The lanes have jumped out of the code, or run off its end.
            pc = self.around.machine.code.ops_from(pc).last().map_or(pc, |last| last.pc + 4);
            break;
        }
        self.warp.flow.active.pc = pc;
        budget - left as u32
    }

    /// Gives `None` for an instruction that it leaves to the executor.
    #[inline(always)]
    fn issue(&mut self, op: &Op) -> Option<Next> {
        use Kind::*;
        // Macros, so that an instruction reads only the operands that it has.
        macro_rules! a {
            () => {
                self.get(op.rs1)
            };
        }
        macro_rules! b {
            () => {
                self.get(op.rs2)
            };
        }
        macro_rules! c {
            () => {
                self.get(op.imm as u8)
            };
        }
        macro_rules! immediate {
            () => {
                self.splat(op.imm)
            };
        }
        macro_rules! single {
            ($result:expr) => {
                self.set(op, $result.canonical(self.avx2))
            };
        }
        macro_rules! double {
            ($operation:ident $(, $third:expr)?) => {{
                let (a, b) = (self.doubles(op.rs1), self.doubles(op.rs2));
                self.set_doubles(op, Doubles::$operation(a, b $(, self.doubles($third))?))?
            }};
        }
        // These look at an operand's high word too, on RV64.
        macro_rules! narrow {
            ($then:expr) => {
                if self.has_wide_operand(op) { return None } else { $then }
            };
        }
        // The rarer kinds go deeper in the tree of comparisons.
        macro_rules! rare {
            ($then:expr) => {{
                cold_path();
                $then
            }};
        }

        match op.kind {
            Nop => cold_path(),
            Constant => self.set(op, immediate!()),
            Coordinate if op.imm != csr::CLOCK => {
                let row = coordinate(op.imm, self.warp, self.block, self.around.machine.kernel);
                self.set(op, Packed::new(self.avx2, &row));
            }

            AddI => self.set(op, a!().plus(immediate!())),
            SltI => rare!(narrow!(self.set(op, immediate!().greater(a!()).sign_bits()))),
            SltuI => {
                narrow!(self.set(op, a!().unsigned_at_least(immediate!()).plus(self.splat(1))))
            }
            XorI => rare!(narrow!(self.set(op, a!() ^ immediate!()))),
            OrI => rare!(narrow!(self.set(op, a!() | immediate!()))),
            // A mask that is not negative clears the high word.
            AndI if op.imm & SIGN == 0 || !self.has_wide_operand(op) => {
                self.set(op, a!() & immediate!())
            }
            SllI => self.set(op, a!().shift_left(self.splat(op.imm % 32))),
            SrlI => self.set(op, a!().shift_right(self.splat(op.imm % 32))),
            SraI => rare!(self.set(op, a!().shift_right_signed(self.splat(op.imm % 32)))),
            Add => self.set(op, a!().plus(b!())),
            Sub => self.set(op, a!().minus(b!())),
            Sll => rare!(self.set(op, a!().shift_left(b!() & self.splat(31)))),
            Srl => rare!(self.set(op, a!().shift_right(b!() & self.splat(31)))),
            Sra => rare!(self.set(op, a!().shift_right_signed(b!() & self.splat(31)))),
            Slt => rare!(narrow!(self.set(op, b!().greater(a!()).sign_bits()))),
            Sltu => rare!(narrow!(self.set(op, a!().unsigned_at_least(b!()).plus(self.splat(1))))),
            Xor => narrow!(self.set(op, a!() ^ b!())),
            Or => narrow!(self.set(op, a!() | b!())),
            And => narrow!(self.set(op, a!() & b!())),
            Mul => self.set(op, a!().times(b!())),
            Mulh => rare!(self.set(op, a!().high_product(b!()))),

            Beq => return narrow!(self.branch(op, a!().equal(b!()), true)),
            Bne => return narrow!(self.branch(op, a!().equal(b!()), false)),
            Blt => return narrow!(self.branch(op, b!().greater(a!()), true)),
            Bge => return narrow!(self.branch(op, b!().greater(a!()), false)),
            Bltu => return narrow!(self.branch(op, a!().unsigned_at_least(b!()), false)),
            Bgeu => return narrow!(self.branch(op, a!().unsigned_at_least(b!()), true)),
            Jal if op.rd == SINK => return self.go_to(op, op.imm),
            Jal => return self.call_or_return(op, op.imm, false),
            Jalr => return narrow!(self.jump_indirectly(op)),
            Barrier => return Some(Next::Barrier),

            Lw => self.load_word(op)?,
            Lh => rare!(self.load_small::<2, true>(op)?),
            Lhu => rare!(self.load_small::<2, false>(op)?),
            Lb => rare!(self.load_small::<1, true>(op)?),
            Lbu => rare!(self.load_small::<1, false>(op)?),
            Sw => self.store_word(op)?,
            Sh => rare!(self.store_small::<2>(op)?),
            Sb => rare!(self.store_small::<1>(op)?),
            Ld => self.load_double_word(op)?,
            Sd => self.store_double_word(op)?,
            CheckAlignment if self.masked(a!()).lacks((1 << (op.imm >> 1)) - 1) => {}

            Fadd => single!(a!().single_sum(b!())),
            Fsub => single!(a!().single_difference(b!())),
            Fmul => single!(a!().single_product(b!())),
            Fdiv => rare!(single!(a!().single_quotient(b!()))),
            Fsqrt => rare!(single!(a!().single_root())),
            Fmadd => single!(a!().multiply_add(b!(), c!())),
            Fmsub => rare!(single!(a!().multiply_subtract(b!(), c!()))),
            Fnmsub => rare!(single!(a!().negated_multiply_add(b!(), c!()))),
            Fnmadd => rare!(single!(a!().negated_multiply_subtract(b!(), c!()))),
            Fsgnj if op.rs1 == op.rs2 => self.set(op, a!()),
            Fsgnj => self.set(op, a!() ^ (a!() ^ b!()) & self.splat(SIGN)),
            Fsgnjn => rare!(self.set(op, a!() ^ (a!() ^ b!()).clear_in(self.splat(SIGN)))),
            Fsgnjx => rare!(self.set(op, a!() ^ b!() & self.splat(SIGN))),
            Feq => rare!(self.set(op, a!().single_equal(b!()).sign_bits())),
            Flt => self.set(op, a!().single_less(b!()).sign_bits()),
            Fle => self.set(op, a!().single_at_most(b!()).sign_bits()),
            IntToFloat if op.imm == rounding::NEAREST_EVEN => {
                self.set(op, a!().integers_to_singles())
            }

            Dadd => rare!(double!(sum)),
            Dsub => rare!(double!(difference)),
            Dmul => rare!(double!(product)),
            Ddiv => rare!(double!(quotient)),
            Dmadd => rare!(double!(multiply_add, op.imm as u8)),
            Dmsub => rare!(double!(multiply_subtract, op.imm as u8)),
            Dnmsub => rare!(double!(negated_multiply_add, op.imm as u8)),

            AddI64 if RV64 => self.add_immediate(op),
            Add64 if RV64 => self.add(op),
            Sub64 if RV64 => rare!(narrow!(self.subtract(op)?)),
            Mul64 if RV64 => rare!(narrow!(self.multiply(op))),
            SllI64 if RV64 => self.shift_left(op),
            SrlI64 if RV64 => self.shift_right::<false>(op),
            SraI64 if RV64 => rare!(self.shift_right::<true>(op)),
            Lwu if RV64 => rare!(self.load_unsigned_word(op)?),
            _ => rare!(return None),
        }
        Some(Next::Following)
    }

    #[inline(always)]
    fn register(&self, number: u8) -> &Row {
        // SAFETY: decoding gives no register above `SINK`, which the file has.
        unsafe { self.warp.registers.get_unchecked(usize::from(number)) }
    }

    #[inline(always)]
    fn get(&self, register: u8) -> Packed {
        Packed::new(self.avx2, self.register(register))
    }

    #[inline(always)]
    fn splat(&self, word: u32) -> Packed {
        Packed::splat(self.avx2, word)
    }

    /// Zero in the lanes that are not active.
    #[inline(always)]
    fn masked(&self, words: Packed) -> Packed {
        if WHOLE { words } else { words & self.mask }
    }

    /// What a row holds once the active lanes have written `words` to it.
    #[inline(always)]
    fn merged(&self, old: &Row, words: Packed) -> Row {
        if WHOLE { words } else { Packed::new(self.avx2, old).replace(words, self.mask) }.row()
    }

    #[inline(always)]
    fn set_low(&mut self, op: &Op, words: Packed) {
        let merged = self.merged(self.register(op.rd), words);
        // SAFETY: as in `register`.
        *unsafe { self.warp.registers.get_unchecked_mut(usize::from(op.rd)) } = merged;
    }

    /// Writes a result of 32 bits, which RV64 sign-extends.
    #[inline(always)]
    fn set(&mut self, op: &Op, words: Packed) {
        self.set_low(op, words);
        if RV64 {
            self.warp.wide_lanes[usize::from(op.rd)] &= !self.lanes;
        }
    }

    /// Branches if `test` came out as `expected` in all the active lanes, or goes on if it did in none.
    #[inline(always)]
    fn branch(&mut self, op: &Op, test: Packed, expected: bool) -> Option<Next> {
        let active = if WHOLE { u32::MAX } else { self.mask.shuffled_signs() };
        let taken = if expected { test.shuffled_signs() } else { !test.shuffled_signs() } & active;
        if taken == active {
            self.go_to(op, op.imm)
        } else if taken == 0 && (WHOLE || !self.warp.flow.has_parked()) {
            Some(Next::Following)
        } else if taken == 0 {
            self.go_to(op, op.pc + 4)
        } else {
            None
        }
    }

    /// Moves within a function, unless the lanes must then wait for parked ones.
    #[inline(always)]
    fn go_to(&self, from: &Op, pc: u32) -> Option<Next> {
        let (code, flow) = (self.around.machine.code, &self.warp.flow);
        let waits = !WHOLE && flow.has_parked() && code.rank_after(from.rank, pc) >= flow.limit;
        (!waits).then_some(Next::At(pc))
    }

    #[inline(always)]
    fn jump_indirectly(&mut self, op: &Op) -> Option<Next> {
        let base = self.register(op.rs1)[self.lanes.first()];
        if !self.masked(self.get(op.rs1) ^ self.splat(base)).is_zero() {
            return None;
        }
        let (target, returns) = (base.wrapping_add(op.imm) & !1, op.rd == SINK && op.rs1 == RA);
        if returns && target == 0 && self.warp.flow.active.depth == 0 {
            return self.warp.flow.at_sync.is_empty().then_some(Next::Exit);
        }
        self.around.machine.code.op(target)?;
        self.call_or_return(op, target, returns)
    }

    /// With no lanes parked, a change of depth cannot change which lanes run.
    #[inline(always)]
    fn call_or_return(&mut self, op: &Op, target: u32, returns: bool) -> Option<Next> {
        if !WHOLE && self.warp.flow.has_parked() {
            return None;
        }
        if op.rd != SINK {
            self.set(op, self.splat(op.pc + 4));
        }
        let flow = &mut self.warp.flow;
        flow.active.depth =
            flow.active.depth.saturating_add((op.rd == RA).into()).saturating_sub(returns.into());
        Some(Next::At(target))
    }
}
