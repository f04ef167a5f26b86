//! `lanewise lint`, on logs that real LLDB and GDB write.

use std::fs;
use std::path::Path;
use std::process::Command;

use lanewise_testkit::{Finished, Lldb, run, tool};
use rstest::rstest;

use crate::support::{compile_app, lanewise};

const SESSION: &[&str] = &[
    "breakpoint set -n add",
    "run",
    "memory write &total 0x0a 0x7d 0x23 0x2a",
    "memory read &total",
    "watchpoint set variable total",
    "continue",
    "continue",
];

/// Runs LLDB on the test program in `folder`, and returns what it printed.
fn debug(lldb: Lldb, folder: &Path, commands: &[&str]) -> String {
    let mut command = Command::new(lldb.client());
    command.current_dir(folder).args(["--batch", "--no-lldbinit"]).arg(compile_app(folder));
    command.args(commands.iter().flat_map(|line| ["-o", line]));
    run(&mut command).exits(0).stdout
}

fn lint(contents: impl AsRef<[u8]>) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("packet log é.txt");
    fs::write(&path, contents).unwrap();
    run(lanewise("lint").arg(path))
}

fn log_of(lldb: Lldb, commands: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    debug(lldb, folder.path(), commands);
    fs::read(folder.path().join("log")).unwrap()
}

#[rstest]
#[case(Lldb::V22, "log enable -f log -T -n -p -s -F gdb-remote packets process")]
#[case(Lldb::V23, "log enable -f log gdb-remote packets")]
fn a_real_session_is_clean_until_a_reply_is_changed(#[case] lldb: Lldb, #[case] enable: &str) {
    let log = log_of(lldb, &[&[enable], SESSION].concat());
    let clean = lint(&log).exits(0).stdout;
    assert!(
        clean.contains("on 1 connection: no breach") && !clean.contains("not judged"),
        "{clean}"
    );

    let text = String::from_utf8_lossy(&log);
    for line_end in ["\r\n", "\r"] {
        let saved = lint(format!("\u{feff}{}", text.replace('\n', line_end))).exits(0).stdout;
        assert_eq!(saved.split(':').next(), clean.split(':').next());
    }

    let (good, bad) = ("$vCont;c;C;s;S;t#11", "$Cvont;c;C;s;S;t#11");
    let line = text.lines().position(|line| line.contains(good)).unwrap() + 1;
    let broken = lint(text.replace(good, bad)).exits(1).stdout;
    assert!(broken.contains(&format!(".txt:{line}: MUST ALWAYS-11")), "{broken}");
}

#[test]
fn a_log_that_starts_late_and_a_history_dump_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let late = ["log enable -f log gdb-remote packets", "process plugin packet history"];
    let printed = debug(Lldb::V23, folder.path(), &[&SESSION[..4], &late, &SESSION[4..]].concat());
    for contents in [fs::read(folder.path().join("log")).unwrap(), printed.into_bytes()] {
        let said = lint(contents).exits(0).stdout;
        assert!(said.contains("no breach") && said.contains("not judged"), "{said}");
    }
}

#[test]
fn both_of_gdbs_logs_are_clean_until_a_reply_is_changed() {
    let folder = tempfile::tempdir().unwrap();
    let session = [
        "set remotelogfile log",
        "set debug remote 1",
        "set remotetimeout 120",
        "set sysroot /",
        "target remote | gdbserver - ./app",
        "break add",
        "continue",
        "set var total = 0x237d5c0a",
        "continue",
    ];
    let mut gdb = Command::new(tool("gdb"));
    gdb.current_dir(&folder).args(["--batch", "--nx"]).arg(compile_app(folder.path()));
    let debug = run(gdb.args(session.iter().flat_map(|line| ["-ex", line]))).exits(0).stderr;
    let serial = fs::read_to_string(folder.path().join("log")).unwrap();

    let whole = lint(&serial).exits(0).stdout;
    assert!(whole.ends_with("on 1 connection: no breach\n"), "{whole}");
    let cut_short = lint(&debug).exits(0).stdout;
    assert!(
        cut_short.starts_with(whole.trim_end()) && cut_short.contains("not judged"),
        "{cut_short}"
    );
    // The two spellings have the same checksum.
    for log in [serial, debug] {
        let line = log.lines().position(|line| line.contains("vCont;c;C")).unwrap() + 1;
        let said = lint(log.replace("vCont;c;C", "Cvont;c;C")).exits(1).stdout;
        assert!(said.contains(&format!(".txt:{line}: MUST ALWAYS-11")), "{said}");
    }
}

/// A log of packets with right sizes and checksums. `>` is sent and `<` is read.
fn written_log(packets: &[&str]) -> String {
    let line = |packet: &&str| {
        let (verb, payload) = packet.split_at(1);
        let verb = if verb == ">" { "send" } else { "read" };
        let framed = lanewise_protocol::frame::encode(payload.as_bytes());
        format!("lldb  <{:4}> {verb} packet: {}\n", framed.len(), String::from_utf8_lossy(&framed))
    };
    packets.iter().map(line).collect()
}

#[rstest]
#[case::crossing_replies(&[">qC", ">m0,1", "<QC1", "<00"], "no breach")]
#[case::both_running(&[">c", ">c", "<T05thread:1;", ">m0,1", "<00", "<W00"], "no breach")]
#[case::one_side_lacks_a_packet(&[">_M1,r", "<10", ">c", ">_M1,r", "<"], "no breach")]
#[case::stop_during_a_read(&[">vCont;c:a1", ">x0,40", "<T13thread:a1;", "<zz"], "connections: no breach\n")]
#[case::lost_track(&[">c", ">x0,2", ">p8", "<zz", "<00"], "2 packets not judged")]
#[case::bad_stop(&[">c", ">vCont;s:1", "<T05thread:1;20:xx;"], "ALWAYS-17")]
#[case::hang(&[">c", ">jThreadsInfo"], "no reply yet to `jThreadsInfo`")]
fn two_connections_are_told_apart(#[case] packets: &[&str], #[case] expected: &str) {
    let start = [">QStartNoAckMode", "<OK", ">?", "<T05thread:a1;", ">QStartNoAckMode", "<OK"];
    let said = lint(written_log(&[&start, packets].concat())).stdout;
    assert!(said.contains(expected) && said.contains("on 2 connections"), "{said}");
}

#[test]
fn each_breach_is_reported_once_and_the_rest_is_still_judged() {
    let log =
        [">QStartNoAckMode", "<OK", ">qC", ">qEcho:1", "<QC1", "<qEcho:1", ">m0,1", "<\x1b[2J"];
    let said = lint(written_log(&log)).exits(1).stdout;
    assert!(said.contains("ALWAYS-09") && said.contains("ALWAYS-14"), "{said}");
    assert!(said.contains("2 errors") && !said.contains('\x1b'), "{said}");
}

#[test]
fn a_file_that_cannot_be_judged_is_no_verdict() {
    assert!(lint("hello\n").exits(2).stderr.contains("no packets"));
    assert!(lint("lanewise-transcript 9\n").exits(2).stderr.contains("version 9"));
    assert!(run(lanewise("lint").arg("missing.log")).exits(2).stderr.contains("missing.log"));
    assert!(run(lanewise("lint").arg("/dev/zero")).exits(2).stderr.contains("MiB"));
}
