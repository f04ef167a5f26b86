//! A plugin that is a program of its own, in any language. It speaks JSON on standard I/O, one message a line.
//!
//! `messages` is the protocol, `lines` carries it, and `plugin` gives it its meaning. The device is always a GDB stub.

mod lines;
mod messages;
mod plugin;

pub(crate) use plugin::ProgramPlugin;
