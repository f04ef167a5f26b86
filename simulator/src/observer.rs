//! How checkers and debuggers see execution without being part of the interpreter.

use crate::isa::Op;
use crate::row::Row;
use crate::state::{BlockContext, Warp};
use crate::{Lanes, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    Load,
    Store,
    Atomic,
    /// An atomic of the kinds that locks are made of.
    Exchange,
}

impl Operation {
    pub(crate) fn reads(self) -> bool {
        self != Self::Store
    }

    #[inline(always)]
    pub(crate) fn writes(self) -> bool {
        self != Self::Load
    }

    pub(crate) fn is_atomic(self) -> bool {
        matches!(self, Self::Atomic | Self::Exchange)
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Load => "read",
            Self::Store => "write",
            Self::Atomic | Self::Exchange => "atomic update",
        }
    }
}

/// A valid, aligned access to one space that some lanes are about to make.
pub(crate) struct Access<'a> {
    pub(crate) pc: u32,
    pub(crate) slot: usize,
    pub(crate) lanes: Lanes,
    pub(crate) operation: Operation,
    pub(crate) space: Space,
    pub(crate) size: u32,
    /// Flat addresses.
    pub(crate) addresses: &'a Row,
    /// What a store writes.
    pub(crate) values: &'a Row,
    /// The second word of a store of 8 bytes.
    pub(crate) high_values: &'a Row,
}

/// An instruction that a warp's active lanes are about to issue.
pub(crate) struct Instruction<'a> {
    /// Never a breakpoint.
    pub(crate) op: Op,
    pub(crate) block: &'a BlockContext,
    pub(crate) warp: &'a Warp,
}

impl Instruction<'_> {
    pub(crate) fn pc(&self) -> u32 {
        self.warp.flow.active.pc
    }

    pub(crate) fn lanes(&self) -> Lanes {
        Lanes { block: self.block.index, warp: self.warp.index, mask: self.warp.flow.active.lanes }
    }

    /// The low words of a register.
    pub(crate) fn register(&self, number: u8) -> Row {
        self.warp.registers[usize::from(number)]
    }
}

/// Something that orders accesses, or ends their meaning.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Event {
    /// A block has started in this slot.
    Admitted,
    /// Its lanes have passed a barrier.
    Barrier,
    WarpSync(Lanes),
    Fence(Lanes),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Proceed,
    StopAfter,
    StopBefore,
}

/// The accesses that an observer is shown. The others cost one test.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Interest(u8);

impl Interest {
    #[inline(always)]
    fn bit(space: Space, writes: bool) -> u8 {
        1 << (2 * space as u8 + u8::from(writes))
    }

    pub(crate) fn add_writes(&mut self, space: Space) {
        self.0 |= Self::bit(space, true);
    }

    pub(crate) fn add(&mut self, space: Space) {
        self.0 |= Self::bit(space, false) | Self::bit(space, true);
    }

    #[inline(always)]
    pub(crate) fn covers(self, space: Space, operation: Operation) -> bool {
        self.0 & Self::bit(space, operation.writes()) != 0
    }
}

/// Stopping never changes the schedule: execution goes on as if it had not stopped.
pub(crate) trait Observer {
    fn interest(&self) -> Interest {
        Interest::default()
    }

    fn access(&mut self, _: &Access) -> Verdict {
        Verdict::Proceed
    }

    fn event(&mut self, _slot: usize, _: Event) {}

    /// Whether warps should issue one instruction at a time, each between the next two calls.
    fn follows_instructions(&self) -> bool {
        false
    }

    /// The instruction may yet stop or fault, and is then shown again.
    fn before_instruction(&mut self, _: &Instruction) -> Verdict {
        Verdict::Proceed
    }

    fn after_instruction(&mut self, _: &Warp) {}

    /// The current instruction reads these bytes of a lane's, to print them.
    fn printed(&self, _lane: usize, _address: u32, _size: u32) {}

    /// Whether `lanes` stop at the breakpoint that they have reached.
    fn breakpoint(&mut self, _pc: u32, _: Lanes) -> bool {
        false
    }
}

/// Nobody is looking.
pub(crate) struct Unobserved;

impl Observer for Unobserved {}
