//! Four kernels on the simulator and on its peers, in one run, with every result checked.
//!
//! `cargo bench -p lanewise-simulator` takes some minutes, nearly all of them Oclgrind's.
//! Add `-- --quick` to leave Oclgrind out.

mod peers;
mod workload;

use std::fs;
use std::path::{Path, PathBuf};

use lanewise_runtime::{Options, build_cuda, compile_kernel};
use lanewise_simulator::{Arg, Config, Device, Launch, SLICE, Status};
use workload::Workload;

/// The best kernel time of some runs, in seconds.
fn simulate(elf: &Path, workload: &Workload, config: Config, runs: u32) -> f64 {
    let mut device = Device::new(config);
    let module = device.load_module(elf).expect("the kernels load");
    let mut bytes = vec![0; 4 * workload.items];
    let inputs = workload.inputs();
    let (a, b) = inputs.split_at(bytes.len());
    let buffers = [a, b, &bytes].map(|contents| {
        let buffer = device.alloc(contents.len() as u64).expect("room");
        device.copy_in(buffer, contents).expect("the copy fits");
        buffer
    });
    let args = [&buffers.map(Arg::Pointer)[..], &[Arg::I32(workload.n as i32)]].concat();
    let launch = Launch::new(module, workload.name, workload.grid, workload.block, args);
    let times = (0..runs).map(|_| {
        device.launch(launch.clone()).expect("a valid launch");
        loop {
            match device.run(SLICE) {
                Status::Busy => {}
                Status::Finished(stats) => break stats.elapsed.as_secs_f64(),
                status => panic!("{status:?}"),
            }
        }
    });
    let best = times.fold(f64::INFINITY, f64::min);
    device.copy_out(buffers[2], &mut bytes).expect("the copy fits");
    workload.check("Lanewise", &bytes);
    best
}

/// The code object that `lanewise cuda` makes of the kernels. It lies within the host's object.
fn as_cuda_program(scratch: &Path) -> PathBuf {
    let (object, elf) = (scratch.join("program.o"), scratch.join("program.elf"));
    let arguments =
        ["-c".into(), peers::source("kernels.cu").into(), "-o".into(), object.clone().into()];
    build_cuda(&arguments, "lanewise".as_ref()).expect("the kernels compile");
    let bytes = fs::read(object).expect("the object exists");
    let start = (1..bytes.len()).find(|&at| bytes[at..].starts_with(b"\x7fELF"));
    fs::write(&elf, &bytes[start.expect("it holds a code object")..]).expect("room");
    elf
}

/// Prints a row of times, and returns their geometric mean.
fn row(label: &str, time: impl Fn(&Workload) -> f64) -> f64 {
    let times = Workload::all().map(|workload| time(&workload));
    let mean = times.iter().product::<f64>().powf(1.0 / times.len() as f64);
    println!("{label:<26}{}{mean:>12.4}", times.map(|time| format!("{time:>12.4}")).concat());
    mean
}

fn main() {
    let scratch = tempfile::tempdir().expect("a scratch folder");
    let (scratch, one) = (scratch.path(), Config::default());
    let elf = &scratch.join("kernels.elf");
    compile_kernel(&peers::source("kernels.cu"), elf, &Options::with_flags(["-O2"]))
        .expect("the kernels compile");

    let names = Workload::all().map(|workload| format!("{:>12}", workload.name)).concat();
    println!("{:<26}{names}{:>12}", "kernel seconds", "geomean");
    let ours = row("Lanewise", |workload| simulate(elf, workload, one, 20));
    let program = &as_cuda_program(scratch);
    let cuda = row("Lanewise, a CUDA program", |workload| simulate(program, workload, one, 20));
    let two = row("Lanewise, two threads", |workload| {
        simulate(elf, workload, Config { threads: 2, ..one }, 20)
    });
    row("Lanewise, for a debugger", |workload| {
        simulate(elf, workload, Config { debug: true, ..one }, 5)
    });
    row("Lanewise, portable", |workload| {
        simulate(elf, workload, Config { portable: true, ..one }, 3)
    });
    let checked = row("Lanewise, race checks", |workload| {
        simulate(elf, workload, Config { check_races: true, ..one }, 3)
    });
    let qemu = row("qemu-riscv32", |workload| peers::qemu(workload, scratch));
    let pocl = row("PoCL", |workload| peers::pocl(workload, scratch));
    let mut ratios = vec![
        ("over QEMU (goal 3)", qemu / ours),
        ("over PoCL", pocl / ours),
        ("of RV32 over a CUDA program (goal at most 1.25)", cuda / ours),
        ("of two threads (goal 1.7)", ours / two),
    ];
    if !std::env::args().any(|arg| arg == "--quick") {
        let plain = row("Oclgrind", |workload| peers::oclgrind(workload, &[], scratch));
        let races = row("Oclgrind --data-races", |workload| {
            peers::oclgrind(workload, &["--data-races"], scratch)
        });
        ratios.push(("over Oclgrind (goal 300)", plain / ours));
        ratios.push(("over Oclgrind, both checking races (goal 20)", races / checked));
    }
    println!();
    for (label, ratio) in ratios {
        println!("{ratio:>8.2}x  speed {label}");
    }
    let [small, large] =
        [1 << 20, 1 << 24].map(|lanes| simulate(elf, &Workload::line("reduce", lanes), one, 3));
    println!("{:>8.2}x  time to reduce 2^24 lanes over 2^20 (linear is 16)", large / small);
}
