//! What is wrong with an address.

use super::arrays::{distance, remoteness};
use super::{ReportKind, Reporter, bytes};
use crate::isa::SP;
use crate::limits::{SHARED_BYTES, STACK_BYTES};
use crate::memory::{GLOBAL_BASE, PRIVATE_BASE, Purpose, WindowOwner, private_owner};
use crate::state::Warp;
use crate::{LaneId, Module, Space};

/// An address this far below the shared window is taken for a stray shared index.
const SHARED_MARGIN: u32 = 32 << 10;

impl Reporter<'_> {
    pub(super) fn address(&self, flat: u32) -> String {
        in_space(self.module, flat)
    }

    fn address_in(&self, space: Space, flat: u32) -> String {
        let start = match space {
            Space::Global => GLOBAL_BASE,
            Space::Shared => self.kernel.shared.start,
            Space::Private => flat - flat % STACK_BYTES,
        };
        describe(space, start, flat)
    }

    pub(super) fn misalignment(&self, size: u32, address: u32) -> String {
        let (place, past) = (self.address(address), address % size);
        format!("at {place}, which is {past} past a multiple of {size}")
    }

    /// Why `lane` cannot access `size` bytes there, starting with "at" and the address itself.
    pub(super) fn diagnose(
        &self,
        warp: &Warp,
        lane: LaneId,
        size: u32,
        address: u32,
    ) -> (ReportKind, String) {
        let window = warp.windows[lane.lane() as usize];
        let stack_pointer = warp.registers[usize::from(SP)][lane.lane() as usize];
        if (stack_pointer..window).contains(&address) {
            let place = describe(Space::Private, window, address);
            return (
                ReportKind::StackOverflow,
                format!("at {place}, below its stack of {} KiB", STACK_BYTES >> 10),
            );
        }
        let Some(space) = self.intended_space(address) else {
            let null = if address < STACK_BYTES { ": a null pointer?" } else { "" };
            let spaces = "which is in none of the global, shared and private spaces";
            return (
                ReportKind::OutOfBounds,
                format!("at flat address {address:#x}, {spaces}{null}"),
            );
        };
        let is_mapped = (window..window + STACK_BYTES).contains(&address)
            || self.kernel.shared_parts.iter().any(|part| part.contains(&address))
            || self.memory.holding(address).is_some();
        let (kind, why) = match space {
            _ if is_mapped && !address.is_multiple_of(size) => {
                (ReportKind::Misaligned, format!("which is not a multiple of {size}"))
            }
            Space::Private => match self.owner(address) {
                Some(owner) => (ReportKind::ForeignPrivate, format!("which belongs to {owner}")),
                None => {
                    (ReportKind::OutOfBounds, "which is in the stack of no running lane".into())
                }
            },
            Space::Shared => (ReportKind::OutOfBounds, self.outside_shared(size, address)),
            Space::Global => self.diagnose_global(size, address),
        };
        (kind, format!("at {}, {why}", self.address_in(space, address)))
    }

    fn intended_space(&self, address: u32) -> Option<Space> {
        let shared = &self.kernel.shared;
        let has_shared = !shared.is_empty() || self.module.dynamic_shared().is_some();
        let is_near_shared = has_shared
            && (shared.start - SHARED_MARGIN..shared.start + SHARED_BYTES).contains(&address);
        if is_near_shared && self.memory.holding(address).is_none() {
            Some(Space::Shared)
        } else if (GLOBAL_BASE / 2..PRIVATE_BASE).contains(&address) {
            Some(Space::Global)
        } else {
            private_owner(address).map(|_| Space::Private)
        }
    }

    /// The resident lane whose private window holds `address`.
    fn owner(&self, address: u32) -> Option<String> {
        let WindowOwner { slot, thread } = private_owner(address)?;
        let block = self.core.slots.get(slot).filter(|block| block.resident)?;
        (u64::from(thread) < self.kernel.info.block.count())
            .then(|| self.name(LaneId { block: block.context.index, thread }))
    }

    fn diagnose_global(&self, size: u32, address: u32) -> (ReportKind, String) {
        match (self.memory.holding(address), self.memory.freed(address)) {
            (Some(region), _)
                if region.purpose == Purpose::Code && address + size <= region.end() =>
            {
                (ReportKind::ReadOnly, "which holds code or constants".into())
            }
            (Some(region), _)
                if region.purpose == Purpose::Constant && address + size <= region.end() =>
            {
                let variable = self
                    .variable(address)
                    .map_or("a constant".into(), |(_, it)| format!("`{}`", it.own_name()));
                (ReportKind::ReadOnly, format!("in {variable}, which kernels can only read"))
            }
            (None, Some(buffer)) => {
                let (length, start) = (bytes(buffer.len() as u32), buffer.start);
                (ReportKind::UseAfterFree, format!("in the freed buffer of {length} at {start:#x}"))
            }
            _ => (ReportKind::OutOfBounds, self.nearest_allocation(size, address)),
        }
    }

    fn nearest_allocation(&self, size: u32, address: u32) -> String {
        let neighbours = self.memory.below(address).into_iter().chain(self.memory.above(address));
        let nearest = neighbours.min_by_key(|it| remoteness(address, &(it.start..it.end())));
        let region = nearest.expect("the idle page is always mapped");
        let whole = self.variable(region.start).filter(|(_, it)| it.range.end == region.end());
        if let Some((module, variable)) = whole {
            return self.outside_variable(module, variable, size, address);
        }
        let what = match region.purpose {
            Purpose::Buffer => format!("the buffer of {}", bytes(region.bytes.len())),
            Purpose::Code => "the code and constants".into(),
            Purpose::Data | Purpose::Constant => "the device globals".into(),
        };
        format!("{} {what} at {:#x}", distance(address, region.start, region.end()), region.start)
    }
}

/// An address that is in some space. Shared ones are taken to be `module`'s.
pub(super) fn in_space(module: &Module, flat: u32) -> String {
    let shared = module.shared_start();
    match flat {
        PRIVATE_BASE.. => describe(Space::Private, flat - flat % STACK_BYTES, flat),
        _ if (shared..shared + SHARED_BYTES).contains(&flat) => {
            describe(Space::Shared, shared, flat)
        }
        _ => describe(Space::Global, GLOBAL_BASE, flat),
    }
}

/// `start` is the flat address of the space's first byte.
fn describe(space: Space, start: u32, flat: u32) -> String {
    let sign = if flat < start { "-" } else { "" };
    format!("{space} address {sign}{:#x} (flat {flat:#x})", flat.abs_diff(start))
}
