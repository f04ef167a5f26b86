//! The checkers. They observe the interpreter from outside, and stop it at what they find.

mod barriers;
mod chunk;
mod finding;
mod heap;
mod masks;
mod pools;
mod races;
mod uninit;

use barriers::Barriers;
pub(crate) use chunk::Chunk;
use finding::Findings;
pub(crate) use finding::{Finding, Problem, Site, Use};
use heap::Heap;
use masks::Masks;
pub use pools::Annotation;
use pools::Pools;
use races::Races;
pub(crate) use uninit::Uninit;
pub(crate) use uninit::global::Unwritten;
pub(crate) use uninit::taint::{Origin, Source};

use crate::kernel::Kernel;
use crate::observer::{Access, Event, Instruction, Interest, Observer, Verdict};
use crate::state::Warp;
use crate::{Module, Space};

/// Which checkers are on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checks {
    /// Data races in global and shared memory.
    pub races: bool,
    /// Unwritten bits that matter. It covers buffers that are allocated while it is on.
    pub uninit: bool,
    /// Wrong masks of warp operations, and barriers that only some lanes reach.
    pub sync: bool,
    /// Buffers that a host program never frees.
    pub leaks: bool,
    /// Accesses outside the blocks of the device's `malloc`, or against a program's [`Annotation`]s.
    pub pools: bool,
}

impl Checks {
    /// Every checker.
    pub const ALL: Self = Self { races: true, uninit: true, sync: true, leaks: true, pools: true };
}

#[derive(Default)]
pub(crate) struct Checkers {
    checks: Checks,
    races: Option<Races>,
    /// It outlives kernels, because buffers do. `sync` needs it too, to follow what a shuffle leaves undefined.
    pub(crate) uninit: Option<Uninit>,
    pub(crate) heap: Heap,
    pub(crate) pools: Pools,
    masks: Option<Masks>,
    barriers: Option<Barriers>,
    findings: Findings,
}

impl Checkers {
    pub(crate) fn checks(&self) -> Checks {
        self.checks
    }

    pub(crate) fn set_checks(&mut self, checks: Checks) {
        let kept = self.uninit.take().filter(|_| checks.uninit == self.checks.uninit);
        self.uninit = (checks.uninit || checks.sync)
            .then(|| kept.unwrap_or_else(|| Uninit::new(checks.uninit)));
        self.checks = checks;
    }

    pub(crate) fn start_kernel(&mut self, kernel: &Kernel, module: &Module) {
        let Checks { races, uninit, sync, leaks, pools } = self.checks;
        self.races = races.then(|| Races::new(kernel, module));
        self.uninit.iter_mut().for_each(|uninit| uninit.start_kernel(kernel, module));
        self.masks = self.uninit.is_some().then(|| Masks::new(sync));
        self.barriers = sync.then(|| Barriers::new(module));
        self.heap.start_kernel((uninit || leaks || pools).then_some(module));
        self.findings = Findings::default();
    }

    pub(crate) fn end_kernel(&mut self) {
        (self.races, self.masks, self.barriers) = (None, None, None);
        self.heap.start_kernel(None);
    }

    /// The past has changed, so what was learnt from its old future no longer holds.
    pub(crate) fn forget(&mut self) {
        self.races.iter_mut().for_each(Races::forget);
        self.uninit.iter_mut().for_each(Uninit::forget_blocks);
        self.masks.iter_mut().for_each(Masks::forget);
        self.barriers.iter_mut().for_each(Barriers::forget);
        self.heap.forget();
        self.findings = Findings::default();
    }

    /// Whether any checker watches the current kernel, which must then run on one host thread.
    pub(crate) fn are_watching(&self) -> bool {
        self.races.is_some() || self.follows_instructions() || self.checks_pools()
    }

    fn checks_pools(&self) -> bool {
        self.checks.pools && (self.heap.is_in_use() || self.pools.is_in_use())
    }

    pub(crate) fn has_finding(&self) -> bool {
        self.findings.has_pending()
    }

    pub(crate) fn take_finding(&mut self) -> Option<Finding> {
        self.findings.take_pending()
    }

    fn verdict(&self) -> Verdict {
        if self.has_finding() { Verdict::StopBefore } else { Verdict::Proceed }
    }
}

impl Observer for Checkers {
    fn interest(&self) -> Interest {
        let mut interest = Interest::default();
        if self.races.is_some() || self.barriers.is_some() || self.checks_pools() {
            interest.add(Space::Global);
            interest.add(Space::Shared);
        }
        interest
    }

    fn access(&mut self, access: &Access) -> Verdict {
        if access.space != Space::Private {
            self.races.iter_mut().for_each(|races| races.access(access, &mut self.findings));
            self.barriers.iter_mut().for_each(|it| it.access(access, &mut self.findings));
        }
        if self.checks_pools() {
            self.heap.access(access, &mut self.findings);
            self.pools.access(access, &mut self.findings);
        }
        self.verdict()
    }

    fn event(&mut self, slot: usize, event: Event) {
        self.races.iter_mut().for_each(|races| races.event(slot, event));
        self.barriers.iter_mut().for_each(|it| it.event(slot, event, &mut self.findings));
        let (Some(masks), Some(uninit)) = (&mut self.masks, &mut self.uninit) else { return };
        match event {
            Event::Admitted => uninit.admit(slot),
            Event::WarpSync(party) => {
                uninit.exchange(slot, party, masks.release(slot, party, &mut self.findings))
            }
            Event::Barrier | Event::Fence(_) => {}
        }
    }

    fn follows_instructions(&self) -> bool {
        self.masks.is_some() || self.heap.is_in_use()
    }

    fn before_instruction(&mut self, instruction: &Instruction) -> Verdict {
        self.masks.iter_mut().for_each(|masks| masks.before(instruction, &mut self.findings));
        self.uninit.iter_mut().for_each(|uninit| uninit.before(instruction, &mut self.findings));
        self.barriers.iter_mut().for_each(|barriers| barriers.before(instruction));
        self.heap.before(instruction, self.uninit.as_mut());
        self.verdict()
    }

    fn after_instruction(&mut self, warp: &Warp) {
        self.uninit.iter_mut().for_each(|uninit| uninit.after(warp, &mut self.findings));
        self.barriers.iter_mut().for_each(|barriers| barriers.after(warp));
    }

    fn printed(&self, lane: usize, address: u32, size: u32) {
        if let Some(uninit) = self.uninit.as_ref().filter(|_| self.follows_instructions()) {
            uninit.printed(lane, address, size);
        }
    }
}
