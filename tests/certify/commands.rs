//! `init`, `schema`, `explain`, `completions` and `--help`.

use std::fs;

use lanewise_testkit::{python_tool, run};

use crate::support::{Project, ROOT};

#[test]
fn the_starter_manifest_runs_and_is_never_overwritten() {
    let project = Project::empty();
    project.lanewise("init").exits(0);
    let text = project.lanewise("certify lanewise.yaml --only WIRE-02").exits(0).stdout;
    assert!(text.contains("my-server: partial"), "{text}");

    project.write("lanewise.yaml", "mine");
    assert!(project.lanewise("init").exits(2).stderr.contains("already exists"));
    assert_eq!(fs::read_to_string(project.path("lanewise.yaml")).unwrap(), "mine");
}

#[test]
fn a_schema_validator_takes_our_files_and_refuses_bad_ones() {
    let project = Project::empty();
    let validate = |format: &str, files: &str| {
        project.write("schema.json", project.lanewise(&format!("schema {format}")).exits(0).stdout);
        let mut shell = project.command("sh");
        shell.arg("-c").arg(format!("\"$0\" --schemafile schema.json {files}"));
        run(shell.arg(python_tool("check-jsonschema")).env("ROOT", ROOT))
    };
    project.lanewise("init").exits(0);
    validate("manifest", r#"lanewise.yaml "$ROOT"/tests/certify/samples/*/manifest.yaml"#).exits(0);
    validate("scenario", r#""$ROOT"/scenarios/*/*.yaml "$ROOT"/tests/certify/samples/*/*/*.yaml"#)
        .exits(0);

    project.write("bad.yaml", "name: a\nprofiles: [wyre]");
    assert!(validate("manifest", "bad.yaml").exits(1).stdout.contains("wyre"));
    project.write("bad.yaml", "version: 1\nverbs: {a: {steps: [sned: qC]}}");
    assert!(validate("scenario", "bad.yaml").exits(1).stdout.contains("sned"));
}

#[test]
fn explain_gives_a_clause_with_its_cases() {
    let project = Project::empty();
    let text = project.lanewise("explain wire-02").exits(0).stdout;
    for part in ["WIRE-02 (MUST)", "When broken: ", "Source: ", "Cases: wire/"] {
        assert!(text.contains(part), "{text}");
    }
    assert!(project.lanewise("explain WIER-02").exits(2).stderr.contains("`WIRE-02`"));
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let project = Project::empty();
    let help = project.lanewise("--help").exits(0).stdout;
    let lines =
        help.lines().skip_while(|it| *it != "Commands:").skip(1).take_while(|it| !it.is_empty());
    let names: Vec<_> = lines.filter_map(|it| it.split_whitespace().next()).collect();
    assert!(names.len() > 10, "{help}");
    for name in names.into_iter().filter(|it| *it != "help") {
        let help = project.lanewise(&format!("{name} --help")).exits(0).stdout;
        let example = help.split_once("\nExample").map_or("", |it| it.1);
        assert!(example.contains(&format!("lanewise {name}")), "{help}");
    }
}

#[test]
fn bash_completes_a_flag() {
    let project = Project::empty();
    project.write("completions", project.lanewise("completions bash").exits(0).stdout);
    let script = ". ./completions; COMP_WORDS=(lanewise certify --fai); COMP_CWORD=2
        _lanewise lanewise --fai certify; echo ${COMPREPLY[@]}";
    assert_eq!(run(project.command("bash").args(["-c", script])).exits(0).stdout, "--fail-fast\n");
}
