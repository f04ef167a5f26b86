//! `lanewise record` under real LLDB, and `lanewise replay` of what it wrote.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};

use lanewise_testkit::{Finished, Lldb, run};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rstest::rstest;
use serde_json::json;

use crate::support::{ROOT, compile_app, lanewise};

/// Adds an LLDB that connects to the recorder and runs `commands`.
fn under_lldb<'a>(record: &'a mut Command, lldb: Lldb, commands: &[&str]) -> &'a mut Command {
    let patient = "settings set plugin.process.gdb-remote.packet-timeout 120";
    let start =
        [patient, "log enable -f packets.log gdb-remote packets", "gdb-remote 127.0.0.1:{port}"];
    record.arg("--").arg(lldb.client()).args(["--batch", "--no-lldbinit", "{program}"]);
    record.args(start.iter().chain(commands).flat_map(|line| ["-o", line]))
}

fn replay(folder: &Path, text: &str, options: &[&str]) -> (Finished, String) {
    let file = folder.join("a session é.transcript");
    fs::write(&file, text).unwrap();
    let finished = run(lanewise("replay")
        .current_dir(folder)
        .arg(&file)
        .args(["--timeout", "120"])
        .args(options));
    (finished, fs::read_to_string(file).unwrap())
}

#[test]
fn a_session_with_lldb_server_replays_and_a_change_shows_as_a_diff() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    compile_app(folder);
    let command = json!([
        Lldb::V22.server(),
        "gdbserver",
        "--log-file=server.log",
        "--log-channels=gdb-remote packets",
        "--fd={fd}",
        "--",
        "{program}"
    ]);
    let manifest = json!({"name": "lldb-server", "server": command, "profiles": ["wire"]});
    fs::write(folder.join("m.yaml"), manifest.to_string()).unwrap();
    let server = ["--manifest", "m.yaml", "--program", "./app"];
    let mut record = lanewise("record");
    record.current_dir(folder).arg("recorded").args(server);
    run(under_lldb(&mut record, Lldb::V22, &["b add", "continue", "p total", "continue"])).exits(0);
    let recorded = fs::read_to_string(folder.join("recorded")).unwrap();
    assert!(recorded.contains("${pid="), "{recorded}");
    for file in ["recorded", "server.log"] {
        let said = run(lanewise("lint").arg(folder.join(file))).exits(0).stdout;
        assert!(said.contains("on 1 connection: no breach"), "{said}");
    }
    replay(folder, &recorded, &server).0.exits(0);

    let changed = recorded.replace("host   < W03", "# The exit.\nhost   < W04");
    let (finished, after) = replay(folder, &changed, &server);
    let said = finished.exits(1).stdout;
    assert!(said.contains("-        < W04") && said.contains("+        < W03"), "{said}");
    assert_eq!(after, changed, "only --update may write");

    let (finished, after) = replay(folder, &changed, &[&server[..], &["--update"]].concat());
    finished.exits(0);
    assert_eq!(after, recorded.replace("host   < W03", "\n# The exit.\nhost   < W03"));
}

#[test]
fn recording_follows_lldb_23_onto_the_device() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let mut record = lanewise("record");
    record.current_dir(folder).arg("recorded");
    run(under_lldb(&mut record, Lldb::V23, &["continue", "target select 1", "register read pc"]))
        .exits(0);
    let recorded = fs::read_to_string(folder.join("recorded")).unwrap();
    assert!(recorded.contains("${url:text=") && recorded.contains("device < T"), "{recorded}");
    replay(folder, &recorded, &[]).0.exits(0);
    for file in ["recorded", "packets.log"] {
        let said = run(lanewise("lint").arg(folder.join(file))).exits(0).stdout;
        assert!(said.contains("on 2 connections: no breach"), "{said}");
    }
}

/// What `scripts/record-goldens` does for each session.
#[test]
fn lldb_23_records_a_portable_session() {
    let folder = tempfile::tempdir().unwrap();
    let source = |name| format!("command source {ROOT}/golden/sessions/{name}");
    let mut record = lanewise("record");
    record.current_dir(&folder).args(["recorded", "--portable", "--program", "device"]);
    let commands = [&*source("prelude"), &source("breakpoint.lldb")];
    run(under_lldb(&mut record, Lldb::V23, &commands)).exits(0);
    let recorded = fs::read_to_string(folder.path().join("recorded")).unwrap();
    assert!(recorded.contains("Z0,${&lw_debugger_hook}"), "{recorded}");
    assert!(recorded.contains("device < T05") && !recorded.contains("/tmp"), "{recorded}");
    replay(folder.path(), &recorded, &[]).0.exits(0);
    let said = run(lanewise("lint").arg(folder.path().join("packets.log"))).exits(0).stdout;
    assert!(said.contains("on 2 connections: no breach"), "{said}");
}

#[test]
fn a_placeholder_must_keep_its_value_and_an_update_keeps_its_name() {
    let folder = tempfile::tempdir().unwrap();
    let session = |middle| {
        format!(
            "lanewise-transcript 1\nprogram: basic\n\nhost   > qC\nhost   < {middle}\nhost   > T${{main}}\nhost   < OK\n"
        )
    };
    let inconsistent = session("QC${main}") + "host > qAttached\nhost < ${main}\n";
    assert!(
        replay(folder.path(), &inconsistent, &[])
            .0
            .exits(1)
            .stdout
            .contains(":9: the reply differs")
    );
    let (finished, after) = replay(folder.path(), &session("QC${main};old"), &["--update"]);
    finished.exits(0);
    assert_eq!(after, session("QC${main}"));
    assert!(
        replay(folder.path(), &session("QC${other}"), &[]).0.exits(2).stderr.contains("${main}")
    );
}

#[test]
fn a_session_that_ends_early_updates_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let text = "lanewise-transcript 1\nprogram: basic\nhost > qC\nhost < wrong\ndevice > ?\ndevice < S05\n";
    let (finished, after) = replay(folder.path(), text, &["--update"]);
    assert!(finished.exits(1).stdout.contains("not updated"));
    assert_eq!(after, text);
}

#[rstest]
#[case::acknowledgements("yes + | tr -d '\n'", "floods")]
#[case::output("yes '$O41#b4' | tr -d '\n'", "floods")]
#[case::death("true", "closed the connection")]
fn a_server_that_never_replies_ends_the_replay(#[case] script: &str, #[case] reason: &str) {
    let folder = tempfile::tempdir().unwrap();
    let server = json!(["sh", "-c", format!("exec 3<&0; cat <&3 >/dev/null & {script}; kill $!")]);
    let manifest = json!({"name": "mock", "server": server, "profiles": ["wire"]});
    fs::write(folder.path().join("m.yaml"), manifest.to_string()).unwrap();
    let text = "lanewise-transcript 1\nhost > c\nhost < W00\n";
    let said = replay(folder.path(), text, &["--manifest", "m.yaml"]).0.exits(1).stdout;
    assert!(said.contains(reason), "{said}");
}

#[rstest]
#[case::interrupted(Signal::SIGINT)]
#[case::killed(Signal::SIGKILL)]
fn a_recording_is_saved_whole_or_not_at_all(#[case] signal: Signal) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("recorded");
    fs::write(&file, "the earlier recording").unwrap();
    let mut record = lanewise("record");
    record.env("TMPDIR", folder.path());
    record
        .arg(&file)
        .args(["--exact", "--program", "basic"])
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let mut recorder = record.spawn().unwrap();
    let mut said = BufReader::new(recorder.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
    let waiting = said.find(|line| line.starts_with("Waiting for a client")).unwrap();
    let mut client = TcpStream::connect(waiting.rsplit(' ').next().unwrap()).unwrap();
    client.write_all(b"$vMustReplyEmpty#3a").unwrap();
    client.read_exact(&mut [0; 5]).unwrap();
    kill(Pid::from_raw(recorder.id() as i32), signal).unwrap();
    assert_eq!(recorder.wait().unwrap().success(), signal == Signal::SIGINT);
    let recorded = fs::read_to_string(file).unwrap();
    if signal == Signal::SIGKILL {
        return assert_eq!(recorded, "the earlier recording");
    }
    assert!(
        recorded.ends_with("host   > vMustReplyEmpty\nhost   < (ack)\nhost   < (empty)\n"),
        "{recorded}"
    );
}

#[test]
fn a_recording_that_cannot_work_says_why_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let record = |arguments: &[&str]| {
        run(lanewise("record").current_dir(&folder).args(arguments)).exits(2).stderr
    };
    assert!(record(&["missing/file", "--", "true"]).contains("cannot write missing/file"));
    assert!(record(&["file", "--", "true"]).contains("no client sent a packet"));
    assert!(record(&["file", "--", "./no-client"]).contains("cannot start ./no-client"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
