//! `certify`, and the commands that help to set it up and to read its results.

mod explain;
mod init;
mod print;
mod run;
mod suite;

use super::Outcome;
pub(crate) use suite::{launcher, manifest, own_files, suite};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Certify(run::Args),
    Init(init::Args),
    Explain(explain::Args),
    Schema(init::Schema),
}

impl Command {
    pub(crate) fn run(self) -> miette::Result<Outcome> {
        match self {
            Self::Certify(args) => args.run(),
            Self::Init(args) => args.run(),
            Self::Explain(args) => args.run(),
            Self::Schema(args) => args.run(),
        }
    }
}
