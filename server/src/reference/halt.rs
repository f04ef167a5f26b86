//! A stop of the device, as the debugger hears of it.

use lanewise_simulator::{LaneId, Lanes, Report, ReportKind};
use nix::sys::signal::Signal;

use crate::process::StopReason;

/// The latest stop.
#[derive(Clone, Debug)]
pub(super) struct Halt {
    /// The lane to show first, or `None` when the device is idle.
    pub(super) focus: Option<LaneId>,
    /// The lanes that have the reason.
    pub(super) lanes: Vec<Lanes>,
    pub(super) reason: StopReason,
}

impl Halt {
    pub(super) fn idle(reason: StopReason) -> Self {
        Self::of(Vec::new(), reason)
    }

    pub(super) fn of(lanes: Vec<Lanes>, reason: StopReason) -> Self {
        Self { focus: lanes.first().and_then(|lanes| lanes.iter().next()), lanes, reason }
    }

    pub(super) fn reason_of(&self, lane: LaneId) -> Option<StopReason> {
        let has = |it: &Lanes| {
            it.block == lane.block && it.warp == lane.warp() && it.mask.contains(lane.lane())
        };
        self.lanes.iter().any(has).then(|| self.reason.clone())
    }
}

/// A stop that is no fault, but needs a sentence.
pub(super) fn explained(description: impl Into<String>) -> StopReason {
    StopReason::Exception { signal: Signal::SIGTRAP as u8, description: description.into() }
}

/// A fault or a finding, with the nearest signal.
pub(super) fn reported(report: &Report) -> StopReason {
    let signal = match report.kind {
        ReportKind::Misaligned => Signal::SIGBUS,
        ReportKind::IllegalInstruction => Signal::SIGILL,
        ReportKind::Assertion | ReportKind::Trap | ReportKind::Deadlock => Signal::SIGABRT,
        ReportKind::Race | ReportKind::Uninitialised => Signal::SIGTRAP,
        _ => Signal::SIGSEGV,
    };
    StopReason::Exception { signal: signal as u8, description: report.to_string() }
}
