//! Resuming and ending.

use std::collections::HashSet;

use lanewise_protocol::Reply;
use lanewise_protocol::request::{Action, Control, ThreadRef};

use super::client::Client;
use super::debuggee::{Debuggee, State};
use super::snapshot::Snapshot;
use super::{Outcome, Refusal, stop_reply, summary};
use crate::host::ProcessId;
use crate::process::{Exit, Motion, Process, Resume, Reverse, StopReason, ThreadId};

const KILLED: Exit = Exit::Signal(libc::SIGKILL as u8);

pub(super) fn answer(
    request: Control,
    client: &Client,
    debuggee: &mut Debuggee,
) -> Outcome<Option<Reply>> {
    let thread = debuggee.selection.resume.unwrap_or(debuggee.current_thread());
    match request {
        Control::Resume(_)
        | Control::ResumeSelected(_)
        | Control::StepBack
        | Control::ContinueBack
            if debuggee.has_ended() =>
        {
            return stop_reply::last(client, debuggee).map(Some);
        }
        Control::Resume(_) | Control::ResumeSelected(_) if debuggee.target.skips_resume() => {
            return stop_reply::last(client, debuggee).map(Some);
        }
        Control::Resume(actions) => resume(client, debuggee, &actions)?,
        Control::ResumeSelected(action) => {
            let mut actions = vec![(action, ThreadRef { process: None, thread: Some(thread.0) })];
            if !action.step {
                actions.push((Action { step: false, signal: None }, ThreadRef::default()));
            }
            // A plain `c` is about no thread in particular, and a device may care.
            let is_plain = !action.step && action.signal.is_none();
            resume(client, debuggee, &actions[usize::from(is_plain)..])?
        }
        Control::StepBack => debuggee.resume(|it| Ok(reverse(it)?.step_back(thread)?))?,
        Control::ContinueBack => debuggee.resume(|it| Ok(reverse(it)?.continue_back()?))?,
        Control::PassSignals(signals) => {
            let known = signals.into_iter().filter_map(|it| client.linux_signal(it).ok());
            debuggee.target.require_system()?.pass_signals(known.collect());
            return Ok(Some(Reply::ok()));
        }
        Control::Kill => return kill(client, debuggee, None).map(Some),
        Control::KillProcess(process) => {
            return kill(client, debuggee, Some(process)).map(|_| Some(Reply::ok()));
        }
        Control::Detach(process) => {
            debuggee.select_process(process)?;
            debuggee.detach(process.is_none())?;
            return Ok(Some(Reply::ok()));
        }
    }
    Ok(None)
}

fn resume(
    client: &Client,
    debuggee: &mut Debuggee,
    actions: &[(Action, ThreadRef)],
) -> Outcome<()> {
    let mut processes = actions.iter().filter_map(|(_, target)| target.process);
    let process = processes.next();
    if processes.any(|other| Some(other) != process) {
        return Err(Refusal::because("only one process can run at a time"));
    }
    debuggee.select_process(process)?;
    let (mut plan, mut named) = (Resume::default(), HashSet::new());
    for &(action, target) in actions {
        let thread = debuggee.resolve(target)?;
        let motion = motion(client, debuggee.snapshot(), action, thread)?;
        match thread {
            _ if plan.others.is_some() => {}
            Some(thread) if named.insert(thread) => plan.threads.push((thread, motion)),
            Some(_) => {}
            None => plan.others = Some(motion),
        }
    }
    debuggee.resume(|process| Ok(process.resume(&plan)?))
}

fn motion(
    client: &Client,
    snapshot: &Snapshot,
    action: Action,
    thread: Option<ThreadId>,
) -> Outcome<Motion> {
    let signal = action.signal.map(|it| client.linux_signal(it)).transpose()?;
    // No signal caused an interrupt, so one that the client hands back must not be delivered.
    let stopped = thread.map_or(snapshot.lead(), |thread| snapshot.thread(thread));
    let interrupted = stopped.is_some_and(|it| it.reason == Some(StopReason::Interrupted));
    let is_real =
        |&signal: &u8| !interrupted || signal != summary::interrupt_signal(client, snapshot);
    Ok(Motion { step: action.step, signal: signal.filter(is_real) })
}

/// Kills one process, or with none named all of them, and returns the exit reply.
fn kill(client: &Client, debuggee: &mut Debuggee, process: Option<u64>) -> Outcome<Reply> {
    if process.is_none() && *debuggee.state() != State::Stopped && debuggee.has_ended() {
        return stop_reply::last(client, debuggee);
    }
    if debuggee.is_running()
        && process.is_some_and(|it| ProcessId(it) != debuggee.target.process_id())
    {
        return Err(Refusal::Running);
    }
    // Without multiprocess, GDB makes up the number that it sends.
    debuggee.select_process(process.filter(|_| !client.is_gdb() || client.multiprocess))?;
    debuggee.target.process()?.kill()?;
    if let (None, Some(system)) = (process, debuggee.target.system()) {
        system.kill_others()?;
    }
    let reply = stop_reply::exit(client, debuggee.target.process_id(), KILLED, None);
    debuggee.note_exit(KILLED, None);
    Ok(reply)
}

fn reverse(process: &mut dyn Process) -> Outcome<&mut dyn Reverse> {
    process.reverse().ok_or(Refusal::Unsupported)
}
