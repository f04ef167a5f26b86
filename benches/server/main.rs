//! The server beside `lldb-server` 23 and QEMU's stub: one client, one program, one run.
//!
//! Run it with `cargo bench --bench server`, and to pick parts add `-- reads steps threads memory device`.
//! The contenders of a row take turns, and each keeps its best turn.

#[path = "../../tests/server/client.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod client;
mod device;
mod floor;
mod host;
#[path = "../../tests/server/support.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod support;

use std::path::Path;
use std::time::Instant;

use lanewise_testkit::Lldb;

const TURNS: usize = 20;
/// The steps in one turn.
const STEPS: usize = 200;

/// Does one turn, and returns how many seconds the measured part of it took.
type Contender = Box<dyn FnMut() -> f64>;

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// The seconds of each contender's best turn.
fn race<const N: usize>(mut contenders: [Contender; N]) -> [f64; N] {
    let mut best = [f64::INFINITY; N];
    for _ in 0..TURNS {
        for (contender, best) in contenders.iter_mut().zip(&mut best) {
            *best = best.min(contender());
        }
    }
    best
}

/// Prints our cost and the peer's as `show` has them, and how many times ours fits in the peer's.
fn row(label: &str, goal: &str, [ours, peers]: [f64; 2], show: impl Fn(f64) -> f64) {
    let ratio = peers / ours;
    println!("{label:<48}{:>12.1}{:>12.1}{ratio:>8.2}x{goal:>7}", show(ours), show(peers));
}

/// One contender for each server, ours first.
fn each_server<T>(contender: impl Fn(&Path) -> T) -> [T; 2] {
    [contender(support::LANEWISE.as_ref()), contender(&Lldb::V23.server())]
}

fn steps_a_second(seconds: f64) -> f64 {
    STEPS as f64 / seconds
}

fn reads() {
    for verb in ['x', 'm'] {
        let times = race(each_server(|server| host::reads(server, verb)));
        let megabytes = |seconds| host::BULK_BYTES as f64 / 1e6 / seconds;
        row(&format!("bulk reads with {verb}, MB/s"), "5", times, megabytes);
    }
}

fn steps() {
    let [ours, peers] = each_server(host::steps);
    let [ours, peers, bare, relayed] = race([ours, peers, floor::steps(), floor::relayed_steps()]);
    row("single steps a second", "1.3", [ours, peers], steps_a_second);
    row("  floor: ptrace alone", "", [bare, peers], steps_a_second);
    row("  floor: ptrace, with a socket's round trip", "", [relayed, peers], steps_a_second);
}

fn threads() {
    for (label, goal, with_stop) in [
        ("jThreadsInfo on 1,000 threads, ms", "2", false),
        ("  with the resume and stop before it, ms", "", true),
    ] {
        let times = race(each_server(|server| host::thread_info(server, with_stop)));
        row(label, goal, times, |seconds| seconds * 1e3);
    }
}

fn memory() {
    // Where the loader places a server changes how many pages come in with each fault.
    let peaks = each_server(|server| {
        let mut peaks = [(); 15].map(|()| host::peak_kibibytes(server));
        peaks.sort_by(f64::total_cmp);
        peaks[peaks.len() / 2]
    });
    row("peak memory at the first stop, median MiB", "1", peaks, |kibibytes| kibibytes / 1024.0);
}

fn device() {
    let [qemu, warp, block, bare] =
        race([device::qemu(), device::lanewise(32), device::lanewise(256), floor::round_trips()]);
    row("device steps a second, beside QEMU: one warp", "2", [warp, qemu], steps_a_second);
    row("  one warp of a block of 256 lanes", "", [block, qemu], steps_a_second);
    row("  floor: a socket's round trip", "", [bare, qemu], steps_a_second);
}

fn main() {
    let parts: [(_, fn()); _] = [
        ("reads", reads),
        ("steps", steps),
        ("threads", threads),
        ("memory", memory),
        ("device", device),
    ];
    let wanted: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    println!("{:<48}{:>12}{:>12}{:>9}{:>7}", "", "Lanewise", "peer", "better", "goal");
    for (name, part) in parts {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            part();
        }
    }
}
