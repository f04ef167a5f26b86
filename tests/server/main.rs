//! `lanewise gdbserver`, judged by real debuggers and on the wire.

mod parity;
mod support;
