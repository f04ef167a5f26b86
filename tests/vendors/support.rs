//! A vendor's folder, and the result of certifying it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use lanewise_conformance::outcome::{Run, Status};
use lanewise_testkit::{Lldb, run};
use serde_json::Value as Json;
use tempfile::TempDir;

pub(crate) const LANEWISE: &str = env!("CARGO_BIN_EXE_lanewise");

pub(crate) fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub(crate) struct Folder(TempDir);

impl Folder {
    /// One with the exported kit in `kit`.
    pub(crate) fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.run(LANEWISE, "init m.yaml --kit kit");
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.0).env("LANEWISE_LLDB", Lldb::V24.client());
        command
    }

    /// Runs a program that must succeed, and gives its output. `@` stands for the repository.
    #[track_caller]
    pub(crate) fn run(&self, program: impl AsRef<Path>, words: &str) -> String {
        let word = |it: &str| it.strip_prefix('@').map_or(it.into(), source);
        run(self.command(program).args(words.split_whitespace().map(word))).exits(0).stdout
    }

    /// Certifies a manifest, and checks that the report verifies.
    pub(crate) fn certify(&self, manifest: &Json, options: &str) -> Run {
        fs::write(self.path("m.yaml"), manifest.to_string()).unwrap();
        self.certify_with(self.command(LANEWISE).arg("certify").arg("m.yaml"), options)
    }

    pub(crate) fn certify_with(&self, certify: &mut Command, options: &str) -> Run {
        let finished = run(certify
            .args(["--format=json", "--report=report"])
            .args(options.split_whitespace()));
        let result = serde_json::from_str(&finished.stdout).expect(&finished.stderr);
        self.run(LANEWISE, "verify report");
        result
    }
}

/// Asserts that a run has these causes of failure and no others, and that it skipped nothing.
#[track_caller]
pub(crate) fn assert_causes(run: &Run, expected: &[&str]) {
    let causes: BTreeSet<_> = run.causes.iter().map(|it| it.clause.as_str()).collect();
    let is_surprise =
        |it: &&lanewise_conformance::outcome::Cause| !expected.contains(&it.clause.as_str());
    let surprises = run.causes.iter().filter(is_surprise).flat_map(|it| it.cases.iter().take(3));
    let surprises = surprises.filter_map(|id| run.cases.iter().find(|it| it.id == *id));
    let surprises: Vec<_> = surprises
        .map(|it| format!("{}: {:?} {:?}", it.id, it.findings, it.server_output))
        .collect();
    assert!(
        causes.iter().eq(BTreeSet::from_iter(expected)),
        "{causes:?}\n{}",
        surprises.join("\n")
    );
    assert_eq!(run.count(Status::Skipped), 0);
}
