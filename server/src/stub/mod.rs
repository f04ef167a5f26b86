//! The plugin that needs no code: a YAML file names a host hook and a command, and the GDB stub
//! that the command starts becomes the next target.
//!
//! The server stands between the debugger and the stub. So the stub need know nothing of LLDB, and it
//! stops and ends with the host like any other device. Whatever else it offers is passed on.

mod announcements;
mod config;
mod device;
mod features;
mod file;
mod libraries;
mod plugin;
mod registers;
mod remote;
mod reports;
mod start;
mod target_xml;
mod traps;

pub(crate) use announcements::Announcements;
pub(crate) use config::{Config, Context};
pub(crate) use device::StubDevice;
pub(crate) use file::{PluginFile, Timeout, require};
pub(crate) use libraries::at_slide;
pub use plugin::StubPlugin;
