//! Running forwards under a debugger.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::history::History;
use super::probes::Probes;
use super::reverse::Search;
use super::{Change, Motion, Points, Stop, StopReason};
use crate::check::Checkers;
use crate::execute::Printed;
use crate::row::Row;
use crate::schedule::{Core, Halt, Machine, Warp};
use crate::{LaneMask, Lanes};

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
    pub(super) history: History,
    plan: Plan,
    last_stop: Option<Lanes>,
    /// Warps that go past the breakpoint at this pc once.
    pub(super) passes: Vec<(Lanes, u32)>,
    /// The fingerprint and clock of each recently resumed warp.
    resumptions: VecDeque<(u64, u32)>,
}

impl Debugger {
    pub(crate) fn new(core: &Core, machine: Machine) -> Self {
        let history = History::new(core, machine);
        Self {
            history,
            plan: Plan::Continue,
            last_stop: None,
            passes: Vec::new(),
            resumptions: VecDeque::new(),
        }
    }

    pub(crate) fn resume(&mut self, motion: Motion) {
        self.plan = Plan::Asked(motion);
    }

    pub(crate) fn stopped(&mut self, lanes: Lanes) {
        (self.plan, self.last_stop) = (Plan::Asked(Motion::Continue), Some(lanes));
    }

    pub(crate) fn pass(&mut self, lanes: Lanes, pc: u32) {
        self.passes.retain(|(other, _)| other.common(lanes).is_empty());
        self.passes.push((lanes, pc));
    }
}

/// A debugged kernel, borrowed for one slice or one change.
pub(crate) struct Session<'a> {
    pub(super) core: &'a mut Core,
    pub(super) machine: Machine<'a>,
    pub(super) probes: Probes<'a>,
    output: &'a mut Vec<u8>,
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
        let is_live = !debugger.history.is_past(core.counts.warp_instructions);
        let probes = Probes { machine, points, checkers, debugger, is_live, only: None, hit: None };
        Self { core, machine, probes, output }
    }

    pub(super) fn now(&self) -> u64 {
        self.core.counts.warp_instructions
    }

    pub(super) fn is_live(&self) -> bool {
        self.probes.is_live
    }

    /// Changes the state, and so ends any recorded future.
    pub(crate) fn change(&mut self, change: Change) {
        if !std::mem::replace(&mut self.probes.is_live, true) {
            self.probes.checkers.forget();
        }
        self.probes.debugger.history.record(change.clone(), self.core, self.machine.memory);
        change.apply(self.core, self.machine, &mut self.probes);
    }

    /// Something outside the journal has changed, so history starts again from here.
    pub(crate) fn restart_history(&mut self) {
        self.change(Change::Nothing);
        self.probes.debugger.history = History::new(self.core, self.machine);
        if let Plan::Search(_) = self.probes.debugger.plan {
            self.probes.debugger.plan = Plan::Asked(Motion::ContinueBack);
        }
    }

    pub(super) fn prepare(&mut self) -> Result<Lanes, Halt> {
        self.core.prepare(self.machine, &mut self.probes)?;
        Ok(self.core.next_lanes().expect("the core is prepared"))
    }

    /// Runs at most `budget` instructions of one warp.
    pub(super) fn advance(&mut self, budget: u64) -> Result<(), Halt> {
        let budget = budget.min(self.probes.debugger.history.clear_run(self.now()));
        let result = self.core.run(budget, self.machine, &mut self.probes);
        let printed = self.core.output.drain(..).filter(|_| self.probes.is_live);
        self.output.extend(printed.flat_map(|Printed { text, .. }| text));
        self.probes.debugger.history.catch_up(self.core, self.machine);
        self.probes.is_live = !self.probes.debugger.history.is_past(self.now());
        result
    }

    pub(super) fn rewind(&mut self, time: u64) {
        self.probes.debugger.passes.clear();
        self.probes.debugger.history.rewind(time, self.core, self.machine);
        self.probes.is_live = !self.probes.debugger.history.is_past(self.now());
    }

    /// Carries on with the plan for about `budget` instructions. A finding is left with the checkers.
    pub(crate) fn run(&mut self, budget: u64) -> Result<Option<Stop>, Halt> {
        let mut plan = std::mem::replace(&mut self.probes.debugger.plan, Plan::Continue);
        if let Plan::Asked(motion) = plan {
            plan = self.begin(motion);
        }
        let deadline = self.now().saturating_add(budget);
        let result = match &mut plan {
            Plan::Asked(_) | Plan::Continue => self.run_all(deadline),
            Plan::Follow(lanes, step) => self.follow(*lanes, step, deadline),
            Plan::Search(search) => search.run(self, budget),
        };
        self.probes.debugger.plan = plan;
        match result {
            Err(Halt::Observer) if !self.probes.checkers.has_finding() => {
                Ok(self.probes.hit.take())
            }
            result => result,
        }
    }

    fn begin(&mut self, motion: Motion) -> Plan {
        let last_stop = self.probes.debugger.last_stop.take();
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
                    .core
                    .warp(lanes)
                    .filter(|_| self.is_live())
                    .map(|(_, warp)| warp.flow.waiting());
                Plan::Follow(
                    lanes,
                    Some(Step {
                        issued: waiting.unwrap_or_default() & lanes.mask,
                        replayed: false,
                    }),
                )
            }
            Motion::StepBack(lane) => Plan::Search(Search::new(self, Some(lane)).into()),
            Motion::ContinueBack => Plan::Search(Search::new(self, None).into()),
        }
    }

    /// Gives the turn to the warp that the debugger is looking at, unless that would starve what it waits for.
    fn favour(&mut self, lanes: Lanes) {
        let found = self.core.warp(lanes).filter(|(_, warp)| self.is_live() && !warp.resting);
        let Some((slot, warp)) = found else { return };
        let (fingerprint, clock) = (fingerprint(lanes, warp), warp.clock);
        let resumptions = &mut self.probes.debugger.resumptions;
        let spins = warp.flow.can_run()
            && resumptions.iter().any(|&seen| seen.0 == fingerprint && seen.1 < clock);
        resumptions.push_front((fingerprint, clock));
        resumptions.truncate(if spins { 0 } else { RESUMPTIONS });
        self.change(Change::Steer { slot, warp: lanes.warp });
        if spins {
            self.change(Change::GiveWay { slot, warp: lanes.warp });
        }
    }

    fn run_all(&mut self, deadline: u64) -> Result<Option<Stop>, Halt> {
        while self.now() < deadline {
            self.advance(deadline - self.now())?;
        }
        self.prepare().map(|_| None)
    }

    fn follow(
        &mut self,
        lanes: Lanes,
        step: &mut Option<Step>,
        deadline: u64,
    ) -> Result<Option<Stop>, Halt> {
        self.probes.only = Some(lanes);
        let is_own = |next: Lanes| (next.block, next.warp) == (lanes.block, lanes.warp);
        loop {
            let Some((slot, warp)) =
                self.core.warp(lanes).filter(|(_, warp)| warp.flow.live.overlaps(lanes.mask))
            else {
                return Ok(Some(Stop { lanes, reason: StopReason::Exited }));
            };
            let (waiting, may_run) = (warp.flow.waiting(), warp.flow.can_run() && !warp.resting);
            if let Some(step) = *step
                && self.is_complete(step, lanes, waiting)?
            {
                return Ok(Some(Stop { lanes: lanes.with(step.issued), reason: StopReason::Step }));
            }
            if self.now() >= deadline {
                return Ok(None);
            }
            if self.is_live() && may_run && !self.core.next_lanes().is_some_and(is_own) {
                self.change(Change::Steer { slot, warp: lanes.warp });
            }
            let (next, replayed) = (self.prepare()?, !self.is_live());
            self.advance(if is_own(next) { 1 } else { deadline - self.now() })?;
            if let Some(step) = step.as_mut().filter(|_| !next.common(lanes).is_empty()) {
                *step = Step { issued: step.issued | next.common(lanes), replayed };
            }
        }
    }

    /// A live step ends with its instruction. A replayed one goes on to just before the next, or to the
    /// frontier, because those are the moments that a step back starts from.
    fn is_complete(&mut self, step: Step, lanes: Lanes, waiting: LaneMask) -> Result<bool, Halt> {
        if !step.replayed {
            return Ok(step.issued.overlaps(!waiting));
        }
        Ok(self.is_live() || !self.prepare()?.common(lanes).is_empty())
    }
}

/// Equal for a warp that has come back to the same state.
fn fingerprint(lanes: Lanes, warp: &Warp) -> u64 {
    let mix = |sum: u32, word: u32| (sum ^ word).wrapping_mul(0x9e37_79b1).rotate_left(13);
    let contents = warp
        .registers
        .iter()
        .chain(warp.stack.rows())
        .fold(Row::ZERO, |sums, row| sums.zip(row, mix));
    let mut hasher = DefaultHasher::new();
    (lanes.block, lanes.warp, warp.flow.active.pc, warp.flow.active.lanes, contents.0)
        .hash(&mut hasher);
    hasher.finish()
}
