//! Whole debugging sessions on the simulated GPU, with real debuggers.

mod attaching;
mod ci;
mod conditions;
mod core_files;
mod editing;
mod gdb;
mod interactive;
mod lanes;
mod lessons;
mod loading;
mod plugins;
mod program;
mod python;
mod runtime;
mod starting;
mod support;
mod terminal;
