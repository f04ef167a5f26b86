//! `lanewise debug` makes one program of the host and the device, in either release of LLDB.

use lanewise_testkit::{Lldb, run};
use rstest::rstest;

use crate::support::{LANEWISE, Project, SPACES, assert_shows, typed};
use crate::terminal::Terminal;

#[rstest]
fn a_session_from_launch_to_exit(#[values(Lldb::V22, Lldb::V23, Lldb::V24)] lldb: Lldb) {
    let output = Project::hello().check_session(
        lldb,
        "./app",
        "(lldb) b saxpy.cu:2
        (lldb) b app.c:26
        (lldb) run
        Device stopped: saxpy, block 0, threads 0-31
        (lldb) gpu focus thread 3
        (lldb) bt
        * frame #0: ... saxpy.elf`scaled(a=2, x=3) at saxpy.cu:2:...
        frame #1: ... saxpy.elf`saxpy(n=100, a=2, ...) at saxpy.cu:8:...
        (lldb) up
        (lldb) p threadIdx.x + blockDim.x
        (unsigned int) 67
        (lldb) down
        (lldb) finish
        Return value: (float) 6
        (lldb) next
        Device stopped: saxpy, block 0, thread 3
        -> 9 y[i] += product;
        (lldb) disassemble --pc --count 8
        ... fadd.s ...
        (lldb) gpu focus thread 7
        (lldb) p product
        (float) 14
        (lldb) continue
        Device stopped: saxpy, block 0, threads 32-63
        (lldb) target select 0
        (lldb) bt
        frame #...app`main at app.c:23:...
        (lldb) breakpoint disable 1
        (lldb) continue
        * thread #1, name = 'app', stop reason = breakpoint 2.1
        (lldb) p y[40]
        (float) 81
        (lldb) continue
        y[0] = 1, y[99] = 199
        Process ... exited with status = 0 ...",
    );
    assert_eq!(output.matches("-> 2 ").count(), 4, "two hits, `gpu focus` and `down`:\n{output}");
}

#[rstest]
fn a_condition_holds_through_reruns_kill_and_detach(
    #[values(Lldb::V22, Lldb::V23, Lldb::V24)] lldb: Lldb,
) {
    Project::hello().check_session(
        lldb,
        "./app",
        "(lldb) settings set auto-confirm true
        (lldb) b saxpy.cu:9
        (lldb) breakpoint modify --condition 'i == 70'
        (lldb) run
        Device stopped: saxpy, block 1, thread 6
        (lldb) breakpoint modify --condition 'threadIdx.x == 5' 1
        (lldb) run
        Device stopped: saxpy, block 0, thread 5
        (lldb) kill
        Process ... exited with status = 9 ...
        (lldb) run
        Device stopped: saxpy, block 0, thread 5
        (lldb) detach
        Process ... detached",
    );
}

/// LLDB 22 steps each of the 32 lanes off a breakpoint in turn.
#[rstest]
fn no_hit_is_missed_in_a_tight_loop(#[values(Lldb::V22, Lldb::V23, Lldb::V24)] lldb: Lldb) {
    Project::programs(&["kernels.cu"]).check_session(
        lldb,
        "kernels.elf --kernel tight --block 32 --arg out:values.bin:128",
        "(lldb) b kernels.cu:51
        (lldb) run
        (lldb) continue
        (lldb) p i
        (int) 1
        (lldb) continue
        (lldb) p i
        (int) 2
        (lldb) continue
        Process ... exited with status = 0 ...",
    );
}

#[test]
fn a_host_step_lets_the_kernel_run_and_its_breakpoint_wins() {
    Project::hello().check_session(
        Lldb::V23,
        "./app",
        "(lldb) b app.c:17
        (lldb) run
        (lldb) next
        -> 18 ...
        (lldb) b app.c:23
        (lldb) continue
        (lldb) tbreak saxpy.cu:9
        (lldb) next
        Device stopped: saxpy, block 0, threads 0-31
        (lldb) continue
        -> 25 ...
        (lldb) continue
        y[0] = 1, y[99] = 199",
    );
}

#[test]
fn a_module_that_replaces_another_has_its_own_symbols() {
    Project::programs(&["big.cu", "kernels.cu", "swapper.c"]).check_session(
        Lldb::V23,
        "./swapper",
        "(lldb) b kernels.cu:34
        (lldb) run
        frame #0: ... kernels.elf`count(values=0x10000000) at kernels.cu:34:...",
    );
}

#[test]
fn faults_and_races_explain_themselves() {
    Project::programs(&["kernels.cu", "launcher.c"]).check_session(
        Lldb::V23,
        "./launcher",
        "(lldb) run overflow 32
        Device stopped: overflow, block 0, thread 0
        ...stop reason = out of bounds ... just past the end of the buffer of 512 bytes...
        (lldb) continue
        status 4, value 0
        (lldb) gpu check races
        (lldb) run race 2
        Device stopped: race, block 0, thread 1
        ...stop reason = data race in kernel `race` at kernels.cu:30...",
    );
}

#[test]
fn a_program_that_never_uses_the_device_debugs_as_usual() {
    Project::programs(&["launcher.c"]).check_session(
        Lldb::V22,
        "./launcher",
        "(lldb) b main
        (lldb) run
        ...stop reason = breakpoint 1.1
        (lldb) p argc
        (int) 1
        (lldb) continue
        Process ... exited with status = 7 ...
        (lldb) target create /bin/false
        (lldb) run
        Process ... exited with status = 1 ...",
    );
}

#[test]
fn breakpoints_keep_their_commands_and_ignore_counts_on_the_device() {
    Project::hello().check_session(
        Lldb::V23,
        "./app",
        "(lldb) breakpoint set -f saxpy.cu -l 9 --condition 'i == 3' --command 'p product' --auto-continue true
        (lldb) b saxpy.cu:11
        (lldb) breakpoint modify --ignore-count 64 2
        (lldb) run
        (float) 6
        Device stopped: saxpy, block 1, threads 0-31",
    );
}

/// Without the script, and with no host.
#[test]
fn lldb_connects_to_a_lone_device() {
    let project = Project::programs(&["kernels.cu"]);
    let mut device = project.command(LANEWISE);
    let mut device =
        Terminal::start(device.arg("run").args(SPACES.split(' ')).args(["--lldb", "./socket"]));
    device.shows("Waiting for a debugger");
    let session = "(lldb) process connect unix-connect://./socket
        (lldb) b kernels.cu:12
        (lldb) continue
        (lldb) process plugin packet monitor kernels
        spaces (2,1,1) (64,1,1) stopped
        (lldb) breakpoint delete 1
        (lldb) continue
        Process ... exited with status = 0 ...";
    let commands = typed(session, "(lldb) ").flat_map(|command| ["-o", command]);
    let finished = run(project.command(Lldb::V22.client()).args(["-x", "-b"]).args(commands));
    assert_shows(&finished.exits(0).stdout, session);
    device.exits(0);
}
