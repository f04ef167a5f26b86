//! `lanewise replay`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use lanewise_conformance::transcript::{Played, Transcript};
use miette::{Context, IntoDiagnostic};
use nix::sys::signal::{SigSet, SigmaskHow};

use super::target::Target;
use super::{Outcome, count, say, seconds};

/// Later differences usually follow from the first few.
const SHOWN: usize = 10;

/// Check a server against transcripts, and show how it differs
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lanewise replay session.transcript --manifest acme.yaml")]
pub(crate) struct Args {
    /// The transcripts
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    target: Target,
    /// Rewrite the lines that differ with what the server sent
    #[arg(long)]
    update: bool,
    /// How long to wait for each reply
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
}

impl Args {
    pub(super) fn run(self) -> miette::Result<Outcome> {
        let transcripts: Vec<_> =
            self.files.iter().map(|it| Transcript::load(it)).collect::<Result<_, _>>()?;
        let mut outcome = Outcome::Success;
        for (file, transcript) in self.files.iter().zip(transcripts) {
            let (launcher, fixture) = self.target.launcher(transcript.fixture(), self.timeout)?;
            let program = launcher.fixture(fixture);
            let played = transcript.play(&mut launcher.wire(fixture), self.timeout, &program);
            launcher.check_machine()?;
            let played = played
                .into_diagnostic()
                .wrap_err_with(|| format!("cannot play {}", file.display()))?;
            if !self.report(file, played)? {
                outcome = Outcome::AtFault;
            }
        }
        Ok(outcome)
    }

    /// Whether the file now agrees with the server.
    fn report(&self, path: &Path, played: Played) -> miette::Result<bool> {
        let file = path.display();
        for difference in played.differences.iter().take(SHOWN) {
            say(format!("{file}:{}: the reply differs\n{difference}", difference.line));
        }
        let differences = count(played.differences.len(), "difference");
        let (agrees, summary) = match played.updated {
            _ if played.differences.is_empty() => (true, "the server matches".to_owned()),
            Some(updated) if self.update => {
                // A signal waits, so that it leaves no draft behind.
                let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK);
                let saved = updated.save(path);
                mask.and_then(|mask| mask.thread_set_mask()).into_diagnostic()?;
                saved?;
                (true, format!("{differences}, updated"))
            }
            None if self.update => {
                (false, format!("{differences}; not updated, since the session ended early"))
            }
            _ => (false, differences),
        };
        say(format!("{file}: {summary}"));
        Ok(agrees)
    }
}
