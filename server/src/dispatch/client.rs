//! What the client has said about itself.

use lanewise_protocol::{Dialect, signal};

use super::{Outcome, Refusal};
use crate::host::{Debugger, Preferences, ProcessId};
use crate::process::ThreadId;

#[derive(Debug, Default)]
pub(super) struct Client {
    pub(super) dialect: Dialect,
    pub(super) preferences: Preferences,
    pub(super) multiprocess: bool,
    pub(super) exec_events: bool,
    pub(super) software_break_key: bool,
    pub(super) hardware_break_key: bool,
    pub(super) error_strings: bool,
    pub(super) threads_in_stop_reply: bool,
}

impl Client {
    /// Takes note of the features in a `qSupported` request.
    pub(super) fn negotiate(&mut self, features: &[String], can_fork: bool) {
        let offers = |feature: &str| features.iter().any(|it| it == feature);
        // No packet names the debugger, but only GDB offers these.
        let is_gdb = offers("qRelocInsn+") || offers("vContSupported+");
        self.multiprocess = can_fork && offers("multiprocess+");
        self.exec_events = can_fork && offers("exec-events+");
        self.software_break_key = offers("swbreak+");
        self.hardware_break_key = offers("hwbreak+");
        self.preferences = Preferences {
            debugger: if is_gdb { Debugger::Gdb } else { Debugger::Lldb },
            fork_events: self.multiprocess && offers("fork-events+"),
            vfork_events: self.multiprocess && offers("vfork-events+"),
        };
    }

    pub(super) fn is_gdb(&self) -> bool {
        self.preferences.debugger == Debugger::Gdb
    }

    /// The client's number for one of Linux's signals.
    pub(super) fn wire_signal(&self, linux: u8) -> u8 {
        if self.is_gdb() { signal::to_gdb(linux) } else { linux }
    }

    pub(super) fn linux_signal(&self, wire: u8) -> Outcome<u8> {
        let linux = if self.is_gdb() { signal::from_gdb(wire) } else { Some(wire) };
        let linux = linux.filter(|&linux| linux <= signal::LAST);
        linux.ok_or_else(|| Refusal::because(format!("there is no signal {wire}")))
    }

    pub(super) fn thread_id(&self, process: ProcessId, thread: ThreadId) -> String {
        if self.multiprocess {
            format!("p{:x}.{:x}", process.0, thread.0)
        } else {
            format!("{:x}", thread.0)
        }
    }
}
