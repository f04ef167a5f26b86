//! A debug server that stands in for `lldb-server gdbserver` and hosts accelerator plugins.

#[cfg(not(unix))]
compile_error!("Lanewise needs a Unix system, and debugs host programs only on x86-64 Linux");

pub mod cli;
mod dispatch;
pub mod gdb;
mod host;
pub mod plugin;
pub mod process;
pub mod reference;
mod session;
pub mod stub;
mod transport;

pub use lanewise_protocol::Dialect;
pub use session::{Server, serve_device};
pub use transport::Connection;
