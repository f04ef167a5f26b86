//! The checkers. They observe the interpreter from outside, and stop it before a suspect access.

mod order;
mod races;
mod uninit;

use std::collections::HashSet;

use races::Races;
pub(crate) use uninit::Uninit;

use crate::observer::{Access, Event, Interest, Observer, Operation, Verdict};
use crate::{LaneId, Lanes, Space};

/// One lane's access.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub(crate) lane: LaneId,
    pub(crate) pc: u32,
    pub(crate) return_address: u32,
    pub(crate) operation: Operation,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Finding {
    pub(crate) site: Site,
    pub(crate) size: u32,
    pub(crate) space: Space,
    pub(crate) address: u32,
    /// The other access of a race, or `None` for an uninitialised read.
    pub(crate) earlier: Option<Site>,
}

impl Finding {
    pub(crate) fn lanes(&self) -> Lanes {
        self.site.lane.into()
    }
}

/// Keeps the first finding for each pair of instructions, so that execution can go on past it.
#[derive(Debug, Default)]
struct Findings {
    seen: HashSet<(u32, Option<u32>)>,
    pending: Option<Finding>,
}

impl Findings {
    #[cold]
    fn add(&mut self, access: &Access, lane: usize, earlier: Option<Site>) {
        if self.pending.is_none() && self.seen.insert((access.pc, earlier.map(|site| site.pc))) {
            let Access { pc, operation, size, space, .. } = *access;
            let site = Site {
                lane: access.lanes.id(lane),
                pc,
                return_address: access.return_addresses[lane],
                operation,
            };
            self.pending =
                Some(Finding { site, size, space, address: access.addresses[lane], earlier });
        }
    }
}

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
        self.findings.pending.is_some()
    }

    pub(crate) fn take_finding(&mut self) -> Option<Finding> {
        self.findings.pending.take()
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
