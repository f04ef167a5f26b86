//! A debug server that stands in for `lldb-server gdbserver` and hosts accelerator plugins.

pub mod plugin;
pub mod process;
