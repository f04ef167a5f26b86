//! The target as the client knows it: its run state, its threads at this stop, and which of them are selected.

use lanewise_protocol::request::ThreadRef;

use super::snapshot::Snapshot;
use super::{Outcome, Refusal, Target, registers};
use crate::host::ProcessId;
use crate::process::{Error, Exit, Process, Progress, ThreadId};

/// How a process ends when it can no longer be served.
pub(super) const FAILED: Exit = Exit::Signal(libc::SIGABRT as u8);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum State {
    Stopped,
    /// A stop reply is owed.
    Running,
    Ended {
        exit: Exit,
        explanation: Option<String>,
    },
    /// It has not been launched, or was detached.
    Absent,
}

/// The threads that the client has chosen at this stop.
#[derive(Clone, Copy, Default)]
pub(super) struct Selection {
    /// By `Hg`.
    pub(super) general: Option<ThreadId>,
    /// By `Hc`.
    pub(super) resume: Option<ThreadId>,
}

pub(super) struct Debuggee<'a> {
    pub(super) target: &'a mut dyn Target,
    pub(super) selection: Selection,
    state: State,
    snapshot: Snapshot,
}

impl<'a> Debuggee<'a> {
    pub(super) fn new(target: &'a mut dyn Target) -> Self {
        let (selection, snapshot) = Default::default();
        Self { target, selection, state: State::Absent, snapshot }
    }

    pub(super) fn state(&self) -> &State {
        &self.state
    }

    pub(super) fn is_running(&self) -> bool {
        self.state == State::Running
    }

    pub(super) fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// The threads at this stop, and the process to ask about them.
    pub(super) fn inspect(&mut self) -> Outcome<(&Snapshot, &mut dyn Process)> {
        Ok((&self.snapshot, self.target.process()?))
    }

    /// The thread that a packet means when it names none.
    pub(super) fn current_thread(&self) -> ThreadId {
        self.selection.general.or(self.snapshot.lead().map(|lead| lead.id)).unwrap_or(ThreadId(0))
    }

    /// Turns to the process that `reference` names, and checks that its thread exists.
    pub(super) fn resolve(&mut self, reference: ThreadRef) -> Outcome<Option<ThreadId>> {
        self.select_process(reference.process)?;
        let Some(thread) = reference.thread.map(ThreadId) else { return Ok(None) };
        // After a monitor command, a process may answer for threads that it no longer lists.
        if self.snapshot.thread(thread).is_none()
            && self.target.process().and_then(|it| registers::read(it, thread, 0)).is_err()
        {
            return Err(Error::NoSuchThread(thread).into());
        }
        Ok(Some(thread))
    }

    pub(super) fn select_process(&mut self, process: Option<u64>) -> Outcome<()> {
        let other = process.map(ProcessId).filter(|&it| it != self.target.process_id());
        // A target that cannot fork is one process, whatever the client calls it.
        if let (Some(other), Some(system)) = (other, self.target.system()) {
            system.select(other)?;
            self.note_stop()?;
        }
        Ok(())
    }

    /// Says whether the process is gone. One with a pending exit can be looked at until this is asked.
    pub(super) fn has_ended(&mut self) -> bool {
        if let Some(exit) = self.target.pending_exit()
            && !matches!(self.state, State::Ended { .. })
        {
            self.note_exit(exit, None);
        }
        matches!(self.state, State::Ended { .. })
    }

    /// Sets the process going, unless `start` fails.
    pub(super) fn resume(
        &mut self,
        start: impl FnOnce(&mut dyn Process) -> Outcome<()>,
    ) -> Outcome<()> {
        start(self.target.process()?)?;
        self.state = State::Running;
        self.target.resumed();
        Ok(())
    }

    /// Moves the process along, and says whether there is more to do at once.
    pub(super) fn advance(&mut self) -> Outcome<bool> {
        let running = self.is_running();
        let progress = self.target.advance(running)?;
        match progress {
            Progress::Stopped if running => self.note_stop()?,
            Progress::Exited(exit) => self.note_exit(exit, None),
            _ => {}
        }
        Ok(progress == Progress::Busy)
    }

    /// Asks for the threads again, with no new stop.
    pub(super) fn list_threads(&mut self) -> Outcome<()> {
        self.snapshot.list(self.target.process()?.threads())
    }

    /// A new process stands at its first stop.
    pub(super) fn note_start(&mut self) -> Outcome<()> {
        self.snapshot = Snapshot::default();
        self.note_stop()
    }

    fn note_stop(&mut self) -> Outcome<()> {
        self.list_threads()?;
        self.snapshot.count += 1;
        self.snapshot.synced_with = self.target.stopped();
        self.snapshot.interrupt_signal = self.target.interrupt_signal();
        (self.state, self.selection) = (State::Stopped, Selection::default());
        Ok(())
    }

    pub(super) fn note_exit(&mut self, exit: Exit, explanation: Option<String>) {
        let known = self.target.exit_explanation();
        if let (None, Some(reason)) = (&known, &explanation) {
            self.target.failed(reason);
        }
        let explanation = known.or(explanation);
        self.target.exited(exit);
        let owes_reply = self.is_running();
        (self.state, self.snapshot) = (State::Ended { exit, explanation }, Snapshot::default());
        if !owes_reply {
            self.turn_to_survivor();
        }
    }

    pub(super) fn detach(&mut self, all: bool) -> Outcome<()> {
        self.target.process()?;
        self.target.detach(all)?;
        (self.state, self.snapshot) = (State::Absent, Snapshot::default());
        self.turn_to_survivor();
        Ok(())
    }

    /// The process is gone. If it had forked, the client may still hold the other one.
    fn turn_to_survivor(&mut self) {
        if self.target.system().is_some_and(|system| system.select_any())
            && let Err(refusal) = self.note_stop()
        {
            self.fail(&refusal);
        }
    }

    /// Ends a process that can no longer be served.
    pub(super) fn fail(&mut self, refusal: &Refusal) {
        if !matches!(self.state, State::Ended { .. }) {
            tracing::warn!("a process is given up: {refusal}");
            self.note_exit(FAILED, Some(refusal.to_string()));
        }
    }
}
