//! Modules that a plugin program announces on its stub's behalf.
//!
//! The program talks to the host's thread, and the stub to the device's. The debugger must read the new list before
//! the stub runs any of the new code. So an announcement interrupts a stub that is running and waits for its stop,
//! and the next resume of one that is stopped runs nothing. Either way, the debugger gets a stop for libraries.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::remote::Interrupter;
use crate::process::{Error, Library, Result};

#[derive(Default)]
pub(crate) struct Announcements {
    state: Mutex<State>,
    stopped: Condvar,
}

#[derive(Default)]
struct State {
    modules: Vec<Library>,
    /// Whether the debugger has yet to get a stop for the list.
    is_news: bool,
    /// How to stop the stub, while it runs.
    running: Option<Interrupter>,
    interrupted: bool,
}

impl Announcements {
    /// Replaces the list. Once this returns, the stub runs no further until the debugger has read it.
    pub(crate) fn announce(&self, modules: Vec<Library>, timeout: Duration) -> Result<()> {
        let mut state = self.lock();
        (state.modules, state.is_news) = (modules, true);
        let Some(interrupter) = &state.running else { return Ok(()) };
        // A stub that is gone is its device's affair.
        state.interrupted = interrupter.interrupt().is_ok();
        match self.stopped.wait_timeout_while(state, timeout, |it| it.interrupted) {
            Ok((_, wait)) if wait.timed_out() => Err(Error::other(format!(
                "its stub did not stop for the new modules within {timeout:?}"
            ))),
            _ => Ok(()),
        }
    }

    pub(super) fn modules(&self) -> Vec<Library> {
        self.lock().modules.clone()
    }

    /// Makes the next resume a stop for libraries.
    pub(super) fn set_news(&self) {
        self.lock().is_news = true;
    }

    /// The debugger is getting a stop for libraries.
    pub(super) fn clear_news(&self) {
        self.lock().is_news = false;
    }

    /// Calls `resume`, unless there is news. Says whether it did.
    pub(super) fn run_unless_news(&self, interrupter: Interrupter, resume: impl FnOnce()) -> bool {
        let mut state = self.lock();
        if !state.is_news {
            resume();
            state.running = Some(interrupter);
        }
        !state.is_news
    }

    /// The stub has stopped or ended. Says whether an announcement had interrupted it.
    pub(super) fn note_stop(&self) -> bool {
        let mut state = self.lock();
        state.running = None;
        self.stopped.notify_all();
        std::mem::take(&mut state.interrupted)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
