//! A run as text.

use lanewise_conformance::outcome::{CaseResult, Finding, Run, Status, Verdict};
use lanewise_conformance::scenario::Suite;

/// How many of the packets before a failure are shown.
const PACKETS_SHOWN: usize = 8;
/// How many cases of the same first clause are shown in full.
const CASES_A_CLAUSE: usize = 3;

/// A case's id, clauses and title, on one line.
pub(super) fn heading(case: &CaseResult) -> String {
    format!("{}  [{}]  {}", case.id, case.clauses.join(" "), case.title)
}

/// What went wrong, then a table by profile, then the verdict.
pub(super) fn run(run: &Run, suite: &Suite, verbose: bool) -> String {
    let (mut lines, mut shown) = (Vec::new(), Vec::new());
    for case in &run.cases {
        let label = format!("{} {}", case.status.to_string().to_uppercase(), case.id);
        match (case.status, case.findings.first(), &case.note) {
            (Status::Failed | Status::Warned, Some(first), _) => {
                // One fault can fail every case, and a hundred copies of it would hide the rest.
                shown.push(&first.clause);
                if verbose
                    || shown.iter().filter(|it| ***it == first.clause).count() <= CASES_A_CLAUSE
                {
                    lines.push(format!("{label}: {}", case.title));
                    describe(&mut lines, case, suite, verbose);
                } else {
                    lines.push(format!("{label}: {}: {}", first.clause, first.message));
                }
            }
            (Status::Passed, ..) if !verbose => {}
            (_, _, Some(note)) if !case.applies => {
                lines.push(format!("{label}: does not apply: {note}"))
            }
            (_, _, note) => {
                lines.push(format!("{label}: {}", note.as_ref().unwrap_or(&case.title)))
            }
        }
    }
    lines.extend(run.stale_waivers.iter().map(|it| format!("STALE WAIVER: {it}")));
    if lines.last().is_some_and(|it| !it.is_empty()) {
        lines.push(String::new());
    }
    for &profile in &run.profiles {
        let cases: Vec<_> = run.cases.iter().filter(|it| it.profile == profile).collect();
        lines.push(format!("{profile:8} {}", tally(&cases)));
    }
    lines.extend([String::new(), verdict(run)]);
    lines.join("\n")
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
    let end = case.findings.iter().map(|it| it.events).min().filter(|_| !verbose);
    let events = case.events.iter().take(end.unwrap_or(usize::MAX));
    let packets: Vec<_> = events.filter(|it| verbose || !it.is_ack()).collect();
    let first = if verbose { 0 } else { packets.len().saturating_sub(PACKETS_SHOWN) };
    lines.extend((!packets.is_empty()).then(|| "  last packets".to_owned()));
    lines.extend(packets[first..].iter().map(|it| format!("    {it}")));
    if let Some(output) = &case.server_output {
        lines.push("  the server's output".to_owned());
        lines.extend(output.lines().map(|it| format!("    {it}")));
    }
    lines.push(String::new());
}

/// Such as `40 passed (3 do not apply), 1 failed`.
fn tally(cases: &[&CaseResult]) -> String {
    let part = |status| {
        let ended_so = cases.iter().filter(|it| it.status == status);
        match (ended_so.clone().count(), ended_so.filter(|it| !it.applies).count()) {
            (0, _) => None,
            (count, 0) => Some(format!("{count} {status}")),
            (count, idle) => Some(format!("{count} {status} ({idle} not applicable)")),
        }
    };
    Status::ALL.into_iter().filter_map(part).collect::<Vec<_>>().join(", ")
}

fn verdict(run: &Run) -> String {
    let Run { name, verdict, .. } = run;
    let counts = tally(&run.cases.iter().collect::<Vec<_>>());
    let advice = match verdict {
        Verdict::Certified if run.count(Status::Waived) > 0 => ", with waivers".to_owned(),
        Verdict::Certified => String::new(),
        Verdict::Partial if run.filtered => ", since the run was filtered".to_owned(),
        Verdict::Partial => ", since cases were skipped".to_owned(),
        Verdict::NotConforming => {
            let failed = run.cases.iter().filter(|it| it.status == Status::Failed);
            let clause = failed.flat_map(|it| &it.findings).min_by_key(|it| it.level);
            clause.map_or(String::new(), |it| format!(" (try `lanewise explain {}`)", it.clause))
        }
    };
    format!(
        "{name}: {verdict}{advice}: {}",
        if counts.is_empty() { "no case ran" } else { &counts }
    )
}
