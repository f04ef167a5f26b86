//! Plays the debugger for one case.
//!
//! The engine reaches the world only through a [`Wire`] and a [`FactBook`], so the same traffic
//! and facts always give the same result.

mod answers;
mod control;
mod facts;
mod functions;
mod halt;
mod interpreter;
mod lanes;
mod modules;
mod operators;
mod plugin;
mod postmortem;
mod queries;
mod registers;
mod session;
mod spaces;
mod stop;
mod symbols;

use std::collections::BTreeSet;
use std::time::Duration;

use crate::contract::{Level, Profile};
use crate::outcome::{CaseResult, Finding, Status};
use crate::rules::Watcher;
use crate::scenario::{Case, Kernel, Start, Suite};
use crate::transcript::Golden;
use crate::wire::{Endpoint, Wire};
use facts::PROGRAM;
pub(crate) use facts::{FactBook, Files};
pub(crate) use functions::{function, functions};
use halt::{Blame, Halt, Outcome, clause};
use interpreter::Interpreter;
use session::Session;

/// The variables that the engine sets.
pub(crate) const VARIABLES: [&str; 5] = ["reply", "body", "heard", "stop", "it"];

pub(crate) fn judge<'w>(
    suite: &Suite,
    case: &Case,
    wire: &'w mut dyn Wire,
    facts: FactBook<'w>,
    timeout: Duration,
) -> CaseResult {
    let mut interpreter = Interpreter::new(case, Session::new(wire, facts, timeout));
    let end =
        start(&mut interpreter.session, case).and_then(|()| interpreter.run(&case.scenario.steps));
    let mut session = interpreter.session;

    let mut result = case.header();
    let mut watcher = Watcher::default();
    let mut broken = BTreeSet::new();
    for breach in session.events.iter().flat_map(|event| watcher.observe(event)) {
        if broken.insert(breach.clause) {
            result.add(breach.into());
        }
    }
    match end {
        Ok(()) => {}
        Err(Halt::Broken(failure)) => {
            let clause = failure.clause.unwrap_or_else(|| case.scenario.clauses[0].clone());
            result.add(Finding {
                level: suite.clause(&clause).map_or(Level::Must, |it| it.level),
                clause,
                message: failure.message,
                place: failure.place.or_else(|| Some(case.place(None))),
                expected: failure.expected,
                actual: failure.actual,
                events: session.events.len(),
            });
            if result.status == Status::Failed && !broken.contains(clause::UNASKED) {
                session.explain_by_a_spare_reply(&mut result);
            }
        }
        Err(Halt::NotApplicable(why)) => (result.applies, result.note) = (false, Some(why)),
        Err(Halt::Skipped(why)) => {
            result.note = Some(why);
            if result.status != Status::Failed {
                result.status = Status::Skipped;
            }
        }
    }
    result.watched = watcher.exercised().collect();
    (result.events, result.facts) = (session.events, session.facts.known);
    result
}

pub(crate) fn judge_golden(
    golden: &Golden,
    wire: &mut dyn Wire,
    mut facts: FactBook,
    timeout: Duration,
) -> CaseResult {
    let mut result = golden.header();
    match check_fit(&mut facts, result.profile, false).err().filter(|_| golden.names_fixture()) {
        Some(Halt::NotApplicable(why)) => (result.applies, result.note) = (false, Some(why)),
        Some(Halt::Skipped(why)) => (result.status, result.note) = (Status::Skipped, Some(why)),
        _ => result = golden.play(wire, timeout, |name| facts.symbol(PROGRAM, name)),
    }
    CaseResult { facts: facts.known, ..result }
}

/// Ends a case that the manifest's server has no way to run.
fn check_fit(facts: &mut FactBook, profile: Profile, needs_host: bool) -> Outcome<()> {
    let manifest = facts.manifest();
    let bare = manifest["bare"] == true;
    let needs_fixture = !matches!(profile, Profile::Wire | Profile::Plugin);
    if bare && (needs_host || profile == Profile::Process) {
        return Err(Halt::NotApplicable("a bare stub has no host".to_owned()));
    } else if needs_fixture && !bare && manifest["runs_fixtures"] != true {
        return Err(Halt::Skipped(
            "the server's command has no {program}, so it cannot run the fixtures".to_owned(),
        ));
    }
    Ok(())
}

/// Brings the session to where the scenario's first step expects it.
fn start(session: &mut Session, case: &Case) -> Outcome<()> {
    let manifest = session.facts.manifest();
    let (bare, kernel) = (manifest["bare"] == true, case.kernel());
    check_fit(&mut session.facts, case.profile, case.scenario.plan.is_some())?;
    if bare && kernel.is_some() && manifest["runs_kernels"] != true {
        return Err(Halt::Skipped(
            "the stub's command has no {kernel}, so it cannot run the kit's kernels".to_owned(),
        ));
    }
    session.connect(Endpoint::Server)?;
    let plan =
        case.scenario.plan.clone().or(kernel.as_ref().map(|Kernel { name, blocks, lanes }| {
            format!("load kernels; launch kernels {name} {blocks} {lanes}; sync; mark")
        }));
    if !bare && (case.mirrored || plan.is_some()) {
        session.greet(false)?;
        if let Some(plan) = plan {
            let address = session
                .fixture_address("symbol `plan`", |it, file| it.facts.symbol(file, "plan"))?;
            session
                .write(address, &[plan.as_bytes(), &[0]].concat(), "")
                .blame(clause::MEMORY_WRITTEN)?;
        }
        session.dial_device()?;
    }
    if case.scenario.start != Start::Connected {
        session.greet(case.scenario.start == Start::Acked)?;
        if kernel.is_some() {
            session.await_module("kernels")?;
        }
    }
    Ok(())
}
