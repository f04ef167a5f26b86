//! The workflow in `examples/ci`, in a repository that is laid out as its comment says.

use std::{env, fs};

use lanewise_conformance::yaml::Source;
use lanewise_testkit::{Finished, Lldb, run};
use serde_json::Value;

use crate::support::{LANEWISE, Project, assert_shows, repository};

fn run_step(project: &Project, step: &Value) -> Finished {
    let path = format!("{}:{}", LANEWISE.trim_end_matches("/lanewise"), env::var("PATH").unwrap());
    let mut shell = project.command("bash");
    shell.current_dir(project.path(step["working-directory"].as_str().unwrap_or(".")));
    shell.env("PATH", path).env("LANEWISE_LLDB", Lldb::V22.client());
    run(shell.args(["-e", "-c", step["run"].as_str().unwrap()]))
}

#[test]
fn each_step_passes_and_leaves_the_results_that_are_published() {
    let project = Project::copy_of("examples/hello");
    for (from, to) in [("examples/ci", "test"), ("examples/ci/cuda", "cuda")] {
        run(project.command("cp").arg("-r").arg(repository(from)).arg(to)).exits(0);
    }
    let manifest =
        "name: acme\nserver: [lanewise, gdbserver, '-', '--', '{program}']\nprofiles: [plugin]";
    fs::write(project.path("lanewise.yaml"), manifest).unwrap();
    let workflow: Value =
        Source::read(&project.path("test/workflow.yml")).unwrap().parse().unwrap();
    let steps = workflow["jobs"]["certify"]["steps"].as_array().unwrap();
    let step = |name| {
        steps.iter().find(|it| it["name"].as_str().is_some_and(|it| it.starts_with(name))).unwrap()
    };

    assert_shows(&run_step(&project, step("Debug")).exits(0).stdout, "Passed: 3 (100.00%)");
    assert_shows(&run_step(&project, step("Check")).exits(0).stdout, "sum = 500500");
    assert_shows(&run_step(&project, step("Certify")).exits(0).stdout, "acme: certified...");
    // The action takes each line for one glob, and knows no braces.
    let published = &step("Publish")["with"];
    let paths = Vec::from_iter(published["report_paths"].as_str().unwrap().lines());
    assert!(paths.len() == 3 && published["require_tests"] == true);
    for path in paths {
        assert!(fs::read_to_string(project.path(path)).unwrap().contains("<testcase"), "{path}");
    }

    let kernel = fs::read_to_string(project.path("cuda/sum.cu")).unwrap();
    fs::write(project.path("cuda/sum.cu"), kernel.replace("__syncthreads();", "")).unwrap();
    run_step(&project, step("Check")).exits(1);
    assert!(fs::read_to_string(project.path("cuda/findings.xml")).unwrap().contains("race"));
}
