//! A stop of the device, as the debugger hears of it.

use lanewise_plugin::process::StopReason;
use lanewise_simulator::{LaneId, Lanes, Report, ReportKind};
use nix::sys::signal::Signal;

/// Which lanes stopped, and why.
#[derive(Clone, Debug)]
pub(crate) struct DeviceStop {
    /// The lane to show first, or `None` when the device is idle.
    pub(crate) focus: Option<LaneId>,
    /// The lanes that have the reason.
    pub(crate) lanes: Vec<Lanes>,
    pub(crate) reason: StopReason,
    /// What went wrong, if this is a fault or a finding.
    pub(crate) report: Option<ReportKind>,
}

impl DeviceStop {
    pub(crate) fn idle(reason: StopReason) -> Self {
        Self::of(Vec::new(), reason)
    }

    /// A stop of one lane, or of the idle device.
    pub(crate) fn of_lane(lane: Option<LaneId>, reason: StopReason) -> Self {
        Self::of(lane.map(Lanes::from).into_iter().collect(), reason)
    }

    pub(crate) fn of(lanes: Vec<Lanes>, reason: StopReason) -> Self {
        Self {
            focus: lanes.first().and_then(|lanes| lanes.iter().next()),
            lanes,
            reason,
            report: None,
        }
    }

    pub(crate) fn reason_of(&self, lane: LaneId) -> Option<StopReason> {
        let has = |it: &Lanes| {
            it.block == lane.block && it.warp == lane.warp() && it.mask.contains(lane.lane())
        };
        self.lanes.iter().any(has).then(|| self.reason.clone())
    }
}

/// A stop that is no fault, but needs a sentence.
pub(crate) fn explained(description: impl Into<String>) -> StopReason {
    StopReason::Exception { signal: Signal::SIGTRAP as u8, description: description.into() }
}

/// A fault or a finding, with the nearest signal.
pub(crate) fn reported(report: &Report) -> StopReason {
    let signal = match report.kind {
        ReportKind::Misaligned => Signal::SIGBUS,
        ReportKind::IllegalInstruction => Signal::SIGILL,
        ReportKind::Assertion | ReportKind::Trap | ReportKind::Deadlock => Signal::SIGABRT,
        ReportKind::Race
        | ReportKind::Uninitialised
        | ReportKind::WarpMask
        | ReportKind::AbsentLane
        | ReportKind::DivergentBarrier
        | ReportKind::OutsideBlock
        | ReportKind::FreedBlock
        | ReportKind::Forbidden => Signal::SIGTRAP,
        _ => Signal::SIGSEGV,
    };
    StopReason::Exception { signal: signal as u8, description: report.to_string() }
}
