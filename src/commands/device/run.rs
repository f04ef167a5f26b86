//! `lanewise run`.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use lanewise_simulator::{Device, Dim3, KernelStats, SLICE, Status, Stop, StopReason};
use miette::IntoDiagnostic;
use signal_hook::consts::SIGINT;

use super::console::Console;
use super::cuda;
use super::files::Destination;
use super::options::{DeviceArgs, KernelArgs};
use super::trace::{Trace, position};
use crate::commands::Outcome;
use crate::commands::debug::hosted;
use crate::commands::debug::stub::{Debugger, lone_kernel};

/// Run a program that launches kernels, or one kernel by itself, on the simulated GPU.
///
/// A fault or a checker's finding exits with 1, and leaves the `out` and `inout` files as they were.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanewise run app.cu
  lanewise run ./app -- its arguments
  lanewise run saxpy.elf --kernel saxpy --grid 4 --block 256 \\
      --arg i32:1000 --arg f32:2.5 --arg in:x.bin --arg inout:y.bin")]
pub(crate) struct Run {
    /// A CUDA source, which is built first; a program; or with --kernel, a code object from `lanewise cc`
    file: PathBuf,
    /// Write the kernel's time and instruction counts as JSON
    #[arg(long, value_name = "FILE", requires = "kernel", conflicts_with = "Debugger")]
    stats: Option<PathBuf>,
    /// Give up, with exit status 1, after this many warp instructions
    #[arg(long, value_name = "N", requires = "kernel", conflicts_with = "Debugger")]
    max_steps: Option<u64>,
    /// Draw one block's lanes against time, as a web page. A kernel that fails is drawn too
    #[arg(long, value_name = "FILE", requires = "kernel", conflicts_with = "Debugger")]
    trace: Option<PathBuf>,
    /// The block that --trace draws
    #[arg(long, value_name = "X[,Y,Z]", value_parser = position, default_value = "0", requires = "trace")]
    trace_block: Dim3,
    /// The host program's arguments
    #[arg(last = true, conflicts_with = "kernel")]
    arguments: Vec<OsString>,
    #[command(flatten)]
    debugger: Debugger,
    #[command(flatten)]
    launch: KernelArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

enum Ending {
    Finished(KernelStats),
    Failed,
    Interrupted,
}

impl Run {
    pub(super) fn run(self) -> miette::Result<Outcome> {
        let config = self.device.config();
        if self.launch.kernel.is_none() && cuda::is_source(&self.file) {
            let scratch = tempfile::TempDir::with_prefix("lanewise-").into_diagnostic()?;
            let flags: &[_] = if self.debugger.is_wanted() { &["-g", "-G"] } else { &[] };
            let program = cuda::build_program(&self.file, flags, scratch.path())?;
            return hosted::run(&program, &self.arguments, config, &self.debugger);
        }
        if self.launch.kernel.is_none() && hosted::is_host_program(&self.file) {
            return hosted::run(&self.file, &self.arguments, config, &self.debugger);
        }
        let (mut device, outputs) = self.launch.prepare(&self.file, config)?;
        if let Some(client) = self.debugger.wait()? {
            // Standard output may be the debugger's connection.
            client.serve(lone_kernel(device, outputs, io::stderr())?).into_diagnostic()?;
            return Ok(Outcome::Success);
        }
        let stats_file = self.stats.as_deref().map(Destination::new).transpose()?;
        let trace = self
            .trace
            .as_deref()
            .map(|file| Trace::start(file, self.trace_block, &mut device))
            .transpose()?;
        let interrupted = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(SIGINT, interrupted.clone()).into_diagnostic()?;

        let mut console = Console::default();
        let ending = self.drive(&mut device, &mut console, &interrupted);
        let errors = console.close();
        trace.map(|trace| trace.write(&device, &errors)).transpose()?;
        match ending {
            Ending::Finished(stats) => {
                stats_file.map(|file| file.write(&stats_json(&stats))).transpose()?;
                if errors.is_empty() {
                    return outputs.write(&device).map(|()| Outcome::Success);
                }
            }
            Ending::Failed => {}
            Ending::Interrupted => {
                eprintln!("interrupted: {}; no buffer was written", whereabouts(&device));
                signal_hook::low_level::emulate_default_handler(SIGINT).into_diagnostic()?;
            }
        }
        Ok(Outcome::AtFault)
    }

    /// Runs the queued kernel to its end, and past the checkers' findings.
    fn drive(
        &self,
        device: &mut Device,
        console: &mut Console,
        interrupted: &AtomicBool,
    ) -> Ending {
        let max_steps = self.max_steps.unwrap_or(u64::MAX);
        let mut steps = 0;
        loop {
            let status = device.run(SLICE.min(max_steps - steps));
            console.print(&device.take_output());
            match status {
                Status::Finished(stats) => return Ending::Finished(stats),
                Status::Stopped(Stop { reason: StopReason::Fault(report), .. }) => {
                    console.error(report.to_string());
                    return Ending::Failed;
                }
                Status::Stopped(Stop { reason: StopReason::Finding(report), .. }) => {
                    console.error(report.to_string())
                }
                Status::Stopped(_) | Status::Busy | Status::Idle => {}
            }
            if interrupted.load(Ordering::Relaxed) {
                return Ending::Interrupted;
            }
            let progress = device.progress().expect("the kernel has not finished");
            steps = progress.warp_instructions;
            if steps >= max_steps {
                console.error(format!("the step budget is spent: {}", whereabouts(device)));
                return Ending::Failed;
            }
            console.show_progress(&progress);
        }
    }
}

/// How far an unfinished kernel has got, and where some of its lanes are.
fn whereabouts(device: &Device) -> String {
    let KernelStats { kernel, blocks, warp_instructions, .. } =
        device.progress().expect("the kernel has not finished");
    let lane = device.next_lanes().map(|lanes| lanes.first());
    let place = lane.and_then(|id| {
        let (lane, block) = (device.lane(id).ok()?, kernel.grid.coordinates(id.block));
        Some(format!(
            ", and block {block} thread {} is at {}",
            lane.coordinates,
            device.locate(lane.pc)
        ))
    });
    format!(
        "kernel `{}` has finished {blocks} of {} blocks in {warp_instructions} warp instructions{}",
        kernel.name,
        kernel.grid.count(),
        place.unwrap_or_default()
    )
}

fn stats_json(stats: &KernelStats) -> String {
    let json = serde_json::json!({
        "version": 1,
        "kernel": stats.kernel.name,
        "kernel_seconds": stats.elapsed.as_secs_f64(),
        "lane_instructions": stats.lane_instructions,
        "warp_instructions": stats.warp_instructions,
        "blocks": stats.blocks,
    });
    format!("{json:#}\n")
}
