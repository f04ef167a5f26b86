//! The host: a process of the operating system, with abilities that no device has.

mod api;
#[cfg_attr(all(target_os = "linux", target_arch = "x86_64"), path = "linux/mod.rs")]
#[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64")), path = "unsupported.rs")]
mod back_end;
mod processes;
mod settings;
mod terminal;
#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod unsupported;

pub(crate) use api::{
    Debugger, Host, Permissions, Preferences, ProcessId, Region, SharedObject, TRIPLE,
};
pub(crate) use processes::Processes;
