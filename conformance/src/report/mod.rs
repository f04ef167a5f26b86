//! A run as a folder that can be handed on, and checked again by whoever receives it.

mod junit;
mod page;
mod parts;
mod stored_wire;
mod verify;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::outcome::{CaseResult, Facts, Run};
use crate::scenario::{OwnFile, Suite};
use crate::text::visible;
use crate::transcript::{self, FileError, Transcript};
use parts::{TRANSCRIPTS, baseline_path, milliseconds, numbered_path, transcript_path};
pub use verify::{OwnFiles, Report, ReportError};

const RESULTS: &str = "report.json";
const EVIDENCE: &str = "evidence.json";
const PAGE: &str = "report.html";
const JUNIT: &str = "junit.xml";
const SUITE: &str = "suite";

/// What `verify` needs beside the results and the transcripts.
#[derive(Serialize, Deserialize)]
struct Evidence {
    version: u32,
    /// The version of Lanewise that wrote the report.
    lanewise: String,
    /// The SHA-256 of each other file.
    files: BTreeMap<String, String>,
    cases: BTreeMap<String, Notes>,
    /// The scenarios and goldens that the manifest added, in order.
    #[serde(default)]
    suite: Vec<Carried>,
}

/// A file of the suite that the report holds a copy of.
#[derive(Serialize, Deserialize)]
struct Carried {
    /// What the run called it.
    name: String,
    /// Where the copy is.
    path: String,
    is_golden: bool,
}

/// What neither a case's result nor its transcript holds.
#[derive(Serialize, Deserialize)]
struct Notes {
    milliseconds: u32,
    facts: Facts,
    /// For an inherited case, what it looked up on the baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    baseline_facts: Option<Facts>,
}

fn digest(contents: &[u8]) -> String {
    hex::encode(Sha256::digest(contents))
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("these types have only string keys") + "\n"
}

/// The files that show a run, and add nothing to it.
fn views(run: &Run, suite: &Suite, lanewise: &str) -> [(&'static str, String); 2] {
    let page = visible(&page::render(run, suite, lanewise)).into_owned();
    [(PAGE, page), (JUNIT, junit::render(run, visible))]
}

/// The same as release 0.1 drew them, which spelled out no character.
fn released_views(run: &Run, suite: &Suite, lanewise: &str) -> [String; 2] {
    [page::render(run, suite, lanewise), junit::render(run, |text| text.into())]
}

/// Writes a run's report into a folder, in place of any earlier one. Other files there stay.
///
/// Each file appears whole or not at all, and `report.json` appears last.
pub fn write(folder: &Path, run: &Run, suite: &Suite) -> Result<(), FileError> {
    let carries_files = !suite.own_files().is_empty();
    for name in [TRANSCRIPTS].into_iter().chain(carries_files.then_some(SUITE)) {
        fs::create_dir_all(folder.join(name))
            .map_err(|error| FileError::Write(folder.to_owned(), error))?;
    }
    remove_earlier(folder);

    let lanewise = env!("CARGO_PKG_VERSION");
    let carry = |(index, file): (usize, &OwnFile)| {
        let stem = Path::new(&file.name).file_stem().unwrap_or_default().to_string_lossy();
        let path =
            numbered_path(SUITE, index, &stem, if file.is_golden { "transcript" } else { "yaml" });
        Carried { name: file.name.clone(), path, is_golden: file.is_golden }
    };
    let carried: Vec<_> = suite.own_files().iter().enumerate().map(carry).collect();
    let copies = carried
        .iter()
        .zip(suite.own_files())
        .map(|(it, file)| (it.path.clone(), file.text.clone()));
    let results = json(run);
    let mut files = BTreeMap::from([(RESULTS.to_owned(), digest(results.as_bytes()))]);
    let session = |path, case: &CaseResult| {
        let mut transcript = Transcript::exact(&case.events);
        transcript.header.title = Some(case.title.clone());
        (path, transcript.to_string())
    };
    let sessions = run.cases.iter().enumerate().flat_map(|(index, case)| {
        let baseline = case.baseline.as_ref().map(|it| session(baseline_path(index, case), it));
        [session(transcript_path(index, case), case)].into_iter().chain(baseline)
    });
    let views = views(run, suite, lanewise).map(|(name, text)| (name.into(), text));
    for (name, text) in sessions.chain(copies).chain(views) {
        transcript::write(&folder.join(&name), &text)?;
        files.insert(name, digest(text.as_bytes()));
    }
    let notes = |case: &CaseResult| {
        let (facts, baseline_facts) =
            (case.facts.clone(), case.baseline.as_ref().map(|it| it.facts.clone()));
        (case.id.clone(), Notes { milliseconds: milliseconds(case), facts, baseline_facts })
    };
    let evidence = Evidence {
        version: Run::VERSION,
        lanewise: lanewise.to_owned(),
        files,
        cases: run.cases.iter().map(notes).collect(),
        suite: carried,
    };
    transcript::write(&folder.join(EVIDENCE), &json(&evidence))?;
    transcript::write(&folder.join(RESULTS), &results)
}

/// Removes the report that a folder holds, so that two never mix. What cannot be removed is overwritten.
fn remove_earlier(folder: &Path) {
    let evidence = transcript::read(&folder.join(EVIDENCE)).unwrap_or_default();
    let Ok(Evidence { files, .. }) = serde_json::from_slice(&evidence) else { return };
    let ours = files.keys().filter(|path| is_in(path, TRANSCRIPTS) || is_in(path, SUITE));
    for path in [RESULTS, PAGE, JUNIT].into_iter().chain(ours.map(String::as_str)) {
        _ = fs::remove_file(folder.join(path));
    }
}

/// Whether a path that a report gives is a file of one of its folders, and leads nowhere else.
fn is_in(path: &str, folder: &str) -> bool {
    Path::new(path).parent() == Some(Path::new(folder))
}
