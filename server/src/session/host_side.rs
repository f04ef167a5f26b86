//! The host's life: launch or attach, forks, and what its end means for the devices.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use lanewise_protocol::Dialect;
use libc::{SIGHUP, SIGINT, SIGKILL, SIGTERM};

use super::plugins::Plugins;
use super::tether::Order;
use crate::host::{self, Host, LaunchSettings, Preferences, ProcessId, Terminal};
use crate::plugin::Plugin;
use crate::process::{Error, Exit, Progress, Result};
use crate::transport::{Doorbell, is_readable, wait_for};

const KILLED: Exit = Exit::Signal(SIGKILL as u8);

pub(crate) struct HostSide {
    /// The process that packets are about.
    pub(crate) process: Option<Box<dyn Host>>,
    /// Its number, which outlives it.
    pub(crate) process_id: ProcessId,
    /// The other processes of a fork, until the client lets them go.
    pub(crate) parked: Vec<Box<dyn Host>>,
    pub(crate) settings: LaunchSettings,
    pub(crate) terminal: Option<Terminal>,
    pub(crate) plugins: Plugins,
    /// Rung by the signals that end the server.
    pub(crate) termination: Doorbell,
    last_command: Vec<OsString>,
    preferences: Preferences,
    passed_signals: Vec<u8>,
    /// The plugin for whose device the process has been interrupted.
    halting_for: Option<String>,
    /// Readable once a detached program has exited.
    detached: Option<OwnedFd>,
}

impl HostSide {
    pub(super) fn new(dialect: Dialect, plugins: Vec<Box<dyn Plugin>>) -> Result<Self> {
        Ok(Self {
            process: None,
            process_id: ProcessId(0),
            parked: Vec::new(),
            settings: LaunchSettings::default(),
            terminal: None,
            plugins: Plugins::new(dialect, plugins)?,
            termination: Doorbell::rung_by(&[SIGINT, SIGTERM, SIGHUP])?,
            last_command: Vec::new(),
            preferences: Preferences::default(),
            passed_signals: Vec::new(),
            halting_for: None,
            detached: None,
        })
    }

    pub(crate) fn launch(&mut self, mut command: Vec<OsString>) -> Result<()> {
        self.check_vacant()?;
        // GDB leaves the name empty to run the same program again.
        if let (Some(program), Some(last)) = (command.first_mut(), self.last_command.first())
            && program.is_empty()
        {
            program.clone_from(last);
        }
        let (prepared, terminal) = self.settings.prepare(&command)?;
        self.adopt(host::launch(prepared, !self.settings.randomise)?);
        (self.terminal, self.last_command) = (terminal, command);
        self.plugins.owes_script_a_stop = !self.plugins.announced;
        Ok(())
    }

    pub(crate) fn attach(&mut self, process: ProcessId) -> Result<()> {
        self.check_vacant()?;
        self.adopt(host::attach(process)?);
        Ok(())
    }

    fn check_vacant(&self) -> Result<()> {
        match self.process {
            Some(_) => Err(Error::other(format!(
                "process {} is already being debugged",
                self.process_id.0
            ))),
            None => Ok(()),
        }
    }

    fn adopt(&mut self, mut process: Box<dyn Host>) {
        process.prefer(self.preferences, &self.passed_signals);
        self.process_id = process.id();
        self.parked.extend(self.process.replace(process));
    }

    pub(crate) fn prefer(&mut self, preferences: Preferences) {
        self.preferences = preferences;
        if let Some(process) = &mut self.process {
            process.prefer(preferences, &self.passed_signals);
        }
    }

    pub(crate) fn pass_signals(&mut self, signals: Vec<u8>) {
        self.passed_signals = signals;
        self.prefer(self.preferences);
    }

    /// Turns to a parked process.
    pub(crate) fn select(&mut self, id: ProcessId) -> Result<()> {
        let index = self.parked.iter().position(|process| process.id() == id);
        let index = index.ok_or_else(|| Error::other(format!("there is no process {}", id.0)))?;
        let process = self.parked.remove(index);
        self.adopt(process);
        Ok(())
    }

    /// Turns to a parked process, if there is one.
    pub(crate) fn select_any(&mut self) -> bool {
        self.parked.pop().map(|process| self.adopt(process)).is_some()
    }

    /// Says whether the client has sent something, whether anything else wants attention, and whether the server must end.
    pub(crate) fn wait(
        &mut self,
        client: Option<BorrowedFd>,
        running: bool,
        block: bool,
    ) -> io::Result<(bool, bool, bool)> {
        let line = &self.plugins.line;
        if !running {
            line.set_idle();
        }
        // A stopped program's output waits for the next resume, since it cannot be sent unasked.
        let terminal = self.terminal.as_ref().filter(|_| running || self.process.is_none());
        let sources = [
            client,
            Some(self.termination.as_fd()),
            Some(line.bell.as_fd()),
            self.process.as_ref().and_then(|process| process.wake_source()),
            terminal.map(AsFd::as_fd),
            self.detached.as_ref().map(AsFd::as_fd),
        ];
        let [readable, told_to_end, rung, woken, printed, exited] = wait_for(sources, block)?;
        if readable {
            line.set_active();
        }
        if rung {
            line.bell.answer();
        }
        if printed && !running {
            // With no client to show it, a detached program's output is the server's own.
            let _ = io::stderr().write_all(&self.take_output());
        }
        if exited {
            self.detached = None;
            self.plugins.order_devices(Order::End(Exit::Status(0)));
        }
        Ok((readable, woken, told_to_end))
    }

    /// A stopped process is advanced too, since something else may kill it.
    pub(crate) fn advance(&mut self, running: bool) -> Result<Progress> {
        let Some(process) = &mut self.process else { return Ok(Progress::Waiting) };
        if running && self.halting_for.is_none() {
            self.halting_for = self.plugins.line.halt_wanted_by();
            if self.halting_for.is_some() {
                process.interrupt()?;
            }
        }
        process.advance()
    }

    pub(crate) fn take_output(&mut self) -> Vec<u8> {
        self.terminal.as_mut().map(Terminal::take_output).unwrap_or_default()
    }

    /// Returns the plugin for whose device the process was stopped, if it was.
    pub(crate) fn note_stop(&mut self) -> Option<String> {
        self.parked.extend(self.process.iter_mut().flat_map(|process| process.take_children()));
        self.halting_for.take()
    }

    pub(crate) fn note_exit(&mut self, exit: Exit) {
        (self.process, self.halting_for) = (None, None);
        if self.parked.is_empty() {
            let exit = if matches!(exit, Exit::Status(_)) { Exit::Status(0) } else { KILLED };
            self.plugins.order_devices(Order::End(exit));
        }
    }

    /// Lets the current process go, or all of them. The devices go with the last.
    pub(crate) fn detach(&mut self, all: bool) -> Result<()> {
        let Some(process) = &mut self.process else { return Ok(()) };
        let exit_source = process.exit_source()?;
        process.detach()?;
        self.process = None;
        if all {
            self.parked.drain(..).try_for_each(|mut other| other.detach())?;
        }
        if self.parked.is_empty() {
            self.detached = Some(exit_source);
            self.plugins.order_devices(Order::Release);
        }
        Ok(())
    }

    /// Ends the session once the client is gone: the program first, then the devices.
    pub(super) fn finish(mut self) -> io::Result<()> {
        self.plugins.line.set_input(None);
        if self.process.as_ref().is_some_and(|process| process.was_attached())
            && let Err(error) = self.detach(true)
        {
            tracing::warn!("cannot detach: {error}");
        }
        self.parked.clear();
        if self.process.is_some() {
            self.note_exit(KILLED);
        }
        // LLDB sends SIGINT as it leaves, which must not take a detached program's devices away.
        if self.detached.is_some() {
            self.termination.answer();
        }
        while self.plugins.have_devices() && !is_readable(&self.termination) {
            self.wait(None, false, true)?;
        }
        Ok(())
    }
}
