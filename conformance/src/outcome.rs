//! What a run found. `--format json` prints a [`Run`].

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::contract::{Level, Profile};
use crate::traffic::Event;

/// What a case looked up away from the wire, such as a fixture's symbols, by question.
/// With these and its traffic, a case can be judged again anywhere.
pub type Facts = BTreeMap<String, serde_json::Value>;

/// The judgement of a whole run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Every case of the claimed profiles ran, and none broke a MUST without a waiver.
    Certified,
    /// A case failed, or a waiver is stale.
    NotConforming,
    /// Nothing failed, but the run was filtered or a MUST was skipped.
    Partial,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Certified => "certified",
            Self::NotConforming => "not-conforming",
            Self::Partial => "partial",
        })
    }
}

/// How one case ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It broke no clause.
    Passed,
    /// It broke a MUST.
    Failed,
    /// It broke only a SHOULD.
    Warned,
    /// It could not be judged.
    Skipped,
    /// It broke a clause, and the manifest says why that is accepted.
    Waived,
}

impl Status {
    /// Every status.
    pub const ALL: [Self; 5] =
        [Self::Passed, Self::Failed, Self::Warned, Self::Skipped, Self::Waived];

    /// The status that some findings earn, before waivers.
    pub fn earned_by(findings: &[Finding]) -> Self {
        match findings.iter().map(|it| it.level).min() {
            Some(Level::Must) => Self::Failed,
            Some(Level::Should) => Self::Warned,
            None => Self::Passed,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Warned => "warned",
            Self::Skipped => "skipped",
            Self::Waived => "waived",
        })
    }
}

/// A step of a scenario.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The scenario's file.
    pub file: String,
    /// The step's line, from 1.
    pub line: usize,
    /// The step, in short.
    pub step: String,
}

/// One broken clause. Text from the server has already been made printable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The clause's id.
    pub clause: String,
    /// The clause's level.
    pub level: Level,
    /// What went wrong, as a sentence.
    pub message: String,
    /// The step that noticed it. A rule that holds always has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// Each acceptable answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expected: Vec<String>,
    /// The answer that came.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
    /// How many of the case's events had happened by then.
    pub events: usize,
}

/// The result of one scenario or golden transcript.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CaseResult {
    /// The profile and a name, such as `wire/bad-checksum`.
    pub id: String,
    /// How it ended.
    pub status: Status,
    /// The clauses that it is about, and any other that it broke.
    pub clauses: Vec<String>,
    /// What it checks.
    pub title: String,
    /// The profile that it belongs to.
    pub profile: Profile,
    /// What it broke.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// Why it was skipped or waived, or why it does not apply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// False when it passed only because it is about something optional that the server lacks.
    pub applies: bool,
    /// The always-true clauses that its traffic put to the test.
    #[serde(skip)]
    pub watched: Vec<&'static str>,
    /// How the server ended, and the last of what it printed, when the case found something.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server_output: Option<String>,
    /// Wall time.
    #[serde(skip)]
    pub seconds: f64,
    /// What it looked up away from the wire.
    #[serde(skip)]
    pub facts: Facts,
    /// What crossed the wire.
    #[serde(skip)]
    pub events: Vec<Event>,
}

impl CaseResult {
    /// A case that has found nothing yet.
    pub fn new(id: &str, title: &str, profile: Profile, clauses: &[String]) -> Self {
        Self {
            id: id.to_owned(),
            status: Status::Passed,
            clauses: clauses.to_vec(),
            title: title.to_owned(),
            profile,
            findings: Vec::new(),
            note: None,
            applies: true,
            watched: Vec::new(),
            server_output: None,
            seconds: 0.0,
            facts: Facts::new(),
            events: Vec::new(),
        }
    }

    /// Adds a finding, names its clause and updates the status.
    pub fn add(&mut self, finding: Finding) {
        if !self.clauses.contains(&finding.clause) {
            self.clauses.push(finding.clause.clone());
        }
        self.findings.push(finding);
        self.status = Status::earned_by(&self.findings);
    }
}

/// The result of one `certify`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// The version of this format.
    pub version: u32,
    /// The judgement.
    pub verdict: Verdict,
    /// The manifest's name.
    pub name: String,
    /// The profiles that ran.
    pub profiles: Vec<Profile>,
    /// Whether options left some of the claimed cases out.
    pub filtered: bool,
    /// Waivers that matched nothing, or whose cases passed. Each fails the run.
    pub stale_waivers: Vec<String>,
    /// SHA-256 of the scenarios and transcripts, in hex.
    pub suite_digest: String,
    /// SHA-256 of the server's executable, in hex, when the harness started it.
    pub server_digest: Option<String>,
    /// The cases, in the suite's order.
    pub cases: Vec<CaseResult>,
}

impl Run {
    /// The version that this Lanewise writes.
    pub const VERSION: u32 = 1;

    /// How many cases ended so.
    pub fn count(&self, status: Status) -> usize {
        self.cases.iter().filter(|case| case.status == status).count()
    }

    /// The verdict that the cases, the filter and the waivers earn.
    pub fn earned_verdict(&self) -> Verdict {
        if self.count(Status::Failed) > 0 || !self.stale_waivers.is_empty() {
            Verdict::NotConforming
        } else if self.filtered || self.count(Status::Skipped) > 0 {
            Verdict::Partial
        } else {
            Verdict::Certified
        }
    }
}
