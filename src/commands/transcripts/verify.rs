//! `lanewise verify`.

use std::path::PathBuf;

use lanewise_conformance::manifest::Manifest;
use lanewise_conformance::outcome::{Run, Status};
use lanewise_conformance::report::Report;
use lanewise_conformance::traffic::printable;

use super::{Outcome, count, say};
use crate::commands::certify;

const CAVEAT: &str = "\
This is not a signature. It shows that the results follow from the transcripts,
not that the transcripts came from the server that the report names.";

/// Judge a report's transcripts again, with no server, and compare the results
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lanewise certify acme.yaml --report report
  lanewise verify report")]
pub(crate) struct Args {
    /// The folder that `certify --report` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The run's manifest. Needed only if it adds scenarios or goldens
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self) -> miette::Result<Outcome> {
        let report = Report::read(&self.folder)?;
        let mut bare = Manifest::default();
        bare.name.clone_from(&report.run().name);
        let manifest = self.manifest.as_deref().map_or(Ok(bare), Manifest::load)?;
        let problems = report.verify(&certify::suite(&manifest)?)?;
        if problems.is_empty() {
            say(format!("{}\n{CAVEAT}", summary(report.run())));
            return Ok(Outcome::Success);
        }
        problems.iter().for_each(|problem| say(printable(problem.as_bytes())));
        say(format!("The report does not add up: {}.", count(problems.len(), "problem")));
        Ok(Outcome::AtFault)
    }
}

fn summary(run: &Run) -> String {
    let profiles: Vec<_> = run.profiles.iter().map(|it| it.name()).collect();
    let statuses = Status::ALL.into_iter().filter(|&status| run.count(status) > 0);
    let tally: Vec<_> = statuses.map(|status| format!("{} {status}", run.count(status))).collect();
    format!(
        "{}: {} ({})\nThe report adds up. Judged again: {}.",
        run.name.escape_debug(),
        run.verdict,
        profiles.join(", "),
        tally.join(", ")
    )
}
