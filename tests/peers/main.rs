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

/// Certifies mock.py in one of its styles, with its hooks in a shared library.
fn certify_mock(style: &str, only: &str) -> Peer {
    let folder = tempfile::tempdir().unwrap();
    let [driver, app, manifest] =
        ["libdriver.so", "app", "mock.yaml"].map(|it| folder.path().join(it));
    let cc = |file, output| {
        let mut command = Command::new(tool("cc"));
        command.arg(source(file)).arg("-o").arg(output);
        command
    };
    run(cc("tests/peers/driver.c", &driver).args(["-shared", "-fPIC"])).exits(0);
    run(cc("tests/peers/app.c", &app).arg(&driver)).exits(0);

    let (python, mock) = (python_tool("python3"), source("tests/peers/mock.py"));
    let server = json!([python, "-IS", mock, style, Lldb::V22.server(), "{fd}", "{program}"]);
    let text = json!({"name": "mock", "server": server, "program": app, "profiles": ["plugin"]});
    fs::write(&manifest, text.to_string()).unwrap();
    Peer::certify(&manifest, only, 0)
}

#[test]
fn a_plugin_as_small_as_llvms_mock_passes_the_plugin_profile() {
    let mock = certify_mock("mock", "*");
    assert!(mock.statuses.len() > 50, "{:?}", mock.statuses);
    assert_eq!(mock.surprises(&[]), [""; 0]);
}

#[rstest]
fn a_plugin_may_start_in_other_ways(#[values("lasting", "at-once", "in-stop")] style: &str) {
    let mock = certify_mock(style, "plugin/{hit,whole-life,hooks-on-instructions,device-opening}");
    assert_eq!(mock.statuses.len(), 4);
    assert_eq!(mock.surprises(&[]), [""; 0]);
}
