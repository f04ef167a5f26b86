//! The interpreter: runs one warp, an instruction at a time, on whole [`Row`]s.

mod access;
mod atomic;
mod checks;
mod control;
mod convert;
mod directed;
mod dispatch;
mod double;
#[cfg(target_arch = "x86_64")]
mod fast;
mod float;
pub(crate) mod follow;
mod integer;
mod parts;
mod printf;
mod special;
mod surroundings;
mod vectors;
mod warp_sync;
mod wide;

pub(crate) use checks::LocalArray;
use surroundings::Surroundings;
use vectors::{Portable, Vectors};

use crate::isa::Op;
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

/// Runs one warp's turn after another, for one observer.
pub(crate) struct Interpreter<'a> {
    around: Surroundings<'a>,
    #[cfg(target_arch = "x86_64")]
    avx2: Option<vectors::Avx2>,
}

impl<'a> Interpreter<'a> {
    #[inline(always)]
    pub(crate) fn new(machine: Machine<'a>, observer: &dyn Observer) -> Self {
        Self {
            around: Surroundings::new(machine, observer.interest()),
            #[cfg(target_arch = "x86_64")]
            avx2: vectors::Avx2::detect().filter(|_| !machine.portable),
        }
    }

    #[inline(always)]
    pub(crate) fn machine(&self) -> &Machine<'a> {
        &self.around.machine
    }

    /// Issues at most `budget` instructions of a warp that can run.
    #[inline(always)]
    pub(crate) fn run(
        &mut self,
        warp: &mut Warp,
        block: &BlockContext,
        budget: u32,
        observer: &mut dyn Observer,
        output: &mut Vec<Printed>,
    ) -> Turn {
        let (around, mut issued) = (&mut self.around, Issued::default());
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.avx2 {
            issued.on_fast_path(avx2, warp, block, around, budget);
            // Many turns end at a barrier or an exit, without ever needing the executor.
            if !warp.flow.can_run() {
                return issued.end_turn(warp, Pause::Turn, false);
            }
            return Executor::new(avx2, warp, block, around, budget, observer, output)
                .run(around, issued);
        }
        Executor::new(Portable, warp, block, around, budget, observer, output).run(around, issued)
    }
}

trait FastPath: Vectors {
    const EXISTS: bool = false;

    /// Issues up to `budget` of the active lanes' next instructions on the fast path, and returns how many.
    #[inline(always)]
    fn run_fast(self, _: &mut Warp, _: &BlockContext, _: &mut Surroundings, _budget: u32) -> u32 {
        0
    }
}

impl FastPath for Portable {}

#[cfg(target_arch = "x86_64")]
impl FastPath for vectors::Avx2 {
    const EXISTS: bool = true;

    #[inline(always)]
    fn run_fast(
        self,
        warp: &mut Warp,
        block: &BlockContext,
        around: &mut Surroundings,
        budget: u32,
    ) -> u32 {
        fast::run(self, warp, block, around, budget)
    }
}

/// The instructions of a turn so far.
#[derive(Clone, Copy, Default)]
struct Issued {
    warp_instructions: u32,
    lane_instructions: u64,
}

impl Issued {
    #[inline(always)]
    fn count(&mut self, instructions: u32, lanes: LaneMask) {
        let lanes = if lanes == LaneMask::ALL { crate::WARP_SIZE } else { lanes.0.count_ones() };
        self.warp_instructions += instructions;
        self.lane_instructions += u64::from(instructions) * u64::from(lanes);
    }

    /// Issues as many more as the fast path can, up to `budget` in all.
    #[inline(always)]
    fn on_fast_path<V: FastPath>(
        &mut self,
        vectors: V,
        warp: &mut Warp,
        block: &BlockContext,
        around: &mut Surroundings,
        budget: u32,
    ) {
        let lanes = warp.flow.active.lanes;
        if !lanes.is_empty() {
            let left = budget.saturating_sub(self.warp_instructions);
            self.count(vectors.run_fast(warp, block, around, left), lanes);
        }
    }

    #[inline(always)]
    fn end_turn(self, warp: &mut Warp, pause: Pause, spinning: bool) -> Turn {
        let Self { warp_instructions, lane_instructions } = self;
        warp.clock = warp.clock.wrapping_add(warp_instructions);
        Turn { pause, warp_instructions, lane_instructions, spinning }
    }
}

impl<'a, V: FastPath> Executor<'a, V> {
    #[inline(always)]
    fn new<'m: 'a>(
        vectors: V,
        warp: &'a mut Warp,
        block: &'a BlockContext,
        around: &Surroundings<'m>,
        budget: u32,
        observer: &'a mut dyn Observer,
        output: &'a mut Vec<Printed>,
    ) -> Self {
        let (machine, interest, observer_stops, spinning) =
            (around.machine, around.interest, false, false);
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

    /// Carries on with a turn.
    #[inline(never)]
    fn run(&mut self, around: &mut Surroundings, mut issued: Issued) -> Turn {
        let pause = if self.machine.code.is_64_bit {
            self.run_as::<true>(around, &mut issued)
        } else {
            self.run_as::<false>(around, &mut issued)
        };
        issued.end_turn(self.warp, pause, self.spinning)
    }

    fn run_as<const RV64: bool>(
        &mut self,
        around: &mut Surroundings,
        issued: &mut Issued,
    ) -> Pause {
        self.vectors.outlined(
            self,
            (around, issued),
            #[inline(always)]
            |this, (around, issued)| this.issue_all::<RV64>(around, issued),
        )
    }

    #[inline(always)]
    fn issue_all<const RV64: bool>(
        &mut self,
        around: &mut Surroundings,
        issued: &mut Issued,
    ) -> Pause {
        let code = self.machine.code;
        loop {
            let Group { mut pc, lanes, .. } = self.warp.flow.active;
            if lanes.is_empty() {
                return self.pause();
            }
            let ops = code.ops_from(pc);
            if ops.is_empty() {
                let is_over = issued.warp_instructions >= self.budget;
                return if is_over {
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
                if issued.warp_instructions >= self.budget {
                    return self.pause();
                }
                if let Err(pause) = self.issue::<RV64>(op, issued.warp_instructions) {
                    return pause;
                }
                issued.count(1, lanes);
                pc += 4;
                if V::EXISTS || self.warp.flow.active.pc != pc || self.active() != lanes {
                    break;
                }
            }
            issued.on_fast_path(self.vectors, self.warp, self.block, around, self.budget);
        }
    }
}

impl<V: Vectors> Executor<'_, V> {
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
}
