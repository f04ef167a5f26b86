//! What differs between the host and a device. The dispatcher knows either only as a [`Target`].

use std::io;
use std::os::fd::BorrowedFd;

use lanewise_protocol::Dialect;
use lanewise_protocol::request::Accelerator;
use serde_json::Value;

use super::{Outcome, Refusal};
use crate::host::{Host, ProcessId, Processes};
use crate::process::{ByteOrder, Exit, Process, Progress, Result};

pub(crate) struct Architecture {
    pub(crate) triple: String,
    pub(crate) byte_order: ByteOrder,
    pub(crate) pointer_size: usize,
}

/// What ended a wait.
pub(crate) struct Wakeup {
    /// The client has sent something.
    pub(crate) client: bool,
    /// The target should be advanced.
    pub(crate) target: bool,
    /// The server is ending.
    pub(crate) quit: bool,
}

/// What is at the far end of one connection. Where a method takes `running`, that is whether the client awaits a stop.
pub(crate) trait Target {
    /// The process, from when it starts until it ends or is detached.
    fn process(&mut self) -> Outcome<&mut dyn Process>;

    /// The number of the process, or of the last one.
    fn process_id(&self) -> ProcessId;

    /// The operating system's processes, for a target that can launch, attach and fork.
    fn system(&mut self) -> Option<&mut Processes> {
        None
    }

    fn architecture(&mut self) -> Outcome<Architecture>;

    /// What it adds to `qSupported`.
    fn features(&mut self, dialect: Dialect) -> Vec<&'static str>;

    /// The signal by which LLDB expects to hear that it was interrupted.
    fn interrupt_signal(&self) -> u8;

    /// Whether a thread may move without being resumed, as a lane does. LLDB notices that only if a stop lists the thread.
    fn threads_may_move_together(&self) -> bool;

    /// Whether its code is a plugin's, so that a panic should end the target and not the server.
    fn is_plugin_code(&self) -> bool;

    /// The body of the reply to an accelerator packet.
    fn accelerator(&mut self, request: Accelerator, dialect: Dialect) -> Outcome<Value>;

    /// Checks that it hosts a plugin of this name.
    fn find_plugin(&self, _name: &str) -> Outcome<()> {
        Err(Refusal::Unsupported)
    }

    /// Looks for something to do, and if `block` waits until there is.
    fn wait(&mut self, client: BorrowedFd, running: bool, block: bool) -> io::Result<Wakeup>;

    fn advance(&mut self, running: bool) -> Result<Progress>;

    /// Text for the debugger's console, which is sent while it runs.
    fn take_output(&mut self) -> Vec<u8>;

    /// Lets the current process go, or all of them.
    fn detach(&mut self, all: bool) -> Result<()>;

    /// The exit that the client gets in place of its next stop.
    fn pending_exit(&self) -> Option<Exit> {
        None
    }

    /// Why that exit has come, if the user would not know.
    fn exit_explanation(&self) -> Option<String> {
        None
    }

    /// The process is about to end by an error of its own.
    fn failed(&mut self, _reason: &str) {}

    /// Whether this resume should be answered with the last stop, and run nothing.
    fn skips_resume(&mut self) -> bool {
        false
    }

    fn resumed(&mut self) {}

    /// Hears that the process has stopped. Returns the plugin for whose device it was stopped, if it was.
    fn stopped(&mut self) -> Option<String>;

    /// Called before the reply for a stop that the user will see.
    fn before_visible_stop(&mut self) {}

    /// Called after the reply to any resume.
    fn after_stop_reply(&mut self) {}

    fn exited(&mut self, exit: Exit);
}

impl dyn Target + '_ {
    /// [`system`](Target::system), for a packet that no other target answers.
    pub(super) fn require_system(&mut self) -> Outcome<&mut Processes> {
        self.system().ok_or(Refusal::Unsupported)
    }

    /// The current process of that system.
    pub(super) fn system_process(&mut self) -> Outcome<&mut dyn Host> {
        self.require_system()?.current().ok_or(Refusal::NoProcess)
    }
}
