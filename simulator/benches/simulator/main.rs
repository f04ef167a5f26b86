//! Four kernels on the simulator and on its peers, in one run, with every result checked.
//!
//! `cargo bench -p lanewise-simulator` takes some minutes, nearly all of them Oclgrind's.
//! Add `-- --quick` to leave Oclgrind out, or `-- TEXT` for only the rows whose labels contain it.

mod peers;
mod workload;

use std::fs;
use std::path::{Path, PathBuf};

use lanewise_runtime::{Options, build_cuda, compile_kernel};
use lanewise_simulator::{Arg, Checks, Config, Device, Launch, SLICE, Status};
use workload::Workload;

/// How often each contender runs each kernel. Beside Oclgrind, which is too slow for that, each runs once.
const RUNS: u32 = 10;

/// The best kernel time of some runs, in seconds.
fn simulate(elf: &Path, workload: &Workload, (config, checks): (Config, Checks), runs: u32) -> f64 {
    let mut device = Device::new(config);
    device.set_checks(checks);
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
fn as_cuda_program(optimisation: &str, scratch: &Path) -> PathBuf {
    let (object, elf) = (scratch.join("program.o"), scratch.join(format!("program{optimisation}")));
    let arguments = [
        optimisation.into(),
        "-c".into(),
        peers::source("kernels.cu").into(),
        "-o".into(),
        object.clone().into(),
    ];
    build_cuda(&arguments, "lanewise".as_ref()).expect("the kernels compile");
    let bytes = fs::read(object).expect("the object exists");
    let start = (1..bytes.len()).find(|&at| bytes[at..].starts_with(b"\x7fELF"));
    fs::write(&elf, &bytes[start.expect("it holds a code object")..]).expect("room");
    elf
}

fn as_rv32(optimisation: &str, scratch: &Path) -> PathBuf {
    let elf = scratch.join(format!("kernels{optimisation}"));
    compile_kernel(&peers::source("kernels.cu"), &elf, &Options::with_flags([optimisation]))
        .expect("the kernels compile");
    elf
}

/// A time for each kernel, and last their geometric mean.
type Times = [f64; 5];

/// Prints a row of times, unless the command line asks only for others.
fn row(label: &str, time: impl Fn(&Workload) -> f64) -> Times {
    if std::env::args().skip(1).any(|wanted| !wanted.starts_with('-') && !label.contains(&wanted)) {
        return [f64::NAN; 5];
    }
    let [a, b, c, d] = Workload::all().map(|workload| time(&workload));
    let times = [a, b, c, d, (a * b * c * d).powf(0.25)];
    println!("{label:<48}{}", times.map(|time| format!("{time:>12.5}")).concat());
    times
}

fn ratio(label: &str, times: Times, to: Times) {
    if (times[4] / to[4]).is_finite() {
        let ratios = times.iter().zip(to).map(|(time, other)| format!("{:>12.2}", time / other));
        println!("{label:<48}{}", String::from_iter(ratios));
    }
}

fn main() {
    let scratch = tempfile::tempdir().expect("a scratch folder");
    let (scratch, one) = (scratch.path(), Config::default());
    let (elf, mut race_checks) = (&as_rv32("-O2", scratch), Checks::default());
    race_checks.races = true;
    let (plain, races) = ((one, Checks::default()), (one, race_checks));
    let ours = |label: &str, elf: &Path, config| {
        row(label, |workload| simulate(elf, workload, config, RUNS))
    };

    let names = Workload::all().map(|workload| format!("{:>12}", workload.name)).concat();
    println!("{:<48}{names}{:>12}", format!("kernel seconds, the best of {RUNS} runs"), "geomean");
    let rv32 = ours("Lanewise, -O2", elf, plain);
    let cuda = ours("Lanewise, -O2, a CUDA program", &as_cuda_program("-O2", scratch), plain);
    let two = ours("Lanewise, -O2, two threads", elf, (Config { threads: 2, ..one }, plain.1));
    ours("Lanewise, -O2, recording for a debugger", elf, (Config { debug: true, ..one }, plain.1));
    ours("Lanewise, -O0", &as_rv32("-O0", scratch), plain);
    ours("Lanewise, -G, a CUDA program", &as_cuda_program("-G", scratch), plain);
    ours("Lanewise, portable", elf, (Config { portable: true, ..one }, plain.1));
    ours("Lanewise, --check races", elf, races);
    ours("Lanewise, --check all", elf, (one, Checks::ALL));
    let qemu = row("qemu-riscv32", |workload| peers::qemu(workload, RUNS, scratch));
    let pocl = row("PoCL", |workload| peers::pocl(workload, RUNS, scratch));
    println!();
    ratio("speed over PoCL's (goal 0.7, and 0.3 for each)", pocl, rv32);
    ratio("speed over QEMU's (goal 3)", qemu, rv32);
    ratio("a CUDA program's time over RV32's (goal 1.25)", cuda, rv32);
    ratio("speed of two threads over one's (goal 1.7)", rv32, two);
    let [small, large] =
        [1 << 20, 1 << 24].map(|lanes| simulate(elf, &Workload::line("reduce", lanes), plain, 3));
    println!("time to reduce 2^24 lanes over 2^20 (linear is 16): {:.1}", large / small);

    if !std::env::args().any(|arg| arg == "--quick") {
        println!("\nkernel seconds, of one run");
        for (label, config, flags) in
            [("", plain, &[][..]), (", checking races", races, &["--data-races"])]
        {
            let ours =
                row(&format!("Lanewise{label}"), |workload| simulate(elf, workload, config, 1));
            let theirs = row(&format!("Oclgrind{label}"), |workload| {
                peers::oclgrind(workload, flags, scratch)
            });
            ratio("speed over Oclgrind's", theirs, ours);
        }
    }
}
