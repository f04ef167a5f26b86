//! The report for CI servers.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{details, milliseconds};
use crate::outcome::{CaseResult, Finding, Run, Status};

pub(super) fn render(run: &Run) -> String {
    let mut report = Report::new(run.name.as_str());
    for &profile in &run.profiles {
        let mut suite = TestSuite::new(profile.name());
        suite.add_property(("suite_digest", run.suite_digest.as_str()));
        suite.add_properties(run.server_digest.as_deref().map(|it| ("server_digest", it)));
        suite
            .add_test_cases(run.cases.iter().filter(|case| case.profile == profile).map(test_case));
        report.add_test_suite(suite);
    }
    // A stale waiver fails the run, so it has to fail the build as well.
    if !run.stale_waivers.is_empty() {
        let mut suite = TestSuite::new("waivers");
        for waiver in &run.stale_waivers {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status.set_message("the waiver is stale");
            suite.add_test_case(TestCase::new(waiver.as_str(), status));
        }
        report.add_test_suite(suite);
    }
    report.to_string().expect("writing to memory cannot fail")
}

fn test_case(case: &CaseResult) -> TestCase {
    let details = case.findings.iter().map(describe).collect::<Vec<_>>().join("\n");
    let mut status = match case.status {
        Status::Passed | Status::Warned => TestCaseStatus::success(),
        Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Skipped | Status::Waived => TestCaseStatus::skipped(),
    };
    let gravest = case.findings.iter().min_by_key(|finding| finding.level);
    match (gravest, case.status) {
        (Some(finding), Status::Failed) => {
            status.set_type(finding.clause.as_str()).set_message(finding.message.as_str())
        }
        _ => status.set_message(format!(
            "{}: {}",
            case.status,
            case.note.as_deref().unwrap_or_default()
        )),
    }
    .set_description(details.as_str());
    let mut test = TestCase::new(case.id.as_str(), status);
    test.set_classname(case.profile.name())
        .set_time(Duration::from_millis(milliseconds(case).into()));
    if case.status == Status::Warned {
        test.set_system_out(details);
    }
    if let Some(output) = &case.server_output {
        test.set_system_err(output.as_str());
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
