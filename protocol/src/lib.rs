//! The GDB remote protocol and LLDB's accelerator packets, with no I/O.

mod dialect;
pub mod frame;

pub use dialect::Dialect;
pub mod accelerator;
mod reply;
pub mod request;
pub mod signal;
pub use reply::Reply;
