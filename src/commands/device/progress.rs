//! How much kernels have done.

use lanewise_simulator::{Device, KernelStats};
use serde_json::{Value, json};

/// How far an unfinished kernel has got, and where some of its lanes are.
pub(super) fn whereabouts(device: &Device) -> String {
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

/// The sums over some launches.
#[derive(Clone, Copy, Default)]
struct Totals {
    launches: u64,
    seconds: f64,
    lane_instructions: u64,
    warp_instructions: u64,
    blocks: u64,
}

impl Totals {
    fn add(&mut self, stats: &KernelStats) {
        self.launches += 1;
        self.seconds += stats.elapsed.as_secs_f64();
        self.lane_instructions += stats.lane_instructions;
        self.warp_instructions += stats.warp_instructions;
        self.blocks += stats.blocks;
    }

    /// Adds its numbers to a JSON object.
    fn describe(self, mut object: Value) -> Value {
        object["kernel_seconds"] = self.seconds.into();
        object["lane_instructions"] = self.lane_instructions.into();
        object["warp_instructions"] = self.warp_instructions.into();
        object["blocks"] = self.blocks.into();
        object
    }
}

/// `--stats` for one kernel by itself.
pub(super) fn kernel_json(stats: &KernelStats) -> String {
    let mut totals = Totals::default();
    totals.add(stats);
    format!("{:#}\n", totals.describe(json!({"version": 1, "kernel": stats.kernel.name})))
}

/// What a program's kernels have done, in the order of their first launches.
#[derive(Default)]
pub(super) struct ProgramStats {
    all: Totals,
    kernels: Vec<(String, Totals)>,
}

impl ProgramStats {
    pub(super) fn add(&mut self, stats: &KernelStats) {
        self.all.add(stats);
        let known = self.kernels.iter().position(|(name, _)| *name == stats.kernel.name);
        let index = known.unwrap_or_else(|| {
            self.kernels.push((stats.kernel.name.clone(), Totals::default()));
            self.kernels.len() - 1
        });
        self.kernels[index].1.add(stats);
    }

    pub(super) fn warp_instructions(&self) -> u64 {
        self.all.warp_instructions
    }

    pub(super) fn to_json(&self) -> String {
        let kernel = |(name, it): &(String, Totals)| {
            it.describe(json!({"kernel": name, "launches": it.launches}))
        };
        let mut all = self.all.describe(json!({"version": 1, "launches": self.all.launches}));
        all["kernels"] = self.kernels.iter().map(kernel).collect();
        format!("{all:#}\n")
    }
}
