//! The host as a target: its processes, its plugins, and what its stops and its end mean for their devices.

use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use lanewise_protocol::Dialect;
use lanewise_protocol::request::Accelerator;
use libc::{SIGHUP, SIGINT, SIGKILL, SIGSTOP, SIGTERM};
use serde_json::{Value, json};

use super::channel::Command;
use super::plugins::Plugins;
use crate::dispatch::{Architecture, Outcome, Refusal, Target, Wakeup};
use crate::host::{self, ProcessId, Processes};
use crate::plugin::Plugin;
use crate::process::{ByteOrder, Exit, Process, Progress, Result};
use crate::transport::{Notifier, is_readable, wait_with};

const KILLED: Exit = Exit::Signal(SIGKILL as u8);
const FEATURES: &str = "jMultiBreakpoint+;QPassSignals+;qXfer:auxv:read+;\
    qXfer:libraries-svr4:read+;qXfer:siginfo:read+;qXfer:exec-file:read+;QDisableRandomization+;\
    QEnvironmentHexEncoded+;QEnvironmentUnset+;QEnvironmentReset+;QSetWorkingDir+";

pub(super) struct HostTarget {
    pub(super) processes: Processes,
    pub(super) plugins: Plugins,
    /// Whether a script in the debugger drives the plugins, so that `qSupported` leaves them out.
    pub(super) scripted: bool,
    /// Notified by the signals that end the server.
    pub(super) termination: Notifier,
    /// The plugin for whose device the process has been interrupted.
    stopping_for: Option<String>,
    /// Readable once a detached program has exited.
    detached: Option<OwnedFd>,
}

impl HostTarget {
    pub(super) fn new(dialect: Dialect, plugins: Vec<Box<dyn Plugin>>) -> Result<Self> {
        Ok(Self {
            processes: Processes::default(),
            plugins: Plugins::new(dialect, plugins)?,
            scripted: false,
            termination: Notifier::on_signals(&[SIGINT, SIGTERM, SIGHUP])?,
            stopping_for: None,
            detached: None,
        })
    }

    /// [`Target::wait`], which also serves once the client has gone.
    fn wait_for_event(
        &mut self,
        client: Option<BorrowedFd>,
        running: bool,
        block: bool,
    ) -> io::Result<Wakeup> {
        let channel = self.plugins.host_channel();
        if !running {
            channel.set_idle();
        }
        let sources = [
            client,
            Some(self.termination.as_fd()),
            Some(channel.notifier.as_fd()),
            self.processes.wake_source(),
            self.processes.output_source(running),
            self.detached.as_ref().map(AsFd::as_fd),
        ];
        let ([client, quit, notified, target, printed, exited], plugin_event) =
            wait_with(sources, &self.plugins.event_sources(), block)?;
        if client {
            channel.set_active();
        }
        if notified {
            channel.notifier.clear();
            self.plugins.handle_failures();
        }
        if plugin_event {
            self.plugins.handle_events();
        }
        if printed && !running {
            // With no client to show it, a detached program's output is the server's own.
            let _ = io::stderr().write_all(&self.processes.take_output());
        }
        if exited {
            self.detached = None;
            self.plugins.tell_devices(Command::End(Exit::Status(0)));
        }
        Ok(Wakeup { client, target, quit })
    }

    /// Ends the session once the client is gone: the program first, then the devices.
    pub(super) fn finish(mut self) -> io::Result<()> {
        self.plugins.host_channel().set_input(None);
        if self.processes.current().is_some_and(|process| process.was_attached())
            && let Err(error) = self.detach(true)
        {
            tracing::warn!("cannot detach: {error}");
        }
        if self.processes.drop_all() {
            self.exited(KILLED);
        }
        // LLDB sends SIGINT as it leaves, which must not take a detached program's devices away.
        if self.detached.is_some() {
            self.termination.clear();
        }
        while self.plugins.have_devices() && !is_readable(&self.termination) {
            self.wait_for_event(None, false, true)?;
        }
        Ok(())
    }
}

impl Target for HostTarget {
    fn process(&mut self) -> Outcome<&mut dyn Process> {
        Ok(self.processes.current().ok_or(Refusal::NoProcess)?)
    }

    fn process_id(&self) -> ProcessId {
        self.processes.current_id()
    }

    fn system(&mut self) -> Option<&mut Processes> {
        Some(&mut self.processes)
    }

    fn architecture(&mut self) -> Outcome<Architecture> {
        Ok(Architecture {
            triple: host::TRIPLE.into(),
            byte_order: ByteOrder::Little,
            pointer_size: size_of::<u64>(),
        })
    }

    fn features(&mut self, dialect: Dialect) -> Vec<&'static str> {
        [FEATURES].into_iter().chain((!self.scripted).then(|| dialect.feature())).collect()
    }

    /// It is `lldb-server`'s.
    fn interrupt_signal(&self) -> u8 {
        SIGSTOP as u8
    }

    fn threads_may_move_together(&self) -> bool {
        false
    }

    fn is_plugin_code(&self) -> bool {
        false
    }

    fn accelerator(&mut self, request: Accelerator, ours: Dialect) -> Outcome<Value> {
        Ok(match request {
            Accelerator::Initialize(dialect) if dialect == ours => {
                self.processes.take_just_launched();
                let host_pid = self.processes.current().map(|it| it.id().0 as u32);
                self.plugins
                    .initialize(host_pid)
                    .iter()
                    .map(|actions| actions.to_json(ours))
                    .collect()
            }
            Accelerator::Hit(dialect, hit) if dialect == ours => {
                let host = self.processes.current().ok_or(Refusal::NoProcess)?;
                self.plugins
                    .hit(hit, host.id().0 as u32, host)
                    .map_err(Refusal::Plugin)?
                    .to_json(ours)
            }
            Accelerator::Libraries(dialect, query) if dialect == ours => {
                json!({"library_infos": self.plugins.libraries(&query).map_err(Refusal::Plugin)?})
            }
            _ => return Err(Refusal::Unsupported),
        })
    }

    fn find_plugin(&self, name: &str) -> Outcome<()> {
        self.plugins.find(name).map(drop).map_err(Refusal::Plugin)
    }

    fn wait(&mut self, client: BorrowedFd, running: bool, block: bool) -> io::Result<Wakeup> {
        self.wait_for_event(Some(client), running, block)
    }

    /// A stopped process is advanced too, since something else may kill it.
    fn advance(&mut self, running: bool) -> Result<Progress> {
        let Some(process) = self.processes.current() else { return Ok(Progress::Waiting) };
        if running && self.stopping_for.is_none() {
            self.stopping_for = self.plugins.host_channel().stop_wanted_by();
            if self.stopping_for.is_some() {
                process.interrupt()?;
            }
        }
        process.advance()
    }

    fn take_output(&mut self) -> Vec<u8> {
        let mut output = self.processes.take_output();
        output.extend(self.plugins.take_notices().bytes());
        output
    }

    /// The devices are detached with the last process.
    fn detach(&mut self, all: bool) -> Result<()> {
        if let Some(exit_source) = self.processes.detach(all)?
            && self.processes.is_empty()
        {
            self.detached = Some(exit_source);
            self.plugins.tell_devices(Command::Detach);
        }
        Ok(())
    }

    /// A script needs a stop in which to initialise the plugins. It could ask LLDB to stop at entry,
    /// but LLDB then waits two seconds for a resume that never comes.
    fn skips_resume(&mut self) -> bool {
        self.processes.take_just_launched() && self.scripted
    }

    fn resumed(&mut self) {
        self.plugins.host_resumed();
    }

    fn stopped(&mut self) -> Option<String> {
        self.processes.collect_children();
        self.stopping_for.take()
    }

    fn after_stop_reply(&mut self) {
        self.plugins.host_channel().set_stopped();
    }

    fn exited(&mut self, exit: Exit) {
        self.processes.forget_current();
        self.stopping_for = None;
        if self.processes.is_empty() {
            let exit = if matches!(exit, Exit::Status(_)) { Exit::Status(0) } else { KILLED };
            self.plugins.tell_devices(Command::End(exit));
        }
    }
}
