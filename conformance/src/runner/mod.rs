//! Runs a suite against a server, and comes to a verdict.

pub(crate) mod baseline;
pub(crate) mod causes;
pub(crate) mod floor;
mod job;
mod selection;
mod waivers;

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::Instant;

use crate::engine::{FactSource, Files};
use crate::head::{Head, NamedFile};
use crate::launch::{Launcher, machine};
use crate::lldb::{self, Lldb};
use crate::manifest::without_program;
use crate::outcome::{CaseResult, Run, Status, Verdict, announced_dialect};
use crate::scenario::{Start, Suite};
pub(crate) use job::Job;
pub use selection::{Selection, SelectionError, Shard};

/// The cases that one run will play.
pub struct Plan<'a> {
    suite: &'a Suite,
    launcher: &'a Launcher,
    /// Every case in the manifest's profiles.
    claimed: Vec<CaseResult>,
    chosen: Vec<Job<'a>>,
    /// Why the manifest's baseline is of no use, once it has been tried.
    unfit_baseline: OnceLock<Option<String>>,
    /// How many cases run at once, if `ulimit -n` allows as many.
    pub jobs: NonZero<usize>,
    /// Whether the first failure ends the run.
    pub fail_fast: bool,
    /// The debugger of the `client` profile. Without one, its cases cannot run.
    pub lldb: Option<Lldb>,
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
        // A server that is already running, or has a fixed port, may take only one client at a time.
        let cores = thread::available_parallelism()
            .ok()
            .filter(|_| manifest.connect.is_none() && manifest.port.is_none());
        let claimed = claimed.iter().map(|job| job.header()).collect();
        let jobs = cores.unwrap_or(NonZero::<usize>::MIN);
        let unfit_baseline = OnceLock::new();
        Ok(Self {
            suite,
            launcher,
            claimed,
            chosen,
            unfit_baseline,
            jobs,
            fail_fast: false,
            lldb: None,
        })
    }

    /// The chosen cases, as results with no findings.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = CaseResult> {
        self.chosen.iter().map(|job| job.header())
    }

    /// Plays the cases, and calls `finished` as each one ends. Returns `None` if the launcher was cancelled.
    ///
    /// The run ends early, and means nothing, if [`Launcher::check_machine`] then fails.
    pub fn run(&self, finished: impl Fn(&CaseResult) + Sync) -> Option<Run> {
        let (files, results) = (Files::new(self.launcher), Mutex::new(Vec::new()));
        let (next, give_up) = (AtomicUsize::new(0), AtomicBool::new(false));
        let cancelled = || self.launcher.cancelled().load(Ordering::Relaxed);
        // The most basic cases go first, so that a run that ends early has met the cause.
        let basics = &self.suite.contract().basics;
        let mut order: Vec<_> = self.chosen.iter().copied().enumerate().collect();
        order.sort_by_cached_key(|(_, job)| {
            let id = Some(job.header().id);
            basics.iter().position(|it| it.case == id).unwrap_or(usize::MAX)
        });
        let work = || {
            while !give_up.load(Ordering::Relaxed)
                && !cancelled()
                && self.launcher.check_machine().is_ok()
            {
                let Some(&(index, job)) = order.get(next.fetch_add(1, Ordering::Relaxed)) else {
                    break;
                };
                let result = self.play(job, &files);
                let is_last = self.fail_fast && result.status == Status::Failed;
                give_up.fetch_or(is_last, Ordering::Relaxed);
                finished(&result);
                results.lock().expect("no job panics").push((index, result));
            }
        };
        let named_files = thread::scope(|scope| {
            let jobs = self.jobs.min(machine::most_jobs().unwrap_or(NonZero::<usize>::MIN));
            for _ in 0..jobs.get().min(self.chosen.len()) {
                _ = thread::Builder::new()
                    .spawn_scoped(scope, work)
                    .inspect_err(|it| self.launcher.note(it));
            }
            self.launcher.named_files()
        });
        let mut results = results.into_inner().expect("no job panics");
        results.sort_by_key(|(index, _)| *index);
        let cases = results.into_iter().map(|(_, result)| result).collect();
        (!cancelled()).then(|| self.conclude(cases, named_files))
    }

    fn play(&self, job: Job, files: &Files) -> CaseResult {
        let (started, manifest) = (Instant::now(), self.launcher.manifest());
        let play = || {
            let mut result = self.play_on(&manifest.server, manifest.empty_server(), job, files);
            floor::hold_to_abilities(self.suite.contract(), &manifest.abilities, &mut result);
            result
        };
        let mut result = play();
        if !result.findings.is_empty()
            && !manifest.baseline.is_empty()
            && let Some(id) = baseline::counterpart(&result)
            && let Some(counterpart) = self.job(id)
        {
            let stock = &manifest.baseline;
            let play_stock = |job| self.play_on(stock, without_program(stock), job, files);
            let greet = || baseline::unfitness(&play_stock(self.job(baseline::GREETING)?));
            match self.unfit_baseline.get_or_init(greet) {
                Some(why) => result.note = Some(why.clone()),
                None => result = baseline::settle(result, play, || play_stock(counterpart)),
            }
        }
        waivers::apply(&manifest.waivers, &mut result);
        result.seconds = started.elapsed().as_secs_f64();
        result
    }

    fn job(&self, id: &str) -> Option<Job<'a>> {
        Job::all(self.suite).into_iter().find(|it| it.header().id == id)
    }

    /// Plays a case on the server that `command` starts, or `empty` if the case wants no program.
    fn play_on(
        &self,
        command: &'a [String],
        empty: Option<&'a [String]>,
        job: Job,
        files: &Files,
    ) -> CaseResult {
        let mut wire = self.launcher.wire(job.fixture());
        wire.command = command;
        if let Job::Scenario(case) = job {
            wire.kernel = case.kernel().unwrap_or_default();
            wire.command = empty.filter(|_| case.scenario.start == Start::Empty).unwrap_or(command);
        }
        let facts = FactSource::live(files, job.fixture());
        let mut result = match job {
            Job::Client(stage) => {
                lldb::play(stage, self.lldb.as_ref(), self.launcher, &mut wire, facts)
            }
            _ => job.judge(self.suite, &mut wire, facts, self.launcher.timeout(), &[]),
        };
        if !result.findings.is_empty() {
            result.server_output = wire.server_output();
        }
        result
    }

    fn conclude(&self, mut cases: Vec<CaseResult>, files: Vec<NamedFile>) -> Run {
        let (manifest, contract) = (self.launcher.manifest(), self.suite.contract());
        causes::trace(contract, &mut cases);
        // The waiver of a cause covers what has now been traced to it.
        cases.iter_mut().for_each(|case| waivers::apply(&manifest.waivers, case));
        let mut profiles: Vec<_> = cases.iter().map(|case| case.profile).collect();
        profiles.dedup();
        let executable = files.iter().find(|it| Some(&it.path) == manifest.server.first());
        let mut run = Run {
            version: Run::VERSION,
            verdict: Verdict::Partial,
            name: manifest.name.clone(),
            profiles,
            filtered: cases.len() < self.claimed.len(),
            stale_waivers: waivers::stale(&manifest.waivers, &self.claimed, &cases),
            suite_digest: self.suite.digest(),
            server_digest: executable.map(|it| it.sha256.clone()),
            head: Some(Head {
                contract_revision: contract.revision,
                date: chrono::Utc::now().date_naive().to_string(),
                command: manifest.server.iter().chain(&manifest.connect).cloned().collect(),
                baseline: manifest.baseline.clone(),
                server_version: manifest.server_version.clone(),
                dialect: announced_dialect(&cases),
                lldb_version: cases.iter().find_map(lldb::version),
                abilities: manifest.abilities.clone(),
                spaces: manifest.spaces.clone(),
                files,
                fixtures: self.launcher.fixtures().to_vec(),
            }),
            causes: causes::of(contract, &cases),
            unexercised: floor::unexercised(contract, &self.claimed, &cases),
            cases,
        };
        run.verdict = run.earned_verdict();
        run
    }
}
