//! Which cases run, and the verdict that a part of the suite earns.

use crate::support::{FAILS, PASSES, Project, SERVER, column, json};

#[test]
fn a_filtered_run_is_partial() {
    let run = Project::new(SERVER, &[("a", PASSES)]).certify_own(0);
    assert_eq!(run["verdict"], "partial");
}

#[test]
fn a_broken_should_warns_and_a_broken_must_fails() {
    let run = Project::new(SERVER, &[("should", FAILS)]).certify_own(0);
    assert_eq!(column(&run, "status"), ["warned"]);
    let run = Project::new(SERVER, &[("a", FAILS), ("b", PASSES)]).certify_own(1);
    assert_eq!(column(&run, "status"), ["failed", "passed"]);
    assert_eq!(run["verdict"], "not-conforming");
}

#[test]
fn a_skipped_must_does_not_certify() {
    let project = Project::empty();
    let server = SERVER.replace("{program}", "/bin/true");
    project.write("acme.yaml", format!("name: acme\nprofiles: [spaces]\n{server}"));
    let run = json(&project.lanewise("certify acme.yaml --format json").exits(1));
    assert_eq!(run["verdict"], "partial");
    assert!(column(&run, "status").iter().all(|&it| it == "skipped"));
}

#[test]
fn fail_fast_stops_at_the_first_failure() {
    let project = Project::new(SERVER, &[("a", PASSES), ("b", FAILS), ("c", FAILS)]);
    let run =
        project.lanewise("certify acme.yaml --only ACME-01 --fail-fast --jobs 1 --format json");
    assert_eq!(column(&json(&run.exits(1)), "id"), ["wire/own/a", "wire/own/b"]);
}

#[test]
fn skipped_cases_do_not_run_and_leave_the_run_partial() {
    let project = Project::new(SERVER, &[("a", PASSES), ("b", FAILS)]);
    let run = project.lanewise("certify acme.yaml --only ACME-01 --skip */b --format json");
    let run = json(&run.exits(0));
    assert_eq!((column(&run, "id"), &run["verdict"]), (vec!["wire/own/a"], &"partial".into()));
    let said = project.lanewise("certify acme.yaml --skip *").exits(2).stderr;
    assert!(said.contains("leaves no case to run"), "{said}");
    let said = project.lanewise("certify acme.yaml --skip wire/own/c").exits(2).stderr;
    assert!(said.contains("wire/own/c"), "{said}");
}

#[test]
fn shards_share_out_every_case_once() {
    let list = |options: &str| -> Vec<String> {
        let listed = Project::empty().lanewise(&format!("certify --list {options}")).exits(0);
        listed.stdout.lines().map(str::to_owned).collect()
    };
    let shards = [1, 2, 3].map(|it| list(&format!("--profile wire,lanes --shard {it}/3")));
    assert!(shards[0].len() - shards[2].len() <= 1);
    let (mut shared, mut whole) = (shards.concat(), list(""));
    whole.retain(|it| it.starts_with("wire/") || it.starts_with("lanes/"));
    shared.sort();
    whole.sort();
    assert_eq!(shared, whole);
}

#[test]
fn a_filter_that_selects_nothing_is_refused() {
    let project = Project::new(SERVER, &[("alpha", PASSES)]);
    let refusal =
        |options| project.lanewise(&format!("certify acme.yaml {options}")).exits(2).stderr;
    assert!(refusal("--only wire/own/alpah").contains("did you mean `wire/own/alpha`?"));
    assert!(refusal("--profile lanes").contains("does not claim the profile `lanes`"));
    assert!(refusal("--shard 3/2").contains("I from 1 to N"));
    assert!(refusal("--timeout 0").contains("from 0.001"));
}

#[test]
fn a_failure_shows_its_clause_its_step_and_the_last_packets() {
    let steps = "- send: QStartNoAckMode\n- send: vMustReplyEmpty\n  expect: [OK, <error>]";
    let project = Project::new(SERVER, &[("a", steps)]);
    let text = project.lanewise("certify acme.yaml --only wire/own/a").exits(1).stdout;
    let text = text.replace(project.path("").to_str().unwrap(), "");
    let volatile =
        regex::Regex::new(r"(?s)(last packets\n).*(    host   > vMust)|(output\n)[^\n]*\n");
    insta::assert_snapshot!(volatile.unwrap().replace_all(&text, "$1$3    …\n$2"));
}
