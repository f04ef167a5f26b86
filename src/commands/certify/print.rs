//! A run as text.

use lanewise_conformance::outcome::{CaseResult, Cause, Finding, Run, Status, Verdict, tally};
use lanewise_conformance::scenario::Suite;
use lanewise_conformance::text::one_line;

use crate::commands::count;

/// How many of the packets before a failure are shown.
const PACKETS_SHOWN: usize = 8;
/// How many more cases of one cause or one warning get a line each.
const CASES_LISTED: usize = 5;

/// A case's id, clauses and title, on one line.
pub(super) fn heading(case: &CaseResult) -> String {
    one_line(&format!("{}  [{}]  {}", case.id, case.clauses.join(" "), case.title)).into_owned()
}

/// The causes of failure, then the other cases that did not pass, a table by profile, and the verdict.
pub(super) fn run(run: &Run, suite: &Suite, verbose: bool) -> String {
    let mut lines = Vec::new();
    for (index, Cause { clause, cases, .. }) in run.causes.iter().enumerate() {
        let title = suite.clause(clause).map_or("", |it| &it.title);
        lines.push(format!("CAUSE {} of {}: {clause}: {title}", index + 1, run.causes.len()));
        let cases = cases.iter().filter_map(|id| run.cases.iter().find(|it| it.id == *id));
        describe_group(&mut lines, clause, &cases.collect::<Vec<_>>(), suite, verbose);
    }
    let mut warned: Vec<_> = run.cases.iter().filter(|it| it.status == Status::Warned).collect();
    // A case that a cause kept from its subject has no warning of its own to give.
    warned.retain(|it| {
        verbose || run.causes.iter().all(|cause| Some(&cause.clause) != it.blocked_by.as_ref())
    });
    warned.sort_by_key(|it| &it.findings[0].clause);
    for cases in warned.chunk_by(|a, b| a.findings[0].clause == b.findings[0].clause) {
        describe_group(&mut lines, &cases[0].findings[0].clause, cases, suite, verbose);
    }
    for status in [Status::Skipped, Status::Waived, Status::Passed] {
        let cases: Vec<_> = run
            .cases
            .iter()
            .filter(|it| it.status == status && (verbose || status != Status::Passed))
            .collect();
        for alike in cases.chunk_by(|a, b| a.note == b.note) {
            let line = |it: &CaseResult| {
                format!("{}: {}", label(it), it.note.as_ref().unwrap_or(&it.title))
            };
            list(&mut lines, alike, line, verbose);
        }
    }
    lines.extend(run.stale_waivers.iter().map(|it| format!("STALE WAIVER: {it}")));
    end_paragraph(&mut lines);
    for &profile in &run.profiles {
        lines.push(format!(
            "{profile:8} {}",
            tally(run.cases.iter().filter(|it| it.profile == profile))
        ));
    }
    lines.push(String::new());
    lines.extend(run.shortfalls().into_iter().chain(run.caveats()));
    lines.push(verdict(run));
    Vec::from_iter(lines.iter().map(|line| one_line(line))).join("\n")
}

fn label(case: &CaseResult) -> String {
    format!("{} {}", case.label().to_uppercase(), case.id)
}

fn end_paragraph(lines: &mut Vec<String>) {
    if lines.last().is_some_and(|it| !it.is_empty()) {
        lines.push(String::new());
    }
}

/// A line for each of the first few cases, and a count of the rest.
fn list(
    lines: &mut Vec<String>,
    cases: &[&CaseResult],
    line: impl Fn(&CaseResult) -> String,
    verbose: bool,
) {
    let (listed, rest) =
        cases.split_at(if verbose { cases.len() } else { cases.len().min(CASES_LISTED) });
    lines.extend(listed.iter().map(|it| line(it)));
    lines.extend(
        (!rest.is_empty()).then(|| format!("and {} more, which --verbose lists", rest.len())),
    );
}

/// The cases that break one clause: the first in full, and the others in short.
fn describe_group(
    lines: &mut Vec<String>,
    clause: &str,
    cases: &[&CaseResult],
    suite: &Suite,
    verbose: bool,
) {
    let Some((first, others)) = cases.split_first() else { return };
    let (blocked, failed): (Vec<_>, Vec<_>) = others.iter().partition(|it| it.blocked_by.is_some());
    for case in [first].into_iter().chain(failed.iter().filter(|_| verbose)) {
        lines.push(format!("{}: {}", label(case), case.title));
        describe(lines, case, suite, verbose);
    }
    let line = |case: &CaseResult| {
        let finding = case.findings.iter().find(|it| it.clause == clause);
        format!("{}: {clause}: {}", label(case), finding.map_or("", |it| &it.message))
    };
    list(lines, if verbose { &blocked } else { &failed }, line, verbose);
    if !verbose && !blocked.is_empty() {
        lines.push(format!(
            "BLOCKED: {} could not reach their own subject, which --verbose lists",
            count(blocked.len(), "more case")
        ));
    }
    end_paragraph(lines);
}

fn describe(lines: &mut Vec<String>, case: &CaseResult, suite: &Suite, verbose: bool) {
    for Finding { clause, level, message, place, expected, actual, .. } in &case.findings {
        let known = suite.clause(clause);
        lines.push(format!("  {clause} ({level}): {}", known.map_or("", |it| &it.title)));
        let mut field = |name: &str, text: &str| lines.push(format!("    {name:9} {text}"));
        field("problem", message);
        place.iter().for_each(|it| field("at", &format!("{}:{}: {}", it.file, it.line, it.step)));
        for (index, text) in expected.iter().enumerate() {
            field(if index == 0 { "expected" } else { "      or" }, text);
        }
        actual.iter().for_each(|it| field("actual", it));
        known.iter().for_each(|it| field("symptom", &it.symptom));
    }
    lines.extend(case.note.iter().map(|it| format!("  {it}")));
    let end = case.findings.iter().map(|it| it.events).min().filter(|_| !verbose);
    let events = case.events.iter().take(end.unwrap_or(usize::MAX));
    let packets: Vec<_> = events.filter(|it| verbose || !it.is_ack()).collect();
    let first = if verbose { 0 } else { packets.len().saturating_sub(PACKETS_SHOWN) };
    lines.extend((!packets.is_empty()).then(|| "  last packets".to_owned()));
    lines.extend(packets[first..].iter().map(|it| format!("    {it}")));
    for (heading, output) in
        [("LLDB printed", &case.client_output), ("the server's output", &case.server_output)]
    {
        if let Some(output) = output {
            lines.push(format!("  {heading}"));
            lines.extend(output.lines().map(|it| format!("    {it}")));
        }
    }
    lines.push(String::new());
}

fn verdict(run: &Run) -> String {
    let Run { name, verdict, .. } = run;
    let counts = tally(run.cases.iter());
    let advice = match verdict {
        Verdict::Certified => run.reservations(),
        Verdict::Partial if !run.unexercised.is_empty() => {
            ", since core clauses were not exercised".to_owned()
        }
        Verdict::Partial if run.filtered => ", since the run was filtered".to_owned(),
        Verdict::Partial => ", since cases were skipped".to_owned(),
        Verdict::NotConforming => run
            .causes
            .first()
            .map_or(String::new(), |it| format!(" (try `lanewise explain {}`)", it.clause)),
    };
    format!(
        "{name}: {verdict}{advice}: {}",
        if counts.is_empty() { "no case ran" } else { &counts }
    )
}
