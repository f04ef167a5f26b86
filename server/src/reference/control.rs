//! Run control: a debugger's plan for threads becomes motions of warps, and the device's stops become stop reasons.
//!
//! A lane cannot move without its warp. Stepping many lanes of a warp is therefore one instruction,
//! and lanes that moved only because a neighbour was resumed get no stop reason.

use std::collections::{BTreeMap, VecDeque};

use lanewise_simulator::{
    Config, FlatAddress, LaneId, LaneMask, Lanes, Motion, SLICE, Status, Stop, StopReason as Cause,
    Watch,
};
use nix::sys::signal::Signal;

use super::gpu::Gpu;
use super::halt::{Halt, explained, reported};
use super::step_off::StepOff;
use super::workload::Turn;
use crate::process::{Access, Exit, Progress, Result, Resume, StopReason};

/// The state of a resume.
#[derive(Debug, Default)]
pub(super) struct Control {
    /// Whether all that can run does, in which case the host's calls are served too.
    everything_runs: bool,
    /// The warps that have yet to take their step, and those that have.
    to_step: VecDeque<Lanes>,
    stepped: Vec<Lanes>,
    pub(super) step_off: Option<StepOff>,
    /// A stop to report before anything runs.
    ready: Option<Halt>,
    /// What the next resume reports instead of running.
    pub(super) hold: Option<String>,
    /// `Some` to stop when a kernel of that name starts, or any kernel if the name is empty.
    pub(super) launch_break: Option<String>,
    /// A fault that the debugger has seen. Unless it changes something, the next resume abandons the kernel.
    fault: Option<String>,
    detached: bool,
    /// Whether something went wrong that no debugger saw.
    troubled: bool,
    exit: Option<Exit>,
}

impl Control {
    pub(super) fn forget_fault(&mut self) {
        self.fault = None;
    }
}

impl Gpu {
    pub(super) fn start(&mut self, plan: &Resume) -> Result<()> {
        let steps = |step| {
            plan.threads.iter().filter(move |(_, motion)| motion.step == step).map(|&(id, _)| id)
        };
        let lanes = |step| {
            steps(step).filter_map(|id| self.lane(id).transpose()).collect::<Result<Vec<_>>>()
        };
        let (mut stepping, continuing) = (lanes(true)?, by_warp(&lanes(false)?));
        let others_step = plan.others.is_some_and(|motion| motion.step);
        if others_step && stepping.is_empty() {
            stepping.extend(self.halt.focus);
        }
        let is_step = others_step || steps(true).next().is_some();
        let step_off = self.control.step_off.take();
        if self.report_hold() {
            return Ok(());
        }
        let mut to_step = VecDeque::from(by_warp(&stepping));
        if let (&mut [lanes], None, []) = (to_step.make_contiguous(), plan.others, &continuing[..])
            && let Some((rest, is_taken)) = step_off.and_then(|it| it.after(lanes))
        {
            self.control.step_off = Some(rest);
            if is_taken {
                self.control.ready = Some(Halt::of(vec![lanes], StopReason::Step));
                return Ok(());
            }
        }
        if self.abandon_faulted_kernel()
            && (is_step || plan.others.is_none() && continuing.len() == 1)
        {
            self.control.ready =
                Some(Halt::idle(explained("the kernel was abandoned after its fault")));
            return Ok(());
        }
        let motion = match (to_step.pop_front(), &continuing[..]) {
            (Some(warp), _) => Motion::Step(warp),
            (None, _) if is_step => {
                self.stop_at_once(StopReason::Step);
                return Ok(());
            }
            (None, &[warp]) if plan.others.is_none() && !self.is_all_that_shows(warp) => {
                Motion::Only(warp)
            }
            (None, _) => Motion::Continue,
        };
        self.set_motion(motion)?;
        self.control.to_step = to_step;
        Ok(())
    }

    /// Debuggers name every thread to mean "continue" when there are few. One lane alone is ambiguous, and means the same.
    fn is_all_that_shows(&self, warp: Lanes) -> bool {
        self.live_lanes(warp.block).into_iter().eq(warp.iter())
    }

    pub(super) fn start_backwards(&mut self, motion: Motion) -> Result<()> {
        self.control.step_off = None;
        if self.report_hold() {
            return Ok(());
        }
        if self.halt.focus.is_none() {
            self.stop_at_once(StopReason::HistoryStart);
            return Ok(());
        }
        self.control.forget_fault();
        self.set_motion(motion)
    }

    fn set_motion(&mut self, motion: Motion) -> Result<()> {
        // A debugger steps a lane by breakpoints of its own, which the user's filter must not hide.
        let filter = self
            .filter
            .as_ref()
            .filter(|_| matches!(motion, Motion::Continue | Motion::ContinueBack));
        for &address in &self.breakpoints {
            // One whose module has gone is refused, and matters no more.
            _ = self.device.insert_breakpoint(FlatAddress(address), filter.cloned());
        }
        self.control.everything_runs = matches!(motion, Motion::Continue);
        self.control.to_step.clear();
        self.control.stepped.clear();
        self.control.ready = None;
        Ok(self.device.resume(motion)?)
    }

    fn report_hold(&mut self) -> bool {
        let Some(description) = self.control.hold.take() else { return false };
        self.let_reported_hit_pass();
        self.control.ready = Some(Halt::of(
            self.halt.focus.map(Lanes::from).into_iter().collect(),
            explained(description),
        ));
        true
    }

    /// For when the debugger is about to forget a hit, and so will not step off it.
    pub(super) fn let_reported_hit_pass(&mut self) {
        if let (StopReason::Breakpoint, Some(&lanes)) = (&self.halt.reason, self.halt.lanes.first())
        {
            self.device.pass_breakpoint(lanes);
        }
    }

    /// Makes the next slice stop wherever the device stands.
    pub(super) fn stop_at_once(&mut self, reason: StopReason) {
        if self.control.ready.is_none() {
            self.control.ready = Some(self.here(reason));
        }
    }

    fn here(&self, reason: StopReason) -> Halt {
        let lane = self.device.next_lanes().and_then(|lanes| lanes.iter().next());
        Halt::of(lane.map(Lanes::from).into_iter().collect(), reason)
    }

    fn abandon_faulted_kernel(&mut self) -> bool {
        let Some(sentence) = self.control.fault.take() else { return false };
        while !self.device.is_idle() {
            self.device.abandon_kernel();
        }
        self.workload.kernel_faulted(sentence);
        true
    }

    pub(super) fn run_free(&mut self) -> Result<()> {
        self.device.clear_debug_points();
        self.device.set_config(Config { debug: false, ..self.device.config() });
        self.breakpoints.clear();
        self.abandon_faulted_kernel();
        self.control = Control { detached: true, exit: self.control.exit, ..Control::default() };
        self.set_motion(Motion::Continue)
    }

    pub(super) fn end(&mut self) {
        self.control.exit = Some(Exit::Signal(Signal::SIGKILL as u8));
        self.workload.hang_up();
    }

    pub(super) fn run_slice(&mut self) -> Result<Progress> {
        if let Some(exit) = self.control.exit {
            return Ok(Progress::Exited(exit));
        }
        if let Some(halt) = self.control.ready.take() {
            self.halt = halt;
            return Ok(Progress::Stopped);
        }
        if self.control.everything_runs {
            match self.workload.take_turn(&mut self.device)? {
                Turn::Quiet if self.device.is_idle() => return Ok(Progress::Waiting),
                Turn::Quiet => {}
                Turn::ModulesChanged if !self.control.detached => {
                    self.stop_at_once(StopReason::Libraries)
                }
                Turn::ModulesChanged | Turn::Served => {}
                Turn::Over => self.control.exit = Some(Exit::Status(self.control.troubled.into())),
                Turn::Failed => self.control.exit = Some(Exit::Status(1)),
            }
        }
        if self.control.ready.is_none() && self.control.exit.is_none() {
            self.control.ready = match self.device.run(SLICE) {
                Status::Stopped(stop) if self.control.detached => self.carry_on_after(&stop),
                Status::Stopped(stop) => self.halt_for(stop)?,
                Status::Idle | Status::Finished(_) if !self.control.everything_runs => {
                    Some(Halt::idle(explained("the kernel has finished")))
                }
                _ => None,
            };
        }
        if self.control.ready.is_some() { self.run_slice() } else { Ok(Progress::Busy) }
    }

    fn carry_on_after(&mut self, stop: &Stop) -> Option<Halt> {
        match &stop.reason {
            Cause::Fault(report) => self.control.fault = Some(report.to_string()),
            Cause::Finding(report) => eprintln!("lanewise: {report}"),
            _ => return None,
        }
        self.control.troubled = true;
        self.abandon_faulted_kernel();
        None
    }

    /// What the debugger hears of a stop, if anything.
    fn halt_for(&mut self, Stop { lanes, reason, .. }: Stop) -> Result<Option<Halt>> {
        let first = lanes.iter().next().map(Lanes::from).into_iter().collect();
        let reason = match reason {
            // Every lane that hit must say so, or the debugger never evaluates a condition on it.
            Cause::Breakpoint => {
                let address = self.device.lane(lanes.first())?.pc.0;
                self.control.step_off = Some(StepOff::new(address, lanes));
                return Ok(Some(Halt::of(vec![lanes], StopReason::Breakpoint)));
            }
            Cause::Step => return self.finish_step(lanes),
            Cause::Launch => {
                let kernel = self.kernel()?;
                if self
                    .control
                    .launch_break
                    .as_ref()
                    .is_none_or(|name| !name.is_empty() && *name != kernel.name)
                {
                    return Ok(None);
                }
                explained(format!(
                    "launch of {}, grid {}, block {}",
                    kernel.name, kernel.grid, kernel.block
                ))
            }
            Cause::Watchpoint { watchpoint, address } => {
                let access = match watchpoint.access {
                    Watch::Read => Access::Read,
                    Watch::Write => Access::Write,
                    Watch::Any => Access::Any,
                };
                StopReason::Watchpoint { address: address.0.into(), access }
            }
            Cause::Fault(report) => {
                self.control.fault = Some(report.to_string());
                reported(&report)
            }
            Cause::Finding(report) => reported(&report),
            Cause::HistoryStart => StopReason::HistoryStart,
            _ => explained("the lane has exited"),
        };
        Ok(Some(Halt::of(first, reason)))
    }

    fn finish_step(&mut self, lanes: Lanes) -> Result<Option<Halt>> {
        self.control.stepped.push(lanes);
        match self.control.to_step.pop_front() {
            Some(warp) => Ok(self.device.resume(Motion::Step(warp)).map(|()| None)?),
            None => Ok(Some(Halt::of(std::mem::take(&mut self.control.stepped), StopReason::Step))),
        }
    }
}

fn by_warp(lanes: &[LaneId]) -> Vec<Lanes> {
    let mut masks = BTreeMap::<_, u32>::new();
    for lane in lanes {
        *masks.entry((lane.block, lane.warp())).or_default() |= 1 << lane.lane();
    }
    masks
        .into_iter()
        .map(|((block, warp), mask)| Lanes { block, warp, mask: LaneMask(mask) })
        .collect()
}
