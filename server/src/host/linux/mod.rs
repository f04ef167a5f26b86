//! The x86-64 Linux back end: a process under ptrace.
//!
//! Threads are seized, not attached, so stopping one takes no signal and the program never sees the debugger's.

mod abilities;
mod crash;
mod debug_registers;
mod events;
mod inject;
mod layout;
mod memory;
mod procfs;
mod registers;
mod start;
mod sys;
mod task;
mod waiter;

use std::collections::{BTreeMap, HashMap};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;
use std::rc::Rc;

use nix::sys::signal::{SIGKILL, kill};
use nix::unistd::Pid;

use super::{Debugger, Preferences, Region};
use crate::process::{
    Breakpoints, Description, Error, Exit, Memory, Process, Progress, Result, Resume, StopReason,
    SystemEvent, Thread, ThreadId, Watchpoints,
};
use debug_registers::DebugRegisters;
use layout::Layout;
use memory::ProcessMemory;
pub(crate) use start::{attach, launch};
use task::Task;
use waiter::Waiter;

pub(crate) fn description(debugger: Debugger) -> Result<Description> {
    Ok(Layout::new(debugger).description)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Stopped,
    Running,
    /// Its threads are being stopped.
    Stopping,
    /// Its threads are being killed.
    Dying,
    Gone(Exit),
    Detached,
}

struct Tracee {
    id: Pid,
    attached: bool,
    phase: Phase,
    tasks: BTreeMap<Pid, Task>,
    /// The thread whose event began this stop.
    lead: Option<Pid>,
    /// The thread that an interrupt is reported on: one that the client resumed.
    resumed_first: Option<Pid>,
    memory: ProcessMemory,
    debug_registers: DebugRegisters,
    /// The size of each block that the client allocated.
    allocations: HashMap<u64, u64>,
    /// Its mappings, once they have been read at this stop.
    regions: Vec<Region>,
    children: Vec<Tracee>,
    /// How many children of a vfork are using its memory, unknown to the client.
    borrowers: usize,
    layout: Layout,
    preferences: Preferences,
    passed_signals: Vec<u8>,
    waiter: Rc<Waiter>,
}

fn thread_id(thread: Pid) -> ThreadId {
    ThreadId(thread.as_raw() as u64)
}

fn pid(thread: ThreadId) -> Result<Pid> {
    i32::try_from(thread.0).map(Pid::from_raw).map_err(|_| Error::NoSuchThread(thread))
}

impl Tracee {
    fn new(id: Pid, attached: bool, memory: ProcessMemory, waiter: Rc<Waiter>) -> Self {
        Self {
            id,
            attached,
            phase: Phase::Running,
            tasks: BTreeMap::from([(id, Task::new(id))]),
            lead: None,
            resumed_first: None,
            memory,
            debug_registers: DebugRegisters::default(),
            allocations: HashMap::new(),
            regions: Vec::new(),
            children: Vec::new(),
            borrowers: 0,
            layout: Layout::new(Debugger::default()),
            preferences: Preferences::default(),
            passed_signals: Vec::new(),
            waiter,
        }
    }

    fn task(&mut self, thread: ThreadId) -> Result<&mut Task> {
        let task = self.tasks.get_mut(&pid(thread)?).filter(|task| task.is_stopped());
        task.ok_or(Error::NoSuchThread(thread))
    }

    /// The process's folder in `/proc` goes blank when its first thread exits, but a live thread's does not.
    fn live_thread(&self) -> Pid {
        self.lead.unwrap_or(self.id)
    }

    /// Restores the code and lets every thread go, with the signal that it was about to receive.
    fn release(&mut self) -> Result<()> {
        self.stop_all()?;
        self.children.iter_mut().try_for_each(Self::release)?;
        self.memory.set_armed(false);
        for task in self.tasks.values_mut().filter(|task| task.is_stopped()) {
            if let Some(
                StopReason::Signal(signal) | StopReason::System(SystemEvent::Crash { signal, .. }),
            ) = task.held.as_ref().or(task.reason.as_ref())
                && ![libc::SIGTRAP, libc::SIGINT, libc::SIGSTOP].contains(&i32::from(*signal))
            {
                task.to_deliver = Some(*signal);
            }
            task.detach(self.id)?;
        }
        self.phase = Phase::Detached;
        Ok(())
    }
}

impl Drop for Tracee {
    fn drop(&mut self) {
        if !matches!(self.phase, Phase::Gone(_) | Phase::Detached)
            && let Err(error) = if self.attached { self.release() } else { self.kill() }
        {
            tracing::warn!("cannot let go of process {}: {error}", self.id);
        }
    }
}

impl Memory for Tracee {
    fn read_memory(&mut self, address: u64, buffer: &mut [u8]) -> Result<usize> {
        self.memory.read_memory(address, buffer)
    }

    fn write_memory(&mut self, address: u64, data: &[u8]) -> Result<()> {
        self.memory.write_memory(address, data)
    }
}

impl Process for Tracee {
    fn description(&self) -> &Description {
        &self.layout.description
    }

    fn executable(&self) -> Option<PathBuf> {
        std::fs::read_link(format!("/proc/{}/exe", self.live_thread())).ok()
    }

    fn threads(&mut self) -> Vec<Thread> {
        let mut tasks: Vec<_> = self.tasks.values().filter(|task| task.is_stopped()).collect();
        tasks.sort_by_key(|task| Some(task.id) != self.lead);
        let thread = |task: &Task| {
            Thread::new(
                thread_id(task.id),
                procfs::thread_name(self.id, task.id),
                task.reason.clone(),
            )
        };
        tasks.into_iter().map(thread).collect()
    }

    fn read_register(&mut self, thread: ThreadId, register: usize, value: &mut [u8]) -> Result<()> {
        let storage = self.layout.storage[register];
        self.task(thread)?.registers.read(storage, value)
    }

    fn write_register(&mut self, thread: ThreadId, register: usize, value: &[u8]) -> Result<()> {
        let storage = self.layout.storage[register];
        self.task(thread)?.registers.write(storage, value)
    }

    fn resume(&mut self, plan: &Resume) -> Result<()> {
        if self.phase != Phase::Stopped {
            // Something else has killed it, which `advance` will report.
            return Ok(());
        }
        self.regions.clear();
        let named: HashMap<_, _> = plan.threads.iter().copied().collect();
        let mut resumed = Vec::new();
        for task in self.tasks.values_mut().filter(|task| task.is_stopped()) {
            let motion = named.get(&thread_id(task.id)).copied().or(plan.others);
            // As under `lldb-server`, a thread that stays stopped keeps its reason.
            if motion.is_some() || self.preferences.debugger == Debugger::Gdb {
                task.reason = None;
            }
            if let Some(motion) = motion {
                task.stepping = motion.step;
                task.to_deliver = motion.signal.or(task.to_deliver);
                resumed.push(task);
            }
        }
        self.resumed_first = resumed.first().map(|task| task.id);
        if let Some(task) = resumed.iter_mut().find(|task| task.held.is_some()) {
            task.reason = task.held.take();
            (self.phase, self.lead) = (Phase::Stopping, Some(task.id));
            return Ok(());
        }
        (self.phase, self.lead) = (Phase::Running, None);
        resumed.into_iter().try_for_each(|task| task.go(self.id, self.debug_registers))
    }

    fn advance(&mut self) -> Result<Progress> {
        self.handle_events()
    }

    fn wake_source(&self) -> Option<BorrowedFd<'_>> {
        Some(self.waiter.as_fd())
    }

    fn interrupt(&mut self) -> Result<()> {
        self.begin_stop()
    }

    fn kill(&mut self) -> Result<()> {
        if !matches!(self.phase, Phase::Gone(_)) {
            kill(self.id, SIGKILL)?;
            self.phase = Phase::Dying;
        }
        while !matches!(self.phase, Phase::Gone(_)) {
            self.handle_next()?;
        }
        Ok(())
    }

    fn detach(&mut self) -> Result<()> {
        self.release()
    }

    fn breakpoints(&mut self) -> Option<&mut dyn Breakpoints> {
        Some(&mut self.memory)
    }

    fn hardware_breakpoints(&mut self) -> Option<&mut dyn Breakpoints> {
        Some(self)
    }

    fn watchpoints(&mut self) -> Option<&mut dyn Watchpoints> {
        Some(self)
    }
}
