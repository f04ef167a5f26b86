//! Long and large runs.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use nix::pty::{Winsize, openpty};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::folder::{BUILDS, Folder, assert_says};

const KERNELS: &str = "__global__ void endless(volatile int *out) {
    while (true) *out += 1;
}
__global__ void fill(int *out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = blockIdx.x;
}";

#[test]
fn a_step_budget_ends_an_endless_kernel() {
    let folder = Folder::with(KERNELS, BUILDS[3]);
    let message = folder.launch("endless 1 1 out:out:4 --max-steps=1000").exits(1).stderr;
    assert_says(
        &message,
        &["the step budget is spent", "0 of 1 blocks in 1000 warp instructions", "is at k.cu:2"],
    );
    assert!(!folder.path("out").exists());
}

#[test]
fn a_long_kernel_shows_progress_on_a_terminal_and_stops_on_an_interrupt() {
    let folder = Folder::with(KERNELS, BUILDS[3]);
    let size = Winsize { ws_row: 24, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 };
    let terminal = openpty(&size, None).unwrap();
    // The budget ends the test if no progress ever shows.
    let mut child = (folder.command(
        "run k.elf --kernel endless --grid 3 --threads 1 --arg out:out:4 --max-steps 2000000000",
    ))
    .env("TERM", "xterm")
    .stdin(Stdio::null())
    .stderr(terminal.slave)
    .spawn()
    .unwrap();
    let (mut screen, mut shown) = (File::from(terminal.master), String::new());
    let mut wait_for = |text: &str| {
        while !shown.contains(text) {
            let mut bytes = [0; 4096];
            let count =
                screen.read(&mut bytes).unwrap_or_else(|_| panic!("no `{text}` in {shown}"));
            shown += &String::from_utf8_lossy(&bytes[..count]);
        }
    };
    wait_for("0/3 blocks");
    kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    wait_for("interrupted: kernel `endless` has finished 0 of 3 blocks");
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::SIGINT as i32));
    assert!(!folder.path("out").exists());
}

#[test]
fn sixteen_million_lanes_need_their_buffer_and_little_more_and_work_grows_linearly() {
    let folder = Folder::with(KERNELS, BUILDS[3]);
    let instructions = |lanes: u32| {
        let launch =
            format!("fill {} 256 out:out:{} --threads=2 --stats=stats", lanes / 256, 4 * lanes);
        folder.launch_within(((4 * lanes) >> 20) + 32, &launch).exits(0);
        let out = fs::read(folder.path("out")).unwrap();
        assert_eq!(out.last_chunk(), Some(&(lanes / 256 - 1).to_le_bytes()));
        let stats: Value =
            serde_json::from_slice(&fs::read(folder.path("stats")).unwrap()).unwrap();
        assert!(stats["kernel_seconds"].as_f64() > Some(0.0));
        let warp_instructions = stats["warp_instructions"].as_u64().unwrap();
        assert_eq!(stats["lane_instructions"], 32 * warp_instructions);
        warp_instructions
    };
    assert_eq!(instructions(1 << 24), 16 * instructions(1 << 20));
}
