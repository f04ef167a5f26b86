//! What the host's thread and a device's thread share.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::library_log::LibraryLog;
use crate::process::Exit;
use crate::transport::{Doorbell, is_readable};

/// How long a device holds back its stop for a host that cannot stop, such as one stuck in a plugin's hook.
const HALT_PATIENCE: Duration = Duration::from_secs(10);

/// What the session tells a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    /// The host was resumed: if no debugger has connected, none will.
    StopListening,
    /// The host was detached.
    Release,
    /// The host is gone, or the plugin failed.
    End(Exit),
    /// The server is ending, whether or not the client has left.
    Quit,
}

/// One device's line to its session.
pub(crate) struct Tether {
    plugin: String,
    host: Option<Arc<HostLine>>,
    bell: Doorbell,
    orders: Mutex<Vec<Order>>,
    libraries: Mutex<LibraryLog>,
}

impl Tether {
    pub(super) fn new(plugin: &str, host: Option<Arc<HostLine>>) -> io::Result<Arc<Self>> {
        let (orders, libraries) = Default::default();
        Ok(Arc::new(Self {
            plugin: plugin.into(),
            host,
            bell: Doorbell::new()?,
            orders,
            libraries,
        }))
    }

    pub(crate) fn plugin(&self) -> &str {
        &self.plugin
    }

    pub(crate) fn bell(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }

    pub(crate) fn libraries(&self) -> MutexGuard<'_, LibraryLog> {
        lock(&self.libraries)
    }

    pub(super) fn order(&self, order: Order) {
        lock(&self.orders).push(order);
        self.bell.ring();
    }

    pub(super) fn take_orders(&self) -> Vec<Order> {
        self.bell.answer();
        std::mem::take(&mut lock(&self.orders))
    }

    /// Returns once the host is stopped and its client has been told.
    pub(crate) fn halt_host(&self) {
        let Some(host) = &self.host else { return };
        let mut state = lock(&host.state);
        // A resume that the client has sent but the host has not read counts too.
        if state.active || state.input.as_ref().is_some_and(is_readable) {
            state.halt_for.get_or_insert_with(|| self.plugin.clone());
            host.bell.ring();
            drop(host.halted.wait_timeout_while(state, HALT_PATIENCE, |it| it.halt_for.is_some()));
        }
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        if let Some(host) = &self.host {
            host.bell.ring();
        }
    }
}

/// The devices' line to the host's thread.
pub(super) struct HostLine {
    /// Rung when a device wants the host stopped, and when one is finished.
    pub(super) bell: Doorbell,
    state: Mutex<HostState>,
    halted: Condvar,
}

#[derive(Default)]
struct HostState {
    /// The host's connection, while it is open.
    input: Option<OwnedFd>,
    /// Whether the host is running, or its thread is busy with requests that may set it running.
    active: bool,
    /// The plugin whose device is waiting.
    halt_for: Option<String>,
}

impl HostLine {
    pub(super) fn new() -> io::Result<Arc<Self>> {
        let (state, halted) = Default::default();
        Ok(Arc::new(Self { bell: Doorbell::new()?, state, halted }))
    }

    pub(super) fn set_input(&self, input: Option<OwnedFd>) {
        lock(&self.state).input = input;
    }

    pub(super) fn set_active(&self) {
        lock(&self.state).active = true;
    }

    /// The host stands still, so no device need wait for it, unless its client has sent more.
    pub(super) fn set_idle(&self) {
        let mut state = lock(&self.state);
        state.active = false;
        if state.halt_for.is_some() && !state.input.as_ref().is_some_and(is_readable) {
            state.halt_for = None;
            self.halted.notify_all();
        }
    }

    /// The host's stop has been reported.
    pub(super) fn set_halted(&self) {
        if lock(&self.state).halt_for.take().is_some() {
            self.halted.notify_all();
        }
    }

    pub(super) fn halt_wanted_by(&self) -> Option<String> {
        lock(&self.state).halt_for.clone()
    }
}

/// No plugin code runs under these locks, so a panic never leaves their data half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
