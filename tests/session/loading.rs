//! Kernels are found wherever the runtime appears, and where they cannot be, the user is told.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use lanewise_testkit::{Lldb, run, tool};

use crate::support::{Project, releases};

#[test]
fn each_library_that_dlopen_loads_has_its_kernels_found() {
    let project = Project::programs(&["kernels.cu"]);
    project.lanewise("cc --host launcher.c -o old.so -- -shared -fPIC").exits(0);
    project.lanewise("cuda -g -G -shared stuck.cu -o new.so").exits(0);
    run(project.command(tool("cc")).args(["loader.c", "-o", "loader"])).exits(0);
    for lldb in releases(Lldb::V24) {
        project.check_session(
            lldb,
            "./loader ./old.so ./new.so",
            "(lldb) b kernels.cu:34
            (lldb) b stuck.cu:23
            (lldb) run
            Device stopped: count, block 0, thread 0
            (lldb) breakpoint delete 1
            (lldb) continue
            ./old.so returns 0
            Device stopped: stray, block 0, threads 0-31
            (lldb) gpu focus thread 5
            (lldb) p mine
            (double) 2.5
            (lldb) breakpoint delete 2
            (lldb) continue
            ...stop reason = out of bounds ...
            (lldb) continue
            ./new.so returns 3
            Process ... exited with status = 0 ...",
        );
    }
}

/// The script stands for a version manager's `python3`, and `loader` for a program that has a runtime of its own.
#[test]
fn an_exec_is_followed_and_a_forked_child_is_told_of() {
    let project = Project::programs(&["kernels.cu", "launcher.c", "loader.c"]);
    fs::write(project.path("wrapper"), "#!/usr/bin/env sh\nexec ./loader \"$@\"\n").unwrap();
    fs::set_permissions(project.path("wrapper"), fs::Permissions::from_mode(0o755)).unwrap();
    let followed = "(lldb) b kernels.cu:34
        (lldb) run
        Device stopped: count, block 0, thread 0
        (lldb) continue
        Device stopped: count, block 1, thread 0
        (lldb) continue
        status 0, value 2
        (lldb) run fork ./launcher count 1
        lanewise: the debugger does not follow process ..., so its kernels will not stop. ... --attach ...
        status 0, value 2
        Process ... exited with status = 0 ...";
    for (usual, program) in [(Lldb::V22, "./loader"), (Lldb::V23, "./wrapper")] {
        for lldb in releases(usual) {
            let output =
                project.check_session(lldb, &format!("{program} ./launcher count 1"), followed);
            assert_eq!(output.matches("lanewise: ").count(), 1, "{output}");
        }
    }
}
