//! The harness against servers that share no code with ours.

mod faults;
mod page;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use lanewise_conformance::outcome::{CaseResult, Run, Status};
use lanewise_testkit::{Lldb, run};

use faults::Fault;

const MANIFESTS: [&str; 5] = [
    "examples/lldb-server.yaml",
    "examples/peers/lldb-server-24.yaml",
    "examples/peers/gdbserver.yaml",
    "examples/peers/gdbserver-18.yaml",
    "examples/peers/qemu.yaml",
];

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// One server's results.
struct Peer(Run);

impl Peer {
    fn certify(manifest: &str) -> Self {
        let new_debuggers = Lldb::V24.server().with_file_name("");
        let path = format!("{}:{}", new_debuggers.display(), env::var("PATH").unwrap());
        let mut command = Command::new(env!("CARGO_BIN_EXE_lanewise"));
        // Several faults are silences, which take a whole timeout. With many jobs, those overlap.
        command.arg("certify").arg(source(manifest)).args(["--format=json", "--jobs=8"]);
        Self(serde_json::from_str(&run(command.env("PATH", path)).exits(1).stdout).unwrap())
    }

    fn case(&self, id: &str) -> Option<&CaseResult> {
        self.0.cases.iter().find(|it| it.id == id)
    }

    /// The cases that this peer's stable faults explain, or its unstable ones.
    fn explained(&self, faults: &[Fault], unstable: bool) -> BTreeSet<String> {
        let own = faults.iter().filter(|it| it.peers.contains(&self.0.name));
        own.filter(|it| it.unstable == unstable).flat_map(Fault::case_ids).collect()
    }

    /// Each way in which the results differ from what the faults predict.
    fn surprises(&self, faults: &[Fault]) -> Vec<String> {
        let (stable, unstable) = (self.explained(faults, false), self.explained(faults, true));
        let absent = stable.union(&unstable).filter(|id| self.case(id).is_none());
        let mut surprises: Vec<_> = absent.map(|id| format!("there is no case {id}")).collect();
        for CaseResult { id, status, findings, .. } in &self.0.cases {
            if !unstable.contains(id) && (*status == Status::Passed) == stable.contains(id) {
                surprises.push(format!("{}: {id} {status}: {findings:?}", self.0.name));
            }
        }
        surprises
    }
}

#[test]
fn each_failure_of_a_real_server_is_a_known_fault() {
    let peers = thread::scope(|scope| {
        MANIFESTS.map(|it| scope.spawn(move || Peer::certify(it))).map(|run| run.join().unwrap())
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
