//! Running the current kernel, a slice at a time.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::Device;
use super::execution::{Execution, Grid, KernelStats, module_of};
use crate::debug::{Change, Debugger, Session};
use crate::kernel::Kernel;
use crate::limits::THREADS;
use crate::observer::{Observer, Unobserved};
use crate::schedule::{Core, STRETCH, Stall};
use crate::state::{Backlog, Machine};
use crate::{Stop, StopReason, Timeline};

/// A budget for [`Device::run`] that takes a few milliseconds.
pub const SLICE: u64 = 1 << 18;

/// Blocks that a debugger finds resident from the start.
const DEBUGGED_BLOCKS: usize = 4;

/// Where a slice has left the device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// It has nothing to do.
    Idle,
    /// Its budget is spent.
    Busy,
    /// A kernel has finished. More may be queued.
    Finished(KernelStats),
    /// It needs attention.
    Stopped(Stop),
}

impl Device {
    /// Runs about `budget` warp instructions on each host thread, stopping early at anything worth reporting.
    ///
    /// How a run is cut into slices never changes what it does. To interrupt, just stop calling this.
    pub fn run(&mut self, budget: u64) -> Status {
        let started = Instant::now();
        if self.running.is_none() {
            let Some(kernel) = self.queue.pop_front() else { return Status::Idle };
            self.start(kernel);
            if let Some(lanes) =
                self.next_lanes().filter(|_| self.config.debug && self.points.on_launch)
            {
                return Status::Stopped(Stop { lanes, reason: StopReason::Launch });
            }
        }
        let result = match self.session() {
            Some(mut session) => session.run(budget),
            None => self.run_freely(budget).map(|()| None),
        };
        let result = self.share_turns(result, budget);
        let execution = self.running.as_mut().expect("a kernel has started");
        execution.elapsed += started.elapsed();
        let stop = match result {
            Ok(stop) => stop,
            Err(Stall::Drained) => {
                let stats = execution.stats();
                self.abandon_kernel();
                return Status::Finished(stats);
            }
            Err(Stall::Fault(fault)) => {
                let report = execution.reporter(&self.modules, &self.memory).fault(&fault);
                Some(Stop { lanes: fault.lanes, reason: StopReason::Fault(report) })
            }
            Err(Stall::Observer) => self.checkers.take_finding().and_then(|finding| {
                let report = execution.reporter(&self.modules, &self.memory).finding(&finding)?;
                let is_new = execution.note_finding(&report);
                is_new.then(|| Stop { lanes: finding.lanes(), reason: StopReason::Finding(report) })
            }),
        };
        let Some(stop) = stop else { return Status::Busy };
        if stop.reason != StopReason::Condition {
            execution.debugger.iter_mut().for_each(|debugger| debugger.stopped(stop.lanes));
        }
        Status::Stopped(stop)
    }

    /// What the current kernel has done so far.
    pub fn progress(&self) -> Option<KernelStats> {
        self.running.as_ref().map(Execution::stats)
    }

    fn start(&mut self, kernel: Kernel) {
        let config = self.config;
        self.checkers.start_kernel(&kernel, module_of(&kernel, &self.modules));
        self.timeline = self.timeline.take().map(|earlier| Timeline::of(earlier.block));
        let is_ordered = config.debug || self.checkers.are_watching() || self.timeline.is_some();
        let threads = if is_ordered { 1 } else { self.start_threads(kernel.info.grid.count()) };
        let backlog = Backlog::new(kernel.info.grid.count(), threads);
        let grid = Grid { kernel, backlog, portable: config.portable };
        let machine = grid.machine(&self.modules, &self.memory);
        let blocks = if config.debug { DEBUGGED_BLOCKS } else { 1 };
        let cores: Vec<_> =
            (0..threads).map(|_| Core::new(blocks, machine, &mut self.checkers)).collect();
        let debugger = config.debug.then(|| Debugger::new(&cores[0], machine));
        self.running = Some(Execution::new(grid, cores, debugger));
    }

    /// Returns how many threads the grid can use, counting the caller's. If the host refuses to start any, that is one.
    fn start_threads(&mut self, blocks: u64) -> usize {
        let wanted = self.config.threads.clamp(1, THREADS);
        let useful = blocks.min(wanted as u64) as usize;
        if useful > 1
            && self.pool.as_ref().is_none_or(|pool| pool.current_num_threads() != wanted - 1)
        {
            self.pool = rayon::ThreadPoolBuilder::new().num_threads(wanted - 1).build().ok();
        }
        if self.pool.is_some() { useful } else { 1 }
    }

    /// Runs with no debugger.
    fn run_freely(&mut self, budget: u64) -> Result<(), Stall> {
        let Execution { grid, cores, .. } = self.running.as_mut().expect("a kernel has started");
        let machine = grid.machine(&self.modules, &self.memory);
        let is_over = &AtomicBool::new(false);
        let mut results = Vec::from_iter(cores.iter().map(|_| Ok(())));
        let mut jobs = cores.iter_mut().zip(&mut results);
        let (own, own_result) = jobs.next().expect("there is a core");
        let (checkers, timeline) = (&mut self.checkers, self.timeline.as_mut());
        let run_own = || *own_result = run_core(own, budget, machine, checkers, timeline, is_over);
        match &self.pool {
            Some(pool) => pool.in_place_scope(|scope| {
                for (core, result) in jobs {
                    scope.spawn(move |_| {
                        *result = run_core(core, budget, machine, &mut Unobserved, None, is_over)
                    });
                }
                run_own();
            }),
            None => run_own(),
        }
        let mut printed: Vec<_> = cores.iter_mut().flat_map(|core| core.output.drain(..)).collect();
        if cores.len() > 1 {
            printed.sort_by_key(|printed| printed.block);
        }
        self.output.extend(printed.into_iter().flat_map(|printed| printed.text));

        let urgency = |(_, result): &(usize, Result<(), Stall>)| match result {
            Err(Stall::Fault(fault)) => (0, fault.lanes.block),
            Err(Stall::Observer) | Ok(()) => (1, 0),
            Err(Stall::Drained) => (2, 0),
        };
        let (index, result) =
            results.into_iter().enumerate().min_by_key(urgency).expect("there is a core");
        cores.swap(0, index);
        result
    }

    /// The current kernel, if it is being debugged.
    pub(super) fn session(&mut self) -> Option<Session<'_>> {
        let Execution { grid, cores, debugger, .. } = self.running.as_mut()?;
        let machine = grid.machine(&self.modules, &self.memory);
        let (points, checkers, output) = (&self.points, &mut self.checkers, &mut self.output);
        Some(Session::new(&mut cores[0], machine, debugger.as_mut()?, points, checkers, output))
    }

    /// Applies a debugger's change to the current kernel.
    pub(super) fn change(&mut self, change: Change) {
        if let Some(mut session) = self.session() {
            session.change(change);
        } else if let Some(Execution { grid, cores, .. }) = &mut self.running {
            let machine = grid.machine(&self.modules, &self.memory);
            change.apply(&mut cores[0], machine, &mut self.checkers);
        }
    }

    pub(super) fn restart_history(&mut self) {
        self.session().iter_mut().for_each(Session::restart_history);
    }
}

/// The first core to spend its budget ends the slice for all, so that none waits long for another.
fn run_core(
    core: &mut Core,
    budget: u64,
    machine: Machine,
    observer: &mut dyn Observer,
    mut timeline: Option<&mut Timeline>,
    is_over: &AtomicBool,
) -> Result<(), Stall> {
    let deadline = core.counts.warp_instructions.saturating_add(budget);
    while core.counts.warp_instructions < deadline {
        let rest = deadline - core.counts.warp_instructions;
        match &mut timeline {
            Some(timeline) => timeline.run(core, rest, machine, observer)?,
            None => core.run_turns(rest.min(STRETCH), machine, observer)?,
        }
        if is_over.load(Relaxed) {
            break;
        }
    }
    is_over.store(true, Relaxed);
    core.prepare(machine, observer)
}
