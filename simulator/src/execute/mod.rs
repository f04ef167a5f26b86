//! The interpreter: runs one warp, an instruction at a time, on whole [`Row`]s.

mod access;
mod atomic;
mod checks;
mod control;
mod convert;
mod directed;
mod dispatch;
mod double;
mod float;
pub(crate) mod follow;
mod integer;
mod parts;
mod printf;
mod special;
mod vectors;
mod warp_sync;
mod wide;

pub(crate) use checks::LocalArray;
use vectors::{Portable, Vectors};

use crate::isa::{Op, csr};
use crate::observer::{Interest, Observer, Operation};
use crate::row::Row;
use crate::state::{BlockContext, Group, Machine, Warp};
use crate::{LaneMask, Lanes};

/// An instruction that cannot be executed. It has had no effect.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub(crate) lanes: Lanes,
    pub(crate) pc: u32,
    pub(crate) cause: Cause,
}

/// What the lowest of a fault's lanes tried.
#[derive(Clone, Debug)]
pub(crate) enum Cause {
    Memory {
        operation: Operation,
        size: u32,
        address: u32,
    },
    /// An address that does not fit in 32 bits, as all of the device's do.
    FarAddress {
        operation: Operation,
        size: u32,
        address: u64,
    },
    /// An address that is no multiple of the `size` that its type in the source requires.
    Alignment {
        operation: Operation,
        size: u32,
        address: u32,
    },
    /// An access outside the local array that its pointer was made from.
    Bounds {
        operation: Operation,
        size: u32,
        address: u32,
        array: LocalArray,
    },
    Jump {
        target: u64,
    },
    Illegal,
    Trap,
    Assertion {
        condition: String,
    },
    Deadlock,
}

/// The text of one `printf` instruction.
#[derive(Clone, Debug)]
pub(crate) struct Printed {
    pub(crate) block: u64,
    pub(crate) text: Vec<u8>,
}

/// Why a warp stopped issuing.
#[derive(Debug)]
pub(crate) enum Pause {
    /// Its budget is spent, it spins, or none of its lanes can run.
    Turn,
    Observer,
    Fault(Box<Fault>),
}

pub(crate) struct Turn {
    pub(crate) pause: Pause,
    pub(crate) warp_instructions: u32,
    pub(crate) lane_instructions: u64,
    /// All of its lanes that can run are spinning.
    pub(crate) spinning: bool,
}

/// Runs `$body` through [`Vectors::outlined`]. It should use no variable but these two, which travel in registers.
macro_rules! outlined {
    ($executor:ident, $op:ident, |$this:ident| $body:expr) => {
        $executor.vectors.outlined(
            &mut *$executor,
            $op,
            #[inline(always)]
            move |$this, $op| $body,
        )
    };
}
use outlined;

struct Executor<'a, V> {
    vectors: V,
    warp: &'a mut Warp,
    block: &'a BlockContext,
    machine: Machine<'a>,
    observer: &'a mut dyn Observer,
    interest: Interest,
    output: &'a mut Vec<Printed>,
    /// Instructions that may be issued in all. Setting it to zero ends the turn after this one.
    budget: u32,
    observer_stops: bool,
    spinning: bool,
}

/// Issues at most `budget` instructions of a warp that can run.
#[inline]
pub(crate) fn run(
    warp: &mut Warp,
    block: &BlockContext,
    budget: u32,
    machine: Machine,
    observer: &mut dyn Observer,
    output: &mut Vec<Printed>,
) -> Turn {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = vectors::Avx2::detect().filter(|_| !machine.portable) {
        return Executor::new(avx2, warp, block, machine, observer, output).run(budget);
    }
    Executor::new(Portable, warp, block, machine, observer, output).run(budget)
}

impl<'a, V: Vectors> Executor<'a, V> {
    fn new(
        vectors: V,
        warp: &'a mut Warp,
        block: &'a BlockContext,
        machine: Machine<'a>,
        observer: &'a mut dyn Observer,
        output: &'a mut Vec<Printed>,
    ) -> Self {
        let interest = observer.interest();
        let (budget, observer_stops, spinning) = (0, false, false);
        Self {
            vectors,
            warp,
            block,
            machine,
            observer,
            interest,
            output,
            budget,
            observer_stops,
            spinning,
        }
    }

    fn run(&mut self, budget: u32) -> Turn {
        self.budget = budget;
        if self.machine.code.is_64_bit { self.run_as::<true>() } else { self.run_as::<false>() }
    }

    fn run_as<const RV64: bool>(&mut self) -> Turn {
        self.vectors.outlined(
            self,
            (),
            #[inline(always)]
            |this, ()| this.issue_all::<RV64>(),
        )
    }

    #[inline(always)]
    fn issue_all<const RV64: bool>(&mut self) -> Turn {
        let code = self.machine.code;
        let (mut warp_instructions, mut lane_instructions) = (0, 0);
        let pause = 'turn: loop {
            let Group { mut pc, lanes, .. } = self.warp.flow.active;
            if lanes.is_empty() {
                break self.pause();
            }
            let ops = code.ops_from(pc);
            if ops.is_empty() {
                let is_over = warp_instructions >= self.budget;
                break if is_over {
                    self.pause()
                } else {
                    self.fault(lanes, Cause::Jump { target: pc.into() })
                };
            }
            // While the lanes go straight on, the host can fetch the next instruction without waiting for the pc.
            for op in ops {
                // This comes before the budget, so that a stop shows lanes that have just met as one group.
                if op.rank >= self.warp.flow.limit {
                    self.warp.flow.reselect(code);
                    break;
                }
                if warp_instructions >= self.budget {
                    break 'turn self.pause();
                }
                if let Err(pause) = self.issue::<RV64>(op, warp_instructions) {
                    break 'turn pause;
                }
                warp_instructions += 1;
                lane_instructions += u64::from(lanes.0.count_ones());
                pc += 4;
                if self.warp.flow.active.pc != pc || self.active() != lanes {
                    break;
                }
            }
        };
        self.warp.clock = self.warp.clock.wrapping_add(warp_instructions);
        Turn { pause, warp_instructions, lane_instructions, spinning: self.spinning }
    }

    fn pause(&self) -> Pause {
        if self.observer_stops { Pause::Observer } else { Pause::Turn }
    }

    #[inline(always)]
    fn active(&self) -> LaneMask {
        self.warp.flow.active.lanes
    }

    #[inline(always)]
    fn lanes(&self, mask: LaneMask) -> Lanes {
        Lanes { block: self.block.index, warp: self.warp.index, mask }
    }

    #[inline(always)]
    fn register(&self, number: u8) -> &Row {
        &self.warp.registers[usize::from(number)]
    }

    /// Writes the active lanes' results, and moves them to the next instruction.
    #[inline(always)]
    fn complete(&mut self, op: &Op, result: &Row) {
        let active = self.active();
        self.vectors.merge(&mut self.warp.registers[usize::from(op.rd)], active, result);
        self.advance();
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.warp.flow.active.pc += 4;
    }

    #[cold]
    fn fault(&self, mask: LaneMask, cause: Cause) -> Pause {
        Pause::Fault(Box::new(Fault {
            lanes: self.lanes(mask),
            pc: self.warp.flow.active.pc,
            cause,
        }))
    }

    #[inline(always)]
    fn coordinate(&self, number: u32, issued: u32) -> Row {
        let kernel = self.machine.kernel;
        let axis = number as usize % 4;
        Row::splat(match (number, number & !3) {
            (_, csr::THREAD_IDX) => return kernel.thread_indices[self.warp.index as usize][axis],
            (_, csr::BLOCK_IDX) => self.block.coordinates.axes()[axis],
            (_, csr::BLOCK_DIM) => kernel.info.block.axes()[axis],
            (_, csr::GRID_DIM) => kernel.info.grid.axes()[axis],
            (csr::LANE, _) => return Row::from_fn(|lane| lane as u32),
            (csr::ACTIVE_MASK, _) => self.active().0,
            _ => self.warp.clock.wrapping_add(issued),
        })
    }
}
