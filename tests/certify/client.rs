//! The profile `client`, with real releases of LLDB.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use lanewise_testkit::{Finished, Lldb, run};
use rstest::rstest;

use crate::support::{LANEWISE, Project, column, json};

pub(crate) const EVERY_PROFILE: &str =
    "--profile wire,process,plugin,device,lanes,loader,spaces,client";

fn with_lldb(project: &Project, lldb: &Path, arguments: &str) -> Finished {
    run(project.command(LANEWISE).args(arguments.split_whitespace()).env("LANEWISE_LLDB", lldb))
}

#[rstest]
fn the_reference_passes_and_its_report_needs_no_lldb(#[values(Lldb::V23, Lldb::V24)] lldb: Lldb) {
    let project = Project::empty();
    let options = "certify --profile client --timeout 60 --format json --report report";
    let run = json(&with_lldb(&project, &lldb.client(), options).exits(0));
    assert_eq!(column(&run, "status"), ["passed"; 6]);
    assert!(run["cases"].as_array().unwrap().iter().all(|it| it["applies"] == true));
    let release = &format!("{lldb:?}")[1..];
    assert!(run["lldb_version"].as_str().unwrap().starts_with(release), "{run}");
    assert_eq!(fs::read_dir(project.path("tmp")).unwrap().count(), 0);

    let verify = || with_lldb(&project, "/no/lldb".as_ref(), "verify report");
    assert!(verify().exits(0).stdout.contains(&format!("LLDB {release}")));
    let evidence = fs::read_to_string(project.path("report/evidence.json")).unwrap();
    project.write("report/evidence.json", evidence.replace("287454020", "7"));
    let said = verify().exits(1).stdout;
    assert!(said.contains("its transcript earns failed (CLIENT-04)"), "{said}");
}

#[test]
fn a_failure_shows_what_lldb_printed_and_the_packets_before_it() {
    let project = Project::empty();
    let server = r#"["{lanewise}", gdbserver, --no-simulator, "--fd={fd}", "--", "{program}"]"#;
    project.write("acme.yaml", format!("name: acme\nserver: {server}\nprofiles: [client]"));
    let options = "certify acme.yaml --timeout 60 --report report";
    let text = with_lldb(&project, &Lldb::V24.client(), options).exits(1).stdout;
    for part in [
        "CAUSE 1 of 1: CLIENT-01",
        "last packets",
        "LLDB printed",
        "(lldb) target list",
        "1 failed, 1 blocked",
    ] {
        assert!(text.contains(part), "{part} is missing from {text}");
    }
    assert!(
        fs::read_to_string(project.path("report/report.html"))
            .unwrap()
            .contains("(lldb) target list")
    );
    project.lanewise("verify report").exits(0);
}

#[rstest]
#[case::missing("/no/lldb".into(), "cannot run /no/lldb")]
#[case::not_lldb("/bin/true".into(), "gave no LLDB's version")]
#[case::too_old(Lldb::V22.client(), "older than LLDB 23")]
fn without_a_fit_lldb_it_cannot_run(#[case] lldb: std::path::PathBuf, #[case] why: &str) {
    let project = Project::empty();
    project.lanewise("init").exits(0);
    let said = with_lldb(&project, &lldb, "certify lanewise.yaml").exits(2).stderr;
    assert!(said.contains(why), "{said}");
}

#[test]
fn the_architectures_of_the_contract_are_those_that_lldb_knows() {
    let help = |lldb: Lldb| {
        run(Project::empty().command(lldb.client()).args(["-x", "-b", "-o", "help arch"]))
    };
    let listed = [Lldb::V23, Lldb::V24].map(|it| help(it).exits(0).stdout);
    let names = listed.iter().flat_map(|it| it.split_once("names:").unwrap().1.split_whitespace());
    // A dash would end a triple's first part.
    let known: BTreeSet<_> = names.filter(|it| !it.contains('-')).collect();
    let scenarios = include_str!("../../scenarios/plugin/connection.yaml");
    let ours = scenarios.split_once("split('amd64").unwrap().1.split_once('\'').unwrap().0;
    assert_eq!(ours.split_whitespace().chain(["amd64"]).collect::<BTreeSet<_>>(), known);
}
