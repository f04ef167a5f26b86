//! Compiling and running kernels.

mod cc;

use super::Outcome;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Cc(cc::Cc),
}

impl Command {
    pub(crate) fn run(self) -> miette::Result<Outcome> {
        match self {
            Self::Cc(command) => command.run(),
        }
    }
}
