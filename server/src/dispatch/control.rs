//! Resuming and ending.

use std::collections::HashSet;

use lanewise_protocol::Reply;
use lanewise_protocol::request::{Action, Control, ThreadRef};

use super::{Dispatcher, Outcome, Refusal, Side, State};
use crate::host::ProcessId;
use crate::process::{Exit, Motion, Process, Resume, Reverse, StopReason, ThreadId};

const KILLED: Exit = Exit::Signal(libc::SIGKILL as u8);

impl Dispatcher<'_> {
    pub(super) fn control(&mut self, request: Control) -> Outcome<Option<Reply>> {
        let thread = self.selected_for_resume.unwrap_or(self.current_thread());
        match request {
            Control::Resume(_)
            | Control::ResumeSelected(_)
            | Control::StepBack
            | Control::ContinueBack
                if self.has_ended() =>
            {
                return self.last_stop_reply().map(Some);
            }
            Control::Resume(_) | Control::ResumeSelected(_) if self.stops_for_script() => {
                return self.last_stop_reply().map(Some);
            }
            Control::Resume(actions) => self.resume(&actions)?,
            Control::ResumeSelected(action) => {
                let mut actions =
                    vec![(action, ThreadRef { process: None, thread: Some(thread.0) })];
                if !action.step {
                    actions.push((Action { step: false, signal: None }, ThreadRef::default()));
                }
                // A plain `c` is about no thread in particular, and a device may care.
                let is_plain = !action.step && action.signal.is_none();
                self.resume(&actions[usize::from(is_plain)..])?
            }
            Control::StepBack => self.set_going(|it| Ok(reverse(it)?.step_back(thread)?))?,
            Control::ContinueBack => self.set_going(|it| Ok(reverse(it)?.continue_back()?))?,
            Control::PassSignals(signals) => {
                let known = signals.into_iter().filter_map(|it| self.client.linux_signal(it).ok());
                self.side.host_side()?.pass_signals(known.collect());
                return Ok(Some(Reply::ok()));
            }
            Control::Kill => return self.kill(None).map(Some),
            Control::KillProcess(process) => {
                return self.kill(Some(process)).map(|_| Some(Reply::ok()));
            }
            Control::Detach(process) => return self.detach(process).map(|()| Some(Reply::ok())),
        }
        Ok(None)
    }

    /// A stopped device whose host is gone can be looked at until the client tries to move it.
    fn has_ended(&mut self) -> bool {
        if let Side::Device(side) = &self.side
            && let Some(exit) = side.fate
            && !matches!(self.state, State::Ended(..))
        {
            self.note_exit(exit, None);
        }
        matches!(self.state, State::Ended(..))
    }

    /// A script could ask LLDB to stop at entry instead, but LLDB then waits two seconds for a resume that never comes.
    fn stops_for_script(&mut self) -> bool {
        self.side.host_side().is_ok_and(|side| std::mem::take(&mut side.plugins.owes_script_a_stop))
    }

    fn resume(&mut self, actions: &[(Action, ThreadRef)]) -> Outcome<()> {
        let mut processes = actions.iter().filter_map(|(_, target)| target.process);
        let process = processes.next();
        if processes.any(|other| Some(other) != process) {
            return Err(Refusal::because("only one process can run at a time"));
        }
        self.select_process(process)?;
        let (mut plan, mut named) = (Resume::default(), HashSet::new());
        for &(action, target) in actions {
            let thread = self.resolve(target)?;
            let motion = self.motion(action, thread)?;
            match thread {
                _ if plan.others.is_some() => {}
                Some(thread) if named.insert(thread) => plan.threads.push((thread, motion)),
                Some(_) => {}
                None => plan.others = Some(motion),
            }
        }
        self.set_going(|process| Ok(process.resume(&plan)?))
    }

    fn motion(&self, action: Action, thread: Option<ThreadId>) -> Outcome<Motion> {
        let signal = action.signal.map(|it| self.client.linux_signal(it)).transpose()?;
        // No signal caused an interrupt, so one that the client hands back must not be delivered.
        let stopped = thread.map_or(self.stop.lead(), |thread| self.stop.thread(thread));
        let interrupted = stopped.is_some_and(|it| it.reason == Some(StopReason::Interrupted));
        let is_real = |&signal: &u8| !interrupted || signal != self.interrupt_signal();
        Ok(Motion { step: action.step, signal: signal.filter(is_real) })
    }

    fn set_going(&mut self, start: impl FnOnce(&mut dyn Process) -> Outcome<()>) -> Outcome<()> {
        start(self.side.process()?)?;
        self.state = State::Running;
        if let Side::Host(side) = &mut self.side {
            side.plugins.host_resumed();
        }
        Ok(())
    }

    /// Kills one process, or with none named all of them, and returns the exit reply.
    fn kill(&mut self, process: Option<u64>) -> Outcome<Reply> {
        if process.is_none() && self.state != State::Stopped && self.has_ended() {
            return self.last_stop_reply();
        }
        if self.state == State::Running
            && process.is_some_and(|it| ProcessId(it) != self.process_id())
        {
            return Err(Refusal::Running);
        }
        // Without multiprocess, GDB makes up the number that it sends.
        self.select_process(process.filter(|_| !self.client.is_gdb() || self.client.multiprocess))?;
        self.side.process()?.kill()?;
        if let (None, Side::Host(side)) = (process, &mut self.side) {
            side.parked.iter_mut().try_for_each(|other| other.kill())?;
            side.parked.clear();
        }
        let reply = self.exit_reply(KILLED, None);
        self.note_exit(KILLED, None);
        Ok(reply)
    }

    fn detach(&mut self, process: Option<u64>) -> Outcome<()> {
        self.select_process(process)?;
        self.side.process()?;
        match &mut self.side {
            Side::Host(side) => side.detach(process.is_none())?,
            Side::Device(side) => side.release(),
        }
        self.note_absence(State::Absent);
        Ok(())
    }
}

fn reverse(process: &mut dyn Process) -> Outcome<&mut dyn Reverse> {
    process.reverse().ok_or(Refusal::Unsupported)
}
