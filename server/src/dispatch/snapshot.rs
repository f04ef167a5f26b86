//! The threads at the current stop.

use super::{Outcome, Refusal};
use crate::process::{StopReason, Thread, ThreadId};

#[derive(Debug, Default)]
pub(super) struct Snapshot {
    /// In order of id, which is the order in which a debugger should number them.
    threads: Vec<Thread>,
    /// The position of the thread that the stop reply names.
    lead: usize,
    /// How many stops there have been, this one included.
    pub(super) count: u32,
    /// For a host that stopped only because a device did, that device's plugin.
    pub(super) synced_with: Option<String>,
    /// The signal that stands for an interrupt, to LLDB.
    pub(super) interrupt_signal: u8,
}

impl Snapshot {
    /// Takes a process's list, whose first thread leads.
    pub(super) fn list(&mut self, mut threads: Vec<Thread>) -> Outcome<()> {
        let empty = || Refusal::because("the process shows no thread, not even a placeholder");
        let lead = threads.first().ok_or_else(empty)?.id;
        threads.sort_by_key(|thread| thread.id);
        self.lead = threads.partition_point(|thread| thread.id < lead);
        self.threads = threads;
        Ok(())
    }

    pub(super) fn threads(&self) -> &[Thread] {
        &self.threads
    }

    pub(super) fn lead(&self) -> Option<&Thread> {
        self.threads.get(self.lead)
    }

    pub(super) fn thread(&self, id: ThreadId) -> Option<&Thread> {
        self.threads.binary_search_by_key(&id, |it| it.id).ok().map(|at| &self.threads[at])
    }

    pub(super) fn is_for(&self, reason: &StopReason) -> bool {
        self.lead().is_some_and(|lead| lead.reason.as_ref() == Some(reason))
    }
}
