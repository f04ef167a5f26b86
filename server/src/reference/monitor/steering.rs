//! Commands that change where the debugger looks, and what stops the device.

use lanewise_simulator::{Filter, FlatAddress, LaneId, LaneState, Motion};

use super::coordinates::{block_and_thread, point, ranges};
use super::{number, require, usage};
use crate::process::{Error, Progress, Result, StopReason};
use crate::reference::folding::coordinates;
use crate::reference::gpu::{Gpu, lane_name};

/// A command cannot be interrupted, so it goes back no further than this.
const MAX_BACK: u32 = 1000;

pub(super) fn focus(gpu: &mut Gpu, selected: Option<LaneId>, arguments: &[&str]) -> Result<String> {
    let (selected, kernel) = (require(selected)?, gpu.kernel()?.clone());
    let (block, thread) = block_and_thread(arguments).ok_or_else(|| usage("focus"))?;
    let block = block.map_or(Ok(selected.block), |text| point("block", text, kernel.grid))?;
    let mut resident: Vec<_> = gpu.device.blocks().iter().map(|block| block.index).collect();
    if !resident.contains(&block) {
        resident.sort_unstable();
        let (block, resident) =
            (coordinates(kernel.grid, [block]), coordinates(kernel.grid, resident));
        return Err(Error::other(format!(
            "block {block} is not resident, only {resident}: reach it with `break in block`"
        )));
    }
    let live = gpu.live_lanes(block);
    let lane = match thread {
        Some(text) => LaneId { block, thread: point("thread", text, kernel.block)? as u32 },
        None if block == selected.block => selected,
        None => live.first().copied().unwrap_or(LaneId { block, thread: 0 }),
    };
    if lane != selected && !live.contains(&lane) {
        return Err(Error::other(format!("{} has exited", lane_name(&kernel, lane))));
    }
    if !gpu.shows(block) {
        gpu.let_reported_hit_pass();
        gpu.halt.lanes = vec![lane.into()];
        gpu.halt.reason = StopReason::Interrupted;
    }
    if gpu.focus_block() != Some(block) {
        gpu.halt.focus = Some(lane);
    }
    Ok(format!(
        "The focus is on {}, thread id {}.\n",
        lane_name(&kernel, lane),
        gpu.numbering.id(&kernel, lane).0
    ))
}

pub(super) fn set_break(gpu: &mut Gpu, _: Option<LaneId>, arguments: &[&str]) -> Result<String> {
    let output = match arguments {
        ["launch", name @ ..] => {
            let name = gpu.control.launch_break.insert(name.join(" "));
            format!(
                "The device will stop when {} starts.\n",
                if name.is_empty() { "a kernel" } else { name }
            )
        }
        ["in", place @ ..] if !place.is_empty() => {
            let (block, thread) = block_and_thread(place).ok_or_else(|| usage("break"))?;
            let kernel = gpu.device.current_kernel();
            let block = ranges("block", block, kernel.map(|kernel| kernel.grid))?;
            gpu.filter = Some(Filter {
                block,
                thread: ranges("thread", thread, kernel.map(|kernel| kernel.block))?,
            });
            format!("Breakpoints will stop only {}.\n", place.join(" "))
        }
        ["clear"] => {
            (gpu.filter, gpu.control.launch_break) = (None, None);
            "Breakpoints will stop every lane, and launches none.\n".into()
        }
        _ => return Err(usage("break")),
    };
    gpu.device.stop_on_launch(gpu.control.launch_break.is_some());
    Ok(output)
}

pub(super) fn check(gpu: &mut Gpu, _: Option<LaneId>, arguments: &[&str]) -> Result<String> {
    let mut config = gpu.device.config();
    match arguments {
        ["races"] => config.check_races = true,
        ["uninit"] => config.check_uninit = true,
        ["off"] => (config.check_races, config.check_uninit) = (false, false),
        _ => return Err(usage("check")),
    }
    gpu.device.set_config(config);
    let state = |on| if on { "on" } else { "off" };
    Ok(format!(
        "From the next launch, race checks are {} and uninit checks are {}.\n",
        state(config.check_races),
        state(config.check_uninit)
    ))
}

pub(super) fn hold(gpu: &mut Gpu, selected: Option<LaneId>, arguments: &[&str]) -> Result<String> {
    gpu.halt.focus = selected;
    gpu.control.hold = Some(if arguments.is_empty() { "held".into() } else { arguments.join(" ") });
    Ok("The next resume will stop at once.\n".into())
}

/// LLDB has no backward step of its own.
pub(super) fn back(gpu: &mut Gpu, selected: Option<LaneId>, arguments: &[&str]) -> Result<String> {
    let lane = require(selected)?;
    let count = match arguments {
        [] => 1,
        ["line"] => return back_a_line(gpu, lane).map(arrival),
        [count] => number(count)?,
        _ => return Err(usage("back")),
    };
    if count > MAX_BACK {
        return Err(Error::other(format!(
            "the count must be at most {MAX_BACK}: set a breakpoint and run backwards instead"
        )));
    }
    for _ in 0..count {
        if !step_back(gpu, lane)? {
            return Ok(arrival(false));
        }
    }
    Ok(arrival(true))
}

fn arrival(in_history: bool) -> String {
    if in_history { "stepped back\n" } else { "reached the start of the kernel\n" }.into()
}

/// Says whether there was an instruction to undo.
fn step_back(gpu: &mut Gpu, lane: LaneId) -> Result<bool> {
    gpu.control.hold = None;
    gpu.start_backwards(Motion::StepBack(lane))?;
    while gpu.run_slice()? == Progress::Busy {}
    Ok(gpu.halt.reason != StopReason::HistoryStart)
}

/// Stops where the lane last began another line, so that none of that line's effects show.
fn back_a_line(gpu: &mut Gpu, lane: LaneId) -> Result<bool> {
    let line = |gpu: &Gpu, bytes_before: u32| {
        let info = gpu.device.lane(lane).ok().filter(|info| info.state != LaneState::Exited)?;
        let pc = FlatAddress(info.pc.0.wrapping_sub(bytes_before));
        gpu.device.locate(pc).line.filter(|&line| line != 0)
    };
    let start = line(gpu, 0);
    for _ in 0..MAX_BACK {
        if !step_back(gpu, lane)? {
            return Ok(false);
        }
        if ![None, start, line(gpu, 4)].contains(&line(gpu, 0)) {
            break;
        }
    }
    Ok(true)
}
