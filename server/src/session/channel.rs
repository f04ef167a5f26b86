//! What the host's thread and a device's thread share.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::library_log::LibraryLog;
use crate::process::Exit;
use crate::transport::{Notifier, is_readable};

/// How long a device holds back its stop for a host that cannot stop, such as one stuck in a plugin's hook.
const HOST_STOP_TIMEOUT: Duration = Duration::from_secs(10);

/// What the session tells a device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Command {
    /// The host was resumed: if no debugger has connected, none will.
    StopListening,
    /// The host was detached.
    Detach,
    /// The host is gone.
    End(Exit),
    /// The plugin has failed, for this reason.
    Fail(String),
    /// The server is ending, whether or not the client has left.
    Quit,
}

/// Carries commands to one device's thread, and its library list back.
pub(super) struct DeviceChannel {
    plugin: String,
    host: Option<Arc<HostChannel>>,
    notifier: Notifier,
    commands: Mutex<Vec<Command>>,
    libraries: Mutex<LibraryLog>,
}

impl DeviceChannel {
    pub(super) fn new(plugin: &str, host: Option<Arc<HostChannel>>) -> io::Result<Arc<Self>> {
        let (commands, libraries) = Default::default();
        Ok(Arc::new(Self {
            plugin: plugin.into(),
            host,
            notifier: Notifier::new()?,
            commands,
            libraries,
        }))
    }

    pub(super) fn plugin(&self) -> &str {
        &self.plugin
    }

    pub(super) fn notifier(&self) -> BorrowedFd<'_> {
        self.notifier.as_fd()
    }

    pub(super) fn libraries(&self) -> MutexGuard<'_, LibraryLog> {
        lock(&self.libraries)
    }

    pub(super) fn send(&self, command: Command) {
        lock(&self.commands).push(command);
        self.notifier.notify();
    }

    pub(super) fn take_commands(&self) -> Vec<Command> {
        self.notifier.clear();
        std::mem::take(&mut lock(&self.commands))
    }

    pub(super) fn report_failure(&self, reason: &str) {
        let Some(host) = &self.host else { return };
        let failure = Failure { plugin: self.plugin.clone(), reason: reason.to_owned() };
        lock(&host.state).failures.push(failure);
        host.notifier.notify();
    }

    /// Returns once the host is stopped and its client has been told.
    pub(super) fn stop_host(&self) {
        let Some(host) = &self.host else { return };
        let mut state = lock(&host.state);
        // A resume that the client has sent but the host has not read counts too.
        if state.active || state.input.as_ref().is_some_and(is_readable) {
            state.stop_for.get_or_insert_with(|| self.plugin.clone());
            host.notifier.notify();
            drop(
                host.stopped
                    .wait_timeout_while(state, HOST_STOP_TIMEOUT, |it| it.stop_for.is_some()),
            );
        }
    }
}

impl Drop for DeviceChannel {
    fn drop(&mut self) {
        if let Some(host) = &self.host {
            host.notifier.notify();
        }
    }
}

/// Carries the devices' requests to the host's thread.
pub(super) struct HostChannel {
    /// Notified when a device wants the host stopped, and when one has failed or is finished.
    pub(super) notifier: Notifier,
    state: Mutex<HostState>,
    stopped: Condvar,
}

#[derive(Default)]
struct HostState {
    /// The host's connection, while it is open.
    input: Option<OwnedFd>,
    /// Whether the host is running, or its thread is busy with requests that may set it running.
    active: bool,
    /// The plugin whose device is waiting.
    stop_for: Option<String>,
    failures: Vec<Failure>,
}

/// Why a plugin's device has ended.
pub(super) struct Failure {
    pub(super) plugin: String,
    pub(super) reason: String,
}

impl HostChannel {
    pub(super) fn new() -> io::Result<Arc<Self>> {
        let (state, stopped) = Default::default();
        Ok(Arc::new(Self { notifier: Notifier::new()?, state, stopped }))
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
        if state.stop_for.is_some() && !state.input.as_ref().is_some_and(is_readable) {
            state.stop_for = None;
            self.stopped.notify_all();
        }
    }

    /// The host's stop has been reported.
    pub(super) fn set_stopped(&self) {
        if lock(&self.state).stop_for.take().is_some() {
            self.stopped.notify_all();
        }
    }

    pub(super) fn take_failures(&self) -> Vec<Failure> {
        std::mem::take(&mut lock(&self.state).failures)
    }

    pub(super) fn stop_wanted_by(&self) -> Option<String> {
        lock(&self.state).stop_for.clone()
    }
}

/// No plugin code runs under these locks, so a panic never leaves their data half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
