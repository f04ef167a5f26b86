//! A device's life: waiting for a debugger, being debugged, running freely, and ending.

use std::io;
use std::ops::ControlFlow;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use lanewise_protocol::Dialect;

use super::contain;
use super::tether::{Order, Tether};
use crate::dispatch::{Dispatcher, Side};
use crate::host::ProcessId;
use crate::process::{Exit, Motion, Process, Progress, Result, Resume, StopReason};
use crate::transport::{Connection, Listener, wait_for};

/// Devices are numbered from above Linux's highest pid, so that a debugger never takes one for a real process.
static NEXT_PROCESS_ID: AtomicU64 = AtomicU64::new((1 << 22) + 1);

pub(crate) struct DeviceSide {
    process: Option<Box<dyn Process>>,
    /// Whether it runs with no debugger.
    free: bool,
    /// The exit that its client gets in place of its next stop.
    pub(crate) fate: Option<Exit>,
    pub(crate) process_id: ProcessId,
    pub(crate) tether: Arc<Tether>,
}

impl DeviceSide {
    pub(super) fn new(process: Box<dyn Process>, tether: Arc<Tether>) -> Self {
        let process_id = ProcessId(NEXT_PROCESS_ID.fetch_add(1, Ordering::Relaxed));
        Self { process: Some(process), free: false, fate: None, process_id, tether }
    }

    /// The whole work of a device's thread.
    pub(super) fn live(mut self, listener: Listener, dialect: Dialect) -> io::Result<()> {
        if let Some(connection) = self.accept(listener)? {
            Dispatcher::new(connection, dialect, Side::Device(&mut self)).serve();
        }
        self.release();
        while self.process.is_some() {
            let busy = self.coast() == Progress::Busy;
            let sources = [Some(self.tether.bell()), self.wake_source(false)];
            if self.process.is_some() && wait_for(sources, !busy)?[0] {
                let _ = self.take_orders();
            }
        }
        Ok(())
    }

    fn accept(&mut self, listener: Listener) -> io::Result<Option<Connection>> {
        let [dialled, _] = wait_for([Some(listener.as_fd()), Some(self.tether.bell())], true)?;
        dialled.then(|| listener.accept()).transpose()
    }

    /// The process, unless it has ended or was detached.
    pub(crate) fn debugged(&mut self) -> Option<&mut dyn Process> {
        Some(self.process.as_mut().filter(|_| !self.free)?.as_mut())
    }

    pub(crate) fn wake_source(&self, running: bool) -> Option<BorrowedFd<'_>> {
        self.process.as_ref().filter(|_| running || self.free)?.wake_source()
    }

    /// Breaks if the connection must close.
    pub(crate) fn take_orders(&mut self) -> ControlFlow<()> {
        for order in self.tether.take_orders() {
            match order {
                Order::StopListening => {}
                Order::Release => {
                    self.release();
                    self.fate = Some(Exit::Status(0));
                }
                Order::End(exit) => {
                    self.fate = Some(exit);
                    if self.free {
                        self.kill();
                    }
                }
                Order::Quit => {
                    self.kill();
                    return ControlFlow::Break(());
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// `running` is what the client believes.
    pub(crate) fn advance(&mut self, running: bool) -> Result<Progress> {
        match (running, self.fate, self.debugged()) {
            (true, Some(exit), _) => Ok(Progress::Exited(exit)),
            (true, None, Some(process)) => process.advance(),
            _ => Ok(self.coast()),
        }
    }

    /// Advances a free device. It is either busy or waiting, since nobody is told of its stops.
    fn coast(&mut self) -> Progress {
        let Some(process) = self.process.as_deref_mut().filter(|_| self.free) else {
            return Progress::Waiting;
        };
        match contain(|| advance_freely(process)).flatten() {
            Ok(progress @ (Progress::Busy | Progress::Waiting)) => return progress,
            Ok(_) => {}
            Err(error) => tracing::warn!("the device of {} ends: {error}", self.tether.plugin()),
        }
        self.kill();
        Progress::Waiting
    }

    pub(crate) fn note_libraries(&mut self) {
        if let Some(libraries) = self.debugged().and_then(|it| it.libraries()) {
            let loaded = libraries.loaded_libraries();
            self.tether.libraries().loaded = loaded;
        }
    }

    /// Lets it run with no debugger, unless its host is already gone.
    pub(crate) fn release(&mut self) {
        let is_doomed = self.fate.is_some();
        let Some(process) = self.debugged() else { return };
        self.free = !is_doomed && contain(|| process.detach()).flatten().is_ok();
        self.end();
    }

    /// Its client has seen the last of it. A free device lives on, for the program's sake.
    pub(crate) fn end(&mut self) {
        if !self.free {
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

impl Drop for DeviceSide {
    fn drop(&mut self) {
        self.kill();
    }
}

/// With no debugger, a fault is the end, and any other stop is passed over.
fn advance_freely(process: &mut dyn Process) -> Result<Progress> {
    let progress = process.advance()?;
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
