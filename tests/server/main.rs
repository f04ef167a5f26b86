//! `lanewise gdbserver`, judged by real debuggers and on the wire.

mod client;
mod command_line;
mod endings;
mod examples;
mod fake;
mod fork;
mod gdb;
mod host;
mod parity;
mod plugged;
mod plugin_programs;
mod plugins;
mod starters;
mod stubs;
mod support;
