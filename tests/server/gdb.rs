//! GDB debugs a host program through the server.

use std::process::Command;

use lanewise_testkit::{Gdb, run};
use rstest::rstest;

use crate::support::{HOST, LANEWISE};

#[rstest]
#[case::stepping("count", "b mark; c; bt; p add(20, 22); delete; watch counter; c; delete; hbreak mark; c; finish; delete; c",
    &["in main (argc=2", "= 42", "New value = 3", "mark (value=3)", "exited with code 011"])]
#[case::threads("thread", "b mark; c; info threads; c; c", &["\"a-worker\" hit Breakpoint 1", "mark (value=2)", "exited normally"])]
#[case::many_hits("hits 16 20", "b mark; ignore 1 1000; c; info breakpoints", &["already hit 320 times"])]
#[case::signals("signal 10", "c; p $_siginfo.si_signo; c", &["signal SIGUSR1", "= 10", "exited with code 012"])]
#[case::vectors("vectors", "c; p $ymm3.v8_float; p $st0; set $ymm3.v8_float[7] = 9; c",
    &["{1, 2, 3, 4, 5, 6, 7, 8}", "= 2.5", "exited normally"])]
#[case::libraries("dlopen", "set breakpoint pending on; b cbrt; c; info sharedlibrary; delete; c", &["cbrt (", "libm.so.6", "exited with code 04"])]
#[case::fork("fork", "b in_child; b mark; c; c", &["Detaching after fork", "mark (value=1024)", "exited with code 04"])]
#[case::follow_child("vfork", "set follow-fork-mode child; b in_child; c; c", &["in_child ()", "exited with code 04"])]
#[case::exec("exec", "b mark; c; kill", &["is executing new program", "mark (value=1)", "killed"])]
fn gdb_debugs(
    #[case] mode: &str,
    #[case] commands: &str,
    #[case] sights: &[&str],
    #[values(Gdb::V13, Gdb::V18)] gdb: Gdb,
) {
    let target = format!("target remote | '{LANEWISE}' gdbserver - -- '{}' {mode}", HOST.display());
    let mut gdb = Command::new(gdb.client());
    gdb.args(["-nx", "-batch", "-ex", "set sysroot /", "-ex", "set auto-load off", "-ex", &target])
        .arg(&*HOST);
    let finished = run(gdb.args(commands.split("; ").flat_map(|it| ["-ex", it]))).exits(0);
    for sight in sights {
        assert!(finished.stdout.contains(sight), "{sight:?} is missing from {finished:#?}");
    }
    // With no file transfer, GDB cannot read the program's mappings, and does without them.
    // GDB 18 also warns of the C library's sources.
    let harmless = ["unable to open /proc file", "linux-vdso", ".c: No such file"];
    let mut warnings = finished.stderr.lines().filter(|line| line.contains("warning"));
    assert!(
        warnings.all(|line| harmless.iter().any(|it| line.contains(it))),
        "{}",
        finished.stderr
    );
}
