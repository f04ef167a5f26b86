//! The commands that work on recorded sessions.

mod lint;

use super::{Outcome, count, say};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Lint(lint::Args),
}

impl Command {
    pub(crate) fn run(self) -> miette::Result<Outcome> {
        match self {
            Self::Lint(args) => args.run(),
        }
    }
}
