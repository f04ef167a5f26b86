//! `lanewise explain`.

use lanewise_conformance::contract::{self, Clause};

use super::{Outcome, suite};
use crate::commands::say;

/// Print a clause of the contract, or list them all
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lanewise explain ALWAYS-23
  lanewise explain")]
pub(crate) struct Args {
    /// The clause's id
    clause: Option<String>,
    /// Print the whole contract as Markdown
    #[arg(long, conflicts_with = "clause")]
    markdown: bool,
}

impl Args {
    pub(super) fn run(self) -> miette::Result<Outcome> {
        match &self.clause {
            Some(id) => explain(contract::clause(id)?)?,
            None if self.markdown => say(contract::markdown().trim_end()),
            None => {
                contract::clauses()
                    .for_each(|it| say(format!("{:11} {:6} {}", it.id, it.level, it.title)));
            }
        }
        Ok(Outcome::Success)
    }
}

fn explain(Clause { id, level, title, text, source, symptom, .. }: &Clause) -> miette::Result<()> {
    say(format!("{id} ({level}): {title}\n\n{text}\n\nWhen broken: {symptom}\nSource: {source}"));
    let suite = suite::suite(suite::own_files(&suite::manifest(None)?)?)?;
    let cases = suite.headers().into_iter().filter(|case| case.clauses.contains(id));
    let ids: Vec<_> = cases.map(|case| case.id).collect();
    if !ids.is_empty() {
        say(format!("Cases: {}", ids.join(", ")));
    }
    Ok(())
}
