//! Listing and selecting threads.

use lanewise_protocol::Reply;
use lanewise_protocol::request::Threads;

use super::client::Client;
use super::debuggee::Debuggee;
use super::{Outcome, stop_reply, summary};
use crate::process::Thread;

pub(super) fn answer(request: Threads, client: &Client, debuggee: &mut Debuggee) -> Outcome<Reply> {
    match request {
        Threads::LastStop if client.is_gdb() && debuggee.snapshot().lead().is_none() => {
            // GDB takes nothing else for "no program yet".
            return Ok(Reply::text("W00"));
        }
        Threads::LastStop => return stop_reply::last(client, debuggee),
        Threads::StopOf(thread) => {
            let thread = debuggee.resolve(thread)?.unwrap_or(debuggee.current_thread());
            return Ok(Reply::text(&stop_reply::of_thread(client, debuggee, thread)?));
        }
        Threads::Info => {
            let (snapshot, process) = debuggee.inspect()?;
            return Ok(summary::threads_info(client, snapshot, process));
        }
        Threads::First => {
            let ids: Vec<_> = list(client, debuggee).into_iter().map(|it| it.id).collect();
            let list = match ids.is_empty() {
                false => format!("m{}", ids.join(",")),
                true if client.is_gdb() => "l".into(),
                // LLDB takes an empty list for a bare machine, whose process has the id 1.
                true => "OK".into(),
            };
            return Ok(Reply::text(&list));
        }
        Threads::Next => return Ok(Reply::text("l")),
        Threads::Current => {
            debuggee.target.process()?;
            let thread = client.thread_id(debuggee.target.process_id(), debuggee.current_thread());
            return Ok(Reply::text(&format!("QC{thread}")));
        }
        Threads::Select(thread) => debuggee.selection.general = debuggee.resolve(thread)?,
        Threads::SelectForResume(thread) => debuggee.selection.resume = debuggee.resolve(thread)?,
        Threads::IsAlive(thread) => {
            let (process, selected) = (debuggee.target.process_id(), debuggee.selection.general);
            let found = debuggee.resolve(thread);
            debuggee.select_process(Some(process.0))?;
            debuggee.selection.general = selected;
            found?;
        }
    }
    Ok(Reply::ok())
}

pub(super) struct ListedThread {
    /// As the client spells it.
    pub(super) id: String,
    pub(super) name: String,
}

/// Every thread, those of a fork's other processes too.
pub(super) fn list(client: &Client, debuggee: &mut Debuggee) -> Vec<ListedThread> {
    let others = debuggee.target.system().map(|it| it.other_threads()).unwrap_or_default();
    let current = debuggee.target.process_id();
    let own = debuggee.snapshot().threads().iter().map(|thread| (current, thread.clone()));
    let listed = |(process, Thread { id, name, .. })| ListedThread {
        id: client.thread_id(process, id),
        name,
    };
    own.chain(others).map(listed).collect()
}
