//! The built-in suite, on the reference plugin.

use std::collections::BTreeSet;
use std::fs;

use lanewise_conformance::contract::{self, Profile};

use crate::support::{LANEWISE, Project, ROOT, column, json};

#[test]
fn the_reference_plugin_is_certified_and_nothing_is_left_behind() {
    let project = Project::empty();
    // With nothing on PATH, there is no LLDB either.
    let mut certify = project.command(LANEWISE);
    certify.args(["certify", "--format=json"]).env("PATH", "").env_remove("LANEWISE_LLDB");
    let run = json(&lanewise_testkit::run(&mut certify).exits(0));
    assert_eq!((&run["version"], &run["verdict"]), (&1.into(), &"certified".into()));
    assert_eq!(BTreeSet::from_iter(column(&run, "status")), ["passed"].into());
    assert_eq!(
        BTreeSet::from_iter(column(&run, "profile")),
        Profile::ALL.map(Profile::name).into()
    );

    let idle = run["cases"].as_array().unwrap().iter().filter(|it| it["applies"] == false);
    // A machine need not have debug registers, or let a debugger attach.
    let depends_on_the_machine =
        |note: &str| note.contains("no hardware for") || note.contains("this machine");
    let idle = idle
        .map(|it| format!("{}: {}\n", it["id"].as_str().unwrap(), it["note"].as_str().unwrap()));
    insta::assert_snapshot!(
        "not_applicable",
        idle.filter(|it| !depends_on_the_machine(it)).collect::<String>()
    );

    let (goldens, scenarios): (Vec<_>, Vec<_>) =
        column(&run, "id").into_iter().partition(|id| id.contains("/golden-"));
    assert!(
        scenarios.len() >= 250 && goldens.len() >= 20,
        "{}, {}",
        scenarios.len(),
        goldens.len()
    );
    assert_eq!(fs::read_dir(project.path("tmp")).unwrap().count(), 0);
    assert_eq!(crate::endings::processes_in(&project), [0u32; 0]);
}

#[test]
fn every_clause_of_a_profile_has_a_case() {
    let list = Project::empty()
        .lanewise(&format!("certify --list {}", crate::client::EVERY_PROFILE))
        .exits(0)
        .stdout;
    let named: BTreeSet<_> = list.split([' ', '[', ']']).collect();
    let sections = contract::sections().iter().filter(|it| it.name.parse::<Profile>().is_ok());
    let clauses = sections.flat_map(|it| &it.clauses).map(|it| it.id.as_str());
    assert_eq!(clauses.filter(|id| !named.contains(id)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_contract_page_is_current() {
    let page = fs::read_to_string(format!("{ROOT}/docs/contract.md")).unwrap();
    let generated = Project::empty().lanewise("explain --markdown").exits(0).stdout;
    assert!(page == generated, "run: cargo run -- explain --markdown > docs/contract.md");
}
