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
    Device(hosted::Device),
}

impl Command {
    pub(crate) fn run(self) -> miette::Result<Outcome> {
        match self {
            Self::Debug(command) => command.run(),
            Self::Device(command) => command.run(),
        }
    }
}
