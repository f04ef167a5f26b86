//! What the client is told about each thread, and `jThreadsInfo`, which tells it for all.

use std::collections::BTreeMap;

use lanewise_protocol::frame::to_hex;
use lanewise_protocol::{Dialect, Reply};
use libc::{SIGINT, SIGSTOP, SIGTRAP};
use serde::Serialize;

use super::{Dispatcher, Outcome};
use crate::process::{Role, StopReason, SystemEvent, Thread, ThreadId};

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

impl Dispatcher<'_> {
    pub(super) fn threads_info(&mut self) -> Outcome<Reply> {
        let registers = self.expedited_registers()?;
        let ids: Vec<_> = self.stop.threads().iter().map(|thread| thread.id).collect();
        let values: Vec<_> = ids.into_iter().map(|id| self.expedite(id, &registers)).collect();
        let threads = self.stop.threads().iter().zip(values);
        let summaries = threads.map(|(it, registers)| Summary { registers, ..self.summary(it) });
        Ok(Reply::json(&summaries.collect::<Vec<_>>()))
    }

    /// The signal that stands for an interrupt. LLDB expects the host's to be `lldb-server`'s.
    pub(super) fn interrupt_signal(&self) -> u8 {
        (match (self.client.is_gdb(), self.side.is_host()) {
            (true, _) if self.stop.count == 1 => SIGTRAP,
            (false, true) => SIGSTOP,
            _ => SIGINT,
        }) as u8
    }

    pub(super) fn summary<'a>(&self, thread: &'a Thread) -> Summary<'a> {
        let lane = thread.lane.filter(|_| self.dialect == Dialect::Fork);
        let mut summary = Summary {
            tid: thread.id.0,
            name: &thread.name,
            lane: lane.map(|it| LaneKeys { lane: it.index, simd: it.group, inactive: !it.active }),
            ..Summary::default()
        };
        if let Some(reason) = &thread.reason {
            let (signal, name, description) = self.explain(reason);
            summary.signal = Some(self.client.wire_signal(signal));
            summary.reason = Some(name);
            summary.description = description;
            if *reason == StopReason::Interrupted {
                summary.sync_plugin = self.stop.synced_with.clone();
            }
        }
        summary
    }

    /// A reason's signal, LLDB's name for it, and its description.
    fn explain(&self, reason: &StopReason) -> (u8, &'static str, Option<String>) {
        let trap = |name, description| (SIGTRAP as u8, name, description);
        let child = |thread: &ThreadId| Some(format!("{0} {0}", thread.0));
        match reason {
            StopReason::Breakpoint | StopReason::HardwareBreakpoint => trap("breakpoint", None),
            StopReason::Step => trap("trace", None),
            StopReason::Watchpoint { address, .. } => trap("watchpoint", Some(address.to_string())),
            StopReason::Interrupted if self.stop.synced_with.is_some() => {
                (self.interrupt_signal(), "target sync", Some("stopped with its device".into()))
            }
            StopReason::Interrupted => (self.interrupt_signal(), "signal", None),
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
            },
        }
    }

    pub(super) fn expedited_registers(&mut self) -> Outcome<Vec<usize>> {
        let description = self.side.process()?.description();
        Ok(EXPEDITED.iter().filter_map(|&role| description.register_with(role)).collect())
    }

    /// A register that cannot be read is left out, and the client asks for it if it cares.
    pub(super) fn expedite(
        &mut self,
        thread: ThreadId,
        registers: &[usize],
    ) -> BTreeMap<usize, String> {
        let read = |&number| Some((number, to_hex(&self.read_register(thread, number).ok()?)));
        registers.iter().filter_map(read).collect()
    }
}
