//! Judges every mutant twice: by real sessions, and by the harness. `scripts/calibrate` runs this.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Mutex;
use std::{env, thread};

use lanewise_conformance::contract::Level;
use serde_json::json;

use super::coverage::CASES;
use super::exchanges::exchanges;
use super::mutant::{Mutant, TIMEOUT};
use super::sessions::{Client, Programs};
use super::tally::{FINE, Verdicts, conclude};
use crate::certify::Setup;

/// The optional abilities that the sessions use. A server that loses one breaks them.
const ABILITIES: [&str; 13] = [
    "launch",
    "environment",
    "attach",
    "hardware-breakpoints",
    "watchpoints",
    "read-watchpoints",
    "memory-regions",
    "allocation",
    "fork-events",
    "exec-events",
    "library-namespaces",
    "device-watchpoints",
    "library-list",
];

/// For each mutant, the sessions of each client that it would change.
type Reach = BTreeMap<Mutant, BTreeMap<usize, BTreeSet<usize>>>;

/// `judges` names the judges to run now. Verdicts are kept in `folder`, so a run can be taken up again.
pub(crate) fn calibrate(folder: &Path, judges: &[String]) -> ExitCode {
    fs::create_dir_all(folder).unwrap();
    let programs = Programs::build();
    let reach = reach(&programs);
    println!("{} faults", reach.len());
    let runs = |judge| judges.is_empty() || judges.iter().any(|it| it == judge);
    let by_clients = verdicts(&folder.join("clients.tsv"), &reach, runs("clients"), |mutant| {
        // A session can also fail by the luck of a busy machine, though hardly twice in one place.
        let first = judge_by_clients(&programs, mutant, &reach[mutant]);
        let is_sure = first == FINE || first.contains("MISSING") || mutant.field_is_whole();
        if is_sure { first } else { judge_by_clients(&programs, mutant, &reach[mutant]) }
    });
    let by_harness = verdicts(&folder.join("harness.tsv"), &reach, runs("harness"), |mutant| {
        let by_cases = judge_by_cases(mutant);
        let breaks = by_clients.get(&mutant.to_string()).is_some_and(|it| it != FINE);
        if by_cases == FINE && breaks {
            first_must(mutant, &["--profile=client"])
        } else {
            by_cases
        }
    });
    conclude(reach.keys(), &by_clients, &by_harness)
}

fn reach(programs: &Programs) -> Reach {
    let mut reach = Reach::new();
    for (client_index, client) in Client::ALL.into_iter().enumerate() {
        for (index, session) in client.sessions().iter().enumerate() {
            for mutant in
                exchanges(&programs.record(client, session)).iter().flat_map(Mutant::all_of)
            {
                reach.entry(mutant).or_default().entry(client_index).or_default().insert(index);
            }
        }
    }
    reach
}

/// One judge's verdicts: those in its file, and if it `runs`, those that the file lacks.
fn verdicts(
    path: &Path,
    reach: &Reach,
    runs: bool,
    judge: impl Fn(&Mutant) -> String + Sync,
) -> Verdicts {
    let read = || -> BTreeMap<_, _> {
        let text = fs::read_to_string(path).unwrap_or_default();
        let rows = text.lines().filter_map(|it| it.split_once('\t'));
        rows.map(|(name, verdict)| (name.to_owned(), verdict.to_owned())).collect()
    };
    let known = read();
    let due = Mutex::new(reach.keys().filter(|it| runs && !known.contains_key(&it.to_string())));
    let file = File::options().append(true).create(true).open(path).unwrap();
    let next = || due.lock().unwrap().next();
    // Much of the time goes in waiting for what a fault withholds.
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let jobs = env::var("JOBS").map_or(3 * cores, |it| it.parse().unwrap());
    thread::scope(|scope| {
        for _ in 0..jobs {
            scope.spawn(|| {
                while let Some(mutant) = next() {
                    let row = format!("{mutant}\t{}\n", judge(mutant));
                    (&file).write_all(row.as_bytes()).unwrap();
                }
            });
        }
    });
    read()
}

/// The first client whose session breaks, and where.
fn judge_by_clients(
    programs: &Programs,
    mutant: &Mutant,
    reach: &BTreeMap<usize, BTreeSet<usize>>,
) -> String {
    for (&client, sessions) in reach {
        let client = Client::ALL[client];
        let sessions: Vec<_> = sessions.iter().map(|&it| client.sessions()[it]).collect();
        if let Err(printed) = programs.play(client, &sessions, &mutant.to_string(), TIMEOUT) {
            let last = |word| printed.lines().rfind(|it| it.starts_with(word)).unwrap_or("");
            return format!(
                "{client}: {}: {}: {}",
                last("SESSION"),
                last("COMMAND"),
                last("MISSING")
            );
        }
    }
    FINE.to_owned()
}

/// Runs the cases whose traffic the fault would change, with no real debugger.
fn judge_by_cases(mutant: &Mutant) -> String {
    let touched = CASES.iter().filter(|it| it.1.iter().any(|it| mutant.touches(it)));
    let only: Vec<_> = touched.map(|it| format!("--only={}", it.0)).collect();
    let only: Vec<_> = only.iter().map(String::as_str).collect();
    if only.is_empty() { FINE.to_owned() } else { first_must(mutant, &only) }
}

/// The first MUST that some cases find broken.
fn first_must(mutant: &Mutant, cases: &[&str]) -> String {
    let timeout = format!("--timeout={TIMEOUT}");
    let (key, claim) = match cases {
        ["--profile=client"] => ("profiles", json!(["device", "client"])),
        _ => ("abilities", json!(ABILITIES)),
    };
    let fault = mutant.clone().fault("").declaring(key, claim);
    let outcome =
        Setup::new(&fault).certify(&[&["--fail-fast", "--jobs=1", &timeout], cases].concat());
    let mut broken = outcome.run.cases.iter().filter_map(|case| {
        let finding = case.findings.iter().find(|it| it.level == Level::Must)?;
        Some(format!("{} {}: {}", finding.clause, case.id, finding.message))
    });
    broken.next().unwrap_or(FINE.to_owned())
}
