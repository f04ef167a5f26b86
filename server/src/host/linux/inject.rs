//! Making a stopped process execute one system call, and leaving no trace of it.

use libc::user_regs_struct;
use nix::errno::Errno;
use nix::sys::ptrace;
use nix::unistd::Pid;

use super::Tracee;
use super::sys::{self, Restart};
use super::task::TaskState;
use super::waiter::Event;
use crate::host::Host;
use crate::process::{Error, Memory, Result};

const SYSCALL: [u8; 2] = [0x0f, 0x05];
/// A result this far below zero or less is an error number.
const MAX_ERRNO: i64 = 4095;

impl Tracee {
    pub(super) fn inject_syscall(&mut self, number: i64, arguments: [u64; 6]) -> Result<u64> {
        let mut tasks = self.tasks.values();
        let task = tasks.find(|task| matches!(task.state, TaskState::AtSignal | TaskState::Paused));
        let thread = task.ok_or_else(|| Error::other("every thread is inside a system call"))?.id;
        self.regions()?;
        let is_clear =
            |&at: &u64| !self.memory.has_breakpoint(at) && !self.memory.has_breakpoint(at + 1);
        let code =
            std::mem::take(&mut self.regions).into_iter().filter(|it| it.permissions.execute);
        let site = code.map(|region| region.range.start).find(is_clear);
        let site = site.ok_or_else(|| Error::other("the process has no code"))?;

        let (registers, signal) = (ptrace::getregs(thread)?, sys::siginfo(thread)?);
        let mut code = [0; SYSCALL.len()];
        self.memory.read_memory(site, &mut code)?;
        self.memory.write_memory(site, &SYSCALL)?;
        // The step's own trap stays unblocked, or the kernel would reset the program's handler for it.
        let mask = sys::swap_signal_mask(thread, !(1 << (libc::SIGTRAP - 1)))?;
        let [rdi, rsi, rdx, r10, r8, r9] = arguments;
        let (rax, orig_rax) = (number.cast_unsigned(), u64::MAX);
        let call =
            user_regs_struct { rip: site, rax, orig_rax, rdi, rsi, rdx, r10, r8, r9, ..registers };
        let result = self.step_syscall(thread, call);

        self.memory.write_memory(site, &code)?;
        ptrace::setregs(thread, registers)?;
        sys::swap_signal_mask(thread, mask)?;
        sys::set_siginfo(thread, signal)?;
        match result?.cast_signed() {
            failure if (-MAX_ERRNO..0).contains(&failure) => {
                Err(Errno::from_raw(-failure as i32).into())
            }
            result => Ok(result.cast_unsigned()),
        }
    }

    fn step_syscall(&mut self, thread: Pid, call: user_regs_struct) -> Result<u64> {
        ptrace::setregs(thread, call)?;
        loop {
            sys::restart(thread, Restart::Step, None)?;
            match self.waiter.wait(|it| it == thread)?.1 {
                Event::Signal(signal) if i32::from(signal) == libc::SIGTRAP => break,
                // An interrupt left over from the last stop.
                Event::Ptrace(libc::PTRACE_EVENT_STOP) => {}
                event => {
                    self.waiter.unread(thread, event);
                    return Err(Error::other("the process was disturbed during a system call"));
                }
            }
        }
        self.task(super::thread_id(thread))?.state = TaskState::AtSignal;
        Ok(ptrace::getregs(thread)?.rax)
    }
}
