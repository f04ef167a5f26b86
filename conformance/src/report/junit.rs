//! The report for CI servers.

use std::borrow::Cow;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::parts::{details, milliseconds};
use crate::outcome::{CaseResult, Finding, Run, Status};

/// What makes a text fit for XML.
type Escape = fn(&str) -> Cow<str>;

pub(super) fn render(run: &Run, escape: Escape) -> String {
    let text = |text: &str| escape(text).into_owned();
    let mut report = Report::new(text(&run.name));
    for &profile in &run.profiles {
        let mut suite = TestSuite::new(profile.name());
        suite.add_property(("suite_digest", run.suite_digest.as_str()));
        suite.add_properties(run.server_digest.as_deref().map(|it| ("server_digest", it)));
        let cases = run.cases.iter().filter(|case| case.profile == profile);
        suite.add_test_cases(cases.map(|case| test_case(case, run, escape)));
        report.add_test_suite(suite);
    }
    // These fail the run, so they have to fail the build as well.
    for (name, message, reasons) in [
        ("waivers", "the waiver is stale", run.stale_waivers.clone()),
        ("floor", "the profile is not earned", run.shortfalls()),
    ] {
        let mut suite = TestSuite::new(name);
        for reason in &reasons {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status.set_message(message);
            suite.add_test_case(TestCase::new(text(reason), status));
        }
        report.add_test_suites((!reasons.is_empty()).then_some(suite));
    }
    report.to_string().expect("writing to memory cannot fail")
}

fn test_case(case: &CaseResult, run: &Run, escape: Escape) -> TestCase {
    let text = |text: &str| escape(text).into_owned();
    let details = text(&case.findings.iter().map(describe).collect::<Vec<_>>().join("\n"));
    // Revision 1 counted a case that did not apply as passed.
    let is_idle = case.status == Status::Passed && !case.applies && run.head.is_some();
    let mut status = match case.status {
        _ if is_idle => TestCaseStatus::skipped(),
        Status::Passed | Status::Warned => TestCaseStatus::success(),
        Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Skipped | Status::Waived => TestCaseStatus::skipped(),
    };
    let gravest = case.findings.iter().min_by_key(|finding| finding.level);
    match (gravest, case.status) {
        (Some(finding), Status::Failed) => {
            status.set_type(text(&finding.clause)).set_message(text(&finding.message))
        }
        _ => status.set_message(format!(
            "{}: {}",
            if is_idle || case.inherited {
                case.label().to_owned()
            } else {
                case.status.to_string()
            },
            text(case.note.as_deref().unwrap_or_default())
        )),
    }
    .set_description(details.as_str());
    let mut test = TestCase::new(text(&case.id), status);
    test.set_classname(case.profile.name())
        .set_time(Duration::from_millis(milliseconds(case).into()));
    if case.status == Status::Warned {
        test.set_system_out(details);
    }
    if let Some(output) = &case.client_output {
        test.set_system_out(text(output));
    }
    if let Some(output) = &case.server_output {
        test.set_system_err(text(output));
    }
    test
}

fn describe(finding: &Finding) -> String {
    let parts = details(finding).map(|(label, text)| format!("{label}: {text}\n"));
    format!(
        "{} {}: {}\n{}",
        finding.level,
        finding.clause,
        finding.message,
        parts.collect::<String>()
    )
}
