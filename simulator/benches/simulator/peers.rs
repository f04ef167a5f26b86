//! Oclgrind, PoCL and QEMU, each on one thread.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use lanewise_testkit::{run, tool};

use crate::workload::Workload;

pub(crate) fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/simulator").join(name)
}

fn build(mut compiler: Command, workload: &Workload, runs: u32, scratch: &Path) -> PathBuf {
    let Workload { name, n, items, grid, block } = workload;
    let macros = format!(
        "KERNEL={name} N={n} ITEMS={items} RUNS={runs} GRID_X={} GRID_Y={} BLOCK_X={} BLOCK_Y={}",
        grid.x, grid.y, block.x, block.y
    );
    let program = scratch.join("peer");
    compiler.args(macros.split(' ').map(|definition| format!("-D{definition}")));
    run(compiler.args(["-O2", "-o"]).arg(&program)).exits(0);
    program
}

/// Checks the peer's output, and returns its kernel time in seconds.
fn measure(who: &str, command: &mut Command, workload: &Workload, scratch: &Path) -> f64 {
    let inputs = scratch.join("inputs");
    fs::write(&inputs, workload.inputs()).expect("the inputs can be written");
    command.stdin(File::open(inputs).expect("the inputs exist")).stderr(Stdio::inherit());
    let finished = command.output().expect("the peer starts");
    assert!(finished.status.success(), "{who} failed on {}", workload.name);
    let (nanoseconds, output) = finished.stdout.split_first_chunk().expect("a time");
    workload.check(who, output);
    u64::from_le_bytes(*nanoseconds) as f64 * 1e-9
}

fn opencl_host(workload: &Workload, runs: u32, scratch: &Path) -> PathBuf {
    let mut compiler = Command::new(tool("cc"));
    compiler.arg(source("opencl.c")).arg("-lOpenCL");
    build(compiler, workload, runs, scratch)
}

const OPENCL_KERNELS: &str = include_str!("kernels.cl");

pub(crate) fn oclgrind(workload: &Workload, flags: &[&str], scratch: &Path) -> f64 {
    let mut command = Command::new(tool("oclgrind"));
    command.args(["--num-threads", "1"]).args(flags).arg(opencl_host(workload, 1, scratch));
    measure("Oclgrind", command.arg(OPENCL_KERNELS), workload, scratch)
}

pub(crate) fn pocl(workload: &Workload, runs: u32, scratch: &Path) -> f64 {
    let mut command = Command::new(opencl_host(workload, runs, scratch));
    command
        .env("OCL_ICD_VENDORS", "pocl.icd")
        .env("POCL_MAX_PTHREAD_COUNT", "1")
        .env("POCL_CACHE_DIR", scratch);
    measure("PoCL", command.arg(OPENCL_KERNELS), workload, scratch)
}

pub(crate) fn qemu(workload: &Workload, runs: u32, scratch: &Path) -> f64 {
    let mut compiler = Command::new(tool("clang"));
    compiler.args([
        "--target=riscv32-unknown-elf",
        "-march=rv32imaf",
        "-mabi=ilp32f",
        "-mno-relax",
    ]);
    compiler.args(["-ffreestanding", "-nostdlib", "-fuse-ld=lld"]).arg(source("scalar.c"));
    let program = build(compiler, workload, runs, scratch);
    measure("QEMU", Command::new(tool("qemu-riscv32")).arg(program), workload, scratch)
}
