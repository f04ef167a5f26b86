//! `lanewise verify`.

use std::path::PathBuf;

use lanewise_conformance::manifest::Manifest;
use lanewise_conformance::outcome::{Run, tally};
use lanewise_conformance::report::Report;
use lanewise_conformance::scenario::Suite;
use lanewise_conformance::traffic::printable;

use super::{Outcome, count, say};
use crate::commands::certify;

const FIRST_REVISION: &str = "It was judged by revision 1 of the contract, which asked for no core clause to be exercised, and tried no real debugger.";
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
    /// Take the run's own scenarios and goldens from this manifest, and not from the report
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self) -> miette::Result<Outcome> {
        let report = Report::read(&self.folder)?;
        let manifest = self.manifest.as_deref().map(Manifest::load).transpose()?;
        let problems = match (report.own_files(), manifest) {
            (Err(problem), _) => vec![problem],
            (_, manifest) if report.run().head.is_none() => {
                report.verify(&first_revision(report.run(), manifest.unwrap_or_default())?)?
            }
            (Ok(carried), None) => report.verify(&certify::suite(carried)?)?,
            (_, Some(manifest)) => {
                report.verify(&certify::suite(certify::own_files(&manifest)?)?)?
            }
        };
        if problems.is_empty() {
            say(format!("{}\n{CAVEAT}", summary(report.run())));
            return Ok(Outcome::Success);
        }
        problems.iter().for_each(|problem| say(printable(problem.as_bytes())));
        say(format!("The report does not add up: {}.", count(problems.len(), "problem")));
        Ok(Outcome::AtFault)
    }
}

/// The suite of a report of the contract's revision 1, which knew the reference plugin by its name.
fn first_revision(run: &Run, mut manifest: Manifest) -> miette::Result<Suite> {
    manifest.reference_goldens = false;
    let own = certify::own_files(&manifest)?;
    let mut suite =
        Suite::of_first_revision(own.scenarios, run.name == Manifest::reference().name)?;
    own.goldens.iter().try_for_each(|(name, text)| suite.add_golden(name, text))?;
    Ok(suite)
}

fn summary(run: &Run) -> String {
    let profiles: Vec<_> = run.profiles.iter().map(|it| it.name()).collect();
    let name = run.name.escape_debug();
    let mut lines = vec![
        format!("{name}: {}{} ({})", run.verdict, run.reservations(), profiles.join(", ")),
        format!("The report adds up. Judged again: {}.", tally(run.cases.iter())),
    ];
    lines.extend(
        run.shortfalls().into_iter().chain(run.caveats()).map(|it| printable(it.as_bytes())),
    );
    lines.extend(run.head.is_none().then(|| FIRST_REVISION.to_owned()));
    lines.join("\n")
}
