//! How a debugger moves the device, and why it stops.

use super::Watchpoint;
use crate::{FlatAddress, LaneId, Lanes, Report};

/// What the device does when it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Motion {
    /// Everything runs, starting with the warp that last stopped.
    Continue,
    /// Runs until one of these lanes has executed one instruction. Others run only as far as that needs.
    /// Breakpoints and watchpoints count for these lanes alone.
    Step(Lanes),
    /// Runs these lanes' warp, and others only while it must wait, until the lanes have all exited.
    /// Breakpoints and watchpoints count for these lanes alone.
    Only(Lanes),
    /// Goes back to just before this lane's previous instruction. A step undoes that exactly.
    StepBack(LaneId),
    /// Like [`StepBack`](Self::StepBack), passing over the functions that the lane has called.
    StepBackOver(LaneId),
    /// Goes back to just before the call that led this lane into its function.
    StepBackOut(LaneId),
    /// Goes back to the previous breakpoint, or to just before the previous watched access.
    ContinueBack,
}

/// The device has stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stop {
    /// The lanes concerned.
    pub lanes: Lanes,
    /// Why.
    pub reason: StopReason,
}

/// Why the device has stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopReason {
    /// A kernel is about to issue its first instruction.
    Launch,
    /// The lanes are about to execute an instruction with a breakpoint.
    Breakpoint,
    /// The lanes are at a breakpoint that has a condition, and the motion is not over.
    /// Say in which of them it holds with [`Device::decide`](crate::Device::decide), and run on.
    Condition,
    /// A step, forwards or back, is complete.
    Step,
    /// The lanes have made a watched access; or going backwards, are about to.
    Watchpoint {
        /// The one that fired.
        watchpoint: Watchpoint,
        /// An accessed address inside it.
        address: FlatAddress,
    },
    /// An instruction cannot be executed. It has had no effect, and running on faults again.
    Fault(Report),
    /// A checker objects to the access that is next. Running on goes past it.
    Finding(Report),
    /// The lanes that a [`Motion`] named have all exited. Their block is still there to look at.
    Exited,
    /// There is no earlier moment to go back to.
    HistoryStart,
}
