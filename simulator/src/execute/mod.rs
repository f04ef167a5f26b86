//! The interpreter: runs one warp, an instruction at a time, on whole [`Row`]s.

mod access;
mod atomic;
mod checks;
mod control;
mod convert;
mod directed;
mod dispatch;
mod double;
mod extent;
mod float;
pub(crate) mod follow;
mod integer;
#[cfg(target_arch = "x86_64")]
mod native;
mod parts;
mod printf;
mod special;
mod turns;
mod vectors;
mod warp_sync;
mod wide;

pub(crate) use turns::Interpreter;
use vectors::Vectors;
pub(crate) use warp_sync::source_lane;

use crate::isa::{Op, csr};
use crate::observer::{Interest, Observer, Operation};
use crate::row::Row;
use crate::state::{BlockContext, Machine, Warp};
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

/// An array in a lane's stack. Unoptimised code keeps a list of them, which starts at the register `tp`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LocalArray {
    pub(crate) start: u32,
    pub(crate) bytes: u32,
    pub(crate) element_bytes: u32,
    /// The address of its name.
    pub(crate) name: u32,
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

/// Vector instructions that warps' instructions can be translated to.
trait Native: Vectors {
    /// What translated code keeps from turn to turn.
    type Frame;

    fn frame(machine: Machine) -> Self::Frame;

    /// Issues the active lanes' next instruction, which is due, and as many more as they stay together for.
    /// Gives `None` if there is no translation.
    fn run_natively(
        executor: &mut Executor<Self>,
        frame: &mut Self::Frame,
        issued: &mut Issued,
    ) -> Option<Result<(), Pause>>;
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
