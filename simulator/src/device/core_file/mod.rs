//! Core files: all that a debugger can see of a stopped device.

mod format;
mod read;
mod write;

pub use format::CoreStop;
