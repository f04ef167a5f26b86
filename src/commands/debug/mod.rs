//! Debugging sessions, and host programs with their device.

mod child;
mod existing;
pub(super) mod hosted;
pub(crate) mod installed;
mod lldb;
mod program;
pub(super) mod script;
pub(super) mod stub;
mod unfollowed;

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
