//! The device, and what a host program asks of it.

mod attach;
mod checks;
mod control;
mod core_file;
mod execution;
mod inspect;
mod peek;
mod run;

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::path::Path;

pub use core_file::CoreStop;
pub use execution::KernelStats;
use execution::{Execution, find_module};
pub use inspect::{BlockInfo, LaneInfo, Register, WarpInfo};
pub use run::{SLICE, Status};

use crate::check::Checkers;
use crate::debug::Points;
use crate::kernel::Kernel;
use crate::memory::{GlobalMemory, MODULE_BASE, PRIVATE_BASE, Words};
use crate::report::Allocation;
use crate::{CallSite, Error, FlatAddress, KernelInfo, Launch, Module, ModuleId, Result, Timeline};

/// Modules start above the idle page.
const FIRST_MODULE: u32 = MODULE_BASE + (1 << 20);
/// They end well below the first stack, so that its overflow faults.
const MODULES_END: u32 = PRIVATE_BASE - (1 << 24);

/// How kernels run. The default is one host thread, no debugger and no checker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// Host threads that share a grid's blocks. With one, a debugger or a checker, the schedule is deterministic.
    pub threads: usize,
    /// Honours breakpoints, watchpoints and [`Motion`](crate::Motion)s, and records history.
    pub debug: bool,
    /// Stops at data races in global and shared memory.
    pub check_races: bool,
    /// Stops at uses of bits that nothing has written. It covers buffers that are allocated while it is on.
    pub check_uninit: bool,
    /// Uses no instruction beyond the host architecture's baseline. Results are the same.
    pub portable: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self { threads: 1, debug: false, check_races: false, check_uninit: false, portable: false }
    }
}

/// A simulated GPU. Nothing runs except inside [`run`](Self::run).
pub struct Device {
    config: Config,
    memory: GlobalMemory,
    /// Sorted by address.
    modules: Vec<Module>,
    /// Loading goes round the space: LLDB loses the symbols of a module that lies where another just did.
    next_module: u32,
    loads: u32,
    launches: u64,
    queue: VecDeque<Kernel>,
    running: Option<Execution>,
    output: Vec<u8>,
    points: Points,
    checkers: Checkers,
    call_site: Option<CallSite>,
    /// By start, the buffers that a host program has yet to free.
    unfreed: BTreeMap<u32, Allocation>,
    reclaimed: Vec<Allocation>,
    timeline: Option<Timeline>,
    pool: Option<rayon::ThreadPool>,
}

impl Device {
    /// An idle device with nothing loaded.
    pub fn new(config: Config) -> Self {
        let mut device = Self {
            config,
            memory: GlobalMemory::new(),
            modules: Vec::new(),
            next_module: FIRST_MODULE,
            loads: 0,
            launches: 0,
            queue: VecDeque::new(),
            running: None,
            output: Vec::new(),
            points: Points::default(),
            checkers: Checkers::default(),
            call_site: None,
            unfreed: BTreeMap::new(),
            reclaimed: Vec::new(),
            timeline: None,
            pool: None,
        };
        device.set_config(config);
        device
    }

    /// How kernels run.
    pub fn config(&self) -> Config {
        self.config
    }

    /// Changes how kernels run, from the next one to start.
    pub fn set_config(&mut self, config: Config) {
        let mut checks = self.checks();
        (checks.races, checks.uninit) = (config.check_races, config.check_uninit);
        self.checkers.set_checks(checks);
        self.config = config;
    }

    /// Loads a code object that `lanewise cc` built. Each load has its own globals.
    pub fn load_module(&mut self, path: &Path) -> Result<ModuleId> {
        let id = ModuleId(self.loads + 1);
        let (modules, next) = (&self.modules, self.next_module);
        let place =
            |span| [next, FIRST_MODULE].into_iter().find_map(|from| room(modules, from, span));
        let module = Module::load(id, path, &mut self.memory, place)?;
        self.next_module = module.reserved().end;
        self.modules
            .insert(self.modules.partition_point(|other| other.slide() < module.slide()), module);
        self.loads += 1;
        Ok(id)
    }

    /// Unloads a module that has no kernel running or queued. Its breakpoints go with it.
    pub fn unload_module(&mut self, id: ModuleId) -> Result<()> {
        let reserved = self.module(id)?.reserved().clone();
        let in_use = self
            .current_kernel()
            .into_iter()
            .chain(self.queued_kernels())
            .find(|kernel| kernel.module == id);
        if let Some(kernel) = in_use {
            return Err(Error::ModuleInUse(kernel.name.clone()));
        }
        self.reclaim_heap(id);
        self.memory.unmap(&reserved);
        self.checkers
            .uninit
            .iter_mut()
            .for_each(|it| it.host_write(reserved.start, reserved.len() as u32));
        self.points.breakpoints.retain(|address, _| !reserved.contains(address));
        self.modules.retain(|module| module.id() != id);
        self.restart_history();
        Ok(())
    }

    /// The loaded modules, by address.
    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.modules.iter()
    }

    /// A loaded module.
    pub fn module(&self, id: ModuleId) -> Result<&Module> {
        find_module(&self.modules, id)
    }

    /// Allocates a zeroed buffer. The first lies at global address 0.
    ///
    /// To the checkers it is unwritten, and whatever a kernel stores in it is a result.
    pub fn alloc(&mut self, bytes: u64) -> Result<FlatAddress> {
        self.alloc_unwritten(bytes, true)
    }

    /// Like [`alloc`](Self::alloc), for a buffer whose results all pass [`check_copy_out`](Self::check_copy_out).
    pub fn alloc_for_host(&mut self, bytes: u64) -> Result<FlatAddress> {
        self.alloc_unwritten(bytes, false)
    }

    fn alloc_unwritten(&mut self, bytes: u64, is_result: bool) -> Result<FlatAddress> {
        let make = |len| Words::try_new(len).ok_or(Error::OutOfHostMemory(bytes));
        let FlatAddress(start) = self.memory.alloc(bytes, make)?;
        self.checkers
            .uninit
            .iter_mut()
            .for_each(|it| it.alloc(start..start + bytes as u32, is_result));
        Ok(FlatAddress(start))
    }

    /// Allocates a buffer whose bytes are those of an empty `file`, which it makes large enough and others may map too.
    ///
    /// The device cannot see their writes happen, so all of the buffer counts as initialised.
    pub fn alloc_shared(&mut self, file: &File, bytes: u64) -> Result<FlatAddress> {
        let FlatAddress(start) =
            self.memory.alloc(bytes, |len| Words::mapped(file, len).map_err(Error::CannotShare))?;
        self.checkers.uninit.iter_mut().for_each(|it| it.share(start..start + bytes as u32));
        Ok(FlatAddress(start))
    }

    /// Frees a buffer at once, even if a kernel has yet to use it.
    pub fn free(&mut self, address: FlatAddress) -> Result<()> {
        let end = self.memory.holding(address.0).map_or(address.0, |buffer| buffer.end());
        self.memory.free(address)?;
        self.checkers.pools.free(address.0..end);
        self.unfreed.remove(&address.0);
        self.checkers.uninit.iter_mut().for_each(|uninit| uninit.free(address.0));
        self.restart_history();
        Ok(())
    }

    /// Checks that a range lies within one buffer, or one module's globals.
    pub fn check_range(&self, address: FlatAddress, bytes: u64) -> Result<()> {
        self.memory.range(address, bytes).map(drop)
    }

    /// Copies from the host, at once. The range must pass [`check_range`](Self::check_range).
    pub fn copy_in(&mut self, address: FlatAddress, data: &[u8]) -> Result<()> {
        let (words, offset) = self.memory.range(address, data.len() as u64)?;
        words.write(offset, data);
        self.checkers
            .uninit
            .iter_mut()
            .for_each(|uninit| uninit.host_write(address.0, data.len() as u32));
        self.restart_history();
        Ok(())
    }

    /// Copies to the host, at once. The range must pass [`check_range`](Self::check_range).
    pub fn copy_out(&self, address: FlatAddress, data: &mut [u8]) -> Result<()> {
        let (words, offset) = self.memory.range(address, data.len() as u64)?;
        words.read(offset, data);
        Ok(())
    }

    /// Checks a launch and queues it, and returns its serial number. Kernels run one at a time, in order.
    pub fn launch(&mut self, launch: Launch) -> Result<u64> {
        let kernel = Kernel::new(&launch, self.module(launch.module)?, self.launches + 1)?;
        self.queue.push_back(Kernel { call_site: self.call_site.clone(), ..kernel });
        self.launches += 1;
        Ok(self.launches)
    }

    /// The kernel that has started and not finished.
    pub fn current_kernel(&self) -> Option<&KernelInfo> {
        self.running.as_ref().map(|execution| &execution.grid.kernel.info)
    }

    /// The kernels that have not started, in order.
    pub fn queued_kernels(&self) -> impl Iterator<Item = &KernelInfo> {
        self.queue.iter().map(|kernel| &kernel.info)
    }

    /// Whether no kernel is running or queued.
    pub fn is_idle(&self) -> bool {
        self.running.is_none() && self.queue.is_empty()
    }

    /// Drops the current kernel, as after a fault. What it has written stays, and so does the queue.
    pub fn abandon_kernel(&mut self) {
        self.running = None;
        self.checkers.end_kernel();
    }

    /// Records a block of each kernel that starts from now on, unless it is debugged. They run on one host thread.
    pub fn record_timeline(&mut self, block: u64) {
        self.timeline = Some(Timeline::of(block));
    }

    /// Drops the record, and records no more kernels.
    pub fn stop_recording(&mut self) {
        self.timeline = None;
    }

    /// What has been recorded of the latest kernel to start.
    pub fn timeline(&self) -> Option<&Timeline> {
        self.timeline.as_ref()
    }

    /// What kernels have printed since the last call.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }
}

/// The first `span` bytes at or after `from` that no module has.
fn room(modules: &[Module], from: u32, span: u32) -> Option<u32> {
    let taken = || modules.iter().map(Module::reserved).filter(|range| range.end > from);
    let starts = [from].into_iter().chain(taken().map(|range| range.end));
    let ends = taken().map(|range| range.start).chain([MODULES_END]);
    starts.zip(ends).find_map(|(start, end)| (start + span <= end).then_some(start))
}

const _: () = {
    const fn is_send<T: Send>() {}
    is_send::<Device>();
};
