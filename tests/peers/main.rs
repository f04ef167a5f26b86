//! The harness against servers that share no code with ours.

mod faults;
mod page;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use lanewise_testkit::{Lldb, python_tool, run, tool};
use rstest::rstest;
use serde_json::{Value, json};

use faults::Fault;

const MANIFESTS: [&str; 4] = [
    "examples/lldb-server.yaml",
    "examples/peers/lldb-server-23.yaml",
    "examples/peers/gdbserver.yaml",
    "examples/peers/qemu.yaml",
];

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// One server's results.
struct Peer {
    name: String,
    /// Each case's status, by id.
    statuses: BTreeMap<String, String>,
    /// The findings of each case, for messages.
    findings: BTreeMap<String, Value>,
}

impl Peer {
    fn certify(manifest: &Path, only: &str, exit_status: i32) -> Self {
        let release_23 = Lldb::V23.server();
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(release_23, folder.path().join("lldb-server")).unwrap();
        let path = format!("{}:{}", folder.path().display(), env::var("PATH").unwrap());

        let mut command = Command::new(env!("CARGO_BIN_EXE_lanewise"));
        // Several faults are silences, which take a whole timeout. With many jobs, those overlap.
        command
            .arg("certify")
            .arg(manifest)
            .args(["--only", only, "--format=json", "--jobs=8"])
            .env("PATH", path);
        let report: Value =
            serde_json::from_str(&run(&mut command).exits(exit_status).stdout).unwrap();

        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let cases = report["cases"].as_array().unwrap().iter();
        Self {
            name: text(&report["name"]),
            statuses: cases.clone().map(|it| (text(&it["id"]), text(&it["status"]))).collect(),
            findings: cases.map(|it| (text(&it["id"]), it["findings"].clone())).collect(),
        }
    }

    /// The cases that this peer's stable faults explain, or its unstable ones.
    fn explained(&self, faults: &[Fault], unstable: bool) -> BTreeSet<String> {
        let own = faults.iter().filter(|it| it.peers.contains(&self.name));
        own.filter(|it| it.unstable == unstable).flat_map(Fault::case_ids).collect()
    }

    /// Each way in which the results differ from what the faults predict.
    fn surprises(&self, faults: &[Fault]) -> Vec<String> {
        let (stable, unstable) = (self.explained(faults, false), self.explained(faults, true));
        let absent = stable.union(&unstable).filter(|id| !self.statuses.contains_key(*id));
        let mut surprises: Vec<_> = absent.map(|id| format!("there is no case {id}")).collect();
        for (id, status) in self.statuses.iter().filter(|it| !unstable.contains(it.0)) {
            if (status == "passed") == stable.contains(id) {
                surprises.push(format!("{}: {id} {status}: {}", self.name, self.findings[id]));
            }
        }
        surprises
    }
}

#[test]
fn each_failure_of_a_real_server_is_a_known_fault() {
    let peers = thread::scope(|scope| {
        let runs = MANIFESTS.map(|it| scope.spawn(move || Peer::certify(&source(it), "*", 1)));
        runs.map(|run| run.join().unwrap())
    });
    let faults = Fault::all();
    let surprises: Vec<_> = peers.iter().flat_map(|peer| peer.surprises(&faults)).collect();
    assert!(
        surprises.is_empty(),
        "tests/peers/faults.yaml does not predict:\n{}",
        surprises.join("\n")
    );

    let (page, path) = (page::render(&peers, &faults), source("docs/peers.md"));
    if env::var_os("LANEWISE_WRITE_PEERS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "docs/peers.md is stale: run scripts/peers");
}
