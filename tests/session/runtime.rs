//! The host runtime, with no debugger and under debuggers that know no accelerator packets.

use std::path::Path;

use lanewise_testkit::{Lldb, run, tool};
use rstest::rstest;

use crate::support::{LANEWISE, Project, assert_shows, typed};

const RESULT: &str = "y[0] = 1, y[99] = 199";

#[test]
fn the_result_is_the_same_whoever_runs_the_program() {
    let project = Project::hello();
    let lldb_with = |client: Lldb, server: &Path| {
        let mut lldb = project.command(client.client());
        lldb.env("LLDB_DEBUGSERVER_PATH", server).args(["-x", "-b", "-o", "run", "./app"]);
        lldb
    };
    let mut gdb = project.command(tool("gdb"));
    gdb.args(["-nx", "-batch", "-ex", "run", "./app"]);
    let mut lanewise_run = project.command(LANEWISE);
    lanewise_run.args(["run", "app"]);
    for mut command in [
        project.command("./app"),
        lanewise_run,
        gdb,
        lldb_with(Lldb::V22, &Lldb::V22.server()),
        lldb_with(Lldb::V23, &Lldb::V23.server()),
        lldb_with(Lldb::V22, LANEWISE.as_ref()),
    ] {
        assert_shows(&run(&mut command).exits(0).stdout, RESULT);
    }
    project.assert_tidy();
}

#[test]
fn each_misuse_gets_its_status_and_a_sentence() {
    let project = Project::programs(&["kernels.cu", "calls.c"]);
    let finished = run(&mut project.command("./calls")).exits(0);
    assert_eq!(finished.stdout, "0 wrong\n");
    assert_shows(
        &finished.stderr,
        "lanewise: call lw_init first
        lanewise: cannot load missing.elf: No such file or directory
        lanewise: ... has no kernel `cuont`; did you mean `count`?",
    );
}

#[rstest]
#[case::printing("run launcher -- greet 1", 0, "hello from lane 0\nhello from lane 0\nstatus 0...")]
#[case::its_own_status("run launcher", 7, "")]
#[case::a_fault("run launcher -- overflow 1", 1, "status 4, value 0")]
#[case::an_unchecked_race("run launcher -- race 2", 0, "status 0, value 1")]
#[case::a_checked_race("run launcher --check races -- race 2", 1, "status 0, value 1")]
fn lanewise_run_tells_how_it_went(#[case] arguments: &str, #[case] code: i32, #[case] shown: &str) {
    let project = Project::programs(&["kernels.cu", "launcher.c"]);
    assert_shows(&project.lanewise(arguments).exits(code).stdout, shown);
    project.assert_tidy();
}

#[test]
fn a_program_that_cannot_start_a_device_says_so() {
    let finished = run(Project::hello().command("./app").env("LANEWISE", "./absent")).exits(1);
    assert_shows(&finished.stderr, "lanewise: cannot start the device with ./absent: ...");
}

#[test]
fn a_thousand_launches_leak_nothing() {
    let project = Project::programs(&["kernels.cu", "repeater.c"]);
    let session = "(lldb) b kernels.cu:30\n(lldb) run\nProcess ... exited with status = 0 ...";
    let debugged = project.check_session(Lldb::V23, "./repeater", session);
    for output in [debugged, project.lanewise("run repeater").exits(0).stdout] {
        let numbers = typed(&output, "footprint ").flat_map(str::split_whitespace);
        let numbers: Vec<u32> = numbers.map(|word| word.parse().unwrap()).collect();
        let footprints = numbers.as_chunks::<3>().0;
        assert_eq!(footprints.len(), 4, "{output}");
        assert!(
            footprints.iter().all(|it| it[..2] == footprints[0][..2]),
            "files or threads: {output}"
        );
        // A leak grows in every stretch, where the heap's fragments grow in a few and then settle.
        assert!(footprints.windows(2).any(|it| it[1][2] < it[0][2] + 128), "memory: {output}");
    }
}
