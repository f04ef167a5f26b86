//! `lanewise gdbserver`, judged by real debuggers and on the wire.

mod client;
mod command_line;
mod endings;
mod examples;
mod fake;
mod gdb;
mod host;
mod parity;
mod plugins;
mod support;
