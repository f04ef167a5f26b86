//! The checker for what a host program has said about its buffers: which are pools, and what kernels may do with each part.

use std::collections::BTreeMap;
use std::ops::Range;

use super::finding::{Findings, Problem};
use crate::Space;
use crate::observer::{Access, Operation};

/// What a host program can say about an address, as through NVTX.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Annotation {
    /// This many bytes are a pool, of which kernels may use only the regions.
    Pool(u32),
    /// The pool is no longer one.
    EndPool,
    /// The pool has no regions now.
    ResetPool,
    /// A region starts here and has this many bytes, whatever it had before.
    Region(u32),
    /// The region is gone.
    EndRegion,
    /// What kernels may do with the region or buffer: 1 to read, 2 to write, 4 for atomics.
    Permit(u32),
    /// The buffer's name, for the report of its leak.
    Name(String),
}

/// Ranges that do not overlap, by start.
#[derive(Default)]
struct Ranges<T>(BTreeMap<u32, (u32, T)>);

impl<T> Ranges<T> {
    fn below(&self, address: u32) -> Option<(Range<u32>, &T)> {
        self.0.range(..=address).next_back().map(|(&start, (end, value))| (start..*end, value))
    }

    fn holding(&self, address: u32) -> Option<(Range<u32>, &T)> {
        self.below(address).filter(|(range, _)| range.contains(&address))
    }

    fn remove(&mut self, starts: Range<u32>) {
        self.0.extract_if(starts, |_, _| true).for_each(drop);
    }
}

#[derive(Default)]
pub(crate) struct Pools {
    pools: Ranges<()>,
    regions: Ranges<()>,
    permissions: Ranges<u32>,
}

impl Pools {
    pub(super) fn is_in_use(&self) -> bool {
        !self.pools.0.is_empty() || !self.permissions.0.is_empty()
    }

    /// `buffer` holds `address`.
    pub(crate) fn annotate(&mut self, buffer: Range<u32>, address: u32, annotation: &Annotation) {
        let end = |bytes| address.saturating_add(bytes).min(buffer.end);
        match *annotation {
            Annotation::Pool(bytes) => _ = self.pools.0.insert(address, (end(bytes), ())),
            Annotation::EndPool | Annotation::ResetPool => {
                let Some((pool, ())) = self.pools.holding(address) else { return };
                self.regions.remove(pool.clone());
                self.permissions.remove(pool.clone());
                if *annotation == Annotation::EndPool {
                    self.pools.remove(pool);
                }
            }
            Annotation::Region(bytes) => _ = self.regions.0.insert(address, (end(bytes), ())),
            Annotation::EndRegion => {
                self.regions.0.remove(&address);
                self.permissions.0.remove(&address);
            }
            Annotation::Permit(flags) => {
                let whole = self.regions.holding(address).map_or(buffer, |(region, ())| region);
                self.permissions.0.insert(whole.start, (whole.end, flags));
            }
            Annotation::Name(_) => {}
        }
    }

    pub(crate) fn free(&mut self, buffer: Range<u32>) {
        self.pools.remove(buffer.clone());
        self.regions.remove(buffer.clone());
        self.permissions.remove(buffer);
    }

    pub(super) fn access(&self, access: &Access, findings: &mut Findings) {
        let Access { pc, operation, size, space, .. } = *access;
        let needed = match operation {
            Operation::Load => 1,
            Operation::Store => 2,
            Operation::Atomic | Operation::Exchange => 4,
        };
        for lane in access.lanes.mask.indices().filter(|_| space == Space::Global) {
            let (address, id) = (access.addresses[lane], access.lanes.id(lane));
            if let Some((pool, ())) = self.pools.holding(address) {
                let below = self.regions.below(address).map(|(it, ())| (it.start, it.end));
                let region = below.filter(|&(start, _)| start >= pool.start);
                if region.is_none_or(|(_, end)| address + size > end) {
                    findings.add(
                        id,
                        pc,
                        Problem::OutsideRegions { operation, size, address, region },
                    );
                }
            }
            if self.permissions.holding(address).is_some_and(|(_, flags)| flags & needed == 0) {
                findings.add(id, pc, Problem::Forbidden { operation, size, address });
            }
        }
    }
}
