//! The GDB remote protocol and LLDB's accelerator packets, with no I/O.

pub mod accelerator;
mod dialect;
pub mod frame;
mod reply;
pub mod request;
pub mod signal;

pub use dialect::Dialect;
pub use reply::Reply;
