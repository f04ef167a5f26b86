//! Plugin files under `lanewise debug`.

use std::fs;

use lanewise_testkit::{Lldb, run, tool};
use rstest::rstest;

use crate::support::{Project, assert_shows, typed};

const APP: &str = "#include <dlfcn.h>
void start_coprocessor(void) {}
int main(void) {
  start_coprocessor();
  ((void (*)(void))dlsym(dlopen(\"./libdriver.so\", RTLD_NOW), \"start_coprocessor\"))();
  return 0;
}";

/// QEMU's example, with these lines in its plugin file. The host has the hook's function, and so has a library that it opens.
fn check(lldb: Lldb, keys: &str, session: &str) {
    let project = Project::copy_of("examples/qemu");
    fs::write(project.path("app.c"), APP).unwrap();
    fs::write(project.path("driver.c"), "void start_coprocessor(void) {}").unwrap();
    fs::write(
        project.path("plugin.yaml"),
        fs::read_to_string(project.path("plugin.yaml")).unwrap() + keys,
    )
    .unwrap();
    for arguments in [
        "-g --target=riscv32-unknown-elf -march=rv32ima -nostdlib -fuse-ld=lld firmware.c -o firmware.elf",
        "-g -shared -fPIC driver.c -o libdriver.so",
        "-g app.c -o app",
    ] {
        run(project.command(tool("clang")).args(arguments.split(' '))).exits(0);
    }
    let mut debugger = project.debugger(lldb, "./app");
    debugger.env("LANEWISE_PLUGINS", "plugin.yaml").arg("--batch");
    let finished = run(debugger.args(typed(session, "(lldb) ").flat_map(|it| ["-o", it]))).exits(0);
    assert_shows(&finished.stdout, session);
    assert!(
        !finished.stdout.contains("lanewise_hook") && !finished.stderr.contains("Traceback"),
        "{finished:?}"
    );
    project.assert_tidy();
}

#[test]
fn by_default_the_host_goes_on_and_the_firmware_has_symbols() {
    check(
        Lldb::V23,
        "",
        "
        (lldb) b app.c:5
        (lldb) run
        ... at app.c:5...
        (lldb) target select 1
        (lldb) image lookup -n accumulate
        Summary: firmware.elf`accumulate at firmware.c:4
    ",
    );
}

#[rstest]
fn stop_host_and_library_stop_it_in_that_library(#[values(Lldb::V22, Lldb::V24)] lldb: Lldb) {
    check(
        lldb,
        "stop_host: true\nlibrary: libdriver.so\n",
        "
        (lldb) b main
        (lldb) run
        (lldb) breakpoint list
        (lldb) continue
        The plugin qemu has stopped the host at its hook.
        frame #0: ... libdriver.so`start_coprocessor at driver.c:1
        (lldb) b accumulate
        (lldb) breakpoint delete 1
        (lldb) target select 1
        (lldb) stepi
        Device stopped
        (lldb) kill
        (lldb) run
        The plugin qemu has stopped the host at its hook.
    ",
    );
}
