//! One source file, with stops on both sides.

use std::fs;

use lanewise_testkit::{Gdb, Lldb, run};
use rstest::rstest;

use crate::support::{Folder, LANEWISE, assert_in_order, program};

/// Each command, and what follows it.
const SESSION: &[(&str, &[&str])] = &[
    ("b debugged.cu:7", &[]),
    ("b debugged.cu:15", &["no locations (pending)"]),
    ("b debugged.cu:25", &[]),
    ("run", &["debugged`scaled(x=1, scale=(factor = 2.5, offset = 7)) at debugged.cu:7"]),
    ("continue", &["Device stopped: apply, block 0, threads 0-3", "debugged.elf`scaled(x=0.125"]),
    ("bt", &["debugged.elf`apply(scale=(factor = 2.5, offset = 7), out=0x0000000010000000)"]),
    ("continue", &["Device stopped", "debugged.cu:15"]),
    ("gpu focus thread 2", &[]),
    ("p x", &["(double) 2.125"]),
    ("p scale", &["(factor = 2.5, offset = 7)"]),
    ("p bias[1]", &["1.0E+100"]),
    ("p staged[3]", &["3.125"]),
    ("p threadIdx.x", &["2"]),
    ("gpu print x * scale.factor", &["0.3125", "7.8125"]),
    ("next", &["debugged.cu:16"]),
    ("p out[2]", &["1.0E+100"]),
    ("reverse-continue", &["debugged.cu:15"]),
    ("p out[2]", &["(double) 0"]),
    ("target select 0", &[]),
    ("bt", &["main at debugged.cu:24"]),
    ("continue", &["main at debugged.cu:25"]),
    ("continue", &["9.5 1e+100", "exited with status = 0"]),
];

#[rstest]
#[case(Lldb::V22, "clang-14")]
#[case(Lldb::V23, "clang-22")]
#[case(Lldb::V24, "clang-14")]
fn lldb_stops_in_host_and_kernel(#[case] lldb: Lldb, #[case] clang: &'static str) {
    let folder = Folder::new(clang);
    let mut debug = folder.command(LANEWISE);
    debug.env("LANEWISE_LLDB", lldb.client()).arg("debug").arg(program("debugged.cu"));
    debug
        .args(["--", "--no-lldbinit", "--batch"])
        .args(SESSION.iter().flat_map(|step| ["-o", step.0]));
    let shown = run(&mut debug).exits(0).stdout;
    let steps = shown.split("(lldb) ").skip_while(|step| !step.starts_with(SESSION[0].0));
    assert_eq!(steps.clone().count(), SESSION.len(), "{shown}");
    for (step, (command, phrases)) in steps.zip(SESSION) {
        assert_in_order(step.strip_prefix(command).unwrap(), phrases);
    }
    let left = fs::read_dir(folder.path("tmp")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(left.filter(|name| name.to_string_lossy().starts_with("lanewise")).count(), 0);
}

#[rstest]
fn gdb_debugs_the_device(#[values(Gdb::V13, Gdb::V18)] gdb: Gdb) {
    let folder = Folder::new("clang-14").build("debugged.cu", "-G");
    let connect = format!("target remote | '{LANEWISE}' run a.out --gdb -");
    let commands = [
        "set breakpoint pending on",
        &connect,
        "break debugged.cu:15",
        "continue",
        "print x",
        "print scale",
        "print bias",
        "bt",
        "delete",
        "continue",
    ];
    let finished = run(folder
        .command(gdb.client())
        .args(["-nx", "-batch"])
        .args(commands.iter().flat_map(|it| ["-ex", it])));
    let shown = [
        "= 0.125",
        "{factor = 2.5, offset = 7}",
        "{0, 1e+100}",
        "apply (scale=..., out=0x10000000)",
        "exited normally",
    ];
    assert_in_order(&finished.exits(0).stdout, &shown);
}
