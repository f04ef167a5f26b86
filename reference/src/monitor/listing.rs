//! Commands that only look: kernels, blocks, warps, lanes and barriers.

use lanewise_plugin::process::{Error, Result, ThreadId};
use lanewise_simulator::{FlatAddress, KernelInfo, LaneId, LaneState};

use super::call::{Call, number};
use crate::folding::{coordinates, grouped, numbers, table};
use crate::lines;
use crate::view::View;

/// What makes lanes alike: their state, and their pc unless they have exited.
type Standing = (LaneState, Option<FlatAddress>);

/// The lanes of a block, or of one of its warps, grouped by where they stand.
fn standings(view: &View, block: u64, warp: Option<u32>) -> Result<Vec<(Standing, Vec<LaneId>)>> {
    let all = (0..view.kernel()?.block.count() as u32).map(|thread| LaneId { block, thread });
    let standing = |lane| {
        let info = view.device.lane(lane)?;
        Ok(((info.state, (info.state != LaneState::Exited).then_some(info.pc)), lane))
    };
    let lanes = all.filter(|lane| warp.is_none_or(|warp| lane.warp() == warp));
    Ok(grouped(lanes.map(standing).collect::<Result<Vec<_>>>()?))
}

fn state_name(state: LaneState) -> &'static str {
    match state {
        LaneState::Active => "active",
        LaneState::Diverged => "diverged",
        LaneState::AtBarrier => "at a barrier",
        LaneState::AtWarpSync => "at a warp sync",
        LaneState::Exited => "exited",
    }
}

fn place(view: &View, pc: Option<FlatAddress>) -> String {
    pc.map(|pc| lines::next_statement(&view.device, pc).to_string()).unwrap_or_default()
}

fn threads(kernel: &KernelInfo, lanes: &[LaneId]) -> String {
    coordinates(kernel.block, lanes.iter().map(|lane| lane.thread.into()))
}

fn mark(is_selected: bool) -> String {
    if is_selected { "*" } else { "" }.into()
}

fn lane_table(view: &View, selected: LaneId, warp: Option<u32>) -> Result<String> {
    let kernel = view.kernel()?;
    let row = |((state, pc), lanes): (Standing, Vec<LaneId>)| {
        [
            mark(lanes.contains(&selected)),
            threads(kernel, &lanes),
            state_name(state).into(),
            place(view, pc),
        ]
    };
    Ok(table(
        ["", "threads", "state", "where"],
        standings(view, selected.block, warp)?.into_iter().map(row),
    ))
}

pub(super) fn kernels(view: &mut View, _: &Call) -> Result<String> {
    if view.device.is_idle() {
        return Ok("No kernel is running or queued.\n".into());
    }
    let running = view.device.current_kernel().map(|kernel| (kernel, "stopped"));
    let all =
        running.into_iter().chain(view.device.queued_kernels().map(|kernel| (kernel, "queued")));
    let row = |(it, state): (&KernelInfo, &str)| {
        [it.name.clone(), it.grid.to_string(), it.block.to_string(), state.into()]
    };
    Ok(table(["kernel", "grid", "block", "state"], all.map(row)))
}

pub(super) fn blocks(view: &mut View, call: &Call) -> Result<String> {
    let (selected, grid) = (call.lane()?, view.kernel()?.grid);
    let summary = |block: u64| {
        let states = standings(view, block, None)?
            .into_iter()
            .map(|((state, _), lanes)| (state, lanes.len()));
        let count = |(state, sizes): (_, Vec<usize>)| {
            format!("{} {}", sizes.iter().sum::<usize>(), state_name(state))
        };
        Ok((grouped(states).into_iter().map(count).collect::<Vec<_>>().join(", "), block))
    };
    let mut resident: Vec<_> = view.device.blocks().iter().map(|block| block.index).collect();
    resident.sort_unstable();
    let groups = grouped(resident.iter().copied().map(summary).collect::<Result<Vec<_>>>()?);
    let row = |(lanes, blocks): (String, Vec<u64>)| {
        [mark(blocks.contains(&selected.block)), coordinates(grid, blocks), lanes]
    };
    let others = view.device.other_blocks();
    let count = resident.len() + others.len();
    let elsewhere =
        (!others.is_empty()).then(|| ("on other host threads: `focus` shows them".into(), others));
    let rows = table(["", "blocks", "lanes"], groups.into_iter().chain(elsewhere).map(row));
    Ok(format!("{count} of {} blocks are resident.\n{rows}", grid.count()))
}

pub(super) fn warps(view: &mut View, call: &Call) -> Result<String> {
    let selected = call.lane()?;
    let summary = |warp: lanewise_simulator::WarpInfo| {
        let mut standings = standings(view, selected.block, Some(warp.index))?;
        standings.sort_by_key(|((state, pc), _)| (*state != LaneState::Active, pc.is_none()));
        Ok(((warp.active, standings.first().map(|(standing, _)| *standing)), u64::from(warp.index)))
    };
    let groups = grouped(
        view.device.warps(selected.block)?.into_iter().map(summary).collect::<Result<Vec<_>>>()?,
    );
    let rows = groups.into_iter().map(|((active, standing), warps)| {
        let (state, pc) = standing.unwrap_or((LaneState::Exited, None));
        let mark = mark(warps.contains(&selected.warp().into()));
        [
            mark,
            numbers(warps),
            format!("{:#010x}", active.0),
            state_name(state).into(),
            place(view, pc),
        ]
    });
    Ok(table(["", "warps", "active mask", "state", "where"], rows))
}

pub(super) fn lanes(view: &mut View, call: &Call) -> Result<String> {
    let selected = call.lane()?;
    Ok(format!(
        "Block {}:\n{}",
        coordinates(view.kernel()?.grid, [selected.block]),
        lane_table(view, selected, None)?
    ))
}

pub(super) fn warp(view: &mut View, call: &Call) -> Result<String> {
    let selected = call.lane()?;
    let index = match call.arguments {
        [] => selected.warp(),
        [index] => number(index)?,
        _ => return Err(call.usage()),
    };
    let warps = view.device.warps(selected.block)?;
    let Some(warp) = warps.iter().find(|warp| warp.index == index) else {
        return Err(Error::other(format!(
            "there is no warp {index}: the block has warps 0-{}",
            warps.len() - 1
        )));
    };
    let block = coordinates(view.kernel()?.grid, [selected.block]);
    Ok(format!(
        "Warp {index} of block {block}, active mask {:#010x}:\n{}",
        warp.active.0,
        lane_table(view, selected, Some(index))?
    ))
}

pub(super) fn barriers(view: &mut View, _: &Call) -> Result<String> {
    let kernel = view.kernel()?;
    let waits = |state| matches!(state, LaneState::AtBarrier | LaneState::AtWarpSync);
    let mut rows = Vec::new();
    for block in view.device.blocks() {
        let standings = standings(view, block.index, None)?;
        if standings.iter().any(|((state, _), _)| waits(*state)) {
            rows.extend(standings.into_iter().filter(|((_, pc), _)| pc.is_some()).map(
                |((state, pc), lanes)| {
                    let state = if waits(state) {
                        format!("wait {}", state_name(state))
                    } else {
                        "have not arrived".into()
                    };
                    [
                        coordinates(kernel.grid, [block.index]),
                        threads(kernel, &lanes),
                        state,
                        place(view, pc),
                    ]
                },
            ));
        }
    }
    Ok(if rows.is_empty() {
        "No lane waits at a barrier.\n".into()
    } else {
        table(["block", "threads", "", "where"], rows)
    })
}

pub(super) fn name(view: &mut View, call: &Call) -> Result<String> {
    let lane = |word: &&str| view.lane(ThreadId(word.parse().map_err(|_| call.usage())?));
    let mut lanes: Vec<_> =
        call.arguments.iter().map(lane).filter_map(Result::transpose).collect::<Result<_>>()?;
    if lanes.is_empty() {
        return Ok("no kernel is running\n".into());
    }
    lanes.sort_by_key(|lane| (lane.block, lane.thread));
    let kernel = view.kernel()?;
    let describe = |lanes: &[LaneId]| {
        let plural = if lanes.len() == 1 { "" } else { "s" };
        format!(
            "block {}, thread{plural} {}",
            coordinates(kernel.grid, [lanes[0].block]),
            threads(kernel, lanes)
        )
    };
    let blocks: Vec<_> = lanes.chunk_by(|a, b| a.block == b.block).map(describe).collect();
    Ok(format!("{}, {}\n", kernel.name, blocks.join("; ")))
}

pub(super) fn mates(view: &mut View, call: &Call) -> Result<String> {
    let (selected, kernel) = (call.lane()?, view.kernel()?.clone());
    let mates = view.live_mates(selected).into_iter();
    let row = |lane| {
        let (id, state) = (view.thread_id(&kernel, lane).0, view.device.lane(lane)?.state);
        Ok(format!("{} {id} {}\n", threads(&kernel, &[lane]), state_name(state)))
    };
    mates.map(row).collect()
}

pub(super) fn report(view: &mut View, _: &Call) -> Result<String> {
    Ok(view.stop.report.map(|kind| format!("{kind}\n")).unwrap_or_default())
}
