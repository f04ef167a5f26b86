//! How long a user of `lanewise debug` waits in a grid of 1,048,576 lanes, beside a grid of one block.
//!
//! `cargo bench --bench session`. Commands are timed inside LLDB, from the prompt to the next prompt.

use std::path::Path;
use std::process::Command;

use lanewise_testkit::{Lldb, run};

const LANEWISE: &str = env!("CARGO_BIN_EXE_lanewise");
const SESSIONS: usize = 5;
const STEPS: usize = 20;
const CLOCK: &str = "script import time; print('clock', time.perf_counter())";

/// How the grid's last lane comes to be the only one that stops.
#[derive(Clone, Copy, Debug)]
enum Choice {
    /// No other reaches the breakpoint.
    Branch,
    /// They all do, and the breakpoint has a condition.
    Condition,
}

/// The seconds that `run` took, and then each `next`.
fn session(folder: &Path, lldb: Lldb, blocks: u32, choice: Choice) -> Vec<f64> {
    let last = blocks * 256 - 1;
    let breakpoint = match choice {
        Choice::Branch => "tbreak big.cu:9".into(),
        Choice::Condition => format!(
            "breakpoint set -f big.cu -l 7 -c 'i / 256 == {} && i % 256 == 255'",
            blocks - 1
        ),
    };
    let launch = format!("run {blocks}");
    let timed = [launch.as_str()].into_iter().chain(["next"; STEPS]).flat_map(|it| [it, CLOCK]);
    let commands = [&breakpoint, CLOCK].into_iter().chain(timed).chain(["p i", "p tile[0]"]);
    let mut debug = Command::new(LANEWISE);
    debug.current_dir(folder).env("LANEWISE_LLDB", lldb.client());
    debug.args(["debug", "./app", "--", "--no-lldbinit", "--batch"]);
    let output = run(debug.args(commands.flat_map(|it| ["-o", it]))).exits(0).stdout;

    for value in [last, last - 255] {
        assert!(output.contains(&format!("(int) {value}\n")), "the wrong lane stopped:\n{output}");
    }
    assert_eq!(output.matches("stop reason = step over").count(), STEPS, "{output}");
    let clocks = output.lines().filter_map(|line| line.strip_prefix("clock ")?.parse().ok());
    clocks.collect::<Vec<f64>>().windows(2).map(|pair| pair[1] - pair[0]).collect()
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Prints a row of medians over the sessions, and returns that of a `next`.
fn row(folder: &Path, lldb: Lldb, blocks: u32, choice: Choice) -> f64 {
    let sessions: Vec<_> = (0..SESSIONS).map(|_| session(folder, lldb, blocks, choice)).collect();
    let over_sessions =
        |pick: fn(&[f64]) -> f64| median(sessions.iter().map(|it| pick(it)).collect());
    let hit = over_sessions(|times| times[0]);
    let next = over_sessions(|times| median(times[1..].to_vec()));
    let slowest = over_sessions(|times| times[1..].iter().copied().fold(0.0, f64::max));
    println!(
        "{:<6}{:>10}{hit:>14.3}{next:>14.3}{slowest:>14.3}  {choice:?}",
        format!("{lldb:?}"),
        blocks * 256
    );
    next
}

fn main() {
    let scratch = tempfile::tempdir().expect("a scratch folder");
    let (folder, root) = (scratch.path(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let compile = |flags: &[&str], source: &str| {
        let mut cc = Command::new(LANEWISE);
        run(cc.current_dir(folder).args(["cc", "-g"]).args(flags).arg(root.join(source))).exits(0);
    };
    compile(&["-o", "big.elf"], "tests/session/programs/big.cu");
    compile(&["-o", "app", "--host"], "benches/session/app.c");

    println!("Seconds. The goals are 2 from `run` to the hit, and 0.2 for each `next`.");
    println!(
        "{:<6}{:>10}{:>14}{:>14}{:>14}  chosen by",
        "LLDB", "lanes", "run", "median next", "slowest next"
    );
    for lldb in [Lldb::V23, Lldb::V22] {
        let [small, large] = [1, 4096].map(|blocks| row(folder, lldb, blocks, Choice::Branch));
        println!("{:>30.2}x  time for a `next`, large grid over small (goal 2)", large / small);
        row(folder, lldb, 4096, Choice::Condition);
    }
}
