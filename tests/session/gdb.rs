//! `gdb-multiarch` on the device's endpoint for GDB.

use std::fs;

use lanewise_testkit::{Gdb, run};

use crate::support::{LANEWISE, Project, SPACES, assert_shows, repository, typed};

/// Gives GDB the `(gdb)` lines of a session, and expects the other lines.
#[track_caller]
fn check_session(project: &Project, program: &str, session: &str) {
    for gdb in [Gdb::V13, Gdb::V18] {
        check_session_in(gdb, project, program, session);
    }
}

#[track_caller]
fn check_session_in(release: Gdb, project: &Project, program: &str, session: &str) {
    let connect = format!("target remote | '{LANEWISE}' run {program} --gdb -");
    let echoed = typed(session, "(gdb) ").flat_map(|it| [format!("echo (gdb) {it}\\n"), it.into()]);
    let commands = [connect, "set breakpoint pending on".into()].into_iter().chain(echoed);
    // GDB prints what the device says on standard error.
    let mut gdb = project.command("sh");
    gdb.args(["-c", "exec \"$0\" \"$@\" 2>&1"]).arg(release.client()).args(["-nx", "-batch"]);
    let finished = run(gdb.args(commands.flat_map(|it| ["-ex".into(), it]))).exits(0);
    assert_shows(&finished.stdout, session);
}

#[test]
fn lanes_are_threads_that_step_and_run_backwards() {
    let project = Project::programs(&["kernels.cu"]);
    check_session(
        &project,
        SPACES,
        "(gdb) break kernels.cu:7
        (gdb) continue
        Thread 2 hit Breakpoint 1, spaces (values=0x10000000) at kernels.cu:7
        (gdb) thread 5
        (gdb) print mine
        $1 = 1003
        (gdb) info threads 5
        * 5 ... (blockIdx(x=0 y=0 z=0) threadIdx(x=3 y=0 z=0)) spaces ...
        (gdb) delete
        (gdb) next
        8 if (threadIdx.x % 2)
        (gdb) next
        9 mine += tile[63 - threadIdx.x];
        (gdb) monitor warp
        * 1,3..31 active kernels.cu:9
        (gdb) reverse-step
        ...8 if (threadIdx.x % 2)
        (gdb) watch -location values[5]
        (gdb) continue
        Old value = 0
        New value = 1063
        (gdb) print threadIdx
        $2 = {x = 5, y = 0, z = 0}
        (gdb) delete
        (gdb) watch -location tile[58]
        (gdb) reverse-continue
        Old value = 58
        New value = 0
        (gdb) print threadIdx.x
        $3 = 58
        (gdb) delete
        (gdb) continue
        [Inferior 1 (process 1) exited normally]",
    );
    assert_eq!(fs::read(project.path("values.bin")).unwrap()[20..24], 1063i32.to_le_bytes());
}

#[test]
fn the_focus_moves_to_another_block() {
    check_session(
        &Project::programs(&["kernels.cu"]),
        SPACES,
        "(gdb) monitor break in block 1 thread 40
        (gdb) break kernels.cu:8
        (gdb) continue
        (gdb) print tile[2]
        $1 = 102
        (gdb) print blockIdx.x * 1000 + blockDim.x * gridDim.x
        $2 = 1128
        (gdb) delete
        (gdb) reverse-continue
        ...history...
        (gdb) monitor focus block 1 thread 2
        (gdb) info threads
        ...(blockIdx(x=1 y=0 z=0) threadIdx(x=2 y=0 z=0))...",
    );
}

#[test]
fn monitor_print_reads_structures_and_registers_across_the_warp() {
    check_session(
        &Project::programs(&["kernels.cu"]),
        "kernels.elf --kernel shapes --block 4 --arg out:values.bin:16",
        "(gdb) break kernels.cu:45
        (gdb) continue
        (gdb) monitor print particle.mass * 2 + pointer->charge[0]
        0 -1
        3 2
        (gdb) monitor print (*pointer).charge[1] / 2 == 1
        0-1 0
        2-3 1
        (gdb) monitor print $threadIdx_x << 2 | total
        3 12
        (gdb) monitor print threadIdx.x + blockDim.x
        3 7
        (gdb) monitor print 1 / 0
        error: division by zero
        (gdb) monitor print nothing
        error: no `nothing` here
        (gdb) monitor print (1
        error: the expression ends too soon
        (gdb) kill
        [Inferior 1 (process 1) killed]",
    );
}

#[test]
fn until_and_advance_work_in_a_frame_with_no_caller() {
    check_session(
        &Project::programs(&["kernels.cu"]),
        "kernels.elf --kernel tight --block 4 --arg out:values.bin:16",
        "(gdb) tbreak kernels.cu:50
        (gdb) continue
        (gdb) advance 51
        51 values[threadIdx.x] += 1;
        (gdb) until 52
        52 }
        (gdb) print values[3]
        $1 = 3
        (gdb) continue
        [Inferior 1 (process 1) exited normally]",
    );
}

#[test]
fn a_fault_is_explained() {
    check_session(
        &Project::programs(&["kernels.cu"]),
        "kernels.elf --kernel overflow --arg out:values.bin:512",
        "(gdb) continue
        out of bounds in kernel `overflow` at kernels.cu:22: ...
        Thread 2 received signal SIGSEGV, Segmentation fault.
        (gdb) continue
        [Inferior 1 (process 1) exited with code 01]",
    );
}

/// The stack pointer, by which debug info finds them, now leads to a neighbour's.
#[test]
fn after_a_stack_overflow_only_registers_give_coordinates() {
    check_session(
        &Project::programs(&["kernels.cu"]),
        "kernels.elf --kernel bottomless --block 2 --arg out:values.bin:4",
        "(gdb) continue
        stack overflow in kernel `bottomless` ...
        (gdb) thread 3
        (gdb) print threadIdx.x
        Cannot access memory at address ...
        (gdb) print $threadIdx_x
        $1 = 1",
    );
}

#[test]
fn a_host_program_feeds_the_device() {
    check_session(
        &Project::hello(),
        "./app",
        "(gdb) break scaled
        (gdb) continue
        (gdb) thread 5
        (gdb) backtrace 2
        #0 scaled (a=2, x=3) at saxpy.cu:2
        #1 ... in saxpy (n=100, a=2, ...) at saxpy.cu:8
        (gdb) delete
        (gdb) finish
        Value returned is $1 = 6
        (gdb) continue
        y[0] = 1, y[99] = 199",
    );
}

/// A stale waiver fails the run too, so the manifest lists exactly what the crate cannot do.
#[test]
fn the_harness_certifies_it_with_its_waivers() {
    let project = Project::programs(&[]);
    let mut certify = project.command(LANEWISE);
    let finished =
        run(certify.arg("certify").arg(repository("examples/gdb-endpoint.yaml"))).exits(0);
    assert_shows(&finished.stdout, "...: certified, with waivers...");
}
