//! The built-in suite, on the reference plugin.

use std::collections::BTreeSet;
use std::fs;

use lanewise_conformance::contract::{self, Profile};

use crate::support::{Project, ROOT, column, json};

#[test]
fn the_reference_plugin_is_certified_and_nothing_is_left_behind() {
    let project = Project::empty();
    let run = json(&project.lanewise("certify --format json").exits(0));
    assert_eq!((&run["version"], &run["verdict"]), (&1.into(), &"certified".into()));
    assert_eq!(BTreeSet::from_iter(column(&run, "status")), ["passed"].into());
    assert_eq!(
        BTreeSet::from_iter(column(&run, "profile")),
        Profile::ALL.map(Profile::name).into()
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
    let list = Project::empty().lanewise("certify --list").exits(0).stdout;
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
