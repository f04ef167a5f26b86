//! Running forwards under a debugger.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::history::History;
use super::probes::{Passes, Probes};
use super::replay::Replay;
use super::reverse::Search;
use super::{Change, Motion, Points, Stop, StopReason};
use crate::check::Checkers;
use crate::row::Row;
use crate::schedule::{Core, Stall};
use crate::state::{Machine, Warp};
use crate::{LaneId, LaneMask, Lanes};

/// How many resumptions are remembered, to notice a warp that is being stepped round a spin loop.
const RESUMPTIONS: usize = 64;

#[derive(Clone, Copy, Debug, Default)]
struct Step {
    /// The named lanes that have issued their instruction.
    issued: LaneMask,
    /// Whether they did so in replay.
    replayed: bool,
}

enum Plan {
    /// Has not been started yet.
    Asked(Motion),
    Continue,
    Follow(Lanes, Option<Step>),
    Search(Box<Search>),
}

/// What a debugged kernel keeps between slices.
pub(crate) struct Debugger {
    history: History,
    passes: Passes,
    decision: Option<Lanes>,
    intent: Intent,
}

/// What the user wants of the kernel, and has wanted lately.
struct Intent {
    plan: Plan,
    last_stop: Option<Lanes>,
    /// The fingerprint and clock of each recently resumed warp.
    resumptions: VecDeque<(u64, u32)>,
}

impl Debugger {
    pub(crate) fn new(core: &Core, machine: Machine) -> Self {
        let intent = Intent { plan: Plan::Continue, last_stop: None, resumptions: VecDeque::new() };
        Self {
            history: History::new(core, machine),
            passes: Passes::default(),
            decision: None,
            intent,
        }
    }

    pub(crate) fn resume(&mut self, motion: Motion) {
        (self.intent.plan, self.decision) = (Plan::Asked(motion), None);
    }

    /// Answers a stop for [`StopReason::Condition`].
    pub(crate) fn decide(&mut self, holds_in: Lanes) {
        self.decision = Some(holds_in);
    }

    pub(crate) fn stopped(&mut self, lanes: Lanes) {
        self.resume(Motion::Continue);
        self.intent.last_stop = Some(lanes);
    }

    /// Whether everything is to run forwards, and none of that is replay.
    pub(crate) fn runs_on(&self, core: &Core) -> bool {
        matches!(self.intent.plan, Plan::Continue | Plan::Asked(Motion::Continue))
            && !self.history.is_past(core.counts.warp_instructions)
    }

    /// Lets the lanes go past the breakpoint at `pc` once.
    pub(crate) fn pass(&mut self, lanes: Lanes, pc: u32) {
        self.passes.grant(lanes, pc);
    }

    /// The breakpoint at `pc` has gone, so a pass for it would be used on a later one.
    pub(crate) fn revoke_passes(&mut self, pc: u32) {
        self.passes.revoke(pc);
    }
}

/// A debugged kernel, borrowed for one slice or one change.
pub(crate) struct Session<'a> {
    replay: Replay<'a>,
    intent: &'a mut Intent,
}

impl<'a> Session<'a> {
    pub(crate) fn new(
        core: &'a mut Core,
        machine: Machine<'a>,
        debugger: &'a mut Debugger,
        points: &'a Points,
        checkers: &'a mut Checkers,
        output: &'a mut Vec<u8>,
    ) -> Self {
        let Debugger { history, passes, decision, intent } = debugger;
        let is_live = !history.is_past(core.counts.warp_instructions);
        let probes = Probes {
            machine,
            points,
            checkers,
            history,
            passes,
            decision,
            is_live,
            only: None,
            hit: None,
        };
        Self { replay: Replay { core, machine, probes, output }, intent }
    }

    /// Changes the state, and so ends any recorded future.
    pub(crate) fn change(&mut self, change: Change) {
        self.replay.change(change);
    }

    /// Something outside the journal has changed, so history starts again from here.
    pub(crate) fn restart_history(&mut self) {
        self.change(Change::Nothing);
        *self.replay.probes.history = History::new(self.replay.core, self.replay.machine);
        if let Plan::Search(_) = self.intent.plan {
            self.intent.plan = Plan::Asked(Motion::ContinueBack);
        }
    }

    /// Carries on with the plan for about `budget` instructions. A finding is left with the checkers.
    pub(crate) fn run(&mut self, budget: u64) -> Result<Option<Stop>, Stall> {
        let mut plan = std::mem::replace(&mut self.intent.plan, Plan::Continue);
        if let Plan::Asked(motion) = plan {
            plan = self.begin(motion);
        }
        let deadline = self.replay.now().saturating_add(budget);
        let result = match &mut plan {
            Plan::Asked(_) | Plan::Continue => self.run_all(deadline),
            Plan::Follow(lanes, step) => self.follow(*lanes, step, deadline),
            Plan::Search(search) => search.run(&mut self.replay, budget),
        };
        self.intent.plan = plan;
        match result {
            Err(Stall::Observer) if !self.replay.probes.checkers.has_finding() => {
                Ok(self.replay.probes.hit.take())
            }
            result => result,
        }
    }

    fn begin(&mut self, motion: Motion) -> Plan {
        let last_stop = self.intent.last_stop.take();
        match motion {
            Motion::Continue => {
                last_stop.inspect(|&lanes| self.favour(lanes));
                Plan::Continue
            }
            Motion::Only(lanes) => {
                self.favour(lanes);
                Plan::Follow(lanes, None)
            }
            Motion::Step(lanes) => {
                self.favour(lanes);
                let waiting = self
                    .replay
                    .core
                    .warp(lanes)
                    .filter(|_| self.replay.is_live())
                    .map(|(_, warp)| warp.flow.waiting());
                Plan::Follow(
                    lanes,
                    Some(Step {
                        issued: waiting.unwrap_or_default() & lanes.mask,
                        replayed: false,
                    }),
                )
            }
            Motion::StepBack(lane) => self.search(Some(lane), u32::MAX),
            Motion::StepBackOver(lane) => self.search(Some(lane), self.depth(lane) + 1),
            Motion::StepBackOut(lane) => self.search(Some(lane), self.depth(lane)),
            Motion::ContinueBack => self.search(None, u32::MAX),
        }
    }

    fn search(&mut self, lane: Option<LaneId>, depth_limit: u32) -> Plan {
        Plan::Search(Search::new(&mut self.replay, lane, depth_limit).into())
    }

    fn depth(&self, lane: LaneId) -> u32 {
        self.replay.core.warp(lane.into()).map_or(0, |(_, warp)| warp.flow.depth(lane.lane()))
    }

    /// Gives the turn to the warp that the debugger is looking at, unless that would starve what it waits for.
    fn favour(&mut self, lanes: Lanes) {
        let found = self
            .replay
            .core
            .warp(lanes)
            .filter(|(_, warp)| self.replay.is_live() && !warp.descheduled);
        let Some((slot, warp)) = found else { return };
        let (fingerprint, clock) = (fingerprint(lanes, warp), warp.clock);
        let resumptions = &mut self.intent.resumptions;
        let spins = warp.flow.can_run()
            && resumptions.iter().any(|&seen| seen.0 == fingerprint && seen.1 < clock);
        resumptions.push_front((fingerprint, clock));
        resumptions.truncate(if spins { 0 } else { RESUMPTIONS });
        self.change(Change::Steer { slot, warp: lanes.warp });
        if spins {
            self.change(Change::GiveWay { slot, warp: lanes.warp });
        }
    }

    fn run_all(&mut self, deadline: u64) -> Result<Option<Stop>, Stall> {
        while self.replay.now() < deadline {
            self.replay.advance_turns(deadline - self.replay.now())?;
        }
        self.replay.prepare().map(|_| None)
    }

    fn follow(
        &mut self,
        lanes: Lanes,
        step: &mut Option<Step>,
        deadline: u64,
    ) -> Result<Option<Stop>, Stall> {
        self.replay.probes.only = Some(lanes);
        let is_own = |next: Lanes| (next.block, next.warp) == (lanes.block, lanes.warp);
        loop {
            let Some((slot, warp)) = self
                .replay
                .core
                .warp(lanes)
                .filter(|(_, warp)| warp.flow.live.overlaps(lanes.mask))
            else {
                return Ok(Some(Stop { lanes, reason: StopReason::Exited }));
            };
            let (waiting, may_run) =
                (warp.flow.waiting(), warp.flow.can_run() && !warp.descheduled);
            if let Some(step) = *step
                && self.is_complete(step, lanes, waiting)?
            {
                return Ok(Some(Stop { lanes: lanes.with(step.issued), reason: StopReason::Step }));
            }
            if self.replay.now() >= deadline {
                return Ok(None);
            }
            if self.replay.is_live()
                && may_run
                && !self.replay.core.next_lanes().is_some_and(is_own)
            {
                self.change(Change::Steer { slot, warp: lanes.warp });
            }
            let (next, replayed) = (self.replay.prepare()?, !self.replay.is_live());
            self.replay.advance(if is_own(next) { 1 } else { deadline - self.replay.now() })?;
            if let Some(step) = step.as_mut().filter(|_| !next.common(lanes).is_empty()) {
                *step = Step { issued: step.issued | next.common(lanes), replayed };
            }
        }
    }

    /// A live step ends with its instruction. A replayed one goes on to just before the next, or to the
    /// frontier, because those are the moments that a step back starts from.
    fn is_complete(&mut self, step: Step, lanes: Lanes, waiting: LaneMask) -> Result<bool, Stall> {
        if !step.replayed {
            return Ok(step.issued.overlaps(!waiting));
        }
        Ok(self.replay.is_live() || !self.replay.prepare()?.common(lanes).is_empty())
    }
}

/// Equal for a warp that has come back to the same state.
fn fingerprint(lanes: Lanes, warp: &Warp) -> u64 {
    let mix = |sum: u32, word: u32| (sum ^ word).wrapping_mul(0x9e37_79b1).rotate_left(13);
    let contents = warp
        .registers
        .iter()
        .chain(&warp.high_words)
        .chain(warp.stack.rows())
        .fold(Row::ZERO, |sums, row| sums.zip(row, mix));
    let mut hasher = DefaultHasher::new();
    (lanes.block, lanes.warp, warp.flow.active.pc, warp.flow.active.lanes, contents.0)
        .hash(&mut hasher);
    hasher.finish()
}
