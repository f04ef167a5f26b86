//! Runs a suite against a server, and comes to a verdict.

mod selection;
mod waivers;

use std::fs;
use std::num::NonZero;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use crate::engine::{self, FactBook, Files};
use crate::launch::Launcher;
use crate::outcome::{CaseResult, Run, Status, Verdict};
use crate::scenario::{Case, Suite};
use crate::transcript::Golden;
use crate::wire::Wire;
pub use selection::{Selection, SelectionError, Shard};

/// Anything that is one case of a run.
#[derive(Clone, Copy)]
pub(crate) enum Job<'a> {
    Scenario(&'a Case),
    Golden(&'a Golden),
}

impl<'a> Job<'a> {
    /// Every case of a suite, by profile.
    pub(crate) fn all(suite: &'a Suite) -> Vec<Self> {
        let scenarios = suite.cases().iter().map(Self::Scenario);
        let mut jobs: Vec<_> = scenarios.chain(suite.goldens().iter().map(Self::Golden)).collect();
        jobs.sort_by_cached_key(|job| job.header().profile);
        jobs
    }

    pub(crate) fn header(self) -> CaseResult {
        match self {
            Self::Scenario(case) => case.header(),
            Self::Golden(golden) => golden.header(),
        }
    }

    fn fixture(self) -> &'a str {
        match self {
            Self::Scenario(case) => case.program(),
            Self::Golden(golden) => golden.fixture(),
        }
    }

    /// Plays the case on a live wire or a stored one.
    pub(crate) fn judge<'w>(
        self,
        suite: &Suite,
        wire: &'w mut dyn Wire,
        facts: FactBook<'w>,
        timeout: Duration,
    ) -> CaseResult {
        match self {
            Self::Scenario(case) => engine::judge(suite, case, wire, facts, timeout),
            Self::Golden(golden) => engine::judge_golden(golden, wire, facts, timeout),
        }
    }
}

/// The cases that one run will play.
pub struct Plan<'a> {
    suite: &'a Suite,
    launcher: &'a Launcher,
    /// The ids of every case in the manifest's profiles.
    claimed: Vec<String>,
    chosen: Vec<Job<'a>>,
    /// How many cases run at once.
    pub jobs: NonZero<usize>,
    /// Whether the first failure ends the run.
    pub fail_fast: bool,
}

impl<'a> Plan<'a> {
    /// Chooses among the cases of the profiles that the launcher's manifest claims.
    pub fn new(
        suite: &'a Suite,
        launcher: &'a Launcher,
        selection: &Selection,
    ) -> Result<Self, SelectionError> {
        let manifest = launcher.manifest();
        let mut claimed = Job::all(suite);
        claimed.retain(|job| manifest.profiles.contains(&job.header().profile));
        let chosen = selection.choose(&manifest.profiles, &claimed)?;
        // A server that is already running may take only one client at a time.
        let cores = thread::available_parallelism().ok().filter(|_| manifest.connect.is_none());
        let claimed = claimed.iter().map(|job| job.header().id).collect();
        let jobs = cores.unwrap_or(NonZero::<usize>::MIN);
        Ok(Self { suite, launcher, claimed, chosen, jobs, fail_fast: false })
    }

    /// The chosen cases, as results with no findings.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = CaseResult> {
        self.chosen.iter().map(|job| job.header())
    }

    /// Plays the cases, and calls `finished` as each one ends. Returns `None` if the launcher was cancelled.
    pub fn run(&self, finished: impl Fn(&CaseResult) + Sync) -> Option<Run> {
        let (files, results) = (Files::new(self.launcher), Mutex::new(Vec::new()));
        let (next, give_up) = (AtomicUsize::new(0), AtomicBool::new(false));
        let cancelled = || self.launcher.cancelled().load(Ordering::Relaxed);
        let work = || {
            while !give_up.load(Ordering::Relaxed) && !cancelled() {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(&job) = self.chosen.get(index) else { break };
                let result = self.play(job, &files);
                let is_last = self.fail_fast && result.status == Status::Failed;
                give_up.fetch_or(is_last, Ordering::Relaxed);
                finished(&result);
                results.lock().expect("no job panics").push((index, result));
            }
        };
        let server_digest = thread::scope(|scope| {
            (0..self.jobs.get().min(self.chosen.len())).for_each(|_| drop(scope.spawn(work)));
            let executable = fs::read(self.launcher.executable()?).ok()?;
            Some(hex::encode(Sha256::digest(executable)))
        });
        let mut results = results.into_inner().expect("no job panics");
        results.sort_by_key(|(index, _)| *index);
        let cases = results.into_iter().map(|(_, result)| result).collect();
        (!cancelled()).then(|| self.conclude(cases, server_digest))
    }

    fn play(&self, job: Job, files: &Files) -> CaseResult {
        let started = Instant::now();
        let mut wire = self.launcher.wire(job.fixture());
        if let Job::Scenario(case) = job {
            wire.kernel = case.kernel().unwrap_or_default();
        }
        let facts = FactBook::live(files, job.fixture());
        let mut result = job.judge(self.suite, &mut wire, facts, self.launcher.timeout());
        if !result.findings.is_empty() {
            result.server_output = wire.server_output();
        }
        waivers::apply(&self.launcher.manifest().waivers, &mut result);
        result.seconds = started.elapsed().as_secs_f64();
        result
    }

    fn conclude(&self, cases: Vec<CaseResult>, server_digest: Option<String>) -> Run {
        let manifest = self.launcher.manifest();
        let mut profiles: Vec<_> = cases.iter().map(|case| case.profile).collect();
        profiles.dedup();
        let mut run = Run {
            version: Run::VERSION,
            verdict: Verdict::Partial,
            name: manifest.name.clone(),
            profiles,
            filtered: cases.len() < self.claimed.len(),
            stale_waivers: waivers::stale(&manifest.waivers, &self.claimed, &cases),
            suite_digest: self.suite.digest(),
            server_digest,
            cases,
        };
        run.verdict = run.earned_verdict();
        run
    }
}
