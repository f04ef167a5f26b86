//! Stepping a warp off a breakpoint, for a debugger that does it lane by lane.
//!
//! LLDB 22 lifts the breakpoint, steps one lane, puts the breakpoint back, and repeats that for every lane that hit.
//! The first step has carried them all past it. Another 31 would run on with the breakpoint lifted, and miss hits.

use lanewise_simulator::Lanes;

/// A hit that the debugger has yet to step all of its lanes off.
#[derive(Debug)]
pub(super) struct StepOff {
    address: u32,
    /// The lanes that hit, and have not been asked to step.
    left: Lanes,
    warp_has_moved: bool,
    /// Whether the debugger has lifted the breakpoint since the last resume.
    lifted: bool,
}

impl StepOff {
    pub(super) fn new(address: u32, lanes: Lanes) -> Self {
        Self { address, left: lanes, warp_has_moved: false, lifted: false }
    }

    pub(super) fn note_breakpoint(&mut self, address: u32, inserted: bool) {
        if address == self.address {
            self.lifted = !inserted;
        }
    }

    /// If stepping `lanes` is part of this, returns what remains, and whether that step has in fact been taken.
    pub(super) fn after(self, lanes: Lanes) -> Option<(Self, bool)> {
        let is_part = self.lifted && lanes.iter().all(|lane| self.left.iter().any(|it| it == lane));
        let left = Lanes { mask: self.left.mask & !lanes.mask, ..self.left };
        let rest = Self { left, warp_has_moved: true, lifted: false, ..self };
        is_part.then_some((rest, self.warp_has_moved))
    }
}
