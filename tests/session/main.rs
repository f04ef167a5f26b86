//! Whole debugging sessions on the simulated GPU, with real debuggers.

mod ci;
mod conditions;
mod editing;
mod gdb;
mod interactive;
mod lanes;
mod lessons;
mod plugins;
mod program;
mod runtime;
mod starting;
mod support;
mod terminal;
