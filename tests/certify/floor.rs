//! A claim that shows nothing is not certified.

use std::fs;

use lanewise_conformance::contract;
use rstest::rstest;

use crate::client::EVERY_PROFILE;
use crate::support::{Project, SERVER, column, json};

fn project(keys: &str) -> Project {
    let project = Project::empty();
    project.write("acme.yaml", format!("name: acme\n{keys}"));
    project
}

#[rstest]
#[case::no_host(
    "server: [/bin/false]\nbare: true\nprofiles: [process]",
    "PROCESS-20",
    "a bare stub has no host"
)]
#[case::no_debugger_session(
    "server: [/bin/false]\nbare: true\nprofiles: [plugin]\nwaivers: [{case: '*/device-*', reason: none}, {clause: WIRE-02, reason: none}]",
    "PLUGIN-04",
    "`plugin` is not earned"
)]
#[case::no_spaces(&format!("{SERVER}\nprofiles: [spaces]\nspaces: {{global: none, shared: none, private: none}}"), "SPACES-02", "the device has no shared space")]
fn an_empty_claim_says_what_was_missing(
    #[case] keys: &str,
    #[case] clause: &str,
    #[case] why: &str,
) {
    let project = project(keys);
    let text = project.lanewise("certify acme.yaml --report report").exits(1).stdout;
    assert!(text.contains(clause) && text.contains(why) && !text.contains(": certified"), "{text}");

    let read = |name: &str| fs::read_to_string(project.path("report").join(name)).unwrap();
    assert!(read("report.html").contains(why.trim_start_matches("`plugin`")));
    assert!(read("junit.xml").contains("the profile is not earned"));
    let said = project.lanewise("verify report").exits(0).stdout;
    assert!(said.contains(why) && !said.contains(": certified"), "{said}");
}

#[test]
fn a_server_that_never_answers_cannot_waive_its_way_in() {
    let project =
        project("server: [/bin/false]\nprofiles: [wire]\nwaivers: [{case: '*', reason: none}]");
    let run = json(&project.lanewise("certify acme.yaml --format json").exits(1));
    assert_ne!(run["verdict"], "certified");
    assert!(
        run["unexercised"].as_array().unwrap().iter().any(|it| it["clause"] == "WIRE-06"),
        "{run}"
    );
}

#[test]
fn what_did_not_apply_is_counted_apart_but_keeps_its_json() {
    let project = project(&format!("{SERVER}\nprofiles: [wire]"));
    let options = "certify acme.yaml --only wire/echo --only wire/monitor-command";
    let text = project.lanewise(&format!("{options} --report report")).exits(0).stdout;
    assert!(
        text.contains("1 passed, 1 not applicable") && text.contains("No real debugger was tried"),
        "{text}"
    );
    let read = |name: &str| fs::read_to_string(project.path("report").join(name)).unwrap();
    assert!(read("junit.xml").contains("<skipped message=\"not applicable: "));
    assert!(read("report.html").contains(">1 not applicable<"));
    assert_eq!(
        column(&serde_json::from_str(&read("report.json")).unwrap(), "status"),
        ["passed"; 2]
    );
}

#[rstest]
#[case::misspelt("[watchpionts]", "did you mean `watchpoints`?")]
#[case::unclaimed("[reverse-execution]", "the profile `device`, which is not claimed")]
fn an_ability_that_no_run_could_show_is_refused(#[case] abilities: &str, #[case] why: &str) {
    let project = project(&format!("{SERVER}\nprofiles: [process]\nabilities: {abilities}"));
    let said = project.lanewise("certify acme.yaml").exits(2).stderr;
    assert!(said.contains(why), "{said}");
}

#[test]
fn the_contract_names_only_cases_and_clauses_that_exist() {
    let list =
        |project: Project, what| project.lanewise(&format!("certify --list {what}")).exits(0);
    let stub = project("server: [/bin/false]\nbare: true\nprofiles: [stub]");
    let list = list(Project::empty(), EVERY_PROFILE).stdout + &list(stub, "acme.yaml").stdout;
    let has_case = |id: &str, clause: &str| {
        list.lines()
            .any(|it| it.starts_with(id) && it.split(['[', ']']).nth(1).unwrap().contains(clause))
    };
    for ability in contract::abilities() {
        assert!(ability.cases.iter().all(|id| has_case(&format!("{id} "), "")), "{ability:?}");
    }
    for section in contract::sections() {
        assert!(section.core.iter().all(|it| has_case(&section.name, it)), "{}", section.name);
    }
    let basics = include_str!("../../conformance/contract/basics.yaml");
    let witnesses = regex::Regex::new(r"clause: ([\w-]+), case: ([^,]+)").unwrap();
    for (_, [clause, id]) in witnesses.captures_iter(basics).map(|it| it.extract()) {
        assert!(has_case(&format!("{id} "), clause), "{id} is not about {clause}");
    }
}
