//! Events from the kernel, shared out among the processes of a fork.

use std::cell::RefCell;
use std::os::fd::{AsFd, BorrowedFd};
use std::rc::Rc;

use nix::unistd::Pid;

use super::sys::{self, Restart};
use crate::process::{Exit, Result};
use crate::transport::Notifier;

/// What happened to a traced thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Event {
    Gone(Exit),
    /// It is about to receive this signal.
    Signal(u8),
    /// One of the `PTRACE_EVENT_` stops.
    Ptrace(i32),
}

impl Event {
    fn from_status(status: i32) -> Self {
        if libc::WIFEXITED(status) {
            Self::Gone(Exit::Status(libc::WEXITSTATUS(status) as u8))
        } else if libc::WIFSIGNALED(status) {
            Self::Gone(Exit::Signal(libc::WTERMSIG(status) as u8))
        } else if status >> 16 == 0 {
            Self::Signal(libc::WSTOPSIG(status) as u8)
        } else {
            Self::Ptrace(status >> 16)
        }
    }
}

pub(super) struct Waiter {
    notifier: Notifier,
    /// Events that came before anyone knew their thread, or while another process was the current one.
    unclaimed: RefCell<Vec<(Pid, Event)>>,
}

impl Waiter {
    pub(super) fn new() -> Result<Rc<Self>> {
        Ok(Rc::new(Self {
            notifier: Notifier::on_signals(&[libc::SIGCHLD])?,
            unclaimed: RefCell::default(),
        }))
    }

    /// The next event of a thread that `is_wanted`, if one has happened.
    pub(super) fn poll(&self, is_wanted: impl Fn(Pid) -> bool) -> Result<Option<(Pid, Event)>> {
        if let Some(found) = self.next(&is_wanted, false)? {
            return Ok(Some(found));
        }
        // Looking again after the notifier is cleared means that no event goes unnoticed.
        if self.notifier.clear() { self.next(&is_wanted, false) } else { Ok(None) }
    }

    pub(super) fn wait(&self, is_wanted: impl Fn(Pid) -> bool) -> Result<(Pid, Event)> {
        loop {
            if let Some(found) = self.next(&is_wanted, true)? {
                return Ok(found);
            }
        }
    }

    /// Puts an event back, for its owner's usual handling.
    pub(super) fn unread(&self, thread: Pid, event: Event) {
        self.unclaimed.borrow_mut().push((thread, event));
        self.notifier.notify();
    }

    fn next(&self, is_wanted: impl Fn(Pid) -> bool, block: bool) -> Result<Option<(Pid, Event)>> {
        let mut unclaimed = self.unclaimed.borrow_mut();
        if let Some(index) = unclaimed.iter().position(|&(thread, _)| is_wanted(thread)) {
            return Ok(Some(unclaimed.remove(index)));
        }
        while let Some((thread, status)) = sys::wait(block)? {
            match Event::from_status(status) {
                event if is_wanted(thread) => return Ok(Some((thread, event))),
                // Nobody may ever claim a thread that is killed at birth, and it would hold up its process's exit.
                Event::Ptrace(libc::PTRACE_EVENT_EXIT) => {
                    let _ = sys::restart(thread, Restart::Continue, None);
                }
                event => unclaimed.push((thread, event)),
            }
        }
        Ok(None)
    }
}

impl AsFd for Waiter {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.notifier.as_fd()
    }
}
