//! A run as a folder that can be handed on, and checked again by whoever receives it.

mod junit;
mod page;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::outcome::{CaseResult, Facts, Run};
use crate::transcript::{self, FileError, Transcript};

const RESULTS: &str = "report.json";
const EVIDENCE: &str = "evidence.json";
const PAGE: &str = "report.html";
const JUNIT: &str = "junit.xml";
const TRANSCRIPTS: &str = "transcripts";

/// What `verify` needs beside the results and the transcripts.
#[derive(Serialize, Deserialize)]
struct Evidence {
    version: u32,
    /// The version of Lanewise that wrote the report.
    lanewise: String,
    /// The SHA-256 of each other file.
    files: BTreeMap<String, String>,
    /// What each case looked up away from the wire.
    facts: BTreeMap<String, Facts>,
}

fn digest(contents: &[u8]) -> String {
    hex::encode(Sha256::digest(contents))
}

/// Where a case's session is kept. The number keeps names apart, whatever an id holds.
fn transcript_path(index: usize, case: &CaseResult) -> String {
    let name: String = case
        .id
        .chars()
        .take(100)
        .map(|it| if it.is_ascii_alphanumeric() { it } else { '-' })
        .collect();
    format!("{TRANSCRIPTS}/{:03}-{name}.transcript", index + 1)
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("these types have only string keys") + "\n"
}

/// Writes a run's report into a folder, in place of any earlier one. Other files there stay.
///
/// Each file appears whole or not at all, and `report.json` appears last.
pub fn write(folder: &Path, run: &Run) -> Result<(), FileError> {
    let sessions = run.cases.iter().enumerate().map(|(index, case)| {
        let mut transcript = Transcript::exact(&case.events);
        transcript.header.title = Some(case.title.clone());
        (transcript_path(index, case), transcript.to_string())
    });
    let mut files: Vec<_> = sessions.collect();
    files.push((PAGE.to_owned(), page::render(run)));
    files.push((JUNIT.to_owned(), junit::render(run)));
    files.push((RESULTS.to_owned(), json(run)));
    let evidence = Evidence {
        version: Run::VERSION,
        lanewise: env!("CARGO_PKG_VERSION").to_owned(),
        files: files.iter().map(|(path, text)| (path.clone(), digest(text.as_bytes()))).collect(),
        facts: run.cases.iter().map(|case| (case.id.clone(), case.facts.clone())).collect(),
    };
    files.insert(0, (EVIDENCE.to_owned(), json(&evidence)));

    fs::create_dir_all(folder.join(TRANSCRIPTS))
        .map_err(|error| FileError::Write(folder.to_owned(), error))?;
    remove_earlier(folder);
    files.iter().try_for_each(|(path, text)| transcript::write(&folder.join(path), text.as_bytes()))
}

/// Removes the report that a folder holds, so that two never mix. What cannot be removed is overwritten.
fn remove_earlier(folder: &Path) {
    let evidence = transcript::read(&folder.join(EVIDENCE)).unwrap_or_default();
    let Ok(Evidence { files, .. }) = serde_json::from_slice(&evidence) else { return };
    let sessions =
        files.keys().filter(|path| Path::new(path).parent() == Some(Path::new(TRANSCRIPTS)));
    for path in [RESULTS, PAGE, JUNIT].into_iter().chain(sessions.map(String::as_str)) {
        _ = fs::remove_file(folder.join(path));
    }
}
