//! What a run found. `--format json` prints a [`Run`].

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use lanewise_protocol::Dialect;
use serde::{Deserialize, Serialize};

use crate::contract::{self, Level, Profile};
use crate::head::Head;
use crate::rules::{Breach, Watcher};
use crate::traffic::{Channel, Event, Side, decode};
use crate::transcript::offers_connection;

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
    /// Nothing failed, but the run was filtered, a case was skipped, or a core clause was not exercised.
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
    /// The clause that the step named, if the failure was then traced to a more basic one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub noticed_as: Option<String>,
}

impl Finding {
    /// A finding with only a message.
    pub(crate) fn new(clause: &str, level: Level, message: String, events: usize) -> Self {
        let (place, expected, actual, noticed_as) = Default::default();
        Self {
            clause: clause.to_owned(),
            level,
            message,
            place,
            expected,
            actual,
            events,
            noticed_as,
        }
    }

    /// Whether it ended its case. The others are breaches of the rules that always hold.
    pub(crate) fn is_from_a_step(&self) -> bool {
        self.place.is_some() || !self.clause.starts_with("ALWAYS-")
    }
}

impl From<Breach> for Finding {
    fn from(Breach { clause, event, message }: Breach) -> Self {
        let level = contract::clause(clause).expect("each rule is in the contract").level;
        Self::new(clause, level, message, event + 1)
    }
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
    /// The last of what LLDB printed, when a case of the `client` profile failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_output: Option<String>,
    /// The more basic clause whose breach kept the case from its own subject.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked_by: Option<String>,
    /// Whether the manifest's baseline fails it in the same way. Its status is then `waived`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inherited: bool,
    /// The baseline's result, which shows that.
    #[serde(skip)]
    pub(crate) baseline: Option<Box<Self>>,
    /// What went wrong with the harness or the machine, if that is why the case was skipped.
    #[serde(skip)]
    pub could_not_run: Option<String>,
    /// How many of `clauses` it is about.
    #[serde(skip)]
    pub(crate) own_clauses: usize,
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
            client_output: None,
            blocked_by: None,
            inherited: false,
            baseline: None,
            could_not_run: None,
            own_clauses: clauses.len(),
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

    /// Adds the first breach of each rule that the events break.
    pub(crate) fn add_breaches(&mut self, watcher: &mut Watcher, events: &[Event]) {
        for breach in events.iter().flat_map(|event| watcher.observe(event)) {
            if !self.findings.iter().any(|it| it.clause == breach.clause) {
                self.add(breach.into());
            }
        }
        self.watched = watcher.exercised().collect();
    }

    /// The clauses that it is about.
    pub(crate) fn subject(&self) -> &[String] {
        &self.clauses[..self.own_clauses.min(self.clauses.len())]
    }

    /// Brings `clauses` into line with the findings.
    pub(crate) fn name_broken_clauses(&mut self) {
        self.clauses.truncate(self.own_clauses);
        for finding in &self.findings {
            if !self.clauses.contains(&finding.clause) {
                self.clauses.push(finding.clause.clone());
            }
        }
    }

    /// The failure that ended it, if one did.
    pub(crate) fn step_finding(&self) -> Option<&Finding> {
        self.findings.iter().find(|it| it.is_from_a_step())
    }

    /// The first connection that is a device's. One before it may be a second session with the host.
    pub(crate) fn first_device(&self) -> Option<Channel> {
        if self.facts.get("manifest").is_some_and(|manifest| manifest["bare"] == true) {
            return Some(Channel::HOST);
        }
        let offer = self.events.iter().position(offers_connection)?;
        let newest = self.events[..offer].iter().map(|it| it.channel).max()?;
        Some(Channel(newest.0 + 1))
    }

    /// How it ended, as summaries count it.
    pub fn label(&self) -> &'static str {
        match self.status {
            Status::Passed if !self.applies => "not applicable",
            Status::Passed => "passed",
            Status::Failed | Status::Warned if self.blocked_by.is_some() => "blocked",
            Status::Failed => "failed",
            Status::Warned => "warned",
            Status::Skipped => "skipped",
            Status::Waived if self.inherited => "inherited",
            Status::Waived => "waived",
        }
    }
}

/// The dialect that the server first announced.
pub(crate) fn announced_dialect(cases: &[CaseResult]) -> Option<Dialect> {
    cases.iter().find_map(|it| dialect_in(&it.events))
}

/// The dialect that the host announced in one case's traffic.
pub(crate) fn dialect_in(events: &[Event]) -> Option<Dialect> {
    // Every opening has its `qSupported` among the first few packets.
    let opening = events.iter().take(16);
    let mut replies = opening.filter(|it| it.side == Side::Server && it.channel == Channel::HOST);
    replies.find_map(|it| Dialect::announced_in(str::from_utf8(&decode(it.payload()?).ok()?).ok()?))
}

/// Every [`CaseResult::label`], in the order that summaries give them.
pub const LABELS: &[&str] =
    &["passed", "not applicable", "failed", "blocked", "warned", "skipped", "waived", "inherited"];

/// Such as `40 passed, 3 not applicable, 1 failed`.
pub fn tally<'a>(cases: impl Iterator<Item = &'a CaseResult> + Clone) -> String {
    let part = |label: &&str| {
        let count = cases.clone().filter(|it| it.label() == *label).count();
        (count > 0).then(|| format!("{count} {label}"))
    };
    LABELS.iter().filter_map(part).collect::<Vec<_>>().join(", ")
}

/// A broken clause, and the cases that fail because of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cause {
    /// The clause's id.
    pub clause: String,
    /// The ids of the cases. The one that shows it best is first.
    pub cases: Vec<String>,
}

/// A core clause of a claimed profile that no case put to the test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unexercised {
    /// The profile that is not earned.
    pub profile: Profile,
    /// The clause's id.
    pub clause: String,
    /// Why its first case did not reach it.
    pub reason: String,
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
    /// SHA-256 of the contract, the scenarios and the transcripts, in hex.
    pub suite_digest: String,
    /// SHA-256 of the server's executable, in hex, when the harness started it.
    pub server_digest: Option<String>,
    /// What was judged, and by what. A report of revision 1 has none.
    #[serde(flatten)]
    pub head: Option<Head>,
    /// Why cases failed, the most basic cause first.
    #[serde(default)]
    pub causes: Vec<Cause>,
    /// The core clauses that were not exercised. Each keeps the run from certifying.
    #[serde(default)]
    pub unexercised: Vec<Unexercised>,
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

    /// A sentence for each profile whose core clauses were not all exercised.
    pub fn shortfalls(&self) -> Vec<String> {
        let groups =
            self.unexercised.chunk_by(|a, b| (a.profile, &a.reason) == (b.profile, &b.reason));
        let sentence = |group: &[Unexercised]| {
            let clauses: Vec<_> = group.iter().map(|it| it.clause.as_str()).collect();
            let Unexercised { profile, reason, .. } = &group[0];
            format!(
                "`{profile}` is not earned: nothing exercised {}, as {reason}.",
                clauses.join(", ")
            )
        };
        groups.map(sentence).collect()
    }

    /// What a reader of the verdict has to know: which debugger was tried, and what became of the fixtures.
    pub fn caveats(&self) -> Vec<String> {
        let Some(head) = &self.head else { return Vec::new() };
        let debugger = match &head.lldb_version {
            Some(version) => format!("LLDB {} was tried as the client.", version.escape_debug()),
            None => "No real debugger was tried: the profile `client` does that.".to_owned(),
        };
        let inherited = self.cases.iter().any(|it| it.inherited).then(|| {
            format!("Inherited faults are those of the baseline, `{}`, and do not count against the plugin. The steps after each were not tried.", head.baseline.join(" ").escape_debug())
        });
        let lacking = head.spaces.iter().filter(|it| it.1 == "none").map(|(role, _)| {
            let role = format!("{role:?}").to_lowercase();
            format!("The manifest says that the device has no {role} space.")
        });
        let narrowed = self.waived().into_iter().chain(inherited).chain(lacking);
        narrowed.chain(head.changes_to_the_kit()).chain([debugger]).collect()
    }

    /// A sentence on what the waivers excuse, if they excuse anything.
    fn waived(&self) -> Option<String> {
        let waived = || self.cases.iter().filter(|it| it.label() == "waived");
        let clauses: BTreeSet<_> =
            waived().flat_map(|it| &it.findings).map(|it| &*it.clause).collect();
        let blocked = match waived().filter(|it| it.blocked_by.is_some()).count() {
            0 => String::new(),
            count => format!(" They kept {count} of the waived cases from their own subjects."),
        };
        let clauses = Vec::from_iter(clauses).join(", ");
        (!clauses.is_empty()).then(|| format!("Breaches of {clauses} are waived.{blocked}"))
    }

    /// What follows the word "certified", such as `, with waivers`. It is empty for other verdicts.
    pub fn reservations(&self) -> String {
        let has = |label| self.cases.iter().any(|it| it.label() == label);
        let notes = [("waived", ", with waivers"), ("inherited", ", with inherited faults")];
        let notes = notes.into_iter().filter(|it| self.verdict == Verdict::Certified && has(it.0));
        notes.map(|it| it.1).collect()
    }

    /// The verdict that the cases, the filter and the waivers earn.
    pub fn earned_verdict(&self) -> Verdict {
        if self.count(Status::Failed) > 0 || !self.stale_waivers.is_empty() {
            Verdict::NotConforming
        } else if self.filtered || self.count(Status::Skipped) > 0 || !self.unexercised.is_empty() {
            Verdict::Partial
        } else {
            Verdict::Certified
        }
    }
}
