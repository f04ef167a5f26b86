//! What is wrong with an address.

use super::{ReportKind, Reporter, bytes};
use crate::isa::SP;
use crate::limits::STACK_BYTES;
use crate::memory::{GLOBAL_BASE, PRIVATE_BASE, Purpose, WindowOwner, private_owner};
use crate::state::Warp;
use crate::{LaneId, Space};

/// An address this close to the shared window is taken for a stray shared index.
const SHARED_MARGIN: u32 = 32 << 10;

impl Reporter<'_> {
    pub(super) fn address(&self, space: Space, flat: u32) -> String {
        let start = match space {
            Space::Global => GLOBAL_BASE,
            Space::Shared => self.kernel.shared.start,
            Space::Private => flat - flat % STACK_BYTES,
        };
        describe(space, start, flat)
    }

    /// Why `lane` cannot access `size` bytes there, starting with the address itself.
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
                format!("{place}, below its stack of {} KiB", STACK_BYTES >> 10),
            );
        }
        let Some(space) = self.intended_space(address) else {
            let null = if address < STACK_BYTES { ": a null pointer?" } else { "" };
            let spaces = "which is in none of the global, shared and private spaces";
            return (ReportKind::OutOfBounds, format!("flat address {address:#x}, {spaces}{null}"));
        };
        let reach = &self.kernel.shared_reach;
        let is_mapped = (window..window + STACK_BYTES).contains(&address)
            || reach.contains(&address)
            || self.memory.holding(address).is_some();
        let (kind, why) = match space {
            _ if is_mapped && !address.is_multiple_of(size) => {
                (ReportKind::Misaligned, format!("which is not a multiple of {size}"))
            }
            Space::Private => (
                ReportKind::ForeignPrivate,
                format!(
                    "which belongs to {}",
                    self.owner(address).unwrap_or("another lane".into())
                ),
            ),
            Space::Shared => {
                let (distance, memory) =
                    (distance(address, reach.start, reach.end), bytes(reach.len() as u32));
                (
                    ReportKind::OutOfBounds,
                    format!("{distance} the block's {memory} of shared memory"),
                )
            }
            Space::Global => self.diagnose_global(size, address),
        };
        (kind, format!("{}, {why}", self.address(space, address)))
    }

    fn intended_space(&self, address: u32) -> Option<Space> {
        let shared = &self.kernel.shared;
        let is_near_shared = !shared.is_empty()
            && (shared.start - SHARED_MARGIN..shared.end + SHARED_MARGIN).contains(&address);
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
            (None, Some(buffer)) => {
                let (length, start) = (bytes(buffer.len() as u32), buffer.start);
                (ReportKind::UseAfterFree, format!("in the freed buffer of {length} at {start:#x}"))
            }
            _ => (ReportKind::OutOfBounds, self.nearest_allocation(address)),
        }
    }

    fn nearest_allocation(&self, address: u32) -> String {
        let neighbours = self.memory.below(address).into_iter().chain(self.memory.above(address));
        let nearest = neighbours.min_by_key(|region| {
            address.abs_diff(region.start).min(address.abs_diff(region.end()))
        });
        let region = nearest.expect("the idle page is always mapped");
        let what = match region.purpose {
            Purpose::Buffer => format!("the buffer of {}", bytes(region.bytes.len())),
            Purpose::Code => "the code and constants".into(),
            Purpose::Data | Purpose::Constant => "the device globals".into(),
        };
        format!("{} {what} at {:#x}", distance(address, region.start, region.end()), region.start)
    }
}

/// `start` is the flat address of the space's first byte.
fn describe(space: Space, start: u32, flat: u32) -> String {
    let sign = if flat < start { "-" } else { "" };
    format!("{space} address {sign}{:#x} (flat {flat:#x})", flat.abs_diff(start))
}

fn distance(address: u32, start: u32, end: u32) -> String {
    match address.checked_sub(end) {
        None if address < start => format!("{} before", bytes(start - address)),
        None => "across the end of".into(),
        Some(0) => "just past the end of".into(),
        Some(past) => format!("{} past the end of", bytes(past)),
    }
}
