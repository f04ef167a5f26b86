//! The checker for the blocks that kernels get from `malloc`. They all lie in one buffer, so no access to them faults.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use super::chunk::Chunk;
use super::finding::{Findings, Problem};
use super::uninit::Uninit;
use crate::isa::{A0, Kind, RA};
use crate::observer::{Access, Instruction};
use crate::{LaneId, Module, Space};

/// The allocator's header lies before each block, and before the first is the heap's own.
const HEADERS: u32 = 32;

#[derive(Default)]
pub(crate) struct Heap {
    /// The code of the current kernel's `malloc` and `free`, if it has them.
    malloc: Range<u32>,
    free: Range<u32>,
    /// What each lane that is in `malloc` has asked for.
    wanted: HashMap<LaneId, u32>,
    /// By start. A freed one stays until its bytes are given out again.
    chunks: BTreeMap<u32, Chunk>,
}

impl Heap {
    pub(super) fn start_kernel(&mut self, module: Option<&Module>) {
        // A program's own function of the same name would not have this beside it.
        let module = module.filter(|module| module.symbol("__lw_heap").is_some());
        let code = |name| module.and_then(|it| it.symbol(name)).map_or(0..0, |it| it.range.clone());
        (self.malloc, self.free) = (code("malloc"), code("free"));
        self.wanted.clear();
    }

    pub(super) fn is_in_use(&self) -> bool {
        !self.malloc.is_empty() || !self.free.is_empty()
    }

    pub(super) fn before(&mut self, instruction: &Instruction, mut uninit: Option<&mut Uninit>) {
        let (pc, op) = (instruction.pc(), instruction.op);
        let returns = op.kind == Kind::Jalr && op.rs1 == RA && self.malloc.contains(&pc);
        if pc != self.malloc.start && pc != self.free.start && !returns {
            return;
        }
        let (values, callers) = (instruction.register(A0), instruction.register(RA));
        for lane in instruction.lanes().iter() {
            let (value, caller) = (values[lane.lane() as usize], callers[lane.lane() as usize]);
            if pc == self.free.start {
                self.chunks.get_mut(&value).into_iter().for_each(|chunk| chunk.is_freed = true);
            } else if !returns {
                self.wanted.insert(lane, value);
            } else if let Some(bytes) = self.wanted.remove(&lane).filter(|_| value != 0) {
                let chunk =
                    Chunk { start: value, bytes, pc: caller.wrapping_sub(4), is_freed: false };
                self.chunks.extract_if(value..chunk.end(), |_, _| true).for_each(drop);
                self.chunks.insert(value, chunk);
                uninit.iter_mut().for_each(|uninit| uninit.reuse(value..chunk.end()));
            }
        }
    }

    /// An access just beside a block is an error, and so is one to a block that has been freed.
    pub(super) fn access(&self, access: &Access, findings: &mut Findings) {
        let Access { pc, operation, size, .. } = *access;
        if access.space != Space::Global || self.malloc.contains(&pc) || self.free.contains(&pc) {
            return;
        }
        for lane in access.lanes.mask.indices() {
            let address = access.addresses[lane];
            let below = self.chunks.range(..=address).next_back().map(|(_, chunk)| chunk);
            if below.is_some_and(|chunk| !chunk.is_freed && address + size <= chunk.end()) {
                continue;
            }
            let above =
                self.chunks.range(address..address + HEADERS).next().map(|(_, chunk)| chunk);
            if let Some(&chunk) =
                below.filter(|it| address < it.end().saturating_add(HEADERS)).or(above)
            {
                findings.add(
                    access.lanes.id(lane),
                    pc,
                    Problem::Heap { operation, size, address, chunk },
                );
            }
        }
    }

    /// Forgets the blocks that `code` allocated, and gives those that it has not freed.
    pub(crate) fn take_live(&mut self, code: &Range<u32>) -> Vec<Chunk> {
        let chunks = self.chunks.extract_if(.., |_, chunk| code.contains(&chunk.pc));
        chunks.map(|(_, chunk)| chunk).filter(|chunk| !chunk.is_freed).collect()
    }

    pub(super) fn forget(&mut self) {
        self.chunks.clear();
    }
}
