//! The gdbserver commands.

use super::Outcome;

#[derive(clap::Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(crate) fn run(self) -> miette::Result<Outcome> {
        match self {}
    }
}
