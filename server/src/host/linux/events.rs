//! From the kernel's events, thread by thread, to stops of the whole process.
//!
//! The first event that the client must hear of starts a stop: every running thread is interrupted, and the
//! stop is complete when none runs. Whatever else happens meanwhile is kept as that thread's reason.

use libc::{
    PTRACE_EVENT_CLONE, PTRACE_EVENT_EXEC, PTRACE_EVENT_EXIT, PTRACE_EVENT_FORK,
    PTRACE_EVENT_VFORK, PTRACE_EVENT_VFORK_DONE, SI_KERNEL, SIGTRAP,
};
use nix::sys::ptrace;
use nix::unistd::Pid;

use super::memory::ProcessMemory;
use super::sys::{self, Restart};
use super::task::{Task, TaskState};
use super::waiter::Event;
use super::{Phase, Tracee, crash, procfs, thread_id};
use crate::host::Debugger;
use crate::process::{Error, Progress, Result, StopReason, SystemEvent};

/// How many events one call handles, so that a storm of them cannot keep the client waiting.
const EVENTS_PER_ADVANCE: usize = 4096;

impl Tracee {
    pub(super) fn handle_events(&mut self) -> Result<Progress> {
        for _ in 0..EVENTS_PER_ADVANCE {
            if let Phase::Gone(exit) = self.phase {
                return Ok(Progress::Exited(exit));
            }
            if self.complete_stop() {
                return Ok(Progress::Stopped);
            }
            match self.waiter.poll(|thread| self.owns(thread))? {
                Some((thread, event)) => self.handle(thread, event)?,
                None => return Ok(Progress::Waiting),
            }
        }
        Ok(Progress::Busy)
    }

    /// Stops every thread, and returns when they have stopped or the process is gone.
    pub(super) fn stop_all(&mut self) -> Result<()> {
        self.begin_stop()?;
        while matches!(self.phase, Phase::Stopping | Phase::Dying) && !self.complete_stop() {
            self.handle_next()?;
        }
        Ok(())
    }

    pub(super) fn handle_next(&mut self) -> Result<()> {
        let (thread, event) = self.waiter.wait(|thread| self.owns(thread))?;
        self.handle(thread, event)
    }

    pub(super) fn begin_stop(&mut self) -> Result<()> {
        if self.phase == Phase::Running {
            self.phase = Phase::Stopping;
            let mut running = self.tasks.values().filter(|task| task.state == TaskState::Running);
            running.try_for_each(Task::interrupt)?;
        }
        Ok(())
    }

    fn owns(&self, thread: Pid) -> bool {
        thread == self.id || self.tasks.contains_key(&thread)
    }

    /// Ends a stop, if every thread has now stopped.
    fn complete_stop(&mut self) -> bool {
        let is_running = |task: &Task| task.state == TaskState::Running;
        if self.phase != Phase::Stopping || self.tasks.values().rev().any(is_running) {
            return false;
        }
        let stopped = |id: &Pid| self.tasks.get(id).is_some_and(Task::is_stopped);
        let mut candidates =
            self.lead.into_iter().chain(self.resumed_first).chain(self.tasks.keys().copied());
        let Some(lead) = candidates.find(stopped) else { return false };
        for task in self.tasks.values_mut() {
            if task.id == lead {
                if self.lead != Some(lead) {
                    task.reason = Some(StopReason::Interrupted);
                }
            } else if self.preferences.debugger == Debugger::Gdb {
                // GDB hears of one event a stop. A breakpoint will be hit again, but the others must wait their turn.
                let recurs =
                    |it: &StopReason| matches!(it, StopReason::Breakpoint | StopReason::Step);
                task.held = task.held.take().or(task.reason.take().filter(|it| !recurs(it)));
            }
        }
        (self.phase, self.lead) = (Phase::Stopped, Some(lead));
        true
    }

    fn handle(&mut self, thread: Pid, event: Event) -> Result<()> {
        let handled = match event {
            Event::Gone(exit) if thread == self.id => {
                self.tasks.clear();
                self.phase = Phase::Gone(exit);
                Ok(())
            }
            Event::Gone(_) => {
                self.tasks.remove(&thread);
                Ok(())
            }
            Event::Signal(signal) => self.on_signal(thread, signal),
            Event::Ptrace(PTRACE_EVENT_EXIT) => self.on_exit(thread),
            Event::Ptrace(PTRACE_EVENT_EXEC) => self.on_exec(),
            Event::Ptrace(
                event @ (PTRACE_EVENT_CLONE | PTRACE_EVENT_FORK | PTRACE_EVENT_VFORK),
            ) => self.on_birth(thread, event == PTRACE_EVENT_VFORK),
            Event::Ptrace(PTRACE_EVENT_VFORK_DONE) => self.on_vfork_done(thread),
            Event::Ptrace(_) => self.on_pause(thread),
        };
        match handled {
            // It was killed while stopped, and its exit is on its way.
            Err(Error::Io(error)) if error.raw_os_error() == Some(libc::ESRCH) => {
                self.set_state(thread, TaskState::Running).map(drop)
            }
            handled => handled,
        }
    }

    fn set_state(&mut self, thread: Pid, state: TaskState) -> Result<&mut Task> {
        let task = self.tasks.get_mut(&thread).ok_or(Error::NoSuchThread(thread_id(thread)))?;
        task.state = state;
        Ok(task)
    }

    fn report(&mut self, thread: Pid, state: TaskState, reason: StopReason) -> Result<()> {
        self.set_state(thread, state)?.reason = Some(reason);
        self.lead.get_or_insert(thread);
        self.begin_stop()
    }

    /// Takes a thread past an event that the client does not hear of. During a stop it stops again at once.
    fn pass(&mut self, thread: Pid, state: TaskState) -> Result<()> {
        let (process, debug_registers, phase) = (self.id, self.debug_registers, self.phase);
        let task = self.set_state(thread, state)?;
        if phase == Phase::Stopping {
            task.interrupt()?;
        }
        task.go(process, debug_registers)
    }

    /// An interrupt, a new thread's first stop, or job control, which a debugged program does not obey.
    fn on_pause(&mut self, thread: Pid) -> Result<()> {
        let (process, debug_registers) = (self.id, self.debug_registers);
        // The kernel reports an interrupt ahead of a trap that has already happened. That trap must come out now,
        // while its breakpoint is still known.
        let stays = self.phase == Phase::Stopping && !sys::has_queued_trap(thread);
        let task = self.set_state(thread, TaskState::Paused)?;
        if stays { Ok(()) } else { task.go(process, debug_registers) }
    }

    fn on_signal(&mut self, thread: Pid, signal: u8) -> Result<()> {
        let info = sys::siginfo(thread)?;
        let is_passed = self.passed_signals.contains(&signal);
        let task = self.set_state(thread, TaskState::AtSignal)?;
        let reason = if info.signal() == SIGTRAP && info.code() > 0 {
            self.explain_trap(thread, info.code())?
        } else if task.resent.take_if(|resent| *resent == signal).is_some() || is_passed {
            task.to_deliver = Some(signal);
            return self.pass(thread, TaskState::AtSignal);
        } else if let Some(description) = crash::describe(&info) {
            StopReason::System(SystemEvent::Crash { signal, description })
        } else {
            StopReason::Signal(signal)
        };
        self.report(thread, TaskState::AtSignal, reason)
    }

    fn explain_trap(&mut self, thread: Pid, code: i32) -> Result<StopReason> {
        let task = self.tasks.get_mut(&thread).ok_or(Error::NoSuchThread(thread_id(thread)))?;
        let own_trap = StopReason::Signal(SIGTRAP as u8);
        if code != SI_KERNEL {
            let hit = task.loaded.hit_by(thread);
            return Ok(hit.unwrap_or(if task.stepping { StopReason::Step } else { own_trap }));
        }
        let mut registers = task.registers.general()?;
        registers.rip = registers.rip.wrapping_sub(1);
        if !self.memory.has_breakpoint(registers.rip) {
            return Ok(own_trap);
        }
        task.registers.set_general(registers)?;
        Ok(StopReason::Breakpoint)
    }

    fn on_exit(&mut self, thread: Pid) -> Result<()> {
        let leaves_alone = ptrace::getregs(thread)?.orig_rax == libc::SYS_exit as u64;
        self.set_state(thread, TaskState::Exiting)?;
        sys::restart(thread, Restart::Continue, None)?;
        if !leaves_alone {
            // The others are being killed, by an exit or an exec, so no stop could be looked at.
            self.phase = Phase::Dying;
        } else if self.tasks.values().all(|task| task.state != TaskState::Running) {
            // Nothing else was resumed, so nothing else would ever stop.
            self.begin_stop()?;
        }
        Ok(())
    }

    /// Whichever thread called `execve`, it now has the process's id, and is the only one.
    fn on_exec(&mut self) -> Result<()> {
        let former = Pid::from_raw(ptrace::getevent(self.id)? as i32);
        self.tasks.remove(&former);
        self.tasks.values_mut().for_each(|task| task.state = TaskState::Exiting);
        let reason = Some(StopReason::System(SystemEvent::Exec));
        self.tasks.insert(self.id, Task { reason, ..Task::new(self.id) });
        self.memory = ProcessMemory::open(self.id)?;
        self.allocations.clear();
        (self.debug_registers, self.borrowers) = Default::default();
        (self.phase, self.lead) = (Phase::Stopping, Some(self.id));
        self.pass(self.id, TaskState::InSyscall)
    }

    fn on_birth(&mut self, thread: Pid, is_vfork: bool) -> Result<()> {
        let child = Pid::from_raw(ptrace::getevent(thread)? as i32);
        if procfs::status(child, "Tgid").is_none_or(|group| group == self.id.to_string()) {
            self.tasks.insert(child, Task::new(child));
            return self.pass(thread, TaskState::InSyscall);
        }
        let memory = self.memory.inherited_by(child)?;
        let mut process = Self::new(child, self.attached, memory, self.waiter.clone());
        // It stops by itself, before its first instruction.
        process.phase = Phase::Stopping;
        process.stop_all()?;
        let (is_wanted, event) = match is_vfork {
            true => (self.preferences.vfork_events, SystemEvent::Vfork(thread_id(child))),
            false => (self.preferences.fork_events, SystemEvent::Fork(thread_id(child))),
        };
        if is_wanted {
            self.children.push(process);
            return self.report(thread, TaskState::InSyscall, StopReason::System(event));
        }
        // After a vfork this lifts the parent's breakpoints too, until the child gives the memory back.
        process.release()?;
        self.borrowers += usize::from(is_vfork);
        self.pass(thread, TaskState::InSyscall)
    }

    fn on_vfork_done(&mut self, thread: Pid) -> Result<()> {
        if self.preferences.vfork_events {
            return self.report(
                thread,
                TaskState::InSyscall,
                StopReason::System(SystemEvent::VforkDone),
            );
        }
        self.borrowers = self.borrowers.saturating_sub(1);
        self.memory.set_armed(self.borrowers == 0);
        self.pass(thread, TaskState::InSyscall)
    }
}
