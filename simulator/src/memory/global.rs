//! The global space: buffers and modules' images, with unmapped gaps between them.

use std::collections::VecDeque;
use std::ops::Range;

use super::{GLOBAL_BASE, IDLE_PC, MODULE_BASE, PAGE, Words};
use crate::{Error, FlatAddress, Result};

/// How many freed buffers a fault can still name.
const FREED_REMEMBERED: usize = 1024;
/// The gap after a buffer is as large as the buffer, up to this, so that a stray index faults.
const LARGEST_GAP: u32 = 1 << 20;
/// `j .`
const IDLE_LOOP: u32 = 0x0000_006f;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Buffer,
    /// Instructions and constants, which kernels cannot write.
    Code,
    Data,
    /// `__constant__` variables, which only the host can write.
    Constant,
}

impl Purpose {
    /// Whether kernels can write there.
    #[inline(always)]
    pub(crate) fn is_writable(self) -> bool {
        matches!(self, Self::Buffer | Self::Data)
    }
}

/// A mapping. It starts on a page boundary.
#[derive(Debug)]
pub(crate) struct Region {
    pub(crate) start: u32,
    pub(crate) purpose: Purpose,
    pub(crate) bytes: Words,
}

impl Region {
    pub(crate) fn end(&self) -> u32 {
        self.start + self.bytes.len()
    }

    /// Where the next buffer may start.
    fn end_of_gap(&self) -> u32 {
        self.start + span(self.bytes.len())
    }
}

fn span(len: u32) -> u32 {
    (len + len.clamp(PAGE, LARGEST_GAP)).next_multiple_of(PAGE)
}

#[derive(Debug)]
pub(crate) struct GlobalMemory {
    /// Sorted by address.
    regions: Vec<Region>,
    /// Allocation goes round the space, so that a freed address stays invalid for as long as it can.
    next: u32,
    freed: VecDeque<Range<u32>>,
}

impl GlobalMemory {
    pub(crate) fn new() -> Self {
        let bytes = Words::new(PAGE);
        bytes.write(0, [IDLE_LOOP.to_le_bytes(); PAGE as usize / 4].as_flattened());
        let idle = Region { start: IDLE_PC.0, purpose: Purpose::Code, bytes };
        Self { regions: vec![idle], next: GLOBAL_BASE, freed: VecDeque::new() }
    }

    #[inline(always)]
    fn count_up_to(&self, address: u32) -> usize {
        self.regions.partition_point(|region| region.start <= address)
    }

    /// The last region that starts at or below `address`.
    #[inline(always)]
    pub(crate) fn below(&self, address: u32) -> Option<&Region> {
        self.regions.get(self.count_up_to(address).wrapping_sub(1))
    }

    pub(crate) fn above(&self, address: u32) -> Option<&Region> {
        self.regions.get(self.count_up_to(address))
    }

    pub(crate) fn holding(&self, address: u32) -> Option<&Region> {
        self.below(address).filter(|region| address < region.end())
    }

    /// The freed buffer that held `address`.
    pub(crate) fn freed(&self, address: u32) -> Option<&Range<u32>> {
        self.freed.iter().rfind(|buffer| buffer.contains(&address))
    }

    pub(crate) fn map(&mut self, region: Region) {
        self.regions.insert(self.count_up_to(region.start), region);
    }

    pub(crate) fn unmap(&mut self, range: &Range<u32>) {
        self.regions.retain(|region| !range.contains(&region.start));
    }

    /// Finds room for a buffer, whose bytes `make` provides.
    pub(crate) fn alloc(
        &mut self,
        bytes: u64,
        make: impl FnOnce(u32) -> Result<Words>,
    ) -> Result<FlatAddress> {
        let no_room = || Error::OutOfMemory(bytes);
        let len = u32::try_from(bytes).ok().filter(|&len| len < MODULE_BASE).ok_or_else(no_room)?;
        let room = [self.next, GLOBAL_BASE].into_iter().find_map(|from| self.room(from, span(len)));
        let start = room.ok_or_else(no_room)?;
        self.map(Region { start, purpose: Purpose::Buffer, bytes: make(len)? });
        self.next = start + span(len);
        Ok(FlatAddress(start))
    }

    /// The first `span` free bytes at or after `from`. The idle page ends the search.
    fn room(&self, mut from: u32, span: u32) -> Option<u32> {
        for region in &self.regions[self.count_up_to(from).saturating_sub(1)..] {
            if from + span <= region.start.min(MODULE_BASE) {
                return Some(from);
            }
            from = from.max(region.end_of_gap()).min(MODULE_BASE);
        }
        None
    }

    pub(crate) fn free(&mut self, address: FlatAddress) -> Result<()> {
        (self.below(address.0))
            .filter(|region| region.start == address.0 && region.purpose == Purpose::Buffer)
            .ok_or(Error::NotAllocated(address))?;
        let region = self.regions.remove(self.count_up_to(address.0) - 1);
        if self.freed.len() == FREED_REMEMBERED {
            self.freed.pop_front();
        }
        self.freed.push_back(region.start..region.end());
        Ok(())
    }

    /// The writable region that holds the whole range, and the range's offset in it.
    pub(crate) fn range(&self, address: FlatAddress, bytes: u64) -> Result<(&Words, u32)> {
        (self.below(address.0))
            .filter(|region| region.purpose != Purpose::Code)
            .filter(|region| bytes.saturating_add(address.0.into()) <= region.end().into())
            .map(|region| (&region.bytes, address.0 - region.start))
            .ok_or(Error::OutOfRange { address, bytes })
    }
}
