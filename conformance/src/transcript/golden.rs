//! A transcript as a case of the suite.

use std::path::Path;
use std::time::Duration;

use super::{Difference, FileError, Symbols, SyntaxError, Transcript};
use crate::contract::{self, Clause, Profile};
use crate::outcome::{CaseResult, Finding, Place, Status};
use crate::rules::Watcher;
use crate::wire::Wire;

/// A transcript that says under which profile it runs, and which clause a difference breaks.
#[derive(Clone, Debug)]
pub struct Golden {
    file: String,
    profile: Profile,
    clause: &'static Clause,
    transcript: Transcript,
}

impl Golden {
    /// The extension of a golden's file.
    pub const EXTENSION: &str = "transcript";

    /// Reads a golden. `file` is what messages call it, and its stem names the case.
    pub fn parse(file: &str, text: &str) -> Result<Self, FileError> {
        let read = || {
            let transcript = Transcript::parse(text)?;
            let refuse = |key: &str, reason: String| {
                let line = text.lines().position(|line| line.starts_with(key)).unwrap_or(0) + 1;
                SyntaxError { line, reason: format!("a golden needs a valid `{key}`: {reason}") }
            };
            let super::Header { profile, clause, .. } = &transcript.header;
            let profile = profile
                .as_deref()
                .unwrap_or_default()
                .parse()
                .map_err(|why| refuse("profile:", why))?;
            let clause = contract::clause(clause.as_deref().unwrap_or_default())
                .map_err(|error| refuse("clause:", error.to_string()))?;
            Ok(Self { file: file.to_owned(), profile, clause, transcript })
        };
        read().map_err(|error| FileError::Syntax(file.into(), error))
    }

    /// The case before it has run.
    pub fn header(&self) -> CaseResult {
        let name = Path::new(&self.file).file_stem().unwrap_or_default().display();
        let title = self.transcript.header.title.as_ref().unwrap_or(&self.file);
        let id = format!("{}/golden-{name}", self.profile);
        CaseResult::new(&id, title, self.profile, std::slice::from_ref(&self.clause.id))
    }

    /// The fixture that the server is to debug.
    pub fn fixture(&self) -> &str {
        self.transcript.fixture()
    }

    /// Plays the golden, and judges its traffic by the clauses that always hold as well.
    pub fn play<'a>(
        &self,
        wire: &'a mut dyn Wire,
        timeout: Duration,
        symbols: Symbols<'a>,
    ) -> CaseResult {
        let mut result = self.header();
        let played = match self.transcript.play(wire, timeout, symbols) {
            Ok(played) => played,
            Err(unbound) => {
                (result.status, result.note) =
                    (Status::Skipped, Some(format!("{}: {unbound}", self.file)));
                return result;
            }
        };
        let mut watcher = Watcher::default();
        for breach in played.events.iter().flat_map(|event| watcher.observe(event)) {
            if !result.findings.iter().any(|it| it.clause == breach.clause) {
                result.add(breach.into());
            }
        }
        // Later differences usually follow from the first. `lanewise replay` shows them all.
        if let Some(difference) = played.differences.into_iter().next() {
            result.add(self.finding(difference));
        }
        (result.watched, result.events) = (watcher.exercised().collect(), played.events);
        result
    }

    fn finding(
        &self,
        Difference { line, request, expected, actual, events }: Difference,
    ) -> Finding {
        Finding {
            clause: self.clause.id.clone(),
            level: self.clause.level,
            message: actual
                .as_ref()
                .map_or_else(ToString::to_string, |_| "the reply is not the transcript's".into()),
            place: Some(Place { file: self.file.clone(), line, step: request }),
            expected,
            actual: actual.ok(),
            events,
        }
    }
}
