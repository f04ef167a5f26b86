//! What the page, the JUnit file and the evidence all say about a case.

use crate::outcome::{CaseResult, Finding};

pub(super) const TRANSCRIPTS: &str = "transcripts";

pub(super) fn milliseconds(case: &CaseResult) -> u32 {
    (case.seconds * 1000.0).round() as u32
}

/// A path in the report. The number keeps names apart, whatever a name holds.
pub(super) fn numbered_path(folder: &str, index: usize, name: &str, extension: &str) -> String {
    let plain = |it: char| if it.is_ascii_alphanumeric() { it } else { '-' };
    let name: String = name.chars().take(100).map(plain).collect();
    format!("{folder}/{:03}-{name}.{extension}", index + 1)
}

/// Where a case's session is kept.
pub(super) fn transcript_path(index: usize, case: &CaseResult) -> String {
    numbered_path(TRANSCRIPTS, index, &case.id, "transcript")
}

/// Where the session is kept that an inherited case had with the baseline.
pub(super) fn baseline_path(index: usize, case: &CaseResult) -> String {
    numbered_path(TRANSCRIPTS, index, &case.id, "baseline.transcript")
}

/// A finding's labelled parts, beyond its message.
pub(super) fn details(finding: &Finding) -> impl Iterator<Item = (&'static str, String)> {
    let place = finding.place.as_ref().map(|it| format!("{}:{}: {}", it.file, it.line, it.step));
    let expected = (!finding.expected.is_empty()).then(|| finding.expected.join("\nor "));
    let parts = [("Step", place), ("Expected", expected), ("Actual", finding.actual.clone())];
    parts.into_iter().filter_map(|(label, text)| Some((label, text?)))
}
