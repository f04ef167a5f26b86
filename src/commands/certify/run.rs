//! `lanewise certify`.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fs, thread};

use indicatif::{ProgressBar, ProgressStyle};
use lanewise_conformance::contract::Profile;
use lanewise_conformance::lldb::Lldb;
use lanewise_conformance::outcome::{Run, Status, Verdict};
use lanewise_conformance::report;
use lanewise_conformance::runner::{Plan, Selection, Shard};
use lanewise_conformance::text::one_line;
use miette::{Context, IntoDiagnostic};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::{Outcome, print, suite};
use crate::commands::debug::installed;
use crate::commands::{say, seconds, warn};

/// How often a run says how far it is, when standard error is no terminal.
const PROGRESS_LINES: Duration = Duration::from_secs(10);
const NO_LLDB: &str =
    "name LLDB 23 or later in LANEWISE_LLDB, put one on PATH, or take `client` out of `profiles`";

/// Judge a debug server and its accelerator plugin against the contract
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lanewise certify
  lanewise certify --profile client
  lanewise certify acme.yaml --report report
  lanewise certify acme.yaml --profile wire,plugin --only '*/bad-*'")]
pub(crate) struct Args {
    /// Says how to start the server [default: the reference plugin]
    manifest: Option<PathBuf>,
    /// Run only these profiles
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    profile: Vec<Profile>,
    /// Run only the cases whose id or clause matches; may be repeated
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
    /// Leave out the cases whose id or clause matches; may be repeated
    #[arg(long, value_name = "GLOB")]
    skip: Vec<String>,
    /// Run only the Ith of N equal shares
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// How long to wait for each reply
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// How long a server may take to start [default: the manifest's `startup_timeout`]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    startup_timeout: Option<Duration>,
    /// Stop at the first failure
    #[arg(long)]
    fail_fast: bool,
    /// How many cases run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Write JSON, JUnit, HTML and every case's transcript to this folder
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    /// Print a line for every case, and all the packets of a failure
    #[arg(long, short)]
    verbose: bool,
    /// Print the chosen cases, and run none
    #[arg(long, conflicts_with_all = ["format", "report"])]
    list: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Args {
    pub(super) fn run(self) -> miette::Result<Outcome> {
        let mut manifest = suite::manifest(self.manifest.as_deref())?;
        // The reference claims `client` only when asked, so that it can be certified with no LLDB.
        if self.manifest.is_none() && self.profile.contains(&Profile::Client) {
            manifest.profiles.push(Profile::Client);
        }
        if self.manifest.is_none() && std::path::Path::new("lanewise.yaml").exists() {
            warn("This tests the reference plugin. For yours: lanewise certify lanewise.yaml");
        }
        manifest.startup_timeout =
            self.startup_timeout.map(|it| it.as_secs_f64()).or(manifest.startup_timeout);
        if manifest.port.is_some() && self.jobs.is_some_and(|it| it.get() > 1) {
            miette::bail!("the server has a fixed `port`, so only one case can run at a time");
        }
        let suite = suite::suite(suite::own_files(&manifest)?)?;
        let launcher = suite::launcher(&manifest, self.timeout)?;
        let mut selection = Selection::default();
        (selection.profiles, selection.only, selection.shard) =
            (self.profile, self.only, self.shard);
        selection.skip = self.skip;
        let mut plan = Plan::new(&suite, &launcher, &selection)?;
        if self.list {
            plan.cases().for_each(|case| say(print::heading(&case)));
            return Ok(Outcome::Success);
        }
        (plan.jobs, plan.fail_fast) = (self.jobs.unwrap_or(plan.jobs), self.fail_fast);
        if plan.cases().any(|it| it.profile == Profile::Client) {
            let found = installed::lldb_from(Lldb::OLDEST, NO_LLDB)
                .wrap_err("the profile `client` needs a real LLDB")?;
            plan.lldb = Some(Lldb::new(found.path, found.version));
        }
        if let Some(folder) = &self.report {
            let made = fs::create_dir_all(folder).into_diagnostic();
            made.wrap_err_with(|| format!("cannot write a report to {}", folder.display()))?;
        }
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, launcher.cancelled().clone()).into_diagnostic()?;
        }

        let run = with_progress(&plan).ok_or_else(|| miette::miette!("interrupted"))?;
        launcher.check_machine()?;
        if let Some(why) = run.cases.iter().find_map(|it| it.could_not_run.as_ref()) {
            miette::bail!("{why}");
        }
        say(match self.format {
            Format::Text => print::run(&run, &suite, self.verbose),
            Format::Json => serde_json::to_string_pretty(&run).into_diagnostic()?,
        });
        if let Some(folder) = &self.report {
            report::write(folder, &run, &suite)?;
        }
        // A run that falls short for any reason but its options must not turn a build green.
        let is_only_filtered =
            run.verdict == Verdict::Partial && run.filtered && run.unexercised.is_empty();
        let passed = run.verdict == Verdict::Certified || is_only_filtered;
        Ok(if passed { Outcome::Success } else { Outcome::AtFault })
    }
}

fn with_progress(plan: &Plan) -> Option<Run> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}");
    let bar = ProgressBar::new(plan.cases().len() as u64).with_style(style.expect("it is valid"));
    let (done, is_done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let bar = &bar;
        // A log has no bar, and CI ends a job that is silent for long.
        scope.spawn(move || {
            while bar.is_hidden()
                && is_done.recv_timeout(PROGRESS_LINES) == Err(RecvTimeoutError::Timeout)
            {
                let (finished, total) = (bar.position(), bar.length().unwrap_or(0));
                let seconds = bar.elapsed().as_secs();
                warn(format_args!("{finished} of {total} cases have run, in {seconds} s"));
            }
        });
        let run = plan.run(|case| {
            if case.status == Status::Failed {
                bar.println(format!("failed: {}", one_line(&case.id)));
            }
            bar.set_message(one_line(&case.id).into_owned());
            bar.inc(1);
        });
        drop(done);
        bar.finish_and_clear();
        run
    })
}
