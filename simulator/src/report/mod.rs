//! Faults and findings, as sentences.

mod address;
mod deadlock;

use std::fmt;

use crate::check::{Finding, Site};
use crate::execute::{Cause, Fault};
use crate::isa::RA;
use crate::kernel::Kernel;
use crate::memory::GlobalMemory;
use crate::observer::Operation;
use crate::schedule::Core;
use crate::{LaneId, Location, Module};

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
            &(Cause::Memory { operation, size, address }
            | Cause::Alignment { operation, size, address }
            | Cause::Bounds { operation, size, address, .. }) => {
                let (kind, place) = self.diagnose(warp, lane, size, address);
                (kind, format!("{} at {place}", deed(operation, size)))
            }
            &Cause::FarAddress { operation, size, address } => {
                // A program's own memory lies far above what an index could reach from the device's.
                let why = if (1 << 44..1 << 48).contains(&address) {
                    "a host pointer: a kernel can reach only device, managed and pinned memory"
                } else {
                    "which is in none of the global, shared and private spaces"
                };
                (
                    ReportKind::OutOfBounds,
                    format!("{} at {address:#x}, {why}", deed(operation, size)),
                )
            }
            Cause::Jump { target } => (
                ReportKind::BadJump,
                format!("jumps to {target:#x}, which is not code of its module"),
            ),
            Cause::Illegal => {
                let mut word = [0; 4];
                self.memory
                    .holding(fault.pc)
                    .inspect(|code| code.bytes.read(fault.pc - code.start, &mut word));
                (
                    ReportKind::IllegalInstruction,
                    format!("meets {:#010x} at {:#x}", u32::from_le_bytes(word), fault.pc),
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
