//! What it costs to run kernels under LLDB, with a breakpoint set that is not hit, beside a plain run on one thread.
//!
//! `cargo bench --bench debugged`. The program times its own launches, and prints no time for a wrong result.

use std::path::Path;
use std::process::Command;

use lanewise_testkit::{Lldb, run};

const LANEWISE: &str = env!("CARGO_BIN_EXE_lanewise");
const TURNS: usize = 3;

fn main() {
    let scratch = tempfile::tempdir().expect("a scratch folder");
    let lanewise = |arguments: &[&str]| {
        let mut command = Command::new(LANEWISE);
        command.current_dir(scratch.path()).env("LANEWISE_LLDB", Lldb::V23.client());
        run(command.args(arguments)).exits(0).stdout
    };
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/debugged/timed.cu");
    lanewise(&["cuda", "-g", "-O2", source.to_str().expect("a plain path"), "-o", "app"]);

    let plain = ["run", "./app", "--threads", "1"];
    let debugged =
        ["debug", "./app", "--", "--no-lldbinit", "--batch", "-o", "b never", "-o", "run"];
    let mut best = [[f64::INFINITY; 4]; 2];
    for _ in 0..TURNS {
        for (best, arguments) in best.iter_mut().zip([&plain[..], &debugged]) {
            let output = lanewise(arguments);
            let times = Vec::from_iter(
                output.lines().filter_map(|line| line.trim().strip_prefix("best ")?.parse().ok()),
            );
            assert_eq!(times.len(), best.len(), "{output}");
            best.iter_mut().zip(times).for_each(|(best, time)| *best = best.min(time));
        }
    }
    let ratios = std::array::from_fn(|kernel| best[1][kernel] / best[0][kernel]);
    println!(
        "{:<28}{:>12}{:>12}{:>12}{:>12}{:>12}",
        "", "saxpy", "matmul", "reduce", "mandelbrot", "geomean"
    );
    for (label, [a, b, c, d]) in
        [("plain, ms", best[0]), ("under LLDB 23, ms", best[1]), ("ratio (goal 1.5)", ratios)]
    {
        let row = [a, b, c, d, (a * b * c * d).powf(0.25)].map(|value| format!("{value:>12.2}"));
        println!("{label:<28}{}", row.concat());
    }
}
