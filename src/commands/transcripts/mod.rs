//! The commands that work on recorded sessions.

mod lint;
mod record;
mod replay;
mod target;
mod verify;

use super::{Outcome, count, inputs, say, seconds, warn};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Record(record::Args),
    Replay(replay::Args),
    Lint(lint::Args),
    Verify(verify::Args),
}

impl Command {
    pub(crate) fn run(self) -> miette::Result<Outcome> {
        match self {
            Self::Record(args) => args.run(),
            Self::Replay(args) => args.run(),
            Self::Lint(args) => args.run(),
            Self::Verify(args) => args.run(),
        }
    }
}
