//! Four kernels on the simulator and on its peers, in one run, with every result checked.
//!
//! `cargo bench -p lanewise-simulator` takes some minutes, nearly all of them Oclgrind's.
//! Add `-- --quick` to leave Oclgrind out.

mod peers;
mod workload;

use std::fs;
use std::path::{Path, PathBuf};

use lanewise_runtime::{Options, build_cuda, compile_kernel};
use lanewise_simulator::{Arg, Checks, Config, Device, Launch, SLICE, Status};
use workload::Workload;

/// Each contender has so many turns at each kernel, of so many runs. Beside Oclgrind, which is too slow for that, each runs once.
const TURNS: u32 = 4;
const RUNS: u32 = 3;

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

/// A row's label, and what gives its best time for a kernel in so many runs.
type Contender<'a> = (&'a str, &'a dyn Fn(&Workload, u32) -> f64);

/// Prints each contender's best times. They take turns, so that a slow spell of the machine's falls on all alike.
fn table<const N: usize>(contenders: [Contender; N], turns: u32, runs: u32) -> [Times; N] {
    let mut best = [[f64::INFINITY; 5]; N];
    for (column, workload) in Workload::all().iter().enumerate() {
        for _ in 0..turns {
            for (times, (_, time)) in best.iter_mut().zip(contenders) {
                times[column] = times[column].min(time(workload, runs));
            }
        }
    }
    let names = Workload::all().map(|workload| format!("{:>12}", workload.name)).concat();
    println!(
        "\n{:<48}{names}{:>12}",
        format!("kernel seconds, the best of {}", turns * runs),
        "geomean"
    );
    for (times, (label, _)) in best.iter_mut().zip(contenders) {
        times[4] = times[..4].iter().product::<f64>().powf(0.25);
        println!("{label:<48}{}", times.map(|time| format!("{time:>12.5}")).concat());
    }
    best
}

fn ratio(label: &str, times: Times, to: Times) {
    let ratios = times.iter().zip(to).map(|(time, other)| format!("{:>12.2}", time / other));
    println!("{label:<48}{}", String::from_iter(ratios));
}

fn main() {
    let scratch = tempfile::tempdir().expect("a scratch folder");
    let (scratch, one, none) = (scratch.path(), Config::default(), Checks::default());
    let mut races = none;
    races.races = true;
    let (elf, unoptimised) = (as_rv32("-O2", scratch), as_rv32("-O0", scratch));
    let (program, debuggable) = (as_cuda_program("-O2", scratch), as_cuda_program("-G", scratch));
    let ours = |elf: &Path, config, checks| {
        let elf = elf.to_owned();
        move |workload: &Workload, runs| simulate(&elf, workload, (config, checks), runs)
    };

    let [rv32, cuda, two, .., qemu, pocl] = table(
        [
            ("Lanewise", &ours(&elf, one, none)),
            ("  as a CUDA program", &ours(&program, one, none)),
            ("  on two threads", &ours(&elf, Config { threads: 2, ..one }, none)),
            ("  at -O0", &ours(&unoptimised, one, none)),
            ("  as a CUDA program, at -G", &ours(&debuggable, one, none)),
            ("  without AVX2", &ours(&elf, Config { portable: true, ..one }, none)),
            ("  with --check races", &ours(&elf, one, races)),
            ("  with --check all", &ours(&elf, one, Checks::ALL)),
            ("qemu-riscv32", &|workload, runs| peers::qemu(workload, runs, scratch)),
            ("PoCL", &|workload, runs| peers::pocl(workload, runs, scratch)),
        ],
        TURNS,
        RUNS,
    );
    ratio("speed over PoCL's (goal 0.7, and 0.3 for each)", pocl, rv32);
    ratio("speed over QEMU's (goal 3)", qemu, rv32);
    ratio("a CUDA program's time over RV32's (goal 1.25)", cuda, rv32);
    ratio("speed of two threads over one's (goal 1.7)", rv32, two);
    let [small, large] = [1 << 20, 1 << 24]
        .map(|lanes| ours(&elf, one, none)(&Workload::line("reduce", lanes), RUNS));
    println!("time to reduce 2^24 lanes over 2^20 (linear is 16): {:.1}", large / small);

    if !std::env::args().any(|arg| arg == "--quick") {
        for (checks, flags) in [(none, &[][..]), (races, &["--data-races"])] {
            let label = format!("Oclgrind {}", flags.concat());
            let oclgrind = |workload: &Workload, _| peers::oclgrind(workload, flags, scratch);
            let [own, theirs] =
                table([("Lanewise", &ours(&elf, one, checks)), (&label, &oclgrind)], 1, 1);
            ratio("speed over Oclgrind's", theirs, own);
        }
    }
}
