//! One debugging session: the host, its plugins and their devices, and what keeps them in step.

mod channel;
mod device_target;
mod host_target;
mod library_log;
mod plugins;
mod server;

pub use server::{Server, serve_device};
