//! A transcript as a case of the suite.

use std::path::Path;
use std::time::Duration;

use super::file::read_text;
use super::play::Player;
use super::{Difference, FileError, SyntaxError, Transcript};
use crate::contract::{self, Clause, Contract, Profile};
use crate::folder::files_in;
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
    /// The path and text of each `.transcript` file of a folder, in order of name. Hidden files are passed over.
    pub fn read_folder(folder: &Path) -> Result<Vec<(String, String)>, FileError> {
        let paths = files_in(folder, &["transcript"]);
        let paths = paths.map_err(|it| FileError::Read(folder.into(), it))?;
        paths.iter().map(|path| Ok((path.display().to_string(), read_text(path)?))).collect()
    }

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

    /// Whether it is for a program of the fixture kit, and not for the manifest's own.
    pub(crate) fn names_fixture(&self) -> bool {
        self.transcript.header.program.is_some()
    }

    /// Plays the golden, and judges its traffic by the clauses that always hold as well.
    pub(crate) fn play(
        &self,
        wire: &mut dyn Wire,
        timeout: Duration,
        contract: &Contract,
        mut symbols: impl FnMut(&str) -> Option<u64>,
    ) -> CaseResult {
        let mut result = self.header();
        // Later differences usually follow from the first. `lanewise replay` shows them all.
        let played = match Player::new(wire, timeout, &mut symbols)
            .serving_plugins(contract.revision > 1)
            .play(&self.transcript, 1)
        {
            Ok(played) => played,
            Err(unbound) => {
                (result.status, result.note) =
                    (Status::Skipped, Some(format!("{}: {unbound}", self.file)));
                return result;
            }
        };
        result.add_breaches(&mut Watcher::of(contract), &played.events);
        played.differences.into_iter().for_each(|it| result.add(self.finding(it)));
        result.events = played.events;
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
            noticed_as: None,
        }
    }
}
