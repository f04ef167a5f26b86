//! The checker for reads of memory that nothing has written.
//!
//! A read counts only if none of its bytes is written, so that copying a struct's padding is quiet.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::Findings;
use crate::Space;
use crate::kernel::Kernel;
use crate::limits::{BLOCK_LANES, STACK_BYTES};
use crate::observer::Access;

/// For each word, a bit for each of its bytes that has been written.
type Shadow = Vec<u8>;

#[derive(Debug)]
struct BlockShadow {
    shared: Shadow,
    /// By thread, from the top of the stack down.
    stacks: Vec<Shadow>,
}

#[derive(Debug, Default)]
pub(crate) struct Uninit {
    /// By start. Modules' globals are initialised, and have none.
    buffers: BTreeMap<u32, Shadow>,
    /// By slot.
    blocks: HashMap<usize, BlockShadow>,
    shared_start: u32,
    /// The words at the top of each stack that the launch has written.
    argument_words: u32,
    /// Code that copies bytes without using them.
    copiers: Vec<Range<u32>>,
}

fn bits(address: u32, size: u32) -> u8 {
    ((1 << size) - 1) << (address % 4)
}

fn grown(shadow: &mut Shadow, index: u32, count: usize) -> &mut [u8] {
    shadow.resize(shadow.len().max(index as usize + count), 0);
    &mut shadow[index as usize..][..count]
}

impl Uninit {
    pub(crate) fn start_kernel(&mut self, kernel: &Kernel, copiers: Vec<Range<u32>>) {
        (self.shared_start, self.argument_words) =
            (kernel.shared.start, kernel.stacked.len() as u32);
        self.copiers = copiers;
        self.blocks.clear();
    }

    pub(crate) fn alloc(&mut self, start: u32, bytes: u64) {
        self.buffers.insert(start, vec![0; bytes.div_ceil(4) as usize]);
    }

    pub(crate) fn free(&mut self, start: u32) {
        self.buffers.remove(&start);
    }

    pub(crate) fn host_write(&mut self, start: u32, bytes: u32) {
        if let Some((base, shadow)) = self.buffers.range_mut(..=start).next_back() {
            let end = (start - base + bytes).min(4 * shadow.len() as u32);
            for offset in start - base..end {
                shadow[offset as usize / 4] |= bits(offset, 1);
            }
        }
    }

    pub(super) fn admit(&mut self, slot: usize) {
        self.blocks.insert(
            slot,
            BlockShadow { shared: Vec::new(), stacks: vec![Vec::new(); BLOCK_LANES as usize] },
        );
    }

    /// Blocks that are resident now go unchecked, except in global memory.
    pub(super) fn forget_blocks(&mut self) {
        self.blocks.clear();
    }

    pub(super) fn access(&mut self, access: &Access, findings: &mut Findings) {
        let is_copy = self.copiers.iter().any(|copier| copier.contains(&access.pc));
        let mut block = self.blocks.get_mut(&access.slot);
        let count = access.size.div_ceil(4) as usize;
        for lane in access.lanes.mask.indices() {
            let address = access.addresses[lane];
            let words = match (access.space, &mut block) {
                (Space::Global, _) => {
                    (self.buffers.range_mut(..=address).next_back()).and_then(|(start, shadow)| {
                        shadow.get_mut((address - start) as usize / 4..)?.get_mut(..count)
                    })
                }
                (_, None) => None,
                (Space::Shared, Some(block)) => {
                    Some(grown(&mut block.shared, (address - self.shared_start) / 4, count))
                }
                (Space::Private, Some(block)) => {
                    let depth = |address: u32| !address % STACK_BYTES / 4;
                    let stack = &mut block.stacks[access.lanes.id(lane).thread as usize];
                    // Frames that have been popped are uninitialised again.
                    stack.truncate(depth(access.stack_pointers[lane]) as usize + 1);
                    let is_argument = depth(address) < self.argument_words;
                    (!is_argument).then(|| grown(stack, depth(address + access.size - 1), count))
                }
            };
            let Some(words) = words else { continue };
            let bits = bits(address, access.size.min(4));
            if access.operation.uses_old_value()
                && !is_copy
                && words.iter().all(|word| word & bits == 0)
            {
                findings.add(access, lane, None);
            }
            if access.operation.writes() {
                words.iter_mut().for_each(|word| *word |= bits);
            }
        }
    }
}
