//! Thread ids for lanes. A block gets a run of ids when the debugger first sees it, so ids are small, stable and never reused.

use std::collections::{BTreeMap, HashMap};

use lanewise_plugin::process::ThreadId;
use lanewise_simulator::{KernelInfo, LaneId};

/// The thread that an idle device shows.
pub(crate) const PLACEHOLDER: ThreadId = ThreadId(1);

#[derive(Debug)]
pub(crate) struct Numbering {
    /// The serial number of the launch that the maps describe.
    launch: Option<u64>,
    first_ids: HashMap<u64, u64>,
    blocks: BTreeMap<u64, u64>,
    next: u64,
}

impl Default for Numbering {
    fn default() -> Self {
        Self {
            launch: None,
            first_ids: HashMap::new(),
            blocks: BTreeMap::new(),
            next: PLACEHOLDER.0 + 1,
        }
    }
}

impl Numbering {
    pub(crate) fn id(&mut self, kernel: &KernelInfo, lane: LaneId) -> ThreadId {
        if self.launch != Some(kernel.serial) {
            *self = Self { launch: Some(kernel.serial), next: self.next, ..Self::default() };
        }
        let first = *self.first_ids.entry(lane.block).or_insert_with(|| {
            let first = self.next;
            self.next += kernel.block.count();
            self.blocks.insert(first, lane.block);
            first
        });
        ThreadId(first + u64::from(lane.thread))
    }

    pub(crate) fn lane(&self, kernel: &KernelInfo, ThreadId(id): ThreadId) -> Option<LaneId> {
        let (first, &block) = self.blocks.range(..=id).next_back()?;
        let known = self.launch == Some(kernel.serial) && id < self.next;
        known.then_some(LaneId { block, thread: (id - first) as u32 })
    }
}
