//! The checker for a barrier that only some of a block's lanes reach.
//!
//! Lanes that have ended count as having arrived, and `if (i >= n) return;` relies on that. So a lane that misses a
//! barrier is at fault only if it meant to take part: it has waited at the same barrier before, as in a loop, or it
//! went on to make an access that the others make after the barrier.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::finding::{Findings, Problem, Site};
use crate::isa::{Kind, RA};
use crate::limits::RESIDENT_BLOCKS;
use crate::observer::{Access, Event, Instruction};
use crate::state::Warp;
use crate::{LaneMask, Module, WARP_SIZE};

/// A barrier's place in the source, and the return address if it is in a function that was called.
type Identity = (u64, u32);

#[derive(Default)]
struct Block {
    /// A lane that waits at the next barrier.
    waiter: Option<(Site, Identity)>,
    passed: HashSet<Identity>,
    /// By warp, the lanes that have ended since the last barrier.
    ended: [LaneMask; 32],
    /// By pc and warp, the lanes that have made each access since then.
    accesses: HashMap<(u32, u32), LaneMask>,
    /// Accesses that only lanes which missed a barrier have made: the barrier, and one such thread.
    suspects: HashMap<u32, (u32, u32)>,
}

pub(super) struct Barriers {
    /// The optimiser copies barriers when it unrolls a loop. The copies have the same number here.
    places: Arc<HashMap<u32, u64>>,
    blocks: [Block; RESIDENT_BLOCKS],
    /// The current instruction's slot, and the lanes that were live before it.
    current: (usize, LaneMask),
}

impl Barriers {
    pub(super) fn new(module: &Module) -> Self {
        let (blocks, current) = Default::default();
        Self { places: module.barrier_places(), blocks, current }
    }

    pub(super) fn forget(&mut self) {
        self.blocks = Default::default();
    }

    pub(super) fn before(&mut self, instruction: &Instruction) {
        let (slot, flow) = (instruction.block.slot, &instruction.warp.flow);
        self.current = (slot, flow.live);
        if instruction.op.kind == Kind::Barrier {
            let site = Site { lane: instruction.lanes().first(), pc: instruction.pc() };
            let caller = instruction.register(RA)[site.lane.lane() as usize];
            let place = self.places.get(&site.pc).copied().unwrap_or(site.pc.into());
            let identity = (place, if flow.active.depth > 0 { caller } else { 0 });
            self.blocks[slot].waiter = Some((site, identity));
        }
    }

    pub(super) fn after(&mut self, warp: &Warp) {
        let (slot, live) = self.current;
        self.blocks[slot].ended[warp.index as usize] |= live & !warp.flow.live;
    }

    pub(super) fn access(&mut self, access: &Access, findings: &mut Findings) {
        if self.places.is_empty() {
            return;
        }
        let block = &mut self.blocks[access.slot];
        *block.accesses.entry((access.pc, access.lanes.warp)).or_default() |= access.lanes.mask;
        if let Some(&(barrier, thread)) = block.suspects.get(&access.pc) {
            let problem = Problem::SkippedBarrier { barrier, thread, went_on: true };
            findings.add(access.lanes.first(), access.pc, problem);
        }
    }

    pub(super) fn event(&mut self, slot: usize, event: Event, findings: &mut Findings) {
        match event {
            Event::Admitted => self.blocks[slot] = Block::default(),
            Event::Barrier => self.blocks[slot].pass(findings),
            Event::WarpSync(_) | Event::Fence(_) => {}
        }
    }
}

fn thread_of(warp: u32, lanes: LaneMask) -> u32 {
    warp * WARP_SIZE + lanes.first() as u32
}

impl Block {
    fn pass(&mut self, findings: &mut Findings) {
        let ended = std::mem::take(&mut self.ended);
        if let Some((Site { lane, pc: barrier }, identity)) = self.waiter.take() {
            let is_first_time = self.passed.insert(identity);
            match (0..).zip(ended).find(|(_, lanes)| !lanes.is_empty()) {
                Some(_) if is_first_time => self.suspect(barrier, &ended),
                Some((warp, lanes)) => {
                    let thread = thread_of(warp, lanes);
                    findings.add(
                        lane,
                        barrier,
                        Problem::SkippedBarrier { barrier, thread, went_on: false },
                    )
                }
                None => {}
            }
        }
        self.accesses.clear();
    }

    fn suspect(&mut self, barrier: u32, ended: &[LaneMask; 32]) {
        let by_waiters = (self.accesses.iter())
            .filter(|&(&(_, warp), lanes)| lanes.overlaps(!ended[warp as usize]));
        let innocent = HashSet::from_iter(by_waiters.map(|(&(pc, _), _)| pc));
        for (&(pc, warp), &lanes) in
            self.accesses.iter().filter(|((pc, _), _)| !innocent.contains(pc))
        {
            let thread = thread_of(warp, lanes);
            let suspect = self.suspects.entry(pc).or_insert((barrier, thread));
            *suspect = (barrier, thread).min(*suspect);
        }
    }
}
