//! What the tests of this folder share.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use lanewise_testkit::run;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

pub(crate) const LANEWISE: &str = env!("CARGO_BIN_EXE_lanewise");
pub(crate) const KIT_PROFILES: [&str; 4] = ["device", "lanes", "loader", "spaces"];

/// Exports the kit as a vendor would, to a folder whose name XML, JSON and packets must all escape.
pub(crate) fn export_kit() -> (TempDir, PathBuf) {
    let scratch = TempDir::new().unwrap();
    let kit = scratch.path().join("kit <a&b> \"#1\" *$}");
    run(Command::new(LANEWISE).arg("init").arg(scratch.path()).arg("--kit").arg(&kit)).exits(0);
    (scratch, kit)
}

/// The reference server's manifest, with these keys added or replaced.
fn manifest(folder: &Path, keys: Json) -> PathBuf {
    let server = ["{lanewise}", "gdbserver", "127.0.0.1:{port}", "--", "{program}"];
    let mut manifest = json!({"name": "kit", "server": server, "profiles": KIT_PROFILES});
    for (key, value) in keys.as_object().unwrap() {
        manifest[key] = value.clone();
    }
    let path = folder.join("manifest.yaml");
    fs::write(&path, manifest.to_string()).unwrap();
    path
}

/// The result of a run.
pub(crate) struct Run(Json);

impl Run {
    /// Certifies the reference server with these keys in its manifest.
    pub(crate) fn of(keys: Json, options: &[&str]) -> Self {
        let scratch = TempDir::new().unwrap();
        let mut command = Command::new(LANEWISE);
        command.arg("certify").arg(manifest(scratch.path(), keys));
        let finished = run(command.args(["--format=json", "--timeout=60"]).args(options));
        Self(serde_json::from_str(&finished.stdout).expect(&finished.stderr))
    }

    fn cases(&self) -> impl Iterator<Item = &Json> {
        self.0["cases"].as_array().unwrap().iter()
    }

    pub(crate) fn case(&self, id: &str) -> &Json {
        self.cases().find(|it| it["id"] == id).unwrap_or_else(|| panic!("{id} did not run"))
    }

    /// Asserts the verdict, and that no case failed, warned or was skipped.
    #[track_caller]
    pub(crate) fn ends_clean(self, verdict: &str) -> Self {
        let not_passed: Vec<_> = self.cases().filter(|it| it["status"] != "passed").collect();
        assert!(not_passed.is_empty(), "{:#}", json!(not_passed));
        assert_eq!(self.0["verdict"], verdict);
        self
    }

    /// Asserts that these cases ran to their last step, and did not pass by not applying.
    #[track_caller]
    pub(crate) fn applied(self, ids: &[&str]) -> Self {
        for case in ids.iter().map(|id| self.case(id)) {
            assert_eq!(case["applies"], true, "{case:#}");
        }
        self
    }
}
