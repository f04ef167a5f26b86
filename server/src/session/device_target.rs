//! A device as a target, through its life: waiting for a debugger, being debugged, running detached, and ending.

use std::io;
use std::ops::ControlFlow;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use lanewise_protocol::request::Accelerator;
use lanewise_protocol::{Dialect, accelerator};
use serde_json::{Value, json};

use super::channel::{Command, DeviceChannel};
use crate::dispatch::{self, Architecture, Outcome, Refusal, Target, Wakeup};
use crate::host::ProcessId;
use crate::panics::contain;
use crate::process::{Description, Exit, Motion, Process, Progress, Result, Resume, StopReason};
use crate::transport::{Connection, Listener, wait_for};

/// Devices are numbered from above Linux's highest pid, so that a debugger never takes one for a real process.
static NEXT_PROCESS_ID: AtomicU64 = AtomicU64::new((1 << 22) + 1);

pub(super) struct DeviceTarget {
    /// `None` once it has been killed.
    process: Option<Box<dyn Process>>,
    /// Whether it runs with no debugger.
    detached: bool,
    pending_exit: Option<Exit>,
    exit_explanation: Option<String>,
    /// What the process printed last, which outlives it.
    output: Vec<u8>,
    process_id: ProcessId,
    channel: Arc<DeviceChannel>,
}

impl DeviceTarget {
    pub(super) fn new(process: Box<dyn Process>, channel: Arc<DeviceChannel>) -> Self {
        let process_id = ProcessId(NEXT_PROCESS_ID.fetch_add(1, Ordering::Relaxed));
        Self {
            process: Some(process),
            detached: false,
            pending_exit: None,
            exit_explanation: None,
            output: Vec::new(),
            process_id,
            channel,
        }
    }

    /// The whole work of a device's thread: it serves one debugger, and then runs detached until the host ends.
    pub(super) fn run(mut self, listener: Listener, dialect: Dialect) -> io::Result<()> {
        if let Some(connection) = self.accept(listener)? {
            dispatch::serve(connection, dialect, &mut self);
        }
        self.detach_or_kill();
        while self.process.is_some() {
            let busy = self.advance_detached() == Progress::Busy;
            let sources = [Some(self.channel.notifier()), self.wake_source(false)];
            if self.process.is_some() && wait_for(sources, !busy)?[0] {
                let _ = self.obey_commands();
            }
        }
        Ok(())
    }

    /// `None` if a command comes first: any of them means that no debugger will.
    fn accept(&mut self, listener: Listener) -> io::Result<Option<Connection>> {
        let [dialled, _] = wait_for([Some(listener.as_fd()), Some(self.channel.notifier())], true)?;
        dialled.then(|| listener.accept()).transpose()
    }

    fn wake_source(&self, running: bool) -> Option<BorrowedFd<'_>> {
        self.process.as_ref().filter(|_| running || self.detached)?.wake_source()
    }

    /// Breaks if the connection must close.
    fn obey_commands(&mut self) -> ControlFlow<()> {
        for command in self.channel.take_commands() {
            match command {
                Command::StopListening => {}
                Command::Detach => {
                    self.detach_or_kill();
                    self.pending_exit = Some(Exit::Status(0));
                }
                Command::End(exit) => self.end_with(exit),
                Command::Fail(reason) => {
                    self.exit_explanation = Some(reason);
                    self.end_with(Exit::Signal(libc::SIGABRT as u8));
                }
                Command::Quit => {
                    self.kill();
                    return ControlFlow::Break(());
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// A debugger hears of the exit when it next resumes the device, and can look at it until then.
    fn end_with(&mut self, exit: Exit) {
        self.pending_exit.get_or_insert(exit);
        if self.detached {
            self.kill();
        }
    }

    /// It is either busy or waiting, since nobody is told of its stops.
    fn advance_detached(&mut self) -> Progress {
        let Some(process) = self.process.as_deref_mut().filter(|_| self.detached) else {
            return Progress::Waiting;
        };
        match contain(|| pass_over_stops(process)).flatten() {
            Ok(progress @ (Progress::Busy | Progress::Waiting)) => return progress,
            Ok(_) => {}
            Err(error) => tracing::warn!("the device of {} ends: {error}", self.channel.plugin()),
        }
        self.kill();
        Progress::Waiting
    }

    fn log_libraries(&mut self) {
        if let Some(libraries) = self.process().ok().and_then(|it| it.libraries()) {
            let loaded = libraries.loaded_libraries();
            self.channel.libraries().loaded = loaded;
        }
    }

    /// Lets it run with no debugger, unless its host is already gone or it cannot.
    fn detach_or_kill(&mut self) {
        let is_ending = self.pending_exit.is_some();
        let Ok(process) = self.process() else { return };
        self.detached = !is_ending && contain(|| process.detach()).flatten().is_ok();
        if !self.detached {
            self.kill();
        }
    }

    /// It may have ended already, or be broken, so how this goes is of no interest.
    fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = contain(move || process.kill());
        }
    }
}

impl Target for DeviceTarget {
    fn process(&mut self) -> Outcome<&mut dyn Process> {
        Ok(self.process.as_mut().filter(|_| !self.detached).ok_or(Refusal::NoProcess)?.as_mut())
    }

    fn process_id(&self) -> ProcessId {
        self.process_id
    }

    fn architecture(&mut self) -> Outcome<Architecture> {
        let Description { triple, byte_order, pointer_size, .. } = self.process()?.description();
        Ok(Architecture {
            triple: triple.clone(),
            byte_order: *byte_order,
            pointer_size: *pointer_size,
        })
    }

    /// They follow from its abilities, so it cannot advertise what it lacks.
    fn features(&mut self, _: Dialect) -> Vec<&'static str> {
        let Ok(device) = self.process() else { return Vec::new() };
        let features = [
            device.breakpoints().map(|_| "jMultiBreakpoint+"),
            device.libraries().map(|_| "qXfer:libraries:read+;lldb-settings+"),
            device.auxiliary_vector().map(|_| "qXfer:auxv:read+"),
            device.address_spaces().map(|_| "address-spaces+"),
            device
                .address_spaces()
                .filter(|it| it.spaces_are_writable())
                .map(|_| "address-space-writes+"),
            device.reverse().map(|_| "ReverseStep+;ReverseContinue+"),
        ];
        features.into_iter().flatten().collect()
    }

    fn interrupt_signal(&self) -> u8 {
        libc::SIGINT as u8
    }

    fn threads_may_move_together(&self) -> bool {
        true
    }

    fn is_plugin_code(&self) -> bool {
        true
    }

    fn accelerator(&mut self, request: Accelerator, ours: Dialect) -> Outcome<Value> {
        match request {
            Accelerator::Libraries(dialect, query) if dialect == ours => {
                self.log_libraries();
                Ok(json!({"library_infos": self.channel.libraries().report(query.full)}))
            }
            Accelerator::Settings if self.process().is_ok_and(|it| it.libraries().is_some()) => {
                Ok(accelerator::settings(ours, self.channel.plugin()))
            }
            _ => Err(Refusal::Unsupported),
        }
    }

    fn wait(&mut self, client: BorrowedFd, running: bool, block: bool) -> io::Result<Wakeup> {
        let sources = [Some(client), Some(self.channel.notifier()), self.wake_source(running)];
        let [client, commanded, woken] = wait_for(sources, block)?;
        let quit = commanded && self.obey_commands().is_break();
        Ok(Wakeup { client, target: commanded || woken, quit })
    }

    fn advance(&mut self, running: bool) -> Result<Progress> {
        match (running, self.pending_exit, self.process()) {
            (true, Some(exit), _) => Ok(Progress::Exited(exit)),
            (true, None, Ok(process)) => {
                let progress = process.advance();
                self.output = process.take_console_output();
                progress
            }
            _ => Ok(self.advance_detached()),
        }
    }

    fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    fn detach(&mut self, _all: bool) -> Result<()> {
        self.detach_or_kill();
        Ok(())
    }

    fn pending_exit(&self) -> Option<Exit> {
        self.pending_exit
    }

    fn exit_explanation(&self) -> Option<String> {
        self.exit_explanation.clone()
    }

    fn failed(&mut self, reason: &str) {
        self.channel.report_failure(reason);
    }

    fn stopped(&mut self) -> Option<String> {
        self.log_libraries();
        None
    }

    /// The host's stop goes out before that of the device that caused it: the other way round, LLDB loses its prompt.
    fn before_visible_stop(&mut self) {
        self.channel.stop_host();
    }

    /// A detached device lives on after its client has been told of an exit, for the program's sake.
    fn exited(&mut self, _: Exit) {
        if !self.detached {
            self.kill();
        }
    }
}

impl Drop for DeviceTarget {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Advances a process. With no debugger, a fault is the end, and any other stop is passed over.
fn pass_over_stops(process: &mut dyn Process) -> Result<Progress> {
    let progress = process.advance()?;
    // Nobody is there to read it.
    process.take_console_output();
    if progress != Progress::Stopped {
        return Ok(progress);
    }
    match process.threads().into_iter().next().and_then(|lead| lead.reason) {
        Some(StopReason::Exception { signal, .. } | StopReason::Signal(signal)) => {
            Ok(Progress::Exited(Exit::Signal(signal)))
        }
        _ => {
            let others = Some(Motion { step: false, signal: None });
            process.resume(&Resume { threads: Vec::new(), others }).map(|()| Progress::Busy)
        }
    }
}
