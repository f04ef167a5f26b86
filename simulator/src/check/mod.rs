//! The checkers. They observe the interpreter from outside, and stop it before a suspect access.

mod finding;
mod order;
mod races;
mod uninit;

use finding::Findings;
pub(crate) use finding::{Finding, Site};
use races::Races;
pub(crate) use uninit::Uninit;

use crate::Space;
use crate::observer::{Access, Event, Interest, Observer, Verdict};

#[derive(Default)]
pub(crate) struct Checkers {
    races: Option<Races>,
    /// It outlives kernels, because buffers do.
    pub(crate) uninit: Option<Uninit>,
    findings: Findings,
}

impl Checkers {
    pub(crate) fn start_kernel(&mut self, check_races: bool) {
        self.races = check_races.then(Races::default);
        self.findings = Findings::default();
    }

    pub(crate) fn end_kernel(&mut self) {
        self.races = None;
    }

    /// The past has changed, so what was learnt from its old future no longer holds.
    pub(crate) fn forget(&mut self) {
        self.start_kernel(self.races.is_some());
        self.uninit.iter_mut().for_each(Uninit::forget_blocks);
    }

    pub(crate) fn has_finding(&self) -> bool {
        self.findings.has_pending()
    }

    pub(crate) fn take_finding(&mut self) -> Option<Finding> {
        self.findings.take_pending()
    }
}

impl Observer for Checkers {
    fn interest(&self) -> Interest {
        let mut interest = Interest::default();
        if self.races.is_some() || self.uninit.is_some() {
            interest.add(Space::Global);
            interest.add(Space::Shared);
        }
        if self.uninit.is_some() {
            interest.add(Space::Private);
        }
        interest
    }

    fn access(&mut self, access: &Access) -> Verdict {
        if let Some(races) = self.races.as_mut().filter(|_| access.space != Space::Private) {
            races.access(access, &mut self.findings);
        }
        if let Some(uninit) = &mut self.uninit {
            uninit.access(access, &mut self.findings);
        }
        if self.has_finding() { Verdict::StopBefore } else { Verdict::Proceed }
    }

    fn event(&mut self, slot: usize, event: Event) {
        if let Some(races) = &mut self.races {
            races.event(slot, event);
        }
        if let (Some(uninit), Event::Admitted) = (&mut self.uninit, event) {
            uninit.admit(slot);
        }
    }
}
