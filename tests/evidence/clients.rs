//! Whichever client a session is recorded from, it replays.

use std::fs;
use std::path::Path;
use std::process::Command;

use lanewise_testkit::{Finished, Gdb, Lldb, run, tool};
use rstest::rstest;

use crate::support::{ROOT, compile_app, lanewise};

fn lldb(release: Lldb, commands: &[&str]) -> Vec<String> {
    let prelude = format!("command source {ROOT}/golden/sessions/prelude");
    let commands = [&[&prelude, "gdb-remote 127.0.0.1:{port}"], commands].concat();
    let program = release.client().display().to_string();
    let words = commands.into_iter().flat_map(|it| ["-o", it]);
    [&program, "-b", "-x", "{program}"].into_iter().chain(words).map(String::from).collect()
}

fn gdb(release: Gdb, commands: &[&str]) -> Vec<String> {
    let start = ["set remotetimeout 120", "set sysroot /", "target remote 127.0.0.1:{port}"];
    let program = release.client().display().to_string();
    let words = start.iter().chain(commands).flat_map(|it| ["-ex", it]);
    [&program, "-batch", "-nx", "{program}"].into_iter().chain(words).map(String::from).collect()
}

fn record(folder: &Path, options: &[&str], client: &[String]) -> Finished {
    run(lanewise("record").current_dir(folder).arg("recorded").args(options).arg("--").args(client))
}

/// Records with `server` and `form`, replays with `server`, and returns the transcript.
#[track_caller]
fn record_and_replay(folder: &Path, server: &[&str], form: &str, client: &[String]) -> String {
    record(folder, &[server, &Vec::from_iter(form.split_terminator(' '))].concat(), client)
        .exits(0);
    let text = fs::read_to_string(folder.join("recorded")).unwrap();
    let replayed = run(lanewise("replay").current_dir(folder).arg("recorded").args(server));
    assert_eq!(replayed.code, Some(0), "{}{}\n{text}", replayed.stdout, replayed.stderr);
    text
}

/// A breakpoint after a function's prologue has no symbol, so a portable transcript leaves it out, with its stop.
#[rstest]
#[case::gdb_13(gdb(Gdb::V13, &["b add", "continue", "stepi", "continue"]))]
#[case::gdb_18(gdb(Gdb::V18, &["b add", "continue", "watch total", "continue", "continue"]))]
#[case::lldb_22(lldb(Lldb::V22, &["b add", "continue", "stepi", "continue"]))]
#[case::lldb_24(lldb(Lldb::V24, &["b add", "continue", "stepi", "continue"]))]
fn a_host_alone(#[case] client: Vec<String>, #[values("", "--portable")] form: &str) {
    let folder = tempfile::tempdir().unwrap();
    compile_app(folder.path());
    let text = record_and_replay(folder.path(), &["--program", "./app"], form, &client);
    assert!(text.contains("host   < W03"), "{text}");
}

#[rstest]
fn lldb_24_and_the_simulated_gpu(#[values("", "--portable")] form: &str) {
    let folder = tempfile::tempdir().unwrap();
    let client =
        lldb(Lldb::V24, &[&format!("command source {ROOT}/golden/sessions/breakpoint.lldb")]);
    let text = record_and_replay(folder.path(), &["--program", "device"], form, &client);
    assert!(text.contains("PluginBreakpointHit") && text.contains("device < T05"), "{text}");
}

/// QEMU's thread has an id of the system's, which is another each time.
#[rstest]
fn qemu_as_the_device(#[values(Lldb::V23, Lldb::V24)] release: Lldb) {
    let folder = tempfile::tempdir().unwrap();
    for name in ["app.c", "firmware.c", "manifest.yaml", "plugin.yaml"] {
        fs::copy(format!("{ROOT}/examples/qemu/{name}"), folder.path().join(name)).unwrap();
    }
    // Each source's first line says how to build it.
    let build = r"sed -sn '1s|^/\* \(.*\) \*/$|\1|p' app.c firmware.c | sh -e";
    run(Command::new(tool("sh")).args(["-c", build]).current_dir(&folder)).exits(0);
    let client = lldb(
        release,
        &[
            "b app.c:9",
            "continue",
            "target select 1",
            "b accumulate",
            "continue",
            "thread list",
            "p sample",
        ],
    );
    let text =
        record_and_replay(folder.path(), &["--manifest", "manifest.yaml"], "--portable", &client);
    assert!(text.contains("Z0,${&start_coprocessor}") && text.contains("device < T05"), "{text}");
    assert!(!text.contains("/tmp"), "{text}");
}

#[test]
fn a_portable_recording_that_cannot_replay_says_so() {
    let folder = tempfile::tempdir().unwrap();
    compile_app(folder.path());
    let client = gdb(Gdb::V13, &["b *main", "continue", "return 9", "continue"]);
    let finished = record(folder.path(), &["--program", "./app", "--portable"], &client).exits(2);
    assert!(finished.stderr.contains("does not replay"), "{}", finished.stderr);
    assert!(fs::read_to_string(folder.path().join("recorded")).unwrap().contains("W09"));
}
