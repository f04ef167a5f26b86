//! A waived case still runs, and a waiver that is not needed fails the run.

use rstest::rstest;

use crate::support::{FAILS, PASSES, Project, SERVER, column, json};

fn project(waiver: &str) -> Project {
    let keys = format!("{SERVER}\nwaivers: [{{{waiver}, reason: The next chip mends it.}}]");
    Project::new(&keys, &[("bad", FAILS), ("good", PASSES)])
}

#[test]
fn a_waived_failure_certifies_and_the_verdict_says_so() {
    let text = project("case: wire/own/bad").lanewise("certify acme.yaml").exits(0).stdout;
    assert!(text.contains("WAIVED wire/own/bad: The next chip mends it."), "{text}");
    assert!(text.contains("acme: certified, with waivers"), "{text}");
}

#[rstest]
#[case::by_clause("clause: ACME-01", "waived", None)]
#[case::by_both("case: wire/own/*, clause: ACME-01", "waived", None)]
#[case::an_unexpected_pass(
    "case: wire/own/*",
    "waived",
    Some("wire/own/good is waived, but it passed")
)]
#[case::no_such_case(
    "case: wire/gone",
    "failed",
    Some("the waiver for wire/gone matches no failure")
)]
#[case::another_clause(
    "case: wire/own/bad, clause: ACME-02",
    "failed",
    Some("the waiver for ACME-02 in wire/own/bad matches no failure")
)]
fn a_waiver_covers_only_what_it_names(
    #[case] waiver: &str,
    #[case] status: &str,
    #[case] stale: Option<&str>,
) {
    let run = project(waiver).certify_own(stale.is_some().into());
    assert_eq!(column(&run, "status"), [status, "passed"]);
    assert_eq!(run["stale_waivers"], serde_json::json!(Vec::from_iter(stale)));
    assert_eq!(run["cases"][0]["findings"][0]["clause"], "ACME-01");
}

#[test]
fn a_waiver_whose_case_was_filtered_out_is_not_stale() {
    let run = project("case: wire/own/bad")
        .lanewise("certify acme.yaml --only wire/own/good --format json");
    assert_eq!(json(&run.exits(0))["verdict"], "partial");
}
