//! Looking at lanes, and steering them, in `lanewise debug`.

use std::fs;

use lanewise_testkit::{Lldb, run};
use rstest::rstest;

use crate::conditions::MIXED;
use crate::support::{Project, SPACES, assert_shows};

#[test]
fn one_address_holds_different_bytes_in_each_space_block_and_lane() {
    Project::programs(&["everywhere.cu"]).check_session(
        Lldb::V23,
        "everywhere.elf --kernel everywhere --grid 2 --block 32 --arg out:values.bin:65536",
        "(lldb) b everywhere.cu:12
        (lldb) run
        (lldb) gpu read global 0xff80 i32
        global 0xff80: 1000
        (lldb) gpu read shared 0xff80 i32
        shared 0xff80: 2000
        (lldb) gpu read private 0xff80 i32
        private 0xff80: 3000
        (lldb) process plugin packet send 'mff80,4;address_space:1;'
        response: e8030000
        (lldb) process plugin packet send 'mff80,4;address_space:2;thread:2;'
        response: d0070000
        (lldb) process plugin packet send 'mff80,4;address_space:3;thread:2;'
        response: b80b0000
        (lldb) process plugin packet send 'mff80,4;address_space:3;thread:3;'
        response: b90b0000
        (lldb) continue
        (lldb) gpu focus thread 5
        (lldb) gpu read shared 0xff80 i32
        shared 0xff80: 2001
        (lldb) gpu read private 0xff80 i32
        private 0xff80: 3005",
    );
}

#[rstest]
fn a_step_follows_its_lane_over_a_barrier_and_through_a_branch(
    #[values(Lldb::V22, Lldb::V23, Lldb::V24)] lldb: Lldb,
) {
    Project::programs(&["kernels.cu"]).check_session(
        lldb,
        SPACES,
        "(lldb) b kernels.cu:7
        (lldb) run
        (lldb) gpu focus thread 1
        (lldb) next
        Device stopped: spaces, block 0, thread 1
        -> 8 if (threadIdx.x % 2)
        (lldb) p tile[63]
        (int) 63
        (lldb) next
        -> 9 mine += tile[63 - threadIdx.x];
        (lldb) gpu warp
        Warp 0 of block 0, active mask 0xaaaaaaaa:
        0,2..30 diverged kernels.cu:11
        * 1,3..31 active kernels.cu:9
        (lldb) next
        -> 12 values[blockIdx.x * 64 + threadIdx.x] = mine;
        (lldb) gpu print threadIdx.x / 16 + 1
        0-15 1
        16-31 2
        (lldb) gpu focus block 1 thread 3
        (lldb) p blockIdx
        (coordinates) (x = 1, y = 0, z = 0)
        (lldb) gpu blocks
        2 of 2 blocks are resident.",
    );
}

#[test]
fn a_lane_runs_to_a_line_and_back_over_and_out_of_calls() {
    Project::programs(&["conditions.cu"]).check_session(
        Lldb::V23,
        MIXED,
        "(lldb) tbreak conditions.cu:23
        (lldb) run
        (lldb) gpu warp
        0,2..30 diverged conditions.cu:25
        * 1,3..31 active conditions.cu:23
        (lldb) gpu print i % 3
        0,3..30 0
        1,4..31 1
        (lldb) gpu print negative
        8-15 -8 -9 -10 -11 -12 -13 -14 -15
        (lldb) thread until 28
        -> 28 values[3] = 7;
        (lldb) p values[2]
        (int) 3
        (lldb) breakpoint set -f conditions.cu -l 22 -c 'i == 1' -o true
        (lldb) reverse-continue
        -> 22 if (threadIdx.x & 1)
        (lldb) reverse-next
        -> 21 values[0] = ...
        (lldb) reverse-next
        -> 20 Counter counter = {i};
        (lldb) next
        (lldb) step
        -> 7 return count + limit + ::limit;
        (lldb) reverse-finish
        -> 21 values[0] = ...
        (lldb) reverse-finish
        ...stop reason = there is no call to go back to
        (lldb) watchpoint set variable negative
        (lldb) continue
        Process ... exited with status = 0 ...",
    );
}

#[test]
fn listings_show_who_waits_for_whom() {
    Project::programs(&["kernels.cu"]).check_session(
        Lldb::V23,
        SPACES,
        "(lldb) gpu break in thread 32-63
        (lldb) b kernels.cu:6
        (lldb) run
        (lldb) gpu barriers
        0 0-31 wait at a barrier kernels.cu:7
        0 32-63 have not arrived kernels.cu:6
        (lldb) gpu warps
        0 0x00000000 at a barrier kernels.cu:7
        * 1 0xffffffff active kernels.cu:6
        (lldb) gpu lanes
        0-31 at a barrier kernels.cu:7
        * 32-63 active kernels.cu:6
        (lldb) gpu blocks
        * 0 32 at a barrier, 32 active",
    );
}

#[test]
fn a_step_gets_round_a_spin_loop_and_off_the_end() {
    let project = Project::programs(&["kernels.cu"]);
    project.check_session(
        Lldb::V23,
        "kernels.elf --kernel spin --block 64 --arg out:values.bin:8",
        "(lldb) tbreak kernels.cu:58
        (lldb) run
        Device stopped: spin, block 0, threads 0-31
        (lldb) next
        -> 59 values[1] = 7;
        (lldb) next
        (lldb) next
        ...stop reason = the lane has exited
        (lldb) next
        (lldb) continue
        Process ... exited with status = 0 ...",
    );
    assert_eq!(fs::read(project.path("values.bin")).unwrap(), [1, 0, 0, 0, 7, 0, 0, 0]);
}

#[rstest]
fn watchpoints_fire_in_each_space_and_both_directions(
    #[values(Lldb::V22, Lldb::V23, Lldb::V24)] lldb: Lldb,
) {
    Project::programs(&["kernels.cu"]).check_session(
        lldb,
        SPACES,
        "(lldb) tbreak kernels.cu:6
        (lldb) run
        (lldb) gpu focus thread 1
        (lldb) watchpoint set variable mine
        (lldb) watchpoint set variable tile[40]
        (lldb) gpu watch global 20
        (lldb) continue
        new value: 40
        Device stopped: spaces, block 0, thread 40
        (lldb) continue
        old value: 1001
        new value: 1063
        Device stopped: spaces, block 0, thread 1
        (lldb) continue
        Device stopped: spaces, block 0, thread 5
        (lldb) reverse-continue
        -> 12 values[blockIdx.x * 64 + threadIdx.x] = mine;
        (lldb) p values[5]
        (int) 0
        (lldb) reverse-step
        -> 9 mine += tile[63 - threadIdx.x];
        (lldb) p mine
        (int) 1005",
    );
}

#[test]
fn a_filter_picks_lanes_and_a_write_reaches_the_result() {
    let project = Project::programs(&["kernels.cu"]);
    project.check_session(
        Lldb::V23,
        SPACES,
        "(lldb) gpu break launch spaces
        (lldb) gpu break in block 1 thread 33-34
        (lldb) b kernels.cu:8
        (lldb) run
        ...stop reason = launch of spaces, grid (2,1,1), block (64,1,1)
        (lldb) gpu kernels
        spaces (2,1,1) (64,1,1) stopped
        (lldb) continue
        Device stopped: spaces, block 1, threads 33-34
        (lldb) gpu write shared 120 i32 9000
        (lldb) p tile[30]
        (int) 9000
        (lldb) continue
        Process ... exited with status = 0 ...",
    );
    let values = fs::read(project.path("values.bin")).unwrap();
    assert_eq!(values[4 * (64 + 33)..][..4], (1033 + 9000i32).to_le_bytes());
}

#[test]
fn the_last_of_a_million_lanes_shows_its_locals_and_shared_memory() {
    Project::programs(&[]).check_session(
        Lldb::V23,
        "big.cu --kernel big --grid 4096 --block 256 --arg out:sums.bin:4",
        "(lldb) b big.cu:9
        (lldb) run
        Device stopped: big, block 4095, thread 255
        (lldb) frame variable i rare tile[254]
        (int) i = 1048575
        (int) rare = 1048320
        (int) tile[254] = 1048574",
    );
}

#[test]
fn impossible_requests_get_the_valid_range() {
    let project = Project::programs(&["kernels.cu"]);
    let commands = "gpu warps\nb kernels.cu:8\nrun\ngpu focus block 2\ngpu focus thread 64\ngpu warp 2\n\
        gpu break in thread 0,1\ngpu read local 0\ngpu print nothing\ngpu dance\nfinish\n";
    fs::write(project.path("commands"), commands).unwrap();
    let source = ["--batch", "-o", "command source --stop-on-error false commands"];
    let finished = run(project.debugger(Lldb::V23, SPACES).args(source));
    assert_shows(
        &finished.stderr,
        "error: there is no device yet...
        error: there is no block 2: x is 0-1, y is 0-0 and z is 0-0
        error: there is no thread 64: x is 0-63, y is 0-0 and z is 0-0
        error: there is no warp 2: the block has warps 0-1
        error: there is no thread 0,1: x is 0-63, y is 0-0 and z is 0-0
        error: there is no space `local`: write global, shared or private
        ...undeclared identifier 'nothing'
        error: there is no command `dance`: try `help`
        error: a kernel has no caller to return to: use `continue`",
    );
}
