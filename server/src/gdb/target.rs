//! Threads, registers, memory and run control, in `gdbstub`'s terms.

use std::collections::VecDeque;

use gdbstub::common::{Signal, Tid};
use gdbstub::stub::MultiThreadStopReason;
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::multithread::{
    MultiThreadBase, MultiThreadResume, MultiThreadResumeOps, MultiThreadSchedulerLocking,
    MultiThreadSchedulerLockingOps, MultiThreadSingleStep, MultiThreadSingleStepOps,
};
use gdbstub::target::ext::base::reverse_exec::{ReplayLogPosition, ReverseContOps, ReverseStepOps};
use gdbstub::target::ext::base::single_register_access::{
    SingleRegisterAccess, SingleRegisterAccessOps,
};
use gdbstub::target::ext::breakpoints::{BreakpointsOps, WatchKind};
use gdbstub::target::ext::libraries::LibrariesOps;
use gdbstub::target::ext::monitor_cmd::MonitorCmdOps;
use gdbstub::target::ext::target_description_xml_override::TargetDescriptionXmlOverrideOps;
use gdbstub::target::ext::thread_extra_info::ThreadExtraInfoOps;
use gdbstub::target::{Target, TargetError, TargetResult};
use lanewise_protocol::signal;

use super::arch::{Described, RegisterFile, RegisterNumber};
use crate::process::{
    Access, Error, Exit, Library, Motion, Process, Result, Resume, StopReason, Thread, ThreadId,
};

pub(super) type StopReply = MultiThreadStopReason<u64>;

/// More than the warps that can hit a breakpoint between two hits by one of them.
const FOLLOWED: usize = 1024;
const CONTINUE: Motion = Motion { step: false, signal: None };

pub(super) struct Adapter {
    pub(super) process: Box<dyn Process>,
    /// The crate asks for names and libraries through `&self`, so each stop keeps them.
    pub(super) threads: Vec<Thread>,
    pub(super) libraries: Vec<Library>,
    /// The crate does not say which thread GDB has selected. It is the last that GDB read for.
    pub(super) selected: ThreadId,
    /// The threads that were selected at recent resumes, the latest first.
    followed: VecDeque<ThreadId>,
    plan: Resume,
}

impl Adapter {
    pub(super) fn new(process: Box<dyn Process>) -> Self {
        let mut adapter = Self {
            process,
            threads: Vec::new(),
            libraries: Vec::new(),
            selected: ThreadId(1),
            followed: VecDeque::new(),
            plan: Resume::default(),
        };
        adapter.look();
        adapter
    }

    fn look(&mut self) {
        self.threads = self.process.threads();
        self.libraries =
            self.process.libraries().map(|it| it.loaded_libraries()).unwrap_or_default();
        // GDB hears of one lane, and steps its warp on if the breakpoint was set for another, as `finish` does.
        let reason = self.threads.first().and_then(|lead| lead.reason.as_ref());
        let with_reason = |id: &ThreadId| {
            self.threads.iter().position(|it| it.id == *id && it.reason.as_ref() == reason)
        };
        if let Some(index) = self.followed.iter().find_map(with_reason) {
            self.threads[..=index].rotate_right(1);
        }
        self.selected = self.threads.first().map_or(self.selected, |thread| thread.id);
    }

    /// The stop to report, and the sentence that explains it.
    pub(super) fn stop(&mut self) -> Result<(StopReply, Option<String>)> {
        self.look();
        let tid = Tid::new(self.selected.0 as usize).ok_or(Error::NoSuchThread(self.selected))?;
        let signalled = |signal| StopReply::SignalWithThread { tid, signal };
        let stop = match self.threads.first().and_then(|thread| thread.reason.clone()) {
            Some(StopReason::Exception { signal, description }) => {
                return Ok((signalled(Signal(signal::to_gdb(signal))), Some(description)));
            }
            Some(StopReason::Breakpoint) => StopReply::SwBreak(tid),
            Some(StopReason::Watchpoint { address, access }) => {
                let kind = match access {
                    Access::Write => WatchKind::Write,
                    Access::Read => WatchKind::Read,
                    Access::Any => WatchKind::ReadWrite,
                };
                StopReply::Watch { tid, kind, addr: address }
            }
            Some(StopReason::Interrupted) => signalled(Signal::SIGINT),
            Some(StopReason::Signal(number)) => signalled(Signal(signal::to_gdb(number))),
            Some(StopReason::Libraries) => StopReply::Library(tid),
            Some(StopReason::HistoryStart) => {
                StopReply::ReplayLog { tid: Some(tid), pos: ReplayLogPosition::Begin }
            }
            _ => signalled(Signal::SIGTRAP),
        };
        Ok((stop, None))
    }

    fn register_sizes(&self) -> Vec<usize> {
        self.process.description().registers.iter().map(|register| register.size).collect()
    }
}

pub(super) fn exit_stop(exit: Exit) -> StopReply {
    match exit {
        Exit::Status(status) => StopReply::Exited(status),
        Exit::Signal(number) => StopReply::Terminated(Signal(signal::to_gdb(number))),
    }
}

pub(super) fn thread(tid: Tid) -> ThreadId {
    ThreadId(tid.get() as u64)
}

impl Target for Adapter {
    type Arch = Described;
    type Error = Error;

    fn base_ops(&mut self) -> BaseOps<'_, Described, Error> {
        BaseOps::MultiThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_monitor_cmd(&mut self) -> Option<MonitorCmdOps<'_, Self>> {
        self.process.monitor().is_some().then_some(self)
    }

    fn support_libraries(&mut self) -> Option<LibrariesOps<'_, Self>> {
        self.process.libraries().is_some().then_some(self)
    }

    fn support_target_description_xml_override(
        &mut self,
    ) -> Option<TargetDescriptionXmlOverrideOps<'_, Self>> {
        Some(self)
    }
}

impl MultiThreadBase for Adapter {
    fn read_registers(&mut self, file: &mut RegisterFile, tid: Tid) -> TargetResult<(), Self> {
        self.selected = thread(tid);
        for (number, size) in self.register_sizes().into_iter().enumerate() {
            let start = file.0.len();
            file.0.resize(start + size, 0);
            self.process.read_register(thread(tid), number, &mut file.0[start..])?;
        }
        Ok(())
    }

    fn write_registers(&mut self, file: &RegisterFile, tid: Tid) -> TargetResult<(), Self> {
        let sizes = self.register_sizes();
        if file.0.len() != sizes.iter().sum::<usize>() {
            return Err(TargetError::NonFatal);
        }
        let mut start = 0;
        for (number, size) in sizes.into_iter().enumerate() {
            self.process.write_register(thread(tid), number, &file.0[start..start + size])?;
            start += size;
        }
        Ok(())
    }

    fn read_addrs(
        &mut self,
        address: u64,
        buffer: &mut [u8],
        tid: Tid,
    ) -> TargetResult<usize, Self> {
        self.selected = thread(tid);
        match self.process.read_memory(address, buffer)? {
            0 if !buffer.is_empty() => Err(TargetError::NonFatal),
            length => Ok(length),
        }
    }

    fn write_addrs(&mut self, address: u64, data: &[u8], _: Tid) -> TargetResult<(), Self> {
        Ok(self.process.write_memory(address, data)?)
    }

    fn list_active_threads(&mut self, found: &mut dyn FnMut(Tid)) -> Result<()> {
        self.threads.iter().filter_map(|thread| Tid::new(thread.id.0 as usize)).for_each(found);
        Ok(())
    }

    fn support_single_register_access(&mut self) -> Option<SingleRegisterAccessOps<'_, Tid, Self>> {
        Some(self)
    }

    fn support_resume(&mut self) -> Option<MultiThreadResumeOps<'_, Self>> {
        Some(self)
    }

    fn support_thread_extra_info(&mut self) -> Option<ThreadExtraInfoOps<'_, Self>> {
        Some(self)
    }
}

impl SingleRegisterAccess<Tid> for Adapter {
    fn read_register(
        &mut self,
        tid: Tid,
        number: RegisterNumber,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let value = self.register_sizes().get(number.0).and_then(|&size| buffer.get_mut(..size));
        let value = value.ok_or(TargetError::NonFatal)?;
        self.process.read_register(thread(tid), number.0, value)?;
        Ok(value.len())
    }

    fn write_register(
        &mut self,
        tid: Tid,
        number: RegisterNumber,
        value: &[u8],
    ) -> TargetResult<(), Self> {
        if self.register_sizes().get(number.0) != Some(&value.len()) {
            return Err(TargetError::NonFatal);
        }
        Ok(self.process.write_register(thread(tid), number.0, value)?)
    }
}

impl MultiThreadResume for Adapter {
    fn clear_resume_actions(&mut self) -> Result<()> {
        self.plan = Resume { threads: Vec::new(), others: Some(CONTINUE) };
        Ok(())
    }

    fn set_resume_action_continue(&mut self, tid: Tid, _: Option<Signal>) -> Result<()> {
        self.plan.threads.push((thread(tid), CONTINUE));
        Ok(())
    }

    fn resume(&mut self) -> Result<()> {
        self.followed.retain(|&id| id != self.selected);
        self.followed.push_front(self.selected);
        self.followed.truncate(FOLLOWED);
        self.process.resume(&self.plan)
    }

    fn support_single_step(&mut self) -> Option<MultiThreadSingleStepOps<'_, Self>> {
        Some(self)
    }

    fn support_scheduler_locking(&mut self) -> Option<MultiThreadSchedulerLockingOps<'_, Self>> {
        Some(self)
    }

    fn support_reverse_step(&mut self) -> Option<ReverseStepOps<'_, Tid, Self>> {
        self.process.reverse().is_some().then_some(self)
    }

    fn support_reverse_cont(&mut self) -> Option<ReverseContOps<'_, Tid, Self>> {
        self.process.reverse().is_some().then_some(self)
    }
}

impl MultiThreadSingleStep for Adapter {
    fn set_resume_action_step(&mut self, tid: Tid, _: Option<Signal>) -> Result<()> {
        self.plan.threads.push((thread(tid), Motion { step: true, ..CONTINUE }));
        Ok(())
    }
}

impl MultiThreadSchedulerLocking for Adapter {
    fn set_resume_action_scheduler_lock(&mut self) -> Result<()> {
        self.plan.others = None;
        Ok(())
    }
}
