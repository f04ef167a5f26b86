//! Stops and exits as the client reads them: `T` and `W` packets, and `jThreadsInfo`.

use std::collections::BTreeMap;

use lanewise_protocol::{Dialect, Reply};
use libc::{SIGINT, SIGSTOP, SIGTRAP};
use serde::Serialize;

use super::{Dispatcher, Outcome, Refusal, State};
use crate::host::ProcessId;
use crate::process::{Access, ByteOrder, Exit, Role, StopReason, SystemEvent, Thread, ThreadId};

/// The registers that LLDB would otherwise ask each thread for.
const EXPEDITED: [Role; 4] = [Role::Pc, Role::Sp, Role::Fp, Role::Ra];

/// One entry of `jThreadsInfo`. A `T` packet says the same in other words.
#[derive(Default, Serialize)]
struct Summary {
    tid: u64,
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    signal: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(rename = "sync-plugin", skip_serializing_if = "Option::is_none")]
    sync_plugin: Option<String>,
    #[serde(flatten)]
    lane: Option<LaneKeys>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    registers: BTreeMap<usize, String>,
}

#[derive(Serialize)]
struct LaneKeys {
    lane: u32,
    simd: u64,
    inactive: bool,
}

impl Dispatcher<'_> {
    /// The reply to `?`, and to a resume.
    pub(super) fn last_stop_reply(&mut self) -> Outcome<Reply> {
        if let State::Ended(exit, explanation) = &self.state {
            return Ok(self.exit_reply(*exit, explanation.as_deref()));
        }
        let mut packet = self.thread_packet(self.stop.lead().ok_or(Refusal::NoProcess)?.id)?;
        if self.client.threads_in_stop_reply {
            packet += &self.thread_lists()?;
        }
        Ok(Reply::text(&packet))
    }

    pub(super) fn exit_reply(&self, exit: Exit, explanation: Option<&str>) -> Reply {
        let mut packet = match exit {
            Exit::Status(status) => format!("W{status:02x}"),
            Exit::Signal(signal) => format!("X{:02x}", self.client.wire_signal(signal)),
        };
        if self.client.multiprocess {
            packet += &format!(";process:{:x}", self.process_id().0);
        }
        if let Some(explanation) = explanation.filter(|_| !self.client.is_gdb()) {
            packet += &format!(";description:{}", hex::encode(explanation));
        }
        Reply::text(&packet)
    }

    pub(super) fn threads_info(&mut self) -> Outcome<Reply> {
        let registers = self.expedited_registers()?;
        let mut summaries: Vec<_> = self.stop.threads().iter().map(|it| self.summary(it)).collect();
        for summary in &mut summaries {
            summary.registers = self.expedite(ThreadId(summary.tid), &registers);
        }
        Ok(Reply::json(&summaries))
    }

    /// The `T` packet of one thread, which need not be listed.
    pub(super) fn thread_packet(&mut self, id: ThreadId) -> Outcome<String> {
        let thread = self.stop.thread(id).cloned().unwrap_or_else(|| Thread::new(id, "", None));
        let summary = self.summary(&thread);
        let name = self.client.thread_id(self.process_id(), id);
        let mut packet = format!("T{:02x}thread:{name};", summary.signal.unwrap_or(0));
        let registers = self.expedited_registers()?;
        for (number, value) in self.expedite(id, &registers).range(..=0xff) {
            packet += &format!("{number:02x}:{value};");
        }
        if let Some(reason) = &thread.reason {
            packet += &self.standard_key(reason);
        }
        if !self.client.is_gdb() {
            packet += &self.lldb_keys(summary);
        }
        Ok(packet)
    }

    /// The signal that stands for an interrupt. LLDB expects the host's to be `lldb-server`'s.
    pub(super) fn interrupt_signal(&self) -> u8 {
        (match (self.client.is_gdb(), self.side.is_host()) {
            (true, _) if self.stop.count == 1 => SIGTRAP,
            (false, true) => SIGSTOP,
            _ => SIGINT,
        }) as u8
    }

    fn summary(&self, thread: &Thread) -> Summary {
        let lane = thread.lane.filter(|_| self.dialect == Dialect::Fork);
        let mut summary = Summary {
            tid: thread.id.0,
            name: thread.name.clone(),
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

    /// The key that GDB's manual defines for a reason, if there is one and the client takes it.
    fn standard_key(&mut self, reason: &StopReason) -> String {
        let child = |thread: &ThreadId| self.client.thread_id(ProcessId(thread.0), *thread);
        match reason {
            StopReason::Breakpoint if self.client.software_break_key => "swbreak:;".into(),
            StopReason::HardwareBreakpoint if self.client.hardware_break_key => "hwbreak:;".into(),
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
            StopReason::System(SystemEvent::Exec) if self.client.exec_events => {
                let program = self.side.process().ok().and_then(|it| it.executable());
                format!(
                    "exec:{};",
                    hex::encode(program.unwrap_or_default().as_os_str().as_encoded_bytes())
                )
            }
            _ => String::new(),
        }
    }

    fn lldb_keys(&self, summary: Summary) -> String {
        let is_fork = self.dialect == Dialect::Fork;
        let is_plain = |it: char| matches!(it, ' '..='~') && !"$#+-;:*}".contains(it);
        let name = match summary.name {
            name if name.chars().all(is_plain) => ("name", Some(name).filter(|it| !it.is_empty())),
            name => ("hexname", Some(hex::encode(name))),
        };
        let lane = summary.lane.as_ref();
        let keys = [
            name,
            ("reason", summary.reason.map(Into::into)),
            ("description", summary.description.map(hex::encode)),
            (
                "sync-plugin",
                summary.sync_plugin.map(|it| if is_fork { it } else { hex::encode(it) }),
            ),
            ("lane", lane.map(|it| it.lane.to_string())),
            ("simd", lane.map(|it| it.simd.to_string())),
            ("inactive", lane.filter(|it| it.inactive).map(|_| "1".into())),
            ("stop_id", is_fork.then(|| self.stop.count.to_string())),
        ];
        keys.into_iter().filter_map(|(key, value)| Some(format!("{key}:{};", value?))).collect()
    }

    /// Every thread, its pc and its reason, which saves LLDB a packet or two for each.
    fn thread_lists(&mut self) -> Outcome<String> {
        let threads = self.stop.threads();
        let ids: Vec<_> = threads.iter().map(|it| format!("{:x}", it.id.0)).collect();
        let mut keys = format!("threads:{};", ids.join(","));
        if threads.len() > 1 {
            // Lanes move without being resumed, and LLDB notices that only in a thread that is listed.
            let stopped = threads.iter().filter(|it| it.reason.is_some() || it.lane.is_some());
            let summaries: Vec<_> = stopped.map(|it| self.summary(it)).collect();
            let json = serde_json::to_vec(&summaries).map_err(Refusal::because)?;
            keys += &format!("jstopinfo:{};", hex::encode(json));
        }
        let process = self.side.process()?;
        let description = process.description();
        let Some(pc) = description.register_with(Role::Pc) else { return Ok(keys) };
        let (byte_order, size) = (description.byte_order, description.registers[pc].size);
        let read_pc = |thread: &Thread| {
            let mut value = vec![0; size];
            process.read_register(thread.id, pc, &mut value).ok()?;
            if byte_order == ByteOrder::Little {
                value.reverse();
            }
            Some(hex::encode(value))
        };
        if let Some(pcs) = threads.iter().map(read_pc).collect::<Option<Vec<_>>>() {
            keys += &format!("thread-pcs:{};", pcs.join(","));
        }
        Ok(keys)
    }

    fn expedited_registers(&mut self) -> Outcome<Vec<usize>> {
        let description = self.side.process()?.description();
        Ok(EXPEDITED.iter().filter_map(|&role| description.register_with(role)).collect())
    }

    /// A register that cannot be read is left out, and the client asks for it if it cares.
    fn expedite(&mut self, thread: ThreadId, registers: &[usize]) -> BTreeMap<usize, String> {
        let read = |&number| Some((number, hex::encode(self.read_register(thread, number).ok()?)));
        registers.iter().filter_map(read).collect()
    }
}
