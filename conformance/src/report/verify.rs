//! Judges a stored report again, with no server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::parts::{baseline_path, transcript_path};
use super::stored_wire::StoredWire;
use super::{EVIDENCE, Evidence, RESULTS, SUITE, digest, is_in, released_views, views};
use crate::engine::FactSource;
use crate::lldb;
use crate::outcome::{CaseResult, Facts, Finding, Place, Run, Status, announced_dialect};
use crate::runner::{Job, baseline, causes, floor};
use crate::scenario::Suite;
use crate::traffic::excerpt;
use crate::transcript::{self, FileError, Transcript};
use crate::yaml::Source;

/// A report that cannot be checked.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[non_exhaustive]
pub enum ReportError {
    /// One of its two JSON files cannot be read.
    #[error(transparent)]
    #[diagnostic(help("give the folder that `lanewise certify --report` wrote"))]
    File(#[from] FileError),
    /// One of them does not have a report's form.
    #[error("{} is not from a report: {}", .0.display(), excerpt(.1.to_string().as_bytes()))]
    Malformed(PathBuf, serde_json::Error),
    /// Its format is not the one that this Lanewise knows.
    #[error("{} has version {}, and this Lanewise reads version {}", .0.display(), .1, Run::VERSION)]
    Version(PathBuf, u32),
    /// Its cases are not the ones at hand. This holds the version of Lanewise that wrote it.
    #[error("the report was made with another suite, by Lanewise {0}")]
    #[diagnostic(help(
        "use that Lanewise. A report of the contract's revision 1 also needs --manifest if the run had cases of its own"
    ))]
    OtherSuite(String),
}

/// A folder that [`write`](super::write) has filled.
pub struct Report {
    folder: PathBuf,
    run: Run,
    evidence: Evidence,
}

/// The part of a run's suite that its manifest added.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct OwnFiles {
    /// Scenario files.
    pub scenarios: Vec<Source>,
    /// The name and text of each golden.
    pub goldens: Vec<(String, String)>,
}

fn read_json<T: DeserializeOwned>(path: PathBuf) -> Result<T, ReportError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let text = transcript::read(&path)?;
    let malformed = |error| ReportError::Malformed(path.clone(), error);
    match serde_json::from_slice(&text).map_err(malformed)? {
        Versioned { version: Run::VERSION } => serde_json::from_slice(&text).map_err(malformed),
        Versioned { version } => Err(ReportError::Version(path, version)),
    }
}

impl Report {
    /// Reads what a report claims.
    pub fn read(folder: &Path) -> Result<Self, ReportError> {
        let (run, evidence) = (read_json(folder.join(RESULTS))?, read_json(folder.join(EVIDENCE))?);
        Ok(Self { folder: folder.to_owned(), run, evidence })
    }

    /// What it claims.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The scenarios and goldens that it carries. An error is a sentence about one that has been changed.
    pub fn own_files(&self) -> Result<OwnFiles, String> {
        let mut own = OwnFiles::default();
        for carried in &self.evidence.suite {
            if !is_in(&carried.path, SUITE) {
                return Err(format!("{} is not in the report", carried.path));
            }
            let (name, text) = (carried.name.clone(), self.file(&carried.path)?);
            if carried.is_golden {
                own.goldens.push((name, text))
            } else {
                own.scenarios.push(Source::new(name, &text))
            }
        }
        Ok(own)
    }

    /// Judges each case again from its transcript, and gives a sentence for each thing that does not
    /// add up. They quote the report, so they may hold any character.
    pub fn verify(&self, suite: &Suite) -> Result<Vec<String>, ReportError> {
        let first_revision = self.run.head.is_none().then(|| suite.clone().under_first_revision());
        let suite = first_revision.as_ref().unwrap_or(suite);
        if suite.digest() != self.run.suite_digest {
            return Err(ReportError::OtherSuite(excerpt(self.evidence.lanewise.as_bytes())));
        }
        let jobs = Job::all(suite).into_iter().map(|job| (job.header().id, job)).collect();
        let mut run = self.run.clone();
        let mut problems = Vec::from_iter(self.file(RESULTS).err());

        let judged: Vec<_> = run
            .cases
            .par_iter()
            .enumerate()
            .map(|(at, it)| self.judge_again(at, it, suite, &jobs))
            .collect();
        let (mut earned, mut claimed) = (Vec::new(), Vec::new());
        for (judged, case) in judged.into_iter().zip(&mut run.cases) {
            match judged {
                Ok(judged) => _ = (earned.push(judged), claimed.push(case)),
                Err(problem) => problems.push(problem),
            }
        }
        causes::trace(suite.contract(), &mut earned);
        problems.extend(
            claimed.into_iter().zip(earned).filter_map(|(it, earned)| adopt(it, earned).err()),
        );
        problems.extend(omissions(&run, suite));
        if problems.is_empty() {
            problems.extend(wrong_conclusions(&run, suite));
        }
        let earned = run.earned_verdict();
        if run.verdict != earned {
            problems.push(format!("the verdict is {}, but its cases earn {earned}", run.verdict));
        }
        // The views are drawn from the transcripts too, so they can only be redrawn from sound ones.
        if problems.is_empty() {
            let lanewise = &self.evidence.lanewise;
            for (index, (name, due)) in views(&run, suite, lanewise).into_iter().enumerate() {
                let differs = |text| {
                    (text != due && text != released_views(&run, suite, lanewise)[index])
                        .then(|| format!("{name} does not show these results"))
                };
                problems.extend(self.file(name).map_or_else(Some, differs));
            }
        }
        Ok(problems)
    }

    /// A file's text, if it is what was written.
    fn file(&self, name: &str) -> Result<String, String> {
        let contents = transcript::read(&self.folder.join(name)).map_err(|it| it.to_string())?;
        if self.evidence.files.get(name) != Some(&digest(&contents)) {
            return Err(format!("{name} does not have its recorded digest"));
        }
        Ok(String::from_utf8_lossy(&contents).into_owned())
    }

    /// What a case's transcript earns, before its failure is traced to a cause.
    fn judge_again(
        &self,
        index: usize,
        case: &CaseResult,
        suite: &Suite,
        jobs: &BTreeMap<String, Job>,
    ) -> Result<CaseResult, String> {
        let (id, path) = (&case.id, transcript_path(index, case));
        let notes = self.evidence.cases.get(id).ok_or_else(|| format!("{EVIDENCE} lacks {id}"))?;
        let judge = |id: &str, path: &str, facts: &Facts| -> Result<_, String> {
            let job = jobs.get(id).ok_or_else(|| format!("{id} is no case of the suite"))?;
            let transcript = Transcript::parse(&self.file(path)?);
            let events = transcript.map_err(|error| format!("{path}: {error}"))?.events();
            let facts = FactSource::recorded(facts.clone());
            let earned =
                job.judge(suite, &mut StoredWire::new(&events), facts, Duration::ZERO, &events);
            Ok((earned, events))
        };
        let (mut earned, events) = judge(id, &path, &notes.facts)?;
        let abilities = self.run.head.as_ref().map_or(&[][..], |it| &it.abilities);
        floor::hold_to_abilities(suite.contract(), abilities, &mut earned);
        // If the findings differ too, that makes the better complaint, and the caller makes it.
        if earned.events != events && earned.findings.len() == case.findings.len() {
            return Err(format!("{path} is not this case's session"));
        }
        if let Some((id, facts)) = baseline::counterpart(case).zip(notes.baseline_facts.as_ref()) {
            let (stock, events) = judge(id, &baseline_path(index, case), facts)?;
            if stock.events == events && !earned.findings.is_empty() {
                baseline::compare(&mut earned, stock);
            }
        }
        earned.seconds = Duration::from_millis(notes.milliseconds.into()).as_secs_f64();
        Ok(earned)
    }
}

/// Checks a claimed result against the earned one, and fills in what `report.json` leaves out of it.
fn adopt(case: &mut CaseResult, earned: CaseResult) -> Result<(), String> {
    if !follows(case, &earned) {
        let (id, claimed, earned) = (&case.id, summary(case), summary(&earned));
        return Err(if claimed == earned {
            format!("{id} is not described as its transcript shows it")
        } else {
            format!("{id} is reported as {claimed}, but its transcript earns {earned}")
        });
    }
    (case.events, case.watched, case.facts) = (earned.events, earned.watched, earned.facts);
    (case.seconds, case.own_clauses) = (earned.seconds, earned.own_clauses);
    Ok(())
}

/// Checks what a run says of its cases as a whole.
fn wrong_conclusions(run: &Run, suite: &Suite) -> Vec<String> {
    let Some(head) = &run.head else {
        let has_more = !run.causes.is_empty() || !run.unexercised.is_empty();
        return Vec::from_iter(has_more.then(|| "the report has no head".to_owned()));
    };
    let contract = suite.contract();
    let is_shown = |name: &String| {
        let has_run = |id: &String| run.filtered || run.cases.iter().any(|it| it.id == *id);
        contract.abilities.iter().any(|it| it.name == *name && it.cases.iter().all(has_run))
    };
    let keys = [
        ("causes", run.causes == causes::of(contract, &run.cases)),
        (
            "unexercised",
            run.unexercised == floor::unexercised(contract, &suite.headers(), &run.cases),
        ),
        ("profiles", run.cases.iter().all(|it| run.profiles.contains(&it.profile))),
        ("abilities", head.abilities.iter().all(is_shown)),
        ("contract_revision", head.contract_revision == contract.revision),
        ("dialect", head.dialect == announced_dialect(&run.cases)),
        ("lldb_version", head.lldb_version == run.cases.iter().find_map(lldb::version)),
    ];
    let wrong = keys.into_iter().filter(|(_, holds)| !holds);
    wrong.map(|(key, _)| format!("`{key}` does not follow from the cases")).collect()
}

/// Whether a claimed result is the earned one. Any case with findings may have been waived.
fn follows(claimed: &CaseResult, earned: &CaseResult) -> bool {
    // A transcript does not keep why a server gave nothing, which is what some messages tell.
    // A vendor's own files may lie anywhere.
    let essence = |it: &Finding| {
        let place = it.place.clone().map(|place| Place { file: String::new(), ..place });
        Finding { message: String::new(), place, ..it.clone() }
    };
    let waived = claimed.status == Status::Waived && !earned.findings.is_empty();
    (claimed.status == earned.status || waived)
        && claimed.inherited == earned.inherited
        && (&claimed.title, claimed.profile) == (&earned.title, earned.profile)
        && (&claimed.clauses, claimed.applies) == (&earned.clauses, earned.applies)
        && (&claimed.blocked_by, &claimed.client_output)
            == (&earned.blocked_by, &earned.client_output)
        && claimed.findings.iter().map(essence).eq(earned.findings.iter().map(essence))
}

/// `passed`, or `failed (WIRE-01, ALWAYS-02)`.
fn summary(case: &CaseResult) -> String {
    let clauses: Vec<_> = case.findings.iter().map(|it| it.clause.as_str()).collect();
    match clauses[..] {
        [] => case.status.to_string(),
        _ if case.inherited => format!("inherited ({})", clauses.join(", ")),
        _ => format!("{} ({})", case.status, clauses.join(", ")),
    }
}

/// A run that was not filtered has every case of its profiles.
fn omissions(run: &Run, suite: &Suite) -> Vec<String> {
    if run.profiles.is_empty() && !run.filtered {
        return vec!["the report covers no profile".to_owned()];
    }
    let mut due = suite.headers();
    due.retain(|case| !run.filtered && run.profiles.contains(&case.profile));
    due.retain(|case| !run.cases.iter().any(|it| it.id == case.id));
    due.iter().map(|case| format!("{} is missing from the report", case.id)).collect()
}
