//! Stored manifests and scenarios, as they were released and as people save them.

use rstest::rstest;

use crate::support::{LANEWISE, Project, column, json};

const MANIFEST: &str = include_str!("samples/v1/manifest.yaml");
const SCENARIOS: &str = include_str!("samples/v1/scenarios/sample.yaml");

#[rstest]
#[case::as_released(str::to_owned)]
#[case::crlf(|text: &str| text.replace('\n', "\r\n"))]
#[case::byte_order_mark(|text: &str| format!("\u{feff}{text}"))]
#[case::no_final_newline(|text: &str| text.trim_end().to_owned())]
#[case::comments(|text: &str| text.replace("steps:\n", "steps: # «étapes»\n# - send: k\n\n").replace("id: sample-fails", "id: 'sample-fails' # ours"))]
#[case::document_markers(|text: &str| format!("---\n{text}...\n"))]
fn version_1_gives_the_same_result(#[case] save: fn(&str) -> String) {
    let (project, scenarios) = (Project::empty(), save(SCENARIOS));
    project.write("My Prüfung/acme npu.yaml", save(MANIFEST));
    project.write("My Prüfung/scenarios/our cases.yml", &scenarios);
    let mut certify = project.command(LANEWISE);
    certify.args([
        "certify",
        "My Prüfung/acme npu.yaml",
        "--only",
        "SAMPLE-01",
        "--format",
        "json",
    ]);
    let run = json(&lanewise_testkit::run(&mut certify).exits(0));

    assert_eq!(run["name"], "Ácme “NPU”");
    assert_eq!(column(&run, "status"), ["passed", "passed", "passed", "waived"]);
    assert!(run["cases"].as_array().unwrap().iter().all(|case| case["applies"] == true));
    let failed = &run["cases"][3];
    assert_eq!(failed["title"], "Ein Fall, der fehlschlägt");
    assert_eq!(failed["note"], "It fails on purpose.");
    let line = scenarios.lines().position(|it| it.contains("vMustReplyEmpty")).unwrap() + 1;
    assert_eq!(failed["findings"][0]["place"]["line"], line);
}

#[test]
fn another_encoding_is_named() {
    let project = Project::empty();
    project.write("acme.yaml", b"name: \xc1cme");
    assert!(project.lanewise("certify acme.yaml").exits(2).stderr.contains("UTF-8"));
}

#[test]
fn a_newer_scenario_file_is_refused_by_its_version() {
    let project = Project::empty();
    project.write("acme.yaml", MANIFEST);
    project.write("scenarios/new.yaml", "novelty: true\nversion: 7\n");
    assert!(project.lanewise("certify acme.yaml").exits(2).stderr.contains("has version 7"));
}
