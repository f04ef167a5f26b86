//! What the client is told about each thread, and `jThreadsInfo`, which tells it for all.

use std::collections::BTreeMap;

use lanewise_protocol::frame::to_hex;
use lanewise_protocol::{Dialect, Reply};
use libc::{SIGINT, SIGTRAP};
use serde::Serialize;

use super::client::Client;
use super::registers;
use super::snapshot::Snapshot;
use crate::process::{Process, Role, StopReason, SystemEvent, Thread, ThreadId};

/// The registers that LLDB would otherwise ask each thread for.
const EXPEDITED: [Role; 4] = [Role::Pc, Role::Sp, Role::Fp, Role::Ra];

/// One entry of `jThreadsInfo`. A `T` packet says the same in other words.
#[derive(Default, Serialize)]
pub(super) struct Summary<'a> {
    tid: u64,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub(super) name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) signal: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) reason: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) description: Option<String>,
    #[serde(rename = "sync-plugin", skip_serializing_if = "Option::is_none")]
    pub(super) sync_plugin: Option<String>,
    #[serde(flatten)]
    pub(super) lane: Option<LaneKeys>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    registers: BTreeMap<usize, String>,
}

/// What the fork's dialect adds for a lane.
#[derive(Serialize)]
pub(super) struct LaneKeys {
    pub(super) lane: u32,
    pub(super) simd: u64,
    pub(super) inactive: bool,
}

pub(super) fn of<'a>(client: &Client, snapshot: &Snapshot, thread: &'a Thread) -> Summary<'a> {
    let lane = thread.lane.filter(|_| client.dialect == Dialect::Fork);
    let mut summary = Summary {
        tid: thread.id.0,
        name: &thread.name,
        lane: lane.map(|it| LaneKeys { lane: it.index, simd: it.group, inactive: !it.active }),
        ..Summary::default()
    };
    if let Some(reason) = &thread.reason {
        let Explanation { signal, name, description } = explain(client, snapshot, reason);
        summary.signal = Some(client.wire_signal(signal));
        summary.reason = Some(name);
        summary.description = description;
        if *reason == StopReason::Interrupted {
            summary.sync_plugin = snapshot.synced_with.clone();
        }
    }
    summary
}

/// A stop reason in LLDB's terms.
struct Explanation {
    /// As Linux numbers it.
    signal: u8,
    name: &'static str,
    description: Option<String>,
}

fn explain(client: &Client, snapshot: &Snapshot, reason: &StopReason) -> Explanation {
    let trap = |name, description| (SIGTRAP as u8, name, description);
    let child = |thread: &ThreadId| Some(format!("{0} {0}", thread.0));
    let (signal, name, description) = match reason {
        StopReason::Breakpoint | StopReason::HardwareBreakpoint => trap("breakpoint", None),
        StopReason::Step => trap("trace", None),
        StopReason::Watchpoint { address, .. } => trap("watchpoint", Some(address.to_string())),
        StopReason::Interrupted if snapshot.synced_with.is_some() => (
            interrupt_signal(client, snapshot),
            "target sync",
            Some("stopped with its device".into()),
        ),
        StopReason::Interrupted => (interrupt_signal(client, snapshot), "signal", None),
        StopReason::Signal(signal) => (*signal, "signal", None),
        StopReason::Exception { signal, description } => {
            (*signal, "exception", Some(description.clone()))
        }
        // LLDB 23 resumes by itself only if there is neither a signal nor a description.
        StopReason::Libraries => (0, "dyld", None),
        StopReason::HistoryStart => trap("history boundary", None),
        StopReason::System(event) => match event {
            SystemEvent::Crash { signal, description } => {
                (*signal, "signal", Some(description.clone()))
            }
            SystemEvent::Fork(thread) => trap("fork", child(thread)),
            SystemEvent::Vfork(thread) => trap("vfork", child(thread)),
            SystemEvent::VforkDone => trap("vforkdone", None),
            SystemEvent::Exec => trap("exec", None),
            _ => trap("signal", None),
        },
        _ => trap("signal", None),
    };
    Explanation { signal, name, description }
}

pub(super) fn threads_info(
    client: &Client,
    snapshot: &Snapshot,
    process: &mut dyn Process,
) -> Reply {
    let registers = expedited_registers(process);
    let entries = snapshot.threads().iter().map(|thread| Summary {
        registers: expedite(process, thread.id, &registers),
        ..of(client, snapshot, thread)
    });
    Reply::json(&entries.collect::<Vec<_>>())
}

/// The signal that stands for an interrupt.
pub(super) fn interrupt_signal(client: &Client, snapshot: &Snapshot) -> u8 {
    match (client.is_gdb(), snapshot.count) {
        (true, 1) => SIGTRAP as u8,
        (true, _) => SIGINT as u8,
        (false, _) => snapshot.interrupt_signal,
    }
}

pub(super) fn expedited_registers(process: &dyn Process) -> Vec<usize> {
    EXPEDITED.iter().filter_map(|&role| process.description().register_with(role)).collect()
}

/// A register that cannot be read is left out, and the client asks for it if it cares.
pub(super) fn expedite(
    process: &mut dyn Process,
    thread: ThreadId,
    numbers: &[usize],
) -> BTreeMap<usize, String> {
    let read = |&number| Some((number, to_hex(&registers::read(process, thread, number).ok()?)));
    numbers.iter().filter_map(read).collect()
}
