//! Faults and findings, as sentences.

use std::collections::BTreeMap;
use std::fmt;

use crate::check::{Finding, Site};
use crate::execute::{Cause, Fault};
use crate::isa::{RA, SP};
use crate::kernel::Kernel;
use crate::limits::STACK_BYTES;
use crate::memory::{GLOBAL_BASE, GlobalMemory, PRIVATE_BASE, Purpose, private_owner};
use crate::observer::Operation;
use crate::schedule::{Core, Warp};
use crate::{LaneId, LaneState, Location, Module, Space, WARP_SIZE};

/// An address this close to the shared window is taken for a stray shared index.
const SHARED_REACH: u32 = 32 << 10;

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReportKind {
    /// An access outside every allocation, or outside the block's shared memory.
    OutOfBounds,
    /// An access to a freed buffer.
    UseAfterFree,
    /// An address that is no multiple of the access's size.
    Misaligned,
    /// A frame that does not fit in the lane's private memory.
    StackOverflow,
    /// An access to another lane's private memory.
    ForeignPrivate,
    /// A write to code or constants.
    ReadOnly,
    /// A jump to something that is not the module's code.
    BadJump,
    /// An instruction that the device does not have.
    IllegalInstruction,
    /// `__trap()`, or `ebreak`.
    Trap,
    /// A failed `assert`.
    Assertion,
    /// Lanes that wait for one another for ever.
    Deadlock,
    /// Two unordered accesses, at least one a write.
    Race,
    /// A read of memory that nothing has written.
    Uninitialised,
}

impl fmt::Display for ReportKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::OutOfBounds => "out of bounds",
            Self::UseAfterFree => "use after free",
            Self::Misaligned => "misaligned access",
            Self::StackOverflow => "stack overflow",
            Self::ForeignPrivate => "another lane's private memory",
            Self::ReadOnly => "write to read-only memory",
            Self::BadJump => "bad jump",
            Self::IllegalInstruction => "illegal instruction",
            Self::Trap => "trap",
            Self::Assertion => "assertion failed",
            Self::Deadlock => "barrier deadlock",
            Self::Race => "data race",
            Self::Uninitialised => "uninitialised read",
        })
    }
}

/// A fault or a checker's finding. It displays as one sentence that names kernel, line, block, lane, space and address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// What went wrong.
    pub kind: ReportKind,
    /// Where.
    pub location: Location,
    /// Where the other access of a race is.
    pub other_location: Option<Location>,
    details: String,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.details)
    }
}

/// Explains what a stopped core has run into.
pub(crate) struct Reporter<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) module: &'a Module,
    pub(crate) memory: &'a GlobalMemory,
    pub(crate) core: &'a Core,
}

impl Reporter<'_> {
    pub(crate) fn fault(&self, fault: &Fault) -> Report {
        let lane = fault.lanes.first();
        let (_, warp) = self.core.warp(fault.lanes).expect("a faulting warp is resident");
        let location = self.locate(fault.pc, warp.registers[usize::from(RA)][lane.lane() as usize]);
        let (kind, mut deed) = match &fault.cause {
            &Cause::Memory { operation, size, address } => {
                let (kind, place) = self.diagnose(warp, lane, size, address);
                (kind, format!("{} at {place}", deed(operation, size)))
            }
            Cause::Jump { target } => (
                ReportKind::BadJump,
                format!("jumps to {target:#x}, which is not code of its module"),
            ),
            Cause::Illegal => {
                let mut word = [0u32];
                self.memory
                    .holding(fault.pc)
                    .inspect(|code| code.bytes.read(fault.pc - code.start, &mut word));
                (
                    ReportKind::IllegalInstruction,
                    format!("meets {:#010x} at {:#x}", word[0], fault.pc),
                )
            }
            Cause::Trap => (ReportKind::Trap, format!("traps at {:#x}", fault.pc)),
            Cause::Assertion { condition } => {
                (ReportKind::Assertion, format!("fails assert({condition})"))
            }
            Cause::Deadlock => {
                return self.report(ReportKind::Deadlock, location, &self.who_waits(lane.block));
            }
        };
        match fault.lanes.mask.0.count_ones() - 1 {
            0 => {}
            1 => deed += "; 1 more lane of the warp faults too",
            more => deed += &format!("; {more} more lanes of the warp fault too"),
        }
        self.report(kind, location, &format!("{} {deed}", self.name(lane)))
    }

    pub(crate) fn finding(&self, finding: &Finding) -> Report {
        let Finding { site, size, space, address, earlier, .. } = *finding;
        let locate = |site: Site| self.locate(site.pc, site.return_address);
        let access = format!(
            "{} {} at {}",
            self.name(site.lane),
            deed(site.operation, size),
            self.address(space, address)
        );
        let Some(earlier) = earlier else {
            return self.report(
                ReportKind::Uninitialised,
                locate(site),
                &format!("{access}, which nothing has written"),
            );
        };
        let (noun, who, other) =
            (earlier.operation.noun(), self.name(earlier.lane), locate(earlier));
        let rest = format!("{access}, and nothing orders that with the {noun} at {other} by {who}");
        Report { other_location: Some(other), ..self.report(ReportKind::Race, locate(site), &rest) }
    }

    fn report(&self, kind: ReportKind, location: Location, rest: &str) -> Report {
        let details = format!("in kernel `{}` at {location}: {rest}", self.kernel.info.name);
        Report { kind, location, other_location: None, details }
    }

    /// The device library has no lines and makes no calls, so its caller's line stands in.
    fn locate(&self, pc: u32, return_address: u32) -> Location {
        let own = self.module.locate(pc);
        let caller = || {
            Some(self.module.locate(return_address.wrapping_sub(4))).filter(|it| it.line.is_some())
        };
        if own.line.is_some() { own } else { caller().unwrap_or(own) }
    }

    fn name(&self, lane: LaneId) -> String {
        let info = &self.kernel.info;
        let (block, thread) =
            (info.grid.coordinates(lane.block), info.block.coordinates(lane.thread.into()));
        format!("block {block} thread {thread} (warp {}, lane {})", lane.warp(), lane.lane())
    }

    fn address(&self, space: Space, flat: u32) -> String {
        let offset = match space {
            Space::Global => i64::from(flat) - i64::from(GLOBAL_BASE),
            Space::Shared => i64::from(flat) - i64::from(self.kernel.shared.start),
            Space::Private => (flat % STACK_BYTES).into(),
        };
        let sign = if offset < 0 { "-" } else { "" };
        format!("{space} address {sign}{:#x} (flat {flat:#x})", offset.unsigned_abs())
    }

    fn diagnose(&self, warp: &Warp, lane: LaneId, size: u32, address: u32) -> (ReportKind, String) {
        let window = warp.windows[lane.lane() as usize];
        let stack_pointer = warp.registers[usize::from(SP)][lane.lane() as usize];
        let shared = &self.kernel.shared;
        let region = self.memory.holding(address);
        let near_shared = region.is_none()
            && !shared.is_empty()
            && (shared.start - SHARED_REACH..shared.end + SHARED_REACH).contains(&address);
        let space = match address {
            PRIVATE_BASE.. if private_owner(address).is_some() => Space::Private,
            _ if near_shared => Space::Shared,
            _ => Space::Global,
        };
        let is_own = (window..window + STACK_BYTES).contains(&address);
        let (kind, why) = if (stack_pointer..window).contains(&address) {
            let place = format!("private address -{:#x} (flat {address:#x})", window - address);
            return (
                ReportKind::StackOverflow,
                format!("{place}, below its stack of {} KiB", STACK_BYTES >> 10),
            );
        } else if !address.is_multiple_of(size)
            && (is_own || region.is_some() || shared.contains(&address))
        {
            (ReportKind::Misaligned, format!("which is not a multiple of {size}"))
        } else if let Some((slot, thread)) = private_owner(address) {
            let block = self.core.slots.get(slot).filter(|block| block.resident);
            let exists = u64::from(thread) < self.kernel.info.block.count();
            let owner = block
                .filter(|_| exists)
                .map(|block| self.name(LaneId { block: block.context.index, thread }));
            (
                ReportKind::ForeignPrivate,
                format!("which belongs to {}", owner.unwrap_or("another lane".into())),
            )
        } else if near_shared {
            let memory = format!("the block's {} bytes of shared memory", shared.len());
            (
                ReportKind::OutOfBounds,
                format!("{} {memory}", distance(address, shared.start, shared.end)),
            )
        } else if region
            .is_some_and(|region| region.purpose == Purpose::Code && address + size <= region.end())
        {
            (ReportKind::ReadOnly, "which holds code or constants".into())
        } else if let Some(buffer) = self.memory.freed(address).filter(|_| region.is_none()) {
            (
                ReportKind::UseAfterFree,
                format!("in the freed buffer of {} bytes at {:#x}", buffer.len(), buffer.start),
            )
        } else if !(GLOBAL_BASE / 2..PRIVATE_BASE).contains(&address) {
            let null = if address < STACK_BYTES { ": a null pointer?" } else { "" };
            return (
                ReportKind::OutOfBounds,
                format!(
                    "flat address {address:#x}, which is in none of the global, shared and private spaces{null}"
                ),
            );
        } else {
            (ReportKind::OutOfBounds, self.nearest_allocation(address))
        };
        (kind, format!("{}, {why}", self.address(space, address)))
    }

    fn nearest_allocation(&self, address: u32) -> String {
        let neighbours = self.memory.below(address).into_iter().chain(self.memory.above(address));
        let nearest = neighbours.min_by_key(|region| {
            address.abs_diff(region.start).min(address.abs_diff(region.end()))
        });
        let region = nearest.expect("the idle page is always mapped");
        let what = match region.purpose {
            Purpose::Buffer => format!("the buffer of {} bytes", region.bytes.len()),
            Purpose::Code => "the code and constants".into(),
            Purpose::Data => "the device globals".into(),
        };
        format!("{} {what} at {:#x}", distance(address, region.start, region.end()), region.start)
    }

    fn who_waits(&self, block: u64) -> String {
        let warps = &self.core.block(block).expect("a deadlocked block is resident").warps;
        let mut places = BTreeMap::<_, Vec<(u32, u32)>>::new();
        for (warp, lane) in
            warps.iter().flat_map(|warp| warp.flow.live.lanes().map(move |lane| (warp, lane)))
        {
            let (state, pc) = warp.flow.lane(lane);
            let thread = warp.index * WARP_SIZE + lane;
            let runs = places.entry((pc, state == LaneState::AtBarrier)).or_default();
            match runs.last_mut() {
                Some((_, last)) if *last + 1 == thread => *last = thread,
                _ => runs.push((thread, thread)),
            }
        }
        let mut places = Vec::from_iter(places);
        places.sort_by_key(|(_, runs)| runs[0]);
        let waits = places.iter().map(|&((pc, is_barrier), ref runs)| {
            let what = if is_barrier { "__syncthreads" } else { "a warp operation" };
            format!("{} at {what} at {}", threads_wait(runs), self.module.locate(pc))
        });
        format!(
            "in block {}, {}",
            self.kernel.info.grid.coordinates(block),
            Vec::from_iter(waits).join(", while ")
        )
    }
}

fn threads_wait(runs: &[(u32, u32)]) -> String {
    const SHOWN: usize = 8;
    let run = |&(first, last): &(u32, u32)| {
        if first == last { first.to_string() } else { format!("{first}-{last}") }
    };
    let list = Vec::from_iter(runs.iter().take(SHOWN).map(run)).join(",");
    match runs {
        [(first, last)] if first == last => format!("lane {list} waits"),
        _ if runs.len() > SHOWN => format!("lanes {list} and more wait"),
        _ => format!("lanes {list} wait"),
    }
}

fn bytes(count: u32) -> String {
    if count == 1 { "1 byte".into() } else { format!("{count} bytes") }
}

fn deed(operation: Operation, size: u32) -> String {
    let verb = match operation {
        Operation::Load => "reads",
        Operation::Store => "writes",
        Operation::Atomic | Operation::Exchange => "atomically updates",
    };
    format!("{verb} {}", bytes(size))
}

fn distance(address: u32, start: u32, end: u32) -> String {
    match address.checked_sub(end) {
        None if address < start => format!("{} before", bytes(start - address)),
        None => "across the end of".into(),
        Some(0) => "just past the end of".into(),
        Some(past) => format!("{} past the end of", bytes(past)),
    }
}
