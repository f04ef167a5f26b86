//! `lanewise lint`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use lanewise_conformance::contract::{self, Level};
use lanewise_conformance::lint::{Lint, lint};
use lanewise_conformance::transcript;
use miette::{Context, IntoDiagnostic};

use super::{Outcome, count, say};

/// A server that breaks a clause usually breaks it at every stop.
const SHOWN_PER_CLAUSE: usize = 3;
const NOTES_SHOWN: usize = 10;

/// Check a packet log of LLDB, GDB or a stub, or a transcript, against the clauses that always hold
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  (lldb) log enable -f packets.log gdb-remote packets
  (gdb) set remotelogfile packets.log
  $ lanewise lint packets.log")]
pub(crate) struct Args {
    /// The log or transcript
    file: PathBuf,
    /// Show every breach, not only the first three of each clause
    #[arg(long)]
    all: bool,
}

impl Args {
    pub(super) fn run(self) -> miette::Result<Outcome> {
        let file = self.file.display();
        let contents = transcript::read(&self.file)?;
        let lint =
            lint(&contents).into_diagnostic().wrap_err_with(|| format!("cannot judge {file}"))?;
        let (mut errors, mut warnings) = (0, 0);
        let mut seen = BTreeMap::new();
        for finding in &lint.findings {
            let clause = contract::clause(finding.clause)?;
            *(if clause.level == Level::Must { &mut errors } else { &mut warnings }) += 1;
            let times = *seen.entry(finding.clause).and_modify(|times| *times += 1).or_insert(1);
            if times > SHOWN_PER_CLAUSE && !self.all {
                continue;
            }
            say(format!(
                "{file}:{}: {} {}: {}",
                finding.line, clause.level, clause.id, finding.message
            ));
            for (line, event) in &finding.packets {
                say(format!("  {line:>6} | {event}"));
            }
            if times == 1 {
                say(format!("  The rule: {}\n  A user sees: {}", clause.text, clause.symptom));
            }
            say("");
        }
        for (clause, times) in seen.iter().filter(|it| *it.1 > SHOWN_PER_CLAUSE && !self.all) {
            say(format!("{clause} is broken {times} times: --all shows each"));
        }
        let shown = if self.all { usize::MAX } else { NOTES_SHOWN };
        for (line, note) in lint.notes.iter().take(shown) {
            say(format!("{file}:{line}: note: {note}"));
        }
        if lint.notes.len() > shown {
            say(format!("There are {}: --all shows each", count(lint.notes.len(), "note")));
        }
        for (line, event) in &lint.unanswered {
            say(format!("{file}:{line}: note: the file ends with no reply yet to `{}`", event.act));
        }
        say(summary(&lint, errors, warnings));
        Ok(if errors == 0 { Outcome::Success } else { Outcome::AtFault })
    }
}

fn summary(lint: &Lint, errors: usize, warnings: usize) -> String {
    let result = match errors + warnings {
        0 => "no breach".to_owned(),
        _ => format!("{}, {}", count(errors, "error"), count(warnings, "warning")),
    };
    let unjudged = match lint.unjudged {
        0 => String::new(),
        number => format!(
            " ({} not judged: the file does not show all its bytes)",
            count(number, "packet")
        ),
    };
    let (packets, connections) =
        (count(lint.packets, "packet"), count(lint.connections, "connection"));
    format!("{packets} on {connections}: {result}{unjudged}")
}
