//! One traced thread.

use nix::errno::Errno;
use nix::sys::ptrace;
use nix::unistd::Pid;

use super::debug_registers::DebugRegisters;
use super::registers::Registers;
use super::sys::{self, Restart};
use crate::process::{Result, StopReason};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TaskState {
    Running,
    /// Stopped on its way to receive a signal. Only here can the kernel swap in another.
    AtSignal,
    /// Stopped between two instructions, for an interrupt.
    Paused,
    /// Stopped inside a system call, to report a fork.
    InSyscall,
    /// Past its last instruction. Only its exit status is still to come.
    Exiting,
}

pub(super) struct Task {
    pub(super) id: Pid,
    pub(super) state: TaskState,
    pub(super) stepping: bool,
    pub(super) reason: Option<StopReason>,
    /// An event that the client has yet to hear of.
    pub(super) held: Option<StopReason>,
    /// The signal to deliver when it next runs.
    pub(super) to_deliver: Option<u8>,
    /// A signal that had to be sent anew, and so must not stop it again.
    pub(super) resent: Option<u8>,
    pub(super) registers: Registers,
    /// What its debug registers hold.
    pub(super) loaded: DebugRegisters,
}

impl Task {
    /// A thread that is about to report its first stop.
    pub(super) fn new(id: Pid) -> Self {
        Self {
            id,
            state: TaskState::Running,
            stepping: false,
            reason: None,
            held: None,
            to_deliver: None,
            resent: None,
            registers: Registers::of(id),
            loaded: DebugRegisters::default(),
        }
    }

    pub(super) fn is_stopped(&self) -> bool {
        !matches!(self.state, TaskState::Running | TaskState::Exiting)
    }

    pub(super) fn load(&mut self, wanted: DebugRegisters) -> nix::Result<()> {
        if self.loaded != wanted {
            wanted
                .load_into(self.id)
                .or_else(|errno| self.loaded.load_into(self.id).and(Err(errno)))?;
            self.loaded = wanted;
        }
        Ok(())
    }

    /// Sets it going, as it was last told to go.
    pub(super) fn go(&mut self, process: Pid, debug_registers: DebugRegisters) -> Result<()> {
        let how = if self.stepping { Restart::Step } else { Restart::Continue };
        let restarted = self.load(debug_registers).and_then(|()| self.restart(process, how));
        (self.state, self.registers) = (TaskState::Running, Registers::of(self.id));
        unless_killed(restarted)
    }

    pub(super) fn detach(&mut self, process: Pid) -> Result<()> {
        let cleared = self.load(DebugRegisters::default());
        unless_killed(cleared.and_then(|()| self.restart(process, Restart::Detach)))
    }

    pub(super) fn interrupt(&self) -> Result<()> {
        unless_killed(ptrace::interrupt(self.id))
    }

    fn restart(&mut self, process: Pid, how: Restart) -> nix::Result<()> {
        let mut signal = self.to_deliver.take();
        if let Some(signal) = signal.take_if(|_| self.state != TaskState::AtSignal) {
            sys::signal_thread(process, self.id, signal)?;
            self.resent = Some(signal);
        }
        sys::restart(self.id, how, signal)
    }
}

/// A thread can be killed at any moment. Its exit is then on its way, and nothing else matters.
fn unless_killed(result: nix::Result<()>) -> Result<()> {
    match result {
        Err(Errno::ESRCH) => Ok(()),
        result => Ok(result?),
    }
}
