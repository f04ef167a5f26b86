//! What a debugged kernel is watched for.

use super::history::History;
use super::{Points, Stop, StopReason};
use crate::check::Checkers;
use crate::observer::{Access, Event, Instruction, Interest, Observer, Verdict};
use crate::state::{Machine, Warp};
use crate::{LaneMask, Lanes, Space};

/// Warps that go past the breakpoint at some pc once.
#[derive(Default)]
pub(super) struct Passes(Vec<(Lanes, u32)>);

impl Passes {
    pub(super) fn grant(&mut self, lanes: Lanes, pc: u32) {
        self.0.retain(|(other, _)| other.common(lanes).is_empty());
        self.0.push((lanes, pc));
    }

    pub(super) fn revoke(&mut self, pc: u32) {
        self.0.retain(|&(_, at)| at != pc);
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Uses up the lanes' pass for `pc`, and says whether they had one.
    fn take(&mut self, lanes: Lanes, pc: u32) -> bool {
        let found =
            self.0.iter().position(|&(other, at)| at == pc && !other.common(lanes).is_empty());
        found.map(|index| self.0.swap_remove(index)).is_some()
    }
}

/// The debugger's and the checkers' view of execution.
pub(super) struct Probes<'a> {
    pub(super) machine: Machine<'a>,
    pub(super) points: &'a Points,
    pub(super) checkers: &'a mut Checkers,
    pub(super) history: &'a mut History,
    pub(super) passes: &'a mut Passes,
    /// The lanes in which the condition holds, at the breakpoint that is met next.
    pub(super) decision: &'a mut Option<Lanes>,
    /// The checkers have already seen what is replayed.
    pub(super) is_live: bool,
    /// The only lanes for which breakpoints and watchpoints count.
    pub(super) only: Option<Lanes>,
    pub(super) hit: Option<Stop>,
}

impl Probes<'_> {
    fn counted(&self, lanes: Lanes) -> LaneMask {
        self.only.map_or(lanes.mask, |only| only.common(lanes))
    }
}

impl Observer for Probes<'_> {
    fn interest(&self) -> Interest {
        let mut interest = self.checkers.interest();
        interest.add_writes(Space::Global);
        self.points.add_interest(&mut interest, self.machine.kernel);
        interest
    }

    fn access(&mut self, access: &Access) -> Verdict {
        if self.is_live && self.checkers.access(access) == Verdict::StopBefore {
            return Verdict::StopBefore;
        }
        if access.space == Space::Global && access.operation.writes() {
            self.history.save_all(self.machine.memory, access.addresses, access.lanes.mask);
        }
        let Some(hit) =
            self.points.watchpoint_hit(access, self.counted(access.lanes), self.machine.kernel)
        else {
            return Verdict::Proceed;
        };
        self.hit = Some(hit);
        Verdict::StopAfter
    }

    fn event(&mut self, slot: usize, event: Event) {
        if self.is_live {
            self.checkers.event(slot, event);
        }
    }

    fn follows_instructions(&self) -> bool {
        self.is_live && self.checkers.follows_instructions()
    }

    fn before_instruction(&mut self, instruction: &Instruction) -> Verdict {
        self.checkers.before_instruction(instruction)
    }

    fn after_instruction(&mut self, warp: &Warp) {
        self.checkers.after_instruction(warp);
    }

    fn printed(&self, lane: usize, address: u32, size: u32) {
        if self.is_live {
            self.checkers.printed(lane, address, size);
        }
    }

    fn breakpoint(&mut self, pc: u32, lanes: Lanes) -> bool {
        let is_own = |it: &Lanes| (it.block, it.warp) == (lanes.block, lanes.warp);
        let decision = self.decision.take().filter(is_own).map(|it| it.mask);
        if self.passes.take(lanes, pc) {
            return false;
        }
        let counted = self.counted(lanes) & decision.unwrap_or(LaneMask::ALL);
        self.hit = self.points.breakpoint_hit(pc, lanes.with(counted), self.machine.kernel);
        if let (Some(hit), None) = (&mut self.hit, decision)
            && self.points.conditional.contains(&pc)
        {
            hit.reason = StopReason::Condition;
        }
        self.hit.is_some()
    }
}
