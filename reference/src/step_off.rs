//! Stepping a warp off a breakpoint, for a debugger that does it lane by lane.
//!
//! LLDB 22 lifts the breakpoint, steps one lane, puts the breakpoint back, and repeats that for every lane that hit.
//! The first step has carried them all past it. Another 31 would run on with the breakpoint lifted, and miss hits.

use lanewise_simulator::Lanes;

/// What a step amounts to, when it takes lanes off a breakpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// It is the first, and the warp must execute the instruction.
    MovesWarp,
    /// An earlier one has carried these lanes along, so it is only reported.
    AlreadyTaken,
}

/// A hit that the debugger has yet to step all of its lanes off.
#[derive(Debug)]
pub(crate) struct StepOff {
    address: u32,
    /// The lanes that hit, and have not been asked to step.
    left: Lanes,
    warp_has_moved: bool,
    /// Whether the debugger has lifted the breakpoint since the last resume.
    lifted: bool,
}

impl StepOff {
    pub(crate) fn new(address: u32, lanes: Lanes) -> Self {
        Self { address, left: lanes, warp_has_moved: false, lifted: false }
    }

    pub(crate) fn note_breakpoint(&mut self, address: u32, inserted: bool) {
        if address == self.address {
            self.lifted = !inserted;
        }
    }

    /// Recognises a step that takes more of the hit's lanes off the breakpoint, so that the warp does not move twice.
    /// Gives `None` for any other step.
    pub(crate) fn recognise(&mut self, lanes: Lanes) -> Option<Step> {
        if !self.lifted || !lanes.iter().all(|lane| self.left.iter().any(|it| it == lane)) {
            return None;
        }
        let step = if self.warp_has_moved { Step::AlreadyTaken } else { Step::MovesWarp };
        self.left.mask &= !lanes.mask;
        (self.warp_has_moved, self.lifted) = (true, false);
        Some(step)
    }
}
