//! Everything that an accelerator plugin can do, in one file.
//!
//! A plugin asks for hooks in the host program. At a hook it may read and write the host's memory,
//! ask for more hooks, and hand over a [`Process`], which becomes the debugger's next target.
//! The server does the rest: packets, dialects, action identifiers, sockets, and keeping host and device in step.

use std::os::fd::BorrowedFd;

pub use lanewise_protocol::accelerator::Location;

use crate::process::{Memory, Process, Result};

/// An accelerator plugin. After an error or a panic it is never called again and its device ends.
/// The host's session goes on, and the user is told why.
pub trait Plugin {
    /// A name that no other plugin of the session has.
    fn name(&self) -> &str;

    /// Called once, when the debugger announces that it knows accelerator packets.
    fn initialize(&mut self) -> Result<Actions>;

    /// What the server calls to [`initialize`](Self::initialize). `host_pid` is `None` if no program has been started yet.
    fn initialize_for_host(&mut self, _host_pid: Option<u32>) -> Result<Actions> {
        self.initialize()
    }

    /// Called while the host is stopped at one of this plugin's hooks.
    fn hook_hit(&mut self, hit: &Hit, host: &mut dyn Memory) -> Result<Response>;

    /// What becomes readable when it has something to do between hooks, such as a driver's event.
    fn event_source(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    /// Called while the [`event_source`](Self::event_source) is readable. The host may be running.
    fn handle_event(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called when one of its devices has ended by an error or a panic. The user is told in any case.
    fn device_failed(&mut self, _reason: &str) -> Result<()> {
        Ok(())
    }
}

/// What a plugin asks of the debugger.
#[derive(Default)]
#[non_exhaustive]
pub struct Actions {
    /// Breakpoints to set in the host.
    pub hooks: Vec<Hook>,
    /// A stopped device to connect to, as a new target.
    pub device: Option<Box<dyn Process + Send>>,
}

impl Actions {
    /// Adds a hook.
    pub fn hook(mut self, hook: Hook) -> Self {
        self.hooks.push(hook);
        self
    }

    /// Hands over a device. It is served on a thread of its own. If the debugger
    /// resumes the host without having connected, the device is detached and runs freely.
    pub fn connect(mut self, device: impl Process + Send + 'static) -> Self {
        self.device = Some(Box::new(device));
        self
    }
}

/// A breakpoint in the host that reports to a plugin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hook {
    /// The plugin's own number for it, which comes back in [`Hit::hook`].
    pub id: u32,
    /// Where it goes.
    pub location: Location,
    /// Host symbols whose addresses come with each hit.
    pub symbols: Vec<String>,
}

impl Hook {
    /// A hook on the first instruction of a function, in any module.
    pub fn function(id: u32, name: impl Into<String>) -> Self {
        let location = Location::Function { name: name.into(), library: None };
        Self { id, location, symbols: Vec::new() }
    }

    /// Asks for a host symbol's address with each hit.
    pub fn symbol(mut self, name: impl Into<String>) -> Self {
        self.symbols.push(name.into());
        self
    }
}

/// The host's arrival at a hook.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The [`Hook::id`].
    pub hook: u32,
    /// The host's process id, which a driver's debug library needs.
    pub host_pid: u32,
    /// Each of [`Hook::symbols`], with its address if the debugger found it.
    pub symbols: Vec<(String, Option<u64>)>,
}

impl Hit {
    /// A hit, as the server or a plugin's own test makes one.
    pub fn new(hook: u32, host_pid: u32, symbols: Vec<(String, Option<u64>)>) -> Self {
        Self { hook, host_pid, symbols }
    }

    /// The address of one of the hook's symbols.
    pub fn symbol(&self, name: &str) -> Option<u64> {
        self.symbols.iter().find(|(symbol, _)| symbol == name)?.1
    }
}

/// A plugin's answer to a [`Hit`].
#[derive(Default)]
pub struct Response {
    /// Whether the hook has done its job and should not be hit again.
    pub disable_hook: bool,
    /// Whether the host goes on by itself. Otherwise the user sees it stop.
    pub resume_host: bool,
    /// What the debugger does first.
    pub actions: Actions,
}
