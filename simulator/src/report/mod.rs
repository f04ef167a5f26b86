//! Faults and findings, as sentences.

mod address;
mod arguments;
mod arrays;
mod deadlock;
mod findings;
mod host;

use std::fmt;

pub(crate) use host::{Allocation, Owner, leaks, unwritten_copy};

use crate::execute::{Cause, Fault};
use crate::kernel::Kernel;
use crate::limits::STACK_BYTES;
use crate::memory::GlobalMemory;
use crate::observer::Operation;
use crate::schedule::Core;
use crate::{CallSite, LaneId, Location, Module};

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
    /// A use of bits that nothing has written.
    Uninitialised,
    /// A warp operation whose mask leaves out its own lane, or differs from that of a lane which it names.
    WarpMask,
    /// A use of a value that was shuffled from a lane which took no part.
    AbsentLane,
    /// A barrier that some of a block's lanes went past.
    DivergentBarrier,
    /// A buffer that the host program never freed.
    Leak,
    /// An access to the device's heap or to a pool, outside the blocks that it has given out.
    OutsideBlock,
    /// An access to a block that has gone back to the device's heap.
    FreedBlock,
    /// An access that the host program has forbidden.
    Forbidden,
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
            Self::WarpMask => "wrong warp mask",
            Self::AbsentLane => "shuffle from an absent lane",
            Self::DivergentBarrier => "divergent barrier",
            Self::Leak => "leak",
            Self::OutsideBlock => "out of bounds in a pool",
            Self::FreedBlock => "use after free in a pool",
            Self::Forbidden => "forbidden access",
        })
    }
}

/// A fault or a checker's finding. It displays as one sentence that names kernel, line, block, lane, space and address.
/// With `{:#}`, lines follow for the device's calls and the host's launch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// What went wrong.
    pub kind: ReportKind,
    /// Where. For a leak or a copy to the host, it is the host's call.
    pub location: Location,
    /// The other access of a race, where an undefined value came from, or the other side of a disagreement.
    pub other_location: Option<Location>,
    /// The kernel's name, unless the host is at fault.
    pub kernel: Option<String>,
    /// The lane's calls, from the innermost to the kernel.
    pub stack: Vec<Location>,
    /// Where a host program launched the kernel.
    pub launch: Option<Location>,
    details: String,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.details)?;
        if !f.alternate() {
            return Ok(());
        }
        // The sentence already has all that a single frame would say.
        for frame in self.stack.iter().filter(|_| self.stack.len() > 1) {
            let function = frame.function.as_deref().unwrap_or("an unknown function");
            write!(f, "\n    in {function}")?;
            frame.line.iter().try_for_each(|_| write!(f, " at {frame}"))?;
        }
        self.launch.iter().try_for_each(|launch| write!(f, "\n    launched at {launch}"))
    }
}

/// Explains what a stopped core has run into.
pub(crate) struct Reporter<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) module: &'a Module,
    pub(crate) modules: &'a [Module],
    pub(crate) memory: &'a GlobalMemory,
    pub(crate) core: &'a Core,
}

impl Reporter<'_> {
    pub(crate) fn fault(&self, fault: &Fault) -> Report {
        let lane = fault.lanes.first();
        let (_, warp) = self.core.warp(fault.lanes).expect("a faulting warp is resident");
        let (kind, mut deed) = match &fault.cause {
            &Cause::Memory { operation, size, address } => {
                let (kind, place) = match self.stray_argument(address.into()) {
                    Some(argument) => (ReportKind::OutOfBounds, argument),
                    None => self.diagnose(warp, lane, size, address),
                };
                (kind, format!("{} {place}", deed(operation, size)))
            }
            &Cause::Alignment { operation, size, address } => {
                let (kind, place) = match self.stray_argument(address.into()) {
                    Some(argument) => (ReportKind::OutOfBounds, argument),
                    None => (ReportKind::Misaligned, self.misalignment(size, address)),
                };
                (kind, format!("{} {place}", deed(operation, size)))
            }
            &Cause::Bounds { operation, size, address, array } => {
                let (place, why) =
                    (self.address(address), self.outside_local(array, size, address));
                (ReportKind::OutOfBounds, format!("{} at {place}, {why}", deed(operation, size)))
            }
            &Cause::FarAddress { operation, size, address } => (
                ReportKind::OutOfBounds,
                format!("{} {}", deed(operation, size), self.far_address(address)),
            ),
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
                return self.report(
                    ReportKind::Deadlock,
                    lane,
                    fault.pc,
                    &self.who_waits(lane.block),
                );
            }
        };
        match fault.lanes.mask.0.count_ones() - 1 {
            0 => {}
            1 => deed += "; 1 more lane of the warp faults too",
            more => deed += &format!("; {more} more lanes of the warp fault too"),
        }
        self.report(kind, lane, fault.pc, &format!("{} {deed}", self.name(lane)))
    }

    fn report(&self, kind: ReportKind, lane: LaneId, pc: u32, rest: &str) -> Report {
        let stack = self.call_stack(lane, pc);
        // The device library has no lines, so its caller's stands in.
        let with_line = stack.iter().find(|frame| frame.line.is_some());
        let location = self.module.locate(with_line.map_or(pc, |frame| frame.address.0));
        let name = &self.kernel.info.name;
        Report {
            details: format!("in kernel `{name}` at {location}: {rest}"),
            kind,
            location,
            other_location: None,
            kernel: Some(name.clone()),
            stack,
            launch: self.kernel.call_site.as_ref().map(CallSite::location),
        }
    }

    fn call_stack(&self, lane: LaneId, pc: u32) -> Vec<Location> {
        let Some((_, warp)) = self.core.warp(lane.into()) else {
            return vec![self.module.locate(pc)];
        };
        let index = lane.lane() as usize;
        let read = |address: u32| {
            let offset = address.wrapping_sub(warp.windows[index]);
            (offset < STACK_BYTES).then(|| warp.stack.row(offset)[index])
        };
        let registers = std::array::from_fn(|number| warp.value(number as u8, index) as u32);
        self.module.call_stack(pc, registers, read)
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
