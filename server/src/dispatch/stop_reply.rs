//! Stops and exits as the client reads them: `T`, `W` and `X` packets.

use std::fmt::Write;

use lanewise_protocol::frame::to_hex;
use lanewise_protocol::{Dialect, Reply};

use super::summary::Summary;
use super::{Dispatcher, Outcome, Refusal, State};
use crate::host::ProcessId;
use crate::process::{
    Access, ByteOrder, Exit, Process, Role, StopReason, SystemEvent, Thread, ThreadId,
};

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
            name if name.chars().all(is_plain) => ("name", (!name.is_empty()).then(|| name.into())),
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
        let mut ids = String::new();
        for thread in threads {
            // Writing to a string cannot fail.
            let _ = write!(ids, ",{:x}", thread.id.0);
        }
        let mut keys = format!("threads:{};", ids.trim_start_matches(','));
        if threads.len() > 1 {
            // Lanes move without being resumed, and LLDB notices that only in a thread that is listed.
            let stopped = threads.iter().filter(|it| it.reason.is_some() || it.lane.is_some());
            let summaries: Vec<_> = stopped.map(|it| self.summary(it)).collect();
            let json = serde_json::to_vec(&summaries).map_err(Refusal::because)?;
            keys.extend(["jstopinfo:", &to_hex(&json), ";"]);
        }
        if let Some(pcs) = pc_list(self.side.process()?, threads) {
            keys.extend(["thread-pcs:", &pcs, ";"]);
        }
        Ok(keys)
    }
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
