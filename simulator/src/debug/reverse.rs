//! Running backwards: replay ever earlier stretches until one holds what is sought, then replay up to it.

use super::replay::Replay;
use super::{Change, Stop, StopReason};
use crate::schedule::Stall;
use crate::{LaneId, LaneMask, Lanes};

pub(super) struct Search {
    /// The lane whose previous instruction is sought, or `None` for the previous breakpoint or watchpoint.
    lane: Option<LaneId>,
    /// The instruction that is sought is fewer calls deep than this.
    depth_limit: u32,
    origin: u64,
    /// The stretch that is being replayed. Once the destination is known, it ends there.
    start: u64,
    end: u64,
    /// Whether earlier stretches cannot hold a match.
    is_earliest: bool,
    /// The latest match in this stretch.
    found: Option<(u64, Stop)>,
    landing: Option<Stop>,
}

impl Search {
    pub(super) fn new(kernel: &mut Replay, lane: Option<LaneId>, depth_limit: u32) -> Self {
        if kernel.is_live() {
            // Coming forwards again then restores even whether the next warp had been chosen.
            kernel.change(Change::Nothing);
        }
        let now = kernel.now();
        let is_earliest = now == kernel.probes.history.start();
        Self {
            lane,
            depth_limit,
            origin: now,
            start: now,
            end: now,
            is_earliest,
            found: None,
            landing: None,
        }
    }

    pub(super) fn run(
        &mut self,
        kernel: &mut Replay,
        mut budget: u64,
    ) -> Result<Option<Stop>, Stall> {
        loop {
            let now = kernel.now();
            if now < self.end {
                if budget == 0 {
                    return Ok(None);
                }
                if let Some(question) = self.replay(kernel, budget.min(self.end - now))? {
                    return Ok(Some(question));
                }
                budget -= kernel.now() - now;
            } else if let Some(stop) = self.landing.take() {
                return Ok(Some(land(kernel, stop)));
            } else {
                self.choose_stretch(kernel);
            }
        }
    }

    fn choose_stretch(&mut self, kernel: &mut Replay) {
        let history_start = kernel.probes.history.start();
        let nothing_earlier = || {
            let lanes =
                self.lane.map_or(Lanes { block: 0, warp: 0, mask: LaneMask::NONE }, Lanes::from);
            // A lane that has no earlier instruction stays where it is.
            let time = if self.lane.is_some() { self.origin } else { history_start };
            (time, Stop { lanes, reason: StopReason::HistoryStart })
        };
        if let Some((time, stop)) =
            self.found.take().or_else(|| self.is_earliest.then(nothing_earlier))
        {
            if time < kernel.now() {
                kernel.rewind(time);
            }
            (self.end, self.landing) = (time, Some(stop));
        } else {
            kernel.rewind(self.start - 1);
            (self.start, self.end) = (kernel.now(), self.start);
            let is_unborn = self.lane.is_some_and(|lane| kernel.core.block(lane.block).is_none());
            self.is_earliest = is_unborn || self.start <= history_start;
        }
    }

    /// Returns a stop only if a breakpoint's condition must be decided first.
    fn replay(&mut self, kernel: &mut Replay, mut budget: u64) -> Result<Option<Stop>, Stall> {
        let next = kernel.prepare()?;
        let is_looking = self.landing.is_none();
        kernel.probes.only =
            (!is_looking || self.lane.is_some()).then_some(next.with(LaneMask::NONE));
        if let Some(lane) = self
            .lane
            .filter(|lane| is_looking && (lane.block, lane.warp()) == (next.block, next.warp))
        {
            budget = 1;
            let depth = kernel.core.warp(next).map_or(0, |(_, warp)| warp.flow.active.depth);
            if next.mask.contains(lane.lane()) && depth < self.depth_limit {
                self.found =
                    Some((kernel.now(), Stop { lanes: lane.into(), reason: StopReason::Step }));
            }
        }
        match (kernel.advance(budget), kernel.probes.hit.take()) {
            (Err(Stall::Observer), Some(stop)) if stop.reason == StopReason::Condition => {
                return Ok(Some(stop));
            }
            (Err(Stall::Observer), Some(stop)) if stop.reason == StopReason::Breakpoint => {
                let (_, warp) = kernel.core.warp(stop.lanes).expect("the warp has just stopped");
                kernel.probes.passes.grant(stop.lanes, warp.flow.active.pc);
                self.found = Some((kernel.now(), stop));
            }
            (Err(Stall::Observer), Some(stop)) => self.found = Some((kernel.now() - 1, stop)),
            (result, _) => result?,
        }
        Ok(None)
    }
}

/// Makes sure that the lanes that are about to issue are resident, and names them if the stop names none.
fn land(kernel: &mut Replay, stop: Stop) -> Stop {
    match kernel.prepare() {
        Ok(next) if stop.lanes.mask.is_empty() => Stop { lanes: next, ..stop },
        _ => stop,
    }
}
