//! The `client` profile: cases in which a real LLDB plays the debugger.
//!
//! A script notes what LLDB shows at each stage. The notes are kept as a fact, so a report's
//! session is judged again by the same code, with no LLDB.

mod session;

use std::path::PathBuf;

use serde_json::{Map, Value as Json, json};

use crate::contract::{Level, Profile};
use crate::dialect::Traits;
use crate::engine::FactSource;
use crate::outcome::{CaseResult, Finding, Status, dialect_in};
use crate::rules::Watcher;
use crate::stop::StopReply;
use crate::traffic::{Channel, Event, Side, printable};
pub(crate) use session::{SCRIPT, play};

/// The fact that holds LLDB's version, what it printed, and the script's notes.
const SESSION: &str = "lldb";
/// What the kernel `walk` gives its local `value`.
const LOCAL: (&str, u32) = ("value", 0x1122_3344);

/// An LLDB that has accelerator packets, and can run Python.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lldb {
    /// The program.
    pub path: PathBuf,
    /// What it calls its version, such as `23.1.4`.
    pub version: String,
}

impl Lldb {
    /// The first release with accelerator packets.
    pub const OLDEST: u32 = 23;

    /// An LLDB that the caller has found fit.
    pub fn new(path: PathBuf, version: String) -> Self {
        Self { path, version }
    }
}

/// One stage of the session, and the case that ends with it.
#[derive(Debug)]
pub(crate) struct Stage {
    /// The script's method.
    name: &'static str,
    id: &'static str,
    clause: &'static str,
    title: &'static str,
    /// What went wrong, if LLDB does not show what is expected.
    otherwise: &'static str,
    needs_kernel: bool,
}

pub(crate) static STAGES: [Stage; 6] = [
    Stage {
        name: "target",
        id: "client/second-target",
        clause: "CLIENT-01",
        title: "LLDB runs the program, and a second target appears",
        otherwise: "LLDB has no second target that is stopped",
        needs_kernel: false,
    },
    Stage {
        name: "threads",
        id: "client/threads-and-registers",
        clause: "CLIENT-02",
        title: "LLDB shows the device's thread and its registers",
        otherwise: "LLDB cannot show a thread of the device with its registers",
        needs_kernel: false,
    },
    Stage {
        name: "breakpoint",
        id: "client/source-breakpoint",
        clause: "CLIENT-03",
        title: "LLDB stops at a kernel's line",
        otherwise: "the device did not stop at the breakpoint's line",
        needs_kernel: true,
    },
    Stage {
        name: "local",
        id: "client/local-variable",
        clause: "CLIENT-04",
        title: "LLDB shows the value of a kernel's local",
        otherwise: "LLDB does not show the local's value",
        needs_kernel: true,
    },
    Stage {
        name: "step",
        id: "client/step",
        clause: "CLIENT-05",
        title: "LLDB steps to the kernel's next line",
        otherwise: "`next` did not end on the next line",
        needs_kernel: true,
    },
    Stage {
        name: "end",
        id: "client/program-ends",
        clause: "CLIENT-06",
        title: "The program ends under LLDB",
        otherwise: "the program did not run to its normal end",
        needs_kernel: true,
    },
];

impl Stage {
    pub(crate) fn header(&self) -> CaseResult {
        CaseResult::new(self.id, self.title, Profile::Client, &[self.clause.to_owned()])
    }

    pub(crate) fn fixture(&self) -> &'static str {
        if self.needs_kernel { "device" } else { "plugin" }
    }

    /// The stages up to this one.
    fn path(&self) -> &'static [Self] {
        &STAGES[..=STAGES.iter().position(|it| it.name == self.name).unwrap_or(0)]
    }

    /// What the script's notes must say.
    fn expected(&self, facts: &mut FactSource) -> Json {
        let mut at =
            |mark| json!({"state": "stopped", "file": facts.source(), "line": facts.mark(mark)});
        match self.name {
            "target" => json!({"state": "stopped"}),
            "threads" => json!({"pc": true, "registers": true}),
            "breakpoint" => at("store"),
            "local" => json!({"value": LOCAL.1}),
            "step" => at("call"),
            _ => json!({"state": "exited", "status": 0}),
        }
    }

    /// Whether the traffic bears out a note that says that all was well.
    fn is_borne_out(&self, events: &[Event]) -> bool {
        let stops = |channel| {
            let replies =
                events.iter().filter(move |it| it.channel == channel && it.side == Side::Server);
            replies.filter_map(|it| StopReply::parse(&crate::traffic::decode(it.payload()?).ok()?))
        };
        match self.name {
            "end" => stops(Channel::HOST).any(|it| it.letter == b'W' && it.code == 0),
            "breakpoint" | "step" => stops(Channel::DEVICE).count() > 1,
            _ => stops(Channel::DEVICE).count() > 0,
        }
    }

    /// The result of a case that this manifest's server cannot be put to, if this is one.
    pub(crate) fn unfit(&self, facts: &mut FactSource) -> Option<CaseResult> {
        let (manifest, mut result) = (facts.manifest(), self.header());
        let claims_device =
            manifest["profiles"].as_array().is_some_and(|it| it.contains(&json!("device")));
        let (status, note) = if manifest["bare"] == true {
            (Status::Passed, "a bare stub has no host")
        } else if !self.needs_kernel {
            return None;
        } else if !claims_device {
            (Status::Passed, "the manifest does not claim `device`")
        } else if manifest["runs_fixtures"] != true {
            (
                Status::Skipped,
                "the server's command has no {program}, so it cannot run the fixtures",
            )
        } else if facts.mark("store").and(facts.mark("call")).is_none() {
            (Status::Skipped, "the kit's source has no lines marked @store and @call")
        } else {
            return None;
        };
        (result.status, result.applies, result.note) =
            (status, status == Status::Skipped, Some(note.to_owned()));
        result.facts = facts.known.clone();
        Some(result)
    }

    /// What the script is to do.
    fn plan(&self, facts: &mut FactSource) -> Json {
        let stages: Map<_, _> =
            self.path().iter().map(|it| (it.name.to_owned(), it.expected(facts))).collect();
        let at = stages.get("breakpoint").cloned().unwrap_or_default();
        json!({"stages": stages, "source": at["file"], "line": at["line"], "local": LOCAL.0})
    }

    /// Judges a session that is over, from its traffic and its facts.
    pub(crate) fn judge(&self, events: Vec<Event>, mut facts: FactSource) -> CaseResult {
        if let Some(result) = self.unfit(&mut facts) {
            return result;
        }
        let (session, mut result) =
            (facts.known.get(SESSION).cloned().unwrap_or_default(), self.header());
        if let Some(error) = session["notes"]["error"].as_str() {
            let lines: Vec<_> = error.lines().map(|it| printable(it.as_bytes())).collect();
            (result.status, result.note) =
                (Status::Skipped, Some("LLDB could not be used".to_owned()));
            result.could_not_run = Some(format!("cannot run LLDB: {}", lines.join("\n")));
        } else if let Some(finding) = self.first_failure(&session, &events, &mut facts) {
            // The session is the judge. The rules only help to say why it failed.
            result.add_breaches(&mut Watcher::for_record(true, true), &events);
            result.add(finding);
            result.note = (!Traits::of(dialect_in(&events)).is_stock).then(|| {
                "A stock LLDB speaks only the upstream dialect, and the server announces another."
                    .to_owned()
            });
            result.client_output = session["printed"].as_str().map(str::to_owned);
        }
        CaseResult { events, facts: facts.known, ..result }
    }

    fn first_failure(
        &self,
        session: &Json,
        events: &[Event],
        facts: &mut FactSource,
    ) -> Option<Finding> {
        self.path().iter().find_map(|stage| {
            let (seen, expected) = (&session["notes"][stage.name], stage.expected(facts));
            let is_as_expected = expected.as_object()?.iter().all(|(key, it)| seen[key] == *it);
            if is_as_expected && stage.is_borne_out(events) {
                return None;
            }
            let (clause, message) = match session["unreachable"].as_str() {
                Some(why) => ("WIRE-01", why.to_owned()),
                None if seen.is_null() => (
                    stage.clause,
                    format!("LLDB {}", session["ended"].as_str().unwrap_or("stopped")),
                ),
                None => (stage.clause, stage.otherwise.to_owned()),
            };
            let mut finding = Finding::new(clause, Level::Must, message, events.len());
            if !seen.is_null() {
                finding.expected = vec![expected.to_string()];
                finding.actual = Some(printable(seen.to_string().as_bytes()));
            }
            Some(finding)
        })
    }
}

/// The version of the LLDB that played a case, if one did.
pub(crate) fn version(case: &CaseResult) -> Option<String> {
    Some(case.facts.get(SESSION)?["version"].as_str()?.to_owned())
}
