//! Plays the debugger for one case.
//!
//! The engine reaches the world only through a [`Wire`] and a [`FactSource`], so the same traffic
//! and facts always give the same result. Each layer owns its state, and uses only those below it:
//!
//! | Layer | Knows |
//! |---|---|
//! | `language` | The scenario's variables |
//! | `accelerator` | Which connection is the device's; the plugins' actions and hooks; code objects |
//! | `client` | Each target's registers and byte order; the host's symbols |
//! | `connections` | Acknowledgements, features, who is running, and the record of all traffic |

mod accelerator;
mod client;
mod connections;
mod ending;
mod facts;
mod language;
mod postmortem;

use std::time::Duration;

use crate::contract::{Level, Profile};
use crate::outcome::{CaseResult, Finding, Status};
use crate::rules::Watcher;
use crate::scenario::{Case, Kernel, Start, Suite};
use crate::transcript::Golden;
use crate::wire::{Endpoint, Wire};
use accelerator::Accelerator;
use client::{Client, queries};
use connections::Connections;
use ending::{Blame, Ending, Outcome, clause};
use facts::PROGRAM;
pub(crate) use facts::{FactSource, Files};
use language::Interpreter;
pub(crate) use language::{function, functions};

pub(crate) fn judge<'w>(
    suite: &Suite,
    case: &Case,
    wire: &'w mut dyn Wire,
    facts: FactSource<'w>,
    timeout: Duration,
) -> CaseResult {
    let mut debugger = Accelerator::new(Client::new(
        Connections::new(wire, timeout, suite.contract().revision == 1),
        facts,
    ));
    let end = start(&mut debugger, case)
        .and_then(|()| Interpreter::new(case, &mut debugger).run(&case.scenario.steps));
    let Client { mut connections, facts, .. } = debugger.client;

    let mut result = case.header();
    result.add_breaches(&mut Watcher::of(suite.contract()), connections.events());
    let has_spare_reply = result.findings.iter().any(|it| it.clause == clause::UNASKED);
    match end {
        Ok(()) => {}
        Err(Ending::Broken(failure)) => {
            let clause = failure.clause.unwrap_or_else(|| case.scenario.clauses[0].clone());
            result.add(Finding {
                level: suite.clause(&clause).map_or(Level::Must, |it| it.level),
                clause,
                message: failure.message,
                place: failure.place.or_else(|| Some(case.place(None))),
                expected: failure.expected,
                actual: failure.actual,
                events: connections.events().len(),
                noticed_as: None,
            });
            if result.status == Status::Failed && !has_spare_reply {
                postmortem::explain_by_a_spare_reply(&mut connections, &mut result);
            }
        }
        Err(Ending::NotApplicable(why)) => (result.applies, result.note) = (false, Some(why)),
        Err(Ending::Skipped(why)) => {
            result.note = Some(why);
            if result.status != Status::Failed {
                result.status = Status::Skipped;
            }
        }
    }
    (result.events, result.facts) = (connections.into_events(), facts.known);
    result
}

pub(crate) fn judge_golden(
    suite: &Suite,
    golden: &Golden,
    wire: &mut dyn Wire,
    mut facts: FactSource,
    timeout: Duration,
) -> CaseResult {
    let mut result = golden.header();
    match check_fit(&mut facts, result.profile, false).err().filter(|_| golden.names_fixture()) {
        Some(Ending::NotApplicable(why)) => (result.applies, result.note) = (false, Some(why)),
        Some(Ending::Skipped(why)) => (result.status, result.note) = (Status::Skipped, Some(why)),
        _ => {
            result =
                golden.play(wire, timeout, suite.contract(), |name| facts.symbol(PROGRAM, name))
        }
    }
    CaseResult { facts: facts.known, ..result }
}

/// Ends a case that the manifest's server has no way to run.
fn check_fit(facts: &mut FactSource, profile: Profile, needs_host: bool) -> Outcome<()> {
    let manifest = facts.manifest();
    let bare = manifest["bare"] == true;
    let needs_fixture = !matches!(profile, Profile::Wire | Profile::Plugin | Profile::Stub);
    if profile == Profile::Stub && !bare {
        return Err(Ending::NotApplicable("the manifest does not say `bare: true`".to_owned()));
    } else if bare && (needs_host || profile == Profile::Process) {
        return Err(Ending::no_host());
    } else if needs_fixture && !bare && manifest["runs_fixtures"] != true {
        return Err(Ending::Skipped(
            "the server's command has no {program}, so it cannot run the fixtures".to_owned(),
        ));
    }
    Ok(())
}

/// Brings the session to where the scenario's first step expects it.
fn start(debugger: &mut Accelerator, case: &Case) -> Outcome<()> {
    let manifest = debugger.client.facts.manifest();
    let (bare, kernel) = (manifest["bare"] == true, case.kernel());
    check_fit(&mut debugger.client.facts, case.profile, case.scenario.plan.is_some())?;
    // Firmware that takes no arguments reads its launch from its memory.
    let is_told_by_memory = bare && kernel.is_some() && manifest["runs_kernels"] != true;
    if is_told_by_memory && debugger.client.facts.symbol("kernels.elf", "launch").is_none() {
        return Err(Ending::Skipped(
            "the stub's command has no {kernel}, so it cannot run the kit's kernels".to_owned(),
        ));
    }
    if case.scenario.start == Start::Empty {
        let not_applicable =
            || Ending::NotApplicable("the server does not start without a program".to_owned());
        if manifest["starts_empty"] != true {
            return Err(not_applicable());
        }
        // Its command may be only our guess, so a server that does not come up is not at fault.
        let answers = debugger
            .connect(Endpoint::Server)
            .and_then(|()| debugger.client.connections.ask("vMustReplyEmpty"));
        return answers.map(drop).map_err(|_| not_applicable());
    }
    debugger.connect(Endpoint::Server)?;
    let plan =
        case.scenario.plan.clone().or(kernel.as_ref().map(|Kernel { name, blocks, lanes }| {
            format!("load kernels; launch kernels {name} {blocks} {lanes}; sync; mark")
        }));
    if !bare && (case.mirrored || plan.is_some()) {
        debugger.greet(false)?;
        if let Some(plan) = plan {
            let address = debugger
                .fixture_address("symbol `plan`", |it, file| it.facts.symbol(file, "plan"))?;
            queries::write(
                &mut debugger.client.connections,
                address,
                &[plan.as_bytes(), &[0]].concat(),
                "",
            )
            .blame(clause::MEMORY_WRITTEN)?;
        }
        debugger.dial_device()?;
    }
    if case.scenario.start != Start::Connected {
        debugger.greet(case.scenario.start == Start::Acked)?;
        if kernel.is_some() {
            debugger.await_module("kernels")?;
        }
        if let Some(Kernel { name, blocks, lanes }) = kernel.filter(|_| is_told_by_memory) {
            let address = debugger
                .fixture_address("symbol `launch`", |it, file| it.facts.symbol(file, "launch"))?;
            let launch = format!("{name} {blocks} {lanes}\0");
            queries::write(&mut debugger.client.connections, address, launch.as_bytes(), "")
                .blame(clause::DEVICE_MEMORY_WRITTEN)?;
        }
    }
    Ok(())
}
