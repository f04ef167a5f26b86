//! Debugging sessions, and host programs with their device.

mod child;
pub(super) mod hosted;
pub(crate) mod installed;
mod lldb;
pub(super) mod stub;

use super::Outcome;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Debug(Box<lldb::Debug>),
    /// Be the device of the host program on standard input. Its runtime starts this when nothing else offers one.
    #[command(hide = true)]
    Device,
}

impl Command {
    pub(crate) fn run(self) -> miette::Result<Outcome> {
        match self {
            Self::Debug(command) => command.run(),
            Self::Device => hosted::serve_parent(),
        }
    }
}
