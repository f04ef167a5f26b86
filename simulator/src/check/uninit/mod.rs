//! The checker for undefined bits that matter.
//!
//! It follows each bit through registers and memory, as Valgrind's Memcheck does. Copying an undefined bit is no
//! finding. Using it is: in a branch, an address, a `printf` or a result.

pub(super) mod global;
mod lanes;
mod memory;
mod pages;
mod rules;
mod step;
pub(super) mod taint;

use std::cell::RefCell;
use std::ops::Range;

use super::finding::Findings;
use super::masks::Arrival;
use crate::execute::source_lane;
use crate::isa::Kind;
use crate::kernel::Kernel;
use crate::limits::RESIDENT_BLOCKS;
use crate::observer::Instruction;
use crate::row::LANES;
use crate::state::Warp;
use crate::{LaneMask, Lanes, Module};
use global::{Global, Unwritten};
use lanes::{Registers, Stack};
use pages::Pages;
use step::{Effect, Step};
use taint::{Origin, Source, Taint, Word};

/// By default, all that it holds counts as written.
#[derive(Default)]
struct Block {
    starts_unwritten: bool,
    shared: Pages,
    /// As many as have run.
    warps: Vec<(Registers, Stack)>,
}

#[derive(Default)]
pub(crate) struct Uninit {
    /// If not, only shuffles make undefined values.
    checks_memory: bool,
    global: Global,
    blocks: [Block; RESIDENT_BLOCKS],
    shared_window: Range<u32>,
    /// The words at the top of each stack that the launch has written.
    argument_words: usize,
    copiers: Vec<Range<u32>>,
    effect: Effect,
    /// The lane, address and size of what the current instruction has printed.
    printed: RefCell<Vec<(usize, u32, u32)>>,
}

impl Uninit {
    pub(super) fn new(checks_memory: bool) -> Self {
        Self { checks_memory, ..Self::default() }
    }

    pub(super) fn start_kernel(&mut self, kernel: &Kernel, module: &Module) {
        (self.shared_window, self.argument_words) = (kernel.shared.clone(), kernel.stacked.len());
        let copiers = ["memcpy", "memmove"].into_iter().filter_map(|name| module.symbol(name));
        self.copiers = copiers.map(|symbol| symbol.range.clone()).collect();
    }

    /// `is_result` says that the host gets what kernels store in the buffer, with no copy that could be checked.
    pub(crate) fn alloc(&mut self, range: Range<u32>, is_result: bool) {
        self.global.add(range.clone(), is_result);
        if self.checks_memory {
            self.global.pages.mark_unwritten(range);
        }
    }

    /// The host reads and writes this buffer unseen.
    pub(crate) fn share(&mut self, range: Range<u32>) {
        self.global.share(range);
    }

    /// The device's `malloc` gives out bytes that may have been written before.
    pub(super) fn reuse(&mut self, range: Range<u32>) {
        for address in range.step_by(4).filter(|_| self.checks_memory) {
            self.global.pages.set(address, u32::MAX, Word { bits: u32::MAX, origin: None });
        }
    }

    pub(crate) fn free(&mut self, start: u32) {
        self.global.remove(start);
    }

    pub(crate) fn host_write(&mut self, start: u32, bytes: u32) {
        self.global.pages.mark_written(start..start + bytes);
    }

    /// The host copies within the device.
    pub(crate) fn copy(&mut self, to: u32, from: Range<u32>) {
        self.global.copy(to, from);
    }

    pub(crate) fn unwritten(&self, range: Range<u32>) -> Option<Unwritten> {
        self.global.unwritten(range)
    }

    pub(super) fn admit(&mut self, slot: usize) {
        let starts_unwritten = self.checks_memory;
        self.blocks[slot] =
            Block { starts_unwritten, shared: Pages::new(starts_unwritten), warps: Vec::new() };
    }

    /// Blocks that are resident now go unchecked, except in global memory.
    pub(super) fn forget_blocks(&mut self) {
        self.blocks = Default::default();
    }

    #[inline]
    fn step<'a>(&'a mut self, slot: usize, warp: u32, findings: &'a mut Findings) -> Step<'a> {
        let Self { global, blocks, shared_window, copiers, effect, argument_words, .. } = self;
        let Block { starts_unwritten, shared, warps } = &mut blocks[slot];
        while warps.len() <= warp as usize {
            warps.push((Registers::new(), Stack::new(*starts_unwritten, *argument_words)));
        }
        let (registers, stack) = &mut warps[warp as usize];
        Step { registers, stack, shared, global, shared_window, copiers, effect, findings }
    }

    pub(super) fn before(&mut self, instruction: &Instruction, findings: &mut Findings) {
        self.printed.get_mut().clear();
        let reports_variables = self.checks_memory;
        self.step(instruction.block.slot, instruction.warp.index, findings)
            .prepare(instruction, reports_variables);
    }

    pub(super) fn printed(&self, lane: usize, address: u32, size: u32) {
        self.printed.borrow_mut().push((lane, address, size));
    }

    pub(super) fn after(&mut self, warp: &Warp, findings: &mut Findings) {
        let printed = self.printed.take();
        let mut step = self.step(self.effect.slot, warp.index, findings);
        printed.into_iter().for_each(|(lane, address, size)| step.print(lane, address, size));
        step.apply(warp);
    }

    /// The lanes of `party` get the results of their warp operation.
    pub(super) fn exchange(&mut self, slot: usize, party: Lanes, arrivals: &[Arrival; LANES]) {
        let Some((registers, _)) = self.blocks[slot].warps.get_mut(party.warp as usize) else {
            return;
        };
        let given = |lane: usize| registers.get(arrivals[lane].source, lane);
        let tainted = party.mask.filter(|lane| given(lane).is_some());
        let spoilt = |bits: u32| {
            let first = given(tainted.first()).filter(|_| !tainted.is_empty())?;
            first.computed().with_bits(rules::extend(bits))
        };
        let result = |lane: usize| match arrivals[lane] {
            Arrival { kind: Kind::Nop | Kind::WarpSync, .. } => None,
            Arrival { kind: Kind::Ballot, .. } => spoilt(tainted.0),
            Arrival { kind: Kind::Match, .. } => spoilt(party.mask.0),
            Arrival { kind, selector, pc, .. } => match source_lane(kind, lane as u32, selector) {
                source if party.mask.contains(source) => given(source as usize),
                source => Some(Taint {
                    bits: u64::MAX,
                    origin: Origin::new(Source::Shuffle, pc, source, 4),
                }),
            },
        };
        let results =
            Vec::from_iter(party.mask.indices().filter_map(|lane| Some((lane, result(lane)?))));
        for lane in party.mask.indices() {
            registers.define(arrivals[lane].destination, LaneMask::only(lane as u32));
        }
        for (lane, taint) in results {
            registers.set(arrivals[lane].destination, lane, taint);
        }
    }
}
