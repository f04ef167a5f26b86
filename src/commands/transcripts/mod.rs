//! The commands that work on recorded sessions.

mod lint;

use std::io::{self, Write};

use super::Outcome;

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

/// Prints a result. A reader that has gone away changes nothing.
fn say(line: impl std::fmt::Display) {
    _ = writeln!(io::stdout(), "{line}");
}

/// `1 packet`, `2 packets`.
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
