//! The host's processes: the one that was launched or attached, and those that it forks.

use std::ffi::OsString;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use super::back_end::{attach, description, launch};
use super::settings::LaunchSettings;
use super::terminal::Terminal;
use super::{Host, Preferences, ProcessId};
use crate::process::{Description, Error, Result, Thread};

#[derive(Default)]
pub(crate) struct Processes {
    /// How the next program is to be started.
    pub(crate) settings: LaunchSettings,
    /// The process that packets are about.
    current: Option<Box<dyn Host>>,
    /// Its number, which outlives it.
    current_id: ProcessId,
    /// The other processes of a fork, until the client lets them go.
    others: Vec<Box<dyn Host>>,
    terminal: Option<Terminal>,
    last_command: Vec<OsString>,
    just_launched: bool,
    preferences: Preferences,
    passed_signals: Vec<u8>,
}

impl Processes {
    pub(crate) fn current(&mut self) -> Option<&mut dyn Host> {
        Some(self.current.as_mut()?.as_mut())
    }

    pub(crate) fn current_id(&self) -> ProcessId {
        self.current_id
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.current.is_none() && self.others.is_empty()
    }

    /// The registers that a process would have, if one were started.
    pub(crate) fn description(&self) -> Result<Description> {
        description(self.preferences.debugger)
    }

    /// Says whether a program has been launched since the last call.
    pub(crate) fn take_just_launched(&mut self) -> bool {
        std::mem::take(&mut self.just_launched)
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
        self.adopt(launch(prepared, !self.settings.randomise)?);
        (self.terminal, self.last_command) = (terminal, command);
        self.just_launched = true;
        Ok(())
    }

    pub(crate) fn attach(&mut self, process: ProcessId) -> Result<()> {
        self.check_vacant()?;
        self.adopt(attach(process)?);
        Ok(())
    }

    fn check_vacant(&self) -> Result<()> {
        match self.current {
            Some(_) => Err(Error::other(format!(
                "process {} is already being debugged",
                self.current_id.0
            ))),
            None => Ok(()),
        }
    }

    fn adopt(&mut self, mut process: Box<dyn Host>) {
        process.prefer(self.preferences, &self.passed_signals);
        self.current_id = process.id();
        self.others.extend(self.current.replace(process));
    }

    pub(crate) fn prefer(&mut self, preferences: Preferences) {
        self.preferences = preferences;
        if let Some(process) = &mut self.current {
            process.prefer(preferences, &self.passed_signals);
        }
    }

    pub(crate) fn pass_signals(&mut self, signals: Vec<u8>) {
        self.passed_signals = signals;
        self.prefer(self.preferences);
    }

    /// Makes another process of a fork the current one.
    pub(crate) fn select(&mut self, id: ProcessId) -> Result<()> {
        let index = self.others.iter().position(|process| process.id() == id);
        let index = index.ok_or_else(|| Error::other(format!("there is no process {}", id.0)))?;
        let process = self.others.remove(index);
        self.adopt(process);
        Ok(())
    }

    /// Makes any other process the current one, and says whether there was one.
    pub(crate) fn select_any(&mut self) -> bool {
        self.others.pop().map(|process| self.adopt(process)).is_some()
    }

    /// Takes charge of the processes that the current one has forked.
    pub(crate) fn collect_children(&mut self) {
        self.others.extend(self.current.iter_mut().flat_map(|process| process.take_children()));
    }

    /// The threads of every process but the current one.
    pub(crate) fn other_threads(&mut self) -> Vec<(ProcessId, Thread)> {
        let threads = |process: &mut Box<dyn Host>| {
            let id = process.id();
            process.threads().into_iter().map(move |thread| (id, thread))
        };
        self.others.iter_mut().flat_map(threads).collect()
    }

    pub(crate) fn kill_others(&mut self) -> Result<()> {
        self.others.iter_mut().try_for_each(|other| other.kill())?;
        self.others.clear();
        Ok(())
    }

    /// The current process has exited.
    pub(crate) fn forget_current(&mut self) {
        self.current = None;
    }

    /// Kills each process that was launched, and detaches each that was attached. Says whether there was a current one.
    pub(crate) fn drop_all(&mut self) -> bool {
        self.others.clear();
        self.current.take().is_some()
    }

    /// Lets the current process go, or all of them. Returns what becomes readable when the current one exits.
    pub(crate) fn detach(&mut self, all: bool) -> Result<Option<OwnedFd>> {
        let Some(process) = &mut self.current else { return Ok(None) };
        let exit_source = process.exit_source()?;
        process.detach()?;
        self.current = None;
        if all {
            self.others.drain(..).try_for_each(|mut other| other.detach())?;
        }
        Ok(Some(exit_source))
    }

    pub(crate) fn wake_source(&self) -> Option<BorrowedFd<'_>> {
        self.current.as_ref()?.wake_source()
    }

    /// What becomes readable when the program prints. A stopped program's output waits for the next resume,
    /// since it cannot be sent unasked.
    pub(crate) fn output_source(&self, running: bool) -> Option<BorrowedFd<'_>> {
        self.terminal.as_ref().filter(|_| running || self.current.is_none()).map(AsFd::as_fd)
    }

    pub(crate) fn take_output(&mut self) -> Vec<u8> {
        self.terminal.as_mut().map(Terminal::take_output).unwrap_or_default()
    }

    pub(crate) fn type_in(&mut self, input: &[u8]) -> Result<()> {
        let missing = || Error::other("the program's input is not the server's");
        Ok(self.terminal.as_mut().ok_or_else(missing)?.type_in(input)?)
    }
}
