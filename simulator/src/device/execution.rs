//! A kernel that has started and not finished.

use std::collections::HashSet;
use std::time::Duration;

use crate::debug::Debugger;
use crate::kernel::Kernel;
use crate::memory::GlobalMemory;
use crate::report::Reporter;
use crate::schedule::{Core, Counts};
use crate::state::{Backlog, Machine};
use crate::{Error, KernelInfo, Module, ModuleId, Report, ReportKind, Result};

/// What a kernel has done.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelStats {
    /// Which kernel.
    pub kernel: KernelInfo,
    /// Wall time spent running it.
    pub elapsed: Duration,
    /// Instructions that warps have issued.
    pub warp_instructions: u64,
    /// The same, counting each active lane.
    pub lane_instructions: u64,
    /// Blocks that have finished.
    pub blocks: u64,
}

/// Findings on the same lines are one, however many instructions the lines became.
type FindingKey = (ReportKind, [Option<String>; 2]);

pub(super) struct Execution {
    pub(super) grid: Grid,
    /// One for each host thread. Inspection sees the first, and a core that faults is moved there.
    pub(super) cores: Vec<Core>,
    pub(super) debugger: Option<Debugger>,
    pub(super) elapsed: Duration,
    reported: HashSet<FindingKey>,
}

/// What a kernel's cores have in common.
pub(super) struct Grid {
    pub(super) kernel: Kernel,
    pub(super) backlog: Backlog,
    pub(super) portable: bool,
}

impl Grid {
    pub(super) fn machine<'a>(
        &'a self,
        modules: &'a [Module],
        memory: &'a GlobalMemory,
    ) -> Machine<'a> {
        let Self { kernel, backlog, portable } = self;
        Machine {
            kernel,
            code: &module_of(kernel, modules).code,
            memory,
            backlog,
            portable: *portable,
        }
    }
}

pub(super) fn module_of<'a>(kernel: &Kernel, modules: &'a [Module]) -> &'a Module {
    find_module(modules, kernel.info.module).expect("a module in use cannot be unloaded")
}

pub(super) fn find_module(modules: &[Module], id: ModuleId) -> Result<&Module> {
    modules.iter().find(|module| module.id() == id).ok_or(Error::NoSuchModule(id))
}

fn finding_key(report: &Report) -> FindingKey {
    let mut places = [Some(&report.location), report.other_location.as_ref()]
        .map(|place| place.map(ToString::to_string));
    places.sort();
    (report.kind, places)
}

impl Execution {
    pub(super) fn new(grid: Grid, cores: Vec<Core>, debugger: Option<Debugger>) -> Self {
        Self { grid, cores, debugger, elapsed: Duration::ZERO, reported: HashSet::new() }
    }

    /// Says whether this is the first finding on its lines.
    pub(super) fn note_finding(&mut self, report: &Report) -> bool {
        self.reported.insert(finding_key(report))
    }

    pub(super) fn stats(&self) -> KernelStats {
        let total =
            |count: fn(&Counts) -> u64| self.cores.iter().map(|core| count(&core.counts)).sum();
        KernelStats {
            kernel: self.grid.kernel.info.clone(),
            elapsed: self.elapsed,
            warp_instructions: total(|counts| counts.warp_instructions),
            lane_instructions: total(|counts| counts.lane_instructions),
            blocks: total(|counts| counts.blocks),
        }
    }

    pub(super) fn reporter<'a>(
        &'a self,
        modules: &'a [Module],
        memory: &'a GlobalMemory,
    ) -> Reporter<'a> {
        Reporter {
            kernel: &self.grid.kernel,
            module: module_of(&self.grid.kernel, modules),
            modules,
            memory,
            core: &self.cores[0],
        }
    }
}
