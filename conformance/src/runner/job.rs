//! One case of a run, of any kind.

use std::time::Duration;

use crate::engine::{self, FactSource};
use crate::lldb::{STAGES, Stage};
use crate::outcome::CaseResult;
use crate::scenario::{Case, Suite};
use crate::traffic::Event;
use crate::transcript::Golden;
use crate::wire::Wire;

#[derive(Clone, Copy)]
pub(crate) enum Job<'a> {
    Scenario(&'a Case),
    Golden(&'a Golden),
    Client(&'static Stage),
}

impl<'a> Job<'a> {
    /// Every case of a suite, by profile.
    pub(crate) fn all(suite: &'a Suite) -> Vec<Self> {
        let scenarios = suite.cases().iter().map(Self::Scenario);
        let mut jobs: Vec<_> = scenarios.chain(suite.goldens().iter().map(Self::Golden)).collect();
        jobs.extend(STAGES.iter().filter(|_| suite.contract().revision > 1).map(Self::Client));
        jobs.sort_by_cached_key(|job| job.header().profile);
        jobs
    }

    pub(crate) fn header(self) -> CaseResult {
        match self {
            Self::Scenario(case) => case.header(),
            Self::Golden(golden) => golden.header(),
            Self::Client(stage) => stage.header(),
        }
    }

    pub(super) fn fixture(self) -> &'a str {
        match self {
            Self::Scenario(case) => case.program(),
            Self::Golden(golden) => golden.fixture(),
            Self::Client(stage) => stage.fixture(),
        }
    }

    /// Plays a scenario or a golden on a live wire or a stored one. A real client's session cannot be
    /// played by us, so it is judged by its `stored` events.
    pub(crate) fn judge<'w>(
        self,
        suite: &Suite,
        wire: &'w mut dyn Wire,
        facts: FactSource<'w>,
        timeout: Duration,
        stored: &[Event],
    ) -> CaseResult {
        match self {
            Self::Scenario(case) => engine::judge(suite, case, wire, facts, timeout),
            Self::Golden(golden) => engine::judge_golden(suite, golden, wire, facts, timeout),
            Self::Client(stage) => stage.judge(stored.to_vec(), facts),
        }
    }
}

impl Suite {
    /// Every scenario and golden by profile, as results with no findings.
    pub fn headers(&self) -> Vec<CaseResult> {
        Job::all(self).into_iter().map(Job::header).collect()
    }
}
