//! `lanewise run`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use lanewise_simulator::{Device, KernelStats, SLICE, Status, StopReason};
use miette::IntoDiagnostic;
use signal_hook::consts::SIGINT;

use super::files::Destination;
use super::options::{DeviceArgs, KernelArgs};
use crate::commands::Outcome;
use crate::commands::debug::hosted;
use crate::commands::debug::stub::{Debugger, lone_kernel};

/// A kernel that ends sooner than this shows no progress bar.
const QUICK: Duration = Duration::from_millis(500);

/// Run one kernel on the simulated GPU, or a host program that launches kernels.
///
/// A fault or a checker's finding exits with 1, and leaves the `out` and `inout` files as they were.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanewise run ./app -- its arguments
  lanewise run saxpy.elf --kernel saxpy --grid 4 --block 256 \\
      --arg i32:1000 --arg f32:2.5 --arg in:x.bin --arg inout:y.bin")]
pub(crate) struct Run {
    /// A code object from `lanewise cc`, or a host program
    file: PathBuf,
    /// Write the kernel's time and instruction counts as JSON
    #[arg(long, value_name = "FILE", requires = "kernel", conflicts_with = "Debugger")]
    stats: Option<PathBuf>,
    /// Give up, with exit status 1, after this many warp instructions
    #[arg(long, value_name = "N", requires = "kernel", conflicts_with = "Debugger")]
    max_steps: Option<u64>,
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
    /// It has been reported.
    Failed,
    Interrupted,
}

impl Run {
    pub(super) fn run(self) -> miette::Result<Outcome> {
        let config = self.device.config();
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
        let interrupted = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(SIGINT, interrupted.clone()).into_diagnostic()?;

        let (ending, findings) = self.drive(&mut device, &interrupted);
        let stats = match ending {
            Ending::Finished(stats) => stats,
            Ending::Failed => return Ok(Outcome::AtFault),
            Ending::Interrupted => {
                eprintln!("interrupted: {}; no file was written", whereabouts(&device));
                signal_hook::low_level::emulate_default_handler(SIGINT).into_diagnostic()?;
                return Ok(Outcome::AtFault);
            }
        };
        stats_file.map(|file| file.write(&stats_json(&stats))).transpose()?;
        if findings > 0 {
            return Ok(Outcome::AtFault);
        }
        outputs.write(&device)?;
        Ok(Outcome::Success)
    }

    /// Runs the queued kernel to its end, and counts the checkers' findings.
    fn drive(&self, device: &mut Device, interrupted: &AtomicBool) -> (Ending, usize) {
        let mut bar = None;
        let (mut findings, mut allowance) = (0, self.max_steps.unwrap_or(u64::MAX));
        let ending = loop {
            let status = device.run(SLICE.min(allowance));
            let output = device.take_output();
            if !output.is_empty() {
                // A reader that has gone away is no reason to stop the kernel.
                above(&bar, || {
                    drop(io::stdout().write_all(&output).and_then(|()| io::stdout().flush()))
                });
            }
            match status {
                Status::Finished(stats) => break Ending::Finished(stats),
                Status::Stopped(stop) => match stop.reason {
                    StopReason::Finding(report) => {
                        above(&bar, || eprintln!("error: {report}"));
                        findings += 1;
                    }
                    StopReason::Fault(report) => {
                        above(&bar, || eprintln!("error: {report}"));
                        break Ending::Failed;
                    }
                    _ => {}
                },
                Status::Busy | Status::Idle => {}
            }
            let progress = device.progress().expect("the kernel has not finished");
            allowance =
                self.max_steps.unwrap_or(u64::MAX).saturating_sub(progress.warp_instructions);
            if interrupted.load(Ordering::Relaxed) {
                break Ending::Interrupted;
            }
            if allowance == 0 {
                above(&bar, || {
                    eprintln!("error: the step budget is spent: {}", whereabouts(device))
                });
                break Ending::Failed;
            }
            if progress.elapsed > QUICK {
                show_progress(bar.get_or_insert_with(|| progress_bar(&progress)), &progress);
            }
        };
        bar.inspect(ProgressBar::finish_and_clear);
        (ending, findings)
    }
}

fn above(bar: &Option<ProgressBar>, print: impl FnOnce()) {
    match bar {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

/// It draws only on a terminal.
fn progress_bar(progress: &KernelStats) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{prefix} {wide_bar} {human_pos}/{human_len} blocks, {msg}");
    ProgressBar::new(progress.kernel.grid.count())
        .with_style(style.expect("the template is valid"))
        .with_prefix(progress.kernel.name.clone())
}

fn show_progress(bar: &ProgressBar, progress: &KernelStats) {
    bar.set_position(progress.blocks);
    bar.set_message(format!(
        "{} million warp instructions",
        progress.warp_instructions / 1_000_000
    ));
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
