//! Stops and exits as the client reads them: `T`, `W` and `X` packets.

use std::fmt::Write;

use lanewise_protocol::frame::to_hex;
use lanewise_protocol::{Dialect, Reply};

use super::client::Client;
use super::debuggee::{Debuggee, State};
use super::snapshot::Snapshot;
use super::summary::{self, Summary};
use super::{Outcome, Refusal};
use crate::host::ProcessId;
use crate::process::{
    Access, ByteOrder, Exit, Process, Role, StopReason, SystemEvent, Thread, ThreadId,
};

/// The reply to `?`, and to a resume.
pub(super) fn last(client: &Client, debuggee: &mut Debuggee) -> Outcome<Reply> {
    if let State::Ended { exit: how, explanation } = debuggee.state() {
        return Ok(exit(client, debuggee.target.process_id(), *how, explanation.as_deref()));
    }
    let lead = debuggee.snapshot().lead().ok_or(Refusal::NoProcess)?.id;
    let mut packet = of_thread(client, debuggee, lead)?;
    if client.threads_in_stop_reply {
        packet += &thread_lists(client, debuggee)?;
    }
    Ok(Reply::text(&packet))
}

pub(super) fn exit(
    client: &Client,
    process: ProcessId,
    exit: Exit,
    explanation: Option<&str>,
) -> Reply {
    let mut packet = match exit {
        Exit::Status(status) => format!("W{status:02x}"),
        Exit::Signal(signal) => format!("X{:02x}", client.wire_signal(signal)),
    };
    if client.multiprocess {
        packet += &format!(";process:{:x}", process.0);
    }
    if let Some(explanation) = explanation.filter(|_| !client.is_gdb()) {
        packet += &format!(";description:{}", hex::encode(explanation));
    }
    Reply::text(&packet)
}

/// The `T` packet of one thread, which need not be listed.
pub(super) fn of_thread(client: &Client, debuggee: &mut Debuggee, id: ThreadId) -> Outcome<String> {
    let name = client.thread_id(debuggee.target.process_id(), id);
    let (snapshot, process) = debuggee.inspect()?;
    let unlisted = Thread::new(id, "", None);
    let thread = snapshot.thread(id).unwrap_or(&unlisted);
    let summary = summary::of(client, snapshot, thread);
    let mut packet = format!("T{:02x}thread:{name};", summary.signal.unwrap_or(0));
    let registers = summary::expedited_registers(process);
    for (number, value) in summary::expedite(process, id, &registers).range(..=0xff) {
        packet += &format!("{number:02x}:{value};");
    }
    if let Some(reason) = &thread.reason {
        packet += &standard_key(client, process, reason);
    }
    if !client.is_gdb() {
        packet += &lldb_keys(client, snapshot, summary);
    }
    Ok(packet)
}

/// The key that GDB's manual defines for a reason, if there is one and the client takes it.
fn standard_key(client: &Client, process: &dyn Process, reason: &StopReason) -> String {
    let child = |thread: &ThreadId| client.thread_id(ProcessId(thread.0), *thread);
    match reason {
        StopReason::Breakpoint if client.software_break_key => "swbreak:;".into(),
        StopReason::HardwareBreakpoint if client.hardware_break_key => "hwbreak:;".into(),
        StopReason::Watchpoint { address, access } => match access {
            Access::Write => format!("watch:{address:x};"),
            Access::Read => format!("rwatch:{address:x};"),
            Access::Any => format!("awatch:{address:x};"),
        },
        StopReason::Libraries => "library:;".into(),
        StopReason::HistoryStart => "replaylog:begin;".into(),
        StopReason::System(SystemEvent::Fork(thread)) => format!("fork:{};", child(thread)),
        StopReason::System(SystemEvent::Vfork(thread)) => format!("vfork:{};", child(thread)),
        StopReason::System(SystemEvent::VforkDone) => "vforkdone:;".into(),
        StopReason::System(SystemEvent::Exec) if client.exec_events => {
            let program = process.executable();
            format!(
                "exec:{};",
                hex::encode(program.unwrap_or_default().as_os_str().as_encoded_bytes())
            )
        }
        _ => String::new(),
    }
}

fn lldb_keys(client: &Client, snapshot: &Snapshot, summary: Summary) -> String {
    let is_fork = client.dialect == Dialect::Fork;
    let is_plain = |it: char| matches!(it, ' '..='~') && !"$#+-;:*}".contains(it);
    let name = match summary.name {
        name if name.chars().all(is_plain) => ("name", (!name.is_empty()).then(|| name.into())),
        name => ("hexname", Some(hex::encode(name))),
    };
    let lane = summary.lane.as_ref();
    let keys = [
        name,
        ("reason", summary.reason.map(Into::into)),
        ("description", summary.description.map(hex::encode)),
        ("sync-plugin", summary.sync_plugin.map(|it| if is_fork { it } else { hex::encode(it) })),
        ("lane", lane.map(|it| it.lane.to_string())),
        ("simd", lane.map(|it| it.simd.to_string())),
        ("inactive", lane.filter(|it| it.inactive).map(|_| "1".into())),
        ("stop_id", is_fork.then(|| snapshot.count.to_string())),
    ];
    keys.into_iter().filter_map(|(key, value)| Some(format!("{key}:{};", value?))).collect()
}

/// Every thread, its pc and its reason, which saves LLDB a packet or two for each.
fn thread_lists(client: &Client, debuggee: &mut Debuggee) -> Outcome<String> {
    let lists_all = debuggee.target.threads_may_move_together();
    let (snapshot, process) = debuggee.inspect()?;
    let threads = snapshot.threads();
    let mut ids = String::new();
    for thread in threads {
        // Writing to a string cannot fail.
        let _ = write!(ids, ",{:x}", thread.id.0);
    }
    let mut keys = format!("threads:{};", ids.trim_start_matches(','));
    if threads.len() > 1 {
        let stopped = threads.iter().filter(|it| lists_all || it.reason.is_some());
        let summaries: Vec<_> = stopped.map(|it| summary::of(client, snapshot, it)).collect();
        let json = serde_json::to_vec(&summaries).map_err(Refusal::because)?;
        keys.extend(["jstopinfo:", &to_hex(&json), ";"]);
    }
    if let Some(pcs) = pc_list(process, threads) {
        keys.extend(["thread-pcs:", &pcs, ";"]);
    }
    Ok(keys)
}

/// `None` unless every thread's pc can be read.
fn pc_list(process: &mut dyn Process, threads: &[Thread]) -> Option<String> {
    let description = process.description();
    let pc = description.register_with(Role::Pc)?;
    let (byte_order, size) = (description.byte_order, description.registers[pc].size);
    let mut values = vec![0; size * threads.len()];
    for (thread, value) in threads.iter().zip(values.chunks_mut(size)) {
        process.read_register(thread.id, pc, value).ok()?;
        if byte_order == ByteOrder::Little {
            value.reverse();
        }
    }
    let digits = to_hex(&values);
    let pcs: Vec<_> = (0..threads.len()).map(|at| &digits[2 * size * at..][..2 * size]).collect();
    Some(pcs.join(","))
}
