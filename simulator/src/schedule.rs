//! Who runs next. The schedule is a pure function of the state, which is what makes replay exact.
//!
//! - **Lanes** ([`Flow`](crate::state::Flow)): the deepest call runs first, and then the lowest rank, so lanes meet again
//!   at joins, after loops and after calls. Lanes that spin give way to the rest of their warp.
//! - **Warps** ([`Core`]): each takes a turn of a few thousand instructions, or until it must wait.
//! - **Blocks**: the oldest runs until it ends, so that caches stay warm and output comes in order.
//!   One that spins or runs long makes way, and another is admitted, up to a fixed number.
//!
//! Results never depend on these choices: barriers and warp operations wait for the lanes that they name.

use std::ops::Range;

use crate::execute::{Cause, Fault, Interpreter, Pause, Printed, follow};
use crate::isa::Code;
use crate::limits::RESIDENT_BLOCKS;
use crate::observer::{Event, Observer};
use crate::state::{Block, Machine, TIME_SLICE, Warp};
use crate::{LaneMask, Lanes};

/// Instructions in a warp's turn.
const WARP_TURN: u32 = 4096;
/// A budget for [`Core::run_turns`] that repays starting it, and lets its caller look up many times a millisecond.
pub(crate) const STRETCH: u64 = 1 << 15;
/// Instructions after which a block makes way for the next.
const BLOCK_TURN: u32 = 1 << 21;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub(crate) warp_instructions: u64,
    pub(crate) lane_instructions: u64,
    pub(crate) blocks: u64,
}

/// Why a core cannot go on.
#[derive(Debug)]
pub(crate) enum Stall {
    /// It has no block, and none is left to take.
    Drained,
    /// The observer asked for it.
    Observer,
    Fault(Box<Fault>),
}

/// One host thread's resident blocks, and whose turn it is.
// Cores lie side by side, and each host thread keeps writing to its own.
#[derive(Clone, Debug, Default)]
#[repr(align(128))]
pub(crate) struct Core {
    pub(crate) slots: Vec<Block>,
    pub(crate) counts: Counts,
    pub(crate) output: Vec<Printed>,
    slot: usize,
    /// The warp whose turn it is or was, or `None` at the start of a round.
    warp: Option<u32>,
    /// What is left of the warp's turn. While this is above zero, the warp can run.
    warp_turn: u32,
    block_turn: u32,
    /// Blocks that it has taken and not yet started.
    taken: Range<u64>,
}

impl Core {
    /// A core with up to `blocks` blocks resident, and the first warp about to issue.
    pub(crate) fn new(blocks: usize, machine: Machine, observer: &mut dyn Observer) -> Self {
        let mut core = Self { block_turn: BLOCK_TURN, ..Self::default() };
        (0..blocks).for_each(|slot| core.admit(slot, machine, observer));
        if !core.slots.is_empty() {
            (core.warp, core.warp_turn) = (Some(0), WARP_TURN);
        }
        core
    }

    /// Starts the grid's next block, if there is one, in a vacant or new slot.
    fn admit(&mut self, slot: usize, machine: Machine, observer: &mut dyn Observer) {
        if self.taken.is_empty() {
            self.taken = machine.backlog.take();
        }
        if let Some(index) = self.taken.next() {
            if slot == self.slots.len() {
                self.slots.push(Block::vacant(slot, machine.kernel));
            }
            self.slots[slot].start(index, machine.kernel);
            observer.event(slot, Event::Admitted);
        }
    }

    /// Replaces the current block if it has finished. Until then a debugger can still look at it.
    fn retire(&mut self, machine: Machine, observer: &mut dyn Observer) -> bool {
        let Some(block) = self.slots.get_mut(self.slot) else { return false };
        let finished = block.resident && block.runnable == 0 && !block.has_live_lanes();
        if finished {
            block.resident = false;
            self.counts.blocks += 1;
            self.admit(self.slot, machine, observer);
        }
        finished
    }

    fn enter(&mut self, slot: usize) {
        (self.slot, self.warp, self.block_turn) = (slot, None, BLOCK_TURN);
    }

    /// Gives the turn to another of the current block's warps, unless none can run or the block must make way.
    #[inline(always)]
    fn next_in_round(&mut self) -> bool {
        let Some(block) = self.slots.get_mut(self.slot).filter(|block| block.runnable != 0) else {
            return false;
        };
        let later = block.runnable & u32::MAX.unbounded_shl(self.warp.map_or(0, |warp| warp + 1));
        if later == 0 && self.block_turn == 0 {
            return false;
        }
        let warp = if later != 0 { later } else { block.runnable }.trailing_zeros();
        block.warps[warp as usize].descheduled = false;
        (self.warp, self.warp_turn) = (Some(warp), WARP_TURN);
        true
    }

    /// Settles which warp issues next. Doing so twice is the same as doing so once.
    pub(crate) fn prepare(
        &mut self,
        machine: Machine,
        observer: &mut dyn Observer,
    ) -> Result<(), Stall> {
        while self.warp_turn == 0 {
            let retired = self.retire(machine, observer);
            let block = self.slots.get_mut(self.slot).ok_or(Stall::Drained)?;
            if block.resident && !retired {
                if block.runnable == 0 {
                    return Err(Stall::Fault(deadlock(block)));
                }
                if self.next_in_round() {
                    break;
                }
                // It may be waiting for a block that has not started.
                if self.slots.len() < RESIDENT_BLOCKS {
                    self.admit(self.slots.len(), machine, observer);
                }
            }
            let mut following =
                (1..=self.slots.len()).map(|step| (self.slot + step) % self.slots.len());
            let next = following.find(|&slot| self.slots[slot].resident).ok_or(Stall::Drained)?;
            self.enter(next);
        }
        Ok(())
    }

    /// The lanes that issue next, if that is settled.
    pub(crate) fn next_lanes(&self) -> Option<Lanes> {
        let block = self.slots.get(self.slot).filter(|_| self.warp_turn > 0)?;
        let warp = &block.warps[self.warp? as usize];
        Some(block.lanes(warp, warp.flow.active.lanes))
    }

    /// Runs at most `budget` instructions of one warp's turn.
    pub(crate) fn run(
        &mut self,
        budget: u64,
        machine: Machine,
        observer: &mut dyn Observer,
    ) -> Result<(), Stall> {
        let follows = observer.follows_instructions();
        self.take_turn(budget, &mut Interpreter::new(machine, observer), follows, observer)
    }

    /// Runs `budget` instructions, of as many turns as that takes.
    pub(crate) fn run_turns(
        &mut self,
        budget: u64,
        machine: Machine,
        observer: &mut dyn Observer,
    ) -> Result<(), Stall> {
        let (follows, interpreter) =
            (observer.follows_instructions(), &mut Interpreter::new(machine, observer));
        let deadline = self.counts.warp_instructions.saturating_add(budget);
        while self.counts.warp_instructions < deadline {
            self.take_turn(
                deadline - self.counts.warp_instructions,
                interpreter,
                follows,
                observer,
            )?;
        }
        Ok(())
    }

    /// A turn can be a handful of instructions between two barriers, so all of this is on the hot path.
    #[inline(always)]
    fn take_turn(
        &mut self,
        budget: u64,
        interpreter: &mut Interpreter,
        follows_instructions: bool,
        observer: &mut dyn Observer,
    ) -> Result<(), Stall> {
        if self.warp_turn == 0 && !self.next_in_round() {
            self.prepare(*interpreter.machine(), observer)?;
        }
        let block = &mut self.slots[self.slot];
        let warp = &mut block.warps[self.warp.expect("a warp is prepared") as usize];
        let budget = budget.min(self.warp_turn.min(warp.slice_left).into()) as u32;
        let turn = if follows_instructions {
            follow::run(interpreter, warp, &block.context, budget, observer, &mut self.output)
        } else {
            interpreter.run(warp, &block.context, budget, observer, &mut self.output)
        };
        let machine = interpreter.machine();
        self.counts.warp_instructions += u64::from(turn.warp_instructions);
        self.counts.lane_instructions += turn.lane_instructions;
        self.warp_turn -= turn.warp_instructions;
        self.block_turn = self.block_turn.saturating_sub(turn.warp_instructions);
        warp.slice_left -= turn.warp_instructions;

        if warp.slice_left == 0 {
            warp.flow.relieve(machine.code);
            (warp.slice_left, warp.descheduled, self.warp_turn) = (TIME_SLICE, true, 0);
        }
        if turn.spinning {
            (warp.descheduled, self.warp_turn, self.block_turn) = (true, 0, 0);
        }
        if !warp.flow.can_run() {
            (warp.descheduled, self.warp_turn) = (false, 0);
            block.runnable &= !(1 << warp.index);
            if block.runnable == 0 && block.release_barrier(machine.code) {
                observer.event(self.slot, Event::Barrier);
                self.warp = Some(block.warps.len() as u32);
            }
        }
        match turn.pause {
            Pause::Turn => Ok(()),
            Pause::Observer => Err(Stall::Observer),
            Pause::Fault(fault) => Err(Stall::Fault(fault)),
        }
    }

    /// Gives a warp a long turn, out of order; or if it cannot run, gives its block the turn.
    pub(crate) fn steer(
        &mut self,
        slot: usize,
        warp: u32,
        machine: Machine,
        observer: &mut dyn Observer,
    ) {
        if slot != self.slot {
            self.retire(machine, observer);
            self.enter(slot);
        }
        let can_run = self.slots[slot].runnable & 1 << warp != 0;
        (self.warp, self.warp_turn) = (Some(warp), if can_run { TIME_SLICE } else { 0 });
    }

    /// Makes a warp's active lanes give way, as if they had been seen to spin.
    pub(crate) fn give_way(&mut self, slot: usize, warp: u32, code: &Code) {
        let warp = &mut self.slots[slot].warps[warp as usize];
        if !warp.flow.give_way(code) {
            (warp.descheduled, self.warp_turn, self.block_turn) = (true, 0, 0);
        }
    }

    pub(crate) fn block(&self, index: u64) -> Option<&Block> {
        self.slots.iter().find(|block| block.resident && block.context.index == index)
    }

    pub(crate) fn warp(&self, lanes: Lanes) -> Option<(usize, &Warp)> {
        let block = self.block(lanes.block)?;
        Some((block.context.slot, block.warps.get(lanes.warp as usize)?))
    }

    pub(crate) fn footprint(&self) -> usize {
        self.slots.iter().map(Block::footprint).sum()
    }
}

#[cold]
fn deadlock(block: &Block) -> Box<Fault> {
    let stuck = block.warps.iter().find(|warp| warp.flow.live != LaneMask::NONE);
    let warp = stuck.expect("an unfinished block has a live lane");
    let waiting = warp.flow.at_sync.iter().chain(&warp.flow.at_barrier).next();
    let group = waiting.expect("a live lane that cannot run is waiting").group;
    Box::new(Fault { lanes: block.lanes(warp, group.lanes), pc: group.pc, cause: Cause::Deadlock })
}
