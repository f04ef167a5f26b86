//! The Python package, alone and under a debugger.

use lanewise_testkit::{Lldb, run};

use crate::support::{Project, releases};

#[test]
fn the_package_does_what_its_page_says() {
    let finished = run(Project::programs(&[]).command("python3").arg("package.py")).exits(0);
    assert_eq!(finished.stdout, "weighing\nweighed 10.5\n");
    assert!(!finished.stderr.contains("lanewise: "), "a fault is only raised: {}", finished.stderr);
}

/// The wrapper round this LLDB sets variables for its own Python, which must not reach the program.
#[test]
#[ignore = "the lesson does this in one release, and scripts/check-sessions runs it for all"]
fn a_kernel_in_a_script_stops_with_its_source() {
    let project = Project::copy_of("examples/lessons/7-python");
    for lldb in releases(Lldb::V24) {
        project.check_session(
            lldb,
            "python3 twice.py",
            "(lldb) b twice
            (lldb) run
            Device stopped: twice, block 0, threads 0-3
            -> 7 int i = threadIdx.x;
            (lldb) continue
            [256.0, 512.0, 3.0]",
        );
    }
}
