//! Listing and selecting threads.

use lanewise_protocol::Reply;
use lanewise_protocol::request::{ThreadRef, Threads};

use super::{Dispatcher, Outcome};
use crate::host::ProcessId;
use crate::process::{Error, ThreadId};

impl Dispatcher<'_> {
    pub(super) fn threads(&mut self, request: Threads) -> Outcome<Reply> {
        match request {
            Threads::LastStop if self.client.is_gdb() && self.stop.lead().is_none() => {
                // GDB takes nothing else for "no program yet".
                return Ok(Reply::text("W00"));
            }
            Threads::LastStop => return self.last_stop_reply(),
            Threads::StopOf(thread) => {
                let thread = self.resolve(thread)?.unwrap_or(self.current_thread());
                return Ok(Reply::text(&self.thread_packet(thread)?));
            }
            Threads::Info => return self.threads_info(),
            Threads::First => {
                let ids: Vec<_> = self.all_threads().into_iter().map(|(id, _)| id).collect();
                let list = match ids.is_empty() {
                    false => format!("m{}", ids.join(",")),
                    true if self.client.is_gdb() => "l".into(),
                    // LLDB takes an empty list for a bare machine, whose process has the id 1.
                    true => "OK".into(),
                };
                return Ok(Reply::text(&list));
            }
            Threads::Next => return Ok(Reply::text("l")),
            Threads::Current => {
                self.side.process()?;
                let thread = self.client.thread_id(self.process_id(), self.current_thread());
                return Ok(Reply::text(&format!("QC{thread}")));
            }
            Threads::Select(thread) => self.selected = self.resolve(thread)?,
            Threads::SelectForResume(thread) => self.selected_for_resume = self.resolve(thread)?,
            Threads::IsAlive(thread) => {
                let before = (self.process_id(), self.selected);
                let found = self.resolve(thread);
                self.select_process(Some(before.0.0))?;
                self.selected = before.1;
                found?;
            }
        }
        Ok(Reply::ok())
    }

    /// The thread that a packet means when it names none.
    pub(super) fn current_thread(&self) -> ThreadId {
        self.selected.or(self.stop.lead().map(|lead| lead.id)).unwrap_or(ThreadId(0))
    }

    /// Each thread's id on the wire and its name, those of a fork's other processes too.
    pub(super) fn all_threads(&mut self) -> Vec<(String, String)> {
        let current = self.process_id();
        let mut threads: Vec<_> =
            self.stop.threads().iter().map(|it| (current, it.clone())).collect();
        for process in self.side.host_side().into_iter().flat_map(|side| &mut side.parked) {
            let id = process.id();
            threads.extend(process.threads().into_iter().map(|thread| (id, thread)));
        }
        threads
            .into_iter()
            .map(|(process, it)| (self.client.thread_id(process, it.id), it.name))
            .collect()
    }

    /// Turns to the process that `reference` names, and checks that its thread exists.
    pub(super) fn resolve(&mut self, reference: ThreadRef) -> Outcome<Option<ThreadId>> {
        self.select_process(reference.process)?;
        let Some(thread) = reference.thread.map(ThreadId) else { return Ok(None) };
        // After a monitor command, a process may answer for threads that it no longer lists.
        if self.stop.thread(thread).is_none() && self.read_register(thread, 0).is_err() {
            return Err(Error::NoSuchThread(thread).into());
        }
        Ok(Some(thread))
    }

    pub(super) fn select_process(&mut self, process: Option<u64>) -> Outcome<()> {
        let other = process.map(ProcessId).filter(|&it| it != self.process_id());
        // A device is one process, whatever the client calls it.
        if let (Some(other), Ok(side)) = (other, self.side.host_side()) {
            side.select(other)?;
            self.note_stop()?;
        }
        Ok(())
    }
}
