//! The server beside `lldb-server` 23 and QEMU's stub: one client, one program, one run.
//!
//! Run it with `cargo bench --bench server`. The contenders of a row take turns, and each keeps its best turn.

#[path = "../../tests/server/client.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod client;
mod device;
mod floor;
mod host;
#[path = "../../tests/server/support.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod support;

use std::time::Instant;

const TURNS: usize = 40;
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

fn heading(peer: &str) {
    println!("\n{:<48}{:>12}{peer:>12}{:>9}{:>7}", "", "Lanewise", "better", "goal");
}

fn main() {
    let servers = [support::LANEWISE.into(), lanewise_testkit::Lldb::V23.server()];
    let each = |contender: &dyn Fn(&std::path::Path) -> Contender| {
        servers.each_ref().map(|server| contender(server))
    };
    let megabytes = |seconds| host::BULK_BYTES as f64 / 1e6 / seconds;
    let rate = |seconds| STEPS as f64 / seconds;
    let milliseconds = |seconds| seconds * 1e3;

    heading("lldb-server");
    row("bulk reads with x, MB/s", "5", race(each(&|it| host::reads(it, 'x'))), megabytes);
    row("bulk reads with m, MB/s", "5", race(each(&|it| host::reads(it, 'm'))), megabytes);
    let [ours, peers] = each(&host::steps);
    let [ours, peers, bare, relayed] = race([ours, peers, floor::steps(), floor::relayed_steps()]);
    row("single steps a second", "1.3", [ours, peers], rate);
    row("  floor: ptrace alone", "", [bare, peers], rate);
    row("  floor: ptrace, with a socket's round trip", "", [relayed, peers], rate);
    let listing = race(each(&|it| host::thread_info(it, false)));
    row("jThreadsInfo on 1,000 threads, ms", "2", listing, milliseconds);
    let stopping = race(each(&|it| host::thread_info(it, true)));
    row("  with the resume and stop before it, ms", "", stopping, milliseconds);
    let peaks = servers.each_ref().map(|server| host::peak_kibibytes(server));
    row("peak memory at the first stop, MiB", "1", peaks, |kibibytes| kibibytes / 1024.0);

    heading("QEMU");
    let [qemu, warp, block] = race([device::qemu(), device::lanewise(32), device::lanewise(256)]);
    row("device steps a second, one warp", "2", [warp, qemu], rate);
    row("  one warp among 256 lanes", "", [block, qemu], rate);
}
