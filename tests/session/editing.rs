//! Working on a source in `lanewise debug`: breakpoints before the first run, and running again after an edit.

use lanewise_testkit::{Lldb, run};

use crate::support::{Project, assert_shows};

#[test]
fn a_lone_kernel_is_the_default_file_and_is_built_again() {
    Project::programs(&[]).check_session(
        Lldb::V24,
        "big.cu --kernel big --block 256 --arg out:sums.bin:4",
        "(lldb) b 9
        Breakpoint 1: where = big.elf`big(int*) ... at big.cu:9...
        (lldb) shell sed -i 's/tile.0./77/' big.cu
        (lldb) run
        big.cu has changed: building the program again.
        (lldb) p rare
        (int) 77
        (lldb) target list
        * target #1: .../big.elf ...",
    );
}

#[test]
fn a_program_is_built_again_and_is_not_run_if_that_fails() {
    let project = Project::copy_of("examples/lessons/9-editor");
    let commands = "b louder.cu:6\nshell sed -i 's/= 3;/= 2;/' louder.cu\nrun\np level\n\
        shell sed -i 's/= 2;/= two;/' louder.cu\nrun\n";
    let finished = run(project
        .debugger(Lldb::V23, "louder.cu")
        .arg("--batch")
        .args(commands.lines().flat_map(|it| ["-o", it])));
    assert_shows(
        &finished.stdout,
        "Breakpoint 1: no locations (pending).
        If it is in a kernel, it will be set when that loads.
        louder.cu has changed: building the program again.
        (short) 2000",
    );
    assert_eq!(finished.stdout.matches("Device stopped").count(), 1);
    assert!(!(finished.stdout + &finished.stderr).to_lowercase().contains("unable to resolve"));
    assert_shows(
        &finished.stderr,
        "...undeclared identifier 'two'\nerror: the program was not started, since it does not build",
    );
}
