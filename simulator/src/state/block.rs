//! The state of a resident block and its warps.

use std::ops::Range;

use super::Flow;
use crate::isa::{Code, Op, SINK, SP};
use crate::kernel::{Initial, Kernel};
use crate::limits::STACK_BYTES;
use crate::memory::{Stack, Words, private_window};
use crate::row::{Row, WideRow, sign_word};
use crate::{Dim3, LaneMask, Lanes, WARP_SIZE};

/// How many instructions a warp may issue before lanes and warps that it could be starving get a turn.
pub(crate) const TIME_SLICE: u32 = 1 << 17;

/// Each lane's last `lr.w`. Address zero is no reservation.
#[derive(Clone, Debug)]
pub(crate) struct Reservations {
    pub(crate) addresses: Row,
    pub(crate) values: WideRow,
}

const REGISTERS: usize = SINK as usize + 1;

#[derive(Clone, Debug)]
pub(crate) struct Warp {
    /// The low words, which are all that RV32's integer registers have.
    pub(crate) registers: [Row; REGISTERS],
    /// For each register, the lanes whose high word is in `high_words`. In the others it is the low word's sign.
    /// Most values fit in 32 bits, buffers' addresses among them, and so RV64 seldom touches the second plane.
    /// It has an entry for every byte, so that the test before each instruction needs no bounds checks.
    pub(crate) wide_lanes: [LaneMask; 256],
    pub(crate) high_words: [Row; REGISTERS],
    pub(crate) stack: Stack,
    pub(crate) flow: Flow,
    /// Its index in the block.
    pub(crate) index: u32,
    /// The lanes that exist: all of them, except in a block's last warp.
    pub(crate) lanes: LaneMask,
    /// Where each lane's private window starts.
    pub(crate) windows: Row,
    pub(crate) reserved: Reservations,
    /// Atomics in a row that changed nothing: the sign of a spin.
    pub(crate) futile_atomics: u32,
    /// Instructions issued before this turn.
    pub(crate) clock: u32,
    /// What is left of its [`TIME_SLICE`].
    pub(crate) slice_left: u32,
    /// It has yielded its turn, and even a debugger cannot run it until its turn comes round.
    pub(crate) descheduled: bool,
}

impl Warp {
    fn new(slot: usize, index: u32, block_lanes: u32) -> Self {
        let first = index * WARP_SIZE;
        Self {
            registers: [Row::ZERO; _],
            wide_lanes: [LaneMask::NONE; _],
            high_words: [Row::ZERO; _],
            stack: Stack::default(),
            flow: Flow::new(),
            index,
            lanes: !LaneMask(u32::MAX.unbounded_shl(block_lanes - first)),
            windows: Row::from_fn(|lane| private_window(slot, first) + lane as u32 * STACK_BYTES),
            reserved: Reservations { addresses: Row::ZERO, values: WideRow::ZERO },
            futile_atomics: 0,
            clock: 0,
            slice_left: TIME_SLICE,
            descheduled: false,
        }
    }

    /// All 64 bits of a lane's register.
    pub(crate) fn value(&self, register: u8, lane: usize) -> u64 {
        let register = usize::from(register);
        let (low, is_wide) =
            (self.registers[register][lane], self.wide_lanes[register].contains(lane as u32));
        u64::from(if is_wide { self.high_words[register][lane] } else { sign_word(low) }) << 32
            | u64::from(low)
    }

    pub(crate) fn set_value(&mut self, register: u8, lane: usize, value: u64) {
        let register = usize::from(register);
        self.registers[register][lane] = value as u32;
        self.high_words[register][lane] = (value >> 32) as u32;
        self.wide_lanes[register] |= LaneMask::only(lane as u32);
    }

    #[inline(always)]
    fn set_initial(&mut self, register: u8, value: Initial, is_64_bit: bool) {
        let register = usize::from(register);
        fill(&mut self.registers[register], value, &self.windows);
        self.wide_lanes[register] = LaneMask::NONE;
        if is_64_bit && let Some(high) = value.high_word() {
            self.high_words[register].0.fill(high);
            self.wide_lanes[register] = LaneMask::ALL;
        }
    }

    /// Registers that the calling convention leaves undefined keep what the last block left there.
    fn start(&mut self, kernel: &Kernel) {
        let top = kernel.stack_top();
        self.set_initial(SP, Initial::Private(top), kernel.is_64_bit);
        for &(register, value) in &kernel.registers {
            self.set_initial(register, value, kernel.is_64_bit);
        }
        self.stack.clear();
        for (word, &value) in kernel.stacked.iter().enumerate() {
            if !matches!(value, Initial::Same(0)) {
                fill(self.stack.row_mut(top + 4 * word as u32), value, &self.windows);
            }
        }
        self.flow.start(kernel.entry, self.lanes);
        (self.futile_atomics, self.clock, self.slice_left, self.descheduled) =
            (0, 0, TIME_SLICE, false);
    }
}

/// Writes the low words of `value`.
#[inline(always)]
fn fill(row: &mut Row, value: Initial, windows: &Row) {
    match value {
        Initial::Same(value) => row.0.fill(value as u32),
        Initial::Private(offset) => *row = windows.map(|window| window + offset),
    }
}

/// What the warps of a block have in common.
#[derive(Clone, Debug)]
pub(crate) struct BlockContext {
    /// Which set of private windows it has.
    pub(crate) slot: usize,
    /// Its linear index in the grid.
    pub(crate) index: u64,
    pub(crate) coordinates: Dim3,
    pub(crate) shared: Words,
}

/// A slot for a block. It is reused by one block after another.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub(crate) context: BlockContext,
    pub(crate) warps: Vec<Warp>,
    pub(crate) resident: bool,
    /// A bit for each warp that can run.
    pub(crate) runnable: u32,
}

impl Block {
    pub(crate) fn vacant(slot: usize, kernel: &Kernel) -> Self {
        let lanes = kernel.info.block.count() as u32;
        let shared = Words::new(kernel.shared.len() as u32);
        Self {
            context: BlockContext { slot, index: 0, coordinates: Dim3::default(), shared },
            warps: (0..lanes.div_ceil(WARP_SIZE))
                .map(|index| Warp::new(slot, index, lanes))
                .collect(),
            resident: false,
            runnable: 0,
        }
    }

    pub(crate) fn start(&mut self, index: u64, kernel: &Kernel) {
        self.context.index = index;
        self.context.coordinates = kernel.info.grid.coordinates(index);
        let Range { start, end } = kernel.shared_reach;
        self.context.shared.clear(start - kernel.shared.start..end - kernel.shared.start);
        self.warps.iter_mut().for_each(|warp| warp.start(kernel));
        self.resident = true;
        self.runnable = u32::MAX >> (32 - self.warps.len());
    }

    pub(crate) fn lanes(&self, warp: &Warp, mask: LaneMask) -> Lanes {
        Lanes { block: self.context.index, warp: warp.index, mask }
    }

    pub(crate) fn has_live_lanes(&self) -> bool {
        self.warps.iter().any(|warp| !warp.flow.live.is_empty())
    }

    /// With no warp able to run: releases the lanes if they all wait at one barrier, and says whether it did.
    pub(crate) fn release_barrier(&mut self, code: &Code) -> bool {
        let first = self.warps.iter().find_map(|warp| warp.flow.at_barrier.first());
        let Some(&Op { pc, rd, .. }) = first.map(|waiting| &waiting.op) else { return false };
        let is_there = |flow: &Flow| {
            flow.at_sync.is_empty() && flow.at_barrier.iter().all(|waiting| waiting.group.pc == pc)
        };
        if !self.warps.iter().all(|warp| is_there(&warp.flow)) {
            return false;
        }
        if rd != SINK {
            self.count_votes();
        }
        let mut runnable = 0;
        for warp in self.warps.iter_mut().filter(|warp| !warp.flow.live.is_empty()) {
            warp.flow.leave_barrier(pc + 4, code);
            runnable |= 1 << warp.index;
        }
        self.runnable = runnable;
        true
    }

    /// Tells each lane at a counting barrier how many of them voted for it.
    #[inline(never)]
    fn count_votes(&mut self) {
        let mut votes = 0;
        for warp in &self.warps {
            for waiting in &warp.flow.at_barrier {
                let ayes = warp.registers[usize::from(waiting.op.rs1)].select(|vote| vote != 0);
                votes += (ayes & waiting.group.lanes).0.count_ones();
            }
        }
        for warp in &mut self.warps {
            for waiting in &warp.flow.at_barrier {
                let rd = usize::from(waiting.op.rd);
                warp.registers[rd].merge(waiting.group.lanes, &Row::splat(votes));
            }
        }
    }

    pub(crate) fn footprint(&self) -> usize {
        let warps =
            self.warps.iter().map(|warp| size_of::<Warp>() + size_of_val(warp.stack.rows()));
        warps.sum::<usize>() + self.context.shared.len() as usize
    }
}
