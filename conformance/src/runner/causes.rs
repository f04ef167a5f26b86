//! Tells causes from symptoms.

use std::collections::BTreeSet;

use lanewise_protocol::frame::{Frame, INTERRUPT};

use crate::contract::{Basic, Connection, Contract, Level};
use crate::outcome::{CaseResult, Cause, Finding, Status};
use crate::traffic::{Act, pattern};

/// Puts each failure that a more basic one explains down to that.
pub(crate) fn trace(contract: &Contract, cases: &mut [CaseResult]) {
    // A case that reads back what it wrote does not show reads to be broken, if their simplest use passes.
    let has_passed = |id: &String| {
        cases.iter().any(|it| it.id == *id && it.applies && it.step_finding().is_none())
    };
    let witnessed = contract.basics.iter().filter(|it| it.case.as_ref().is_some_and(has_passed));
    let sound: BTreeSet<_> = witnessed.map(|it| &it.clause).collect();
    for (rank, basic) in contract.basics.iter().enumerate() {
        let is_witness = |it: &CaseResult| Some(&it.id) == basic.case.as_ref();
        let breaks_it =
            |it: &CaseResult| it.step_finding().is_some_and(|it| it.clause == basic.clause);
        let witness =
            cases.iter().find(|it| is_witness(it) && breaks_it(it)).map(|it| it.id.clone());
        let Some(witness) = witness else { continue };
        let packets = pattern(&format!("^{}", basic.packets));
        for case in cases.iter_mut().filter(|it| !it.inherited) {
            // One of the host's cases that is repeated on the device rests on the device's own clauses.
            let is_repeat =
                basic.on == Connection::Device && case.id.starts_with("device/process/");
            let is_later = case.step_finding().is_some_and(|it| {
                let is_cleared = it.clause != basic.clause && sound.contains(&it.clause);
                is_repeat || is_cleared || contract.rank(&it.clause) > rank
            });
            if is_later && has_relied_on(case, basic, |it| packets.is_match(it)) {
                blame(case, &basic.clause, &witness);
            }
        }
    }
    for case in cases {
        let clause = case.step_finding().map(|it| it.clause.clone());
        let is_basic = |it: &String| contract.rank(it) < contract.basics.len();
        case.blocked_by = clause.filter(|it| is_basic(it) && !case.subject().contains(it));
    }
}

fn has_relied_on(case: &CaseResult, basic: &Basic, matches: impl Fn(&[u8]) -> bool) -> bool {
    let first_device = case.first_device();
    let end = case.step_finding().map_or(0, |it| it.events);
    case.events.iter().take(end).any(|event| {
        let text = match &event.act {
            Act::Sent(Frame::Interrupt) => &[INTERRUPT][..],
            _ => event.payload().unwrap_or_default(),
        };
        let is_on_device = first_device.is_some_and(|it| event.channel >= it);
        let start = &text[..text.len().min(256)];
        is_on_device == (basic.on == Connection::Device)
            && matches(&[event.side.to_string().as_bytes(), start].concat())
    })
}

/// Takes the blame from the clause that the step named.
fn blame(case: &mut CaseResult, clause: &str, witness: &str) {
    let Some(index) = case.findings.iter().position(Finding::is_from_a_step) else { return };
    let finding = &mut case.findings[index];
    finding.noticed_as = Some(std::mem::replace(&mut finding.clause, clause.to_owned()));
    finding.message = format!(
        "it relies on {clause}, which {witness} shows to be broken. What it saw: {}",
        finding.message
    );
    case.name_broken_clauses();
}

/// The failed cases by cause, the most basic first.
pub(crate) fn of(contract: &Contract, cases: &[CaseResult]) -> Vec<Cause> {
    // A rule that is also broken where every step passes does not explain a step's failure elsewhere.
    let unharmed = cases.iter().filter(|it| it.step_finding().is_none());
    let harmless: BTreeSet<_> = unharmed.flat_map(|it| &it.findings).map(|it| &it.clause).collect();
    let mut causes: Vec<Cause> = Vec::new();
    for case in cases.iter().filter(|it| it.status == Status::Failed) {
        let broken = || case.findings.iter().filter(|it| it.level == Level::Must);
        let rule = broken().find(|it| !it.is_from_a_step());
        let step = broken().find(|it| it.is_from_a_step()).filter(|step| {
            rule.is_none_or(|rule| harmless.contains(&rule.clause) && step.events > rule.events + 1)
        });
        for Finding { clause, .. } in rule.into_iter().chain(step) {
            match causes.iter_mut().find(|it| it.clause == *clause) {
                Some(cause) => cause.cases.push(case.id.clone()),
                None => causes.push(Cause { clause: clause.clone(), cases: vec![case.id.clone()] }),
            }
        }
    }
    for cause in &mut causes {
        // The case that shows it best goes first.
        let witness =
            contract.basics.get(contract.rank(&cause.clause)).and_then(|it| it.case.as_ref());
        cause.cases.sort_by_cached_key(|id| {
            let case = cases.iter().find(|it| it.id == *id);
            let is_about_it = case.is_some_and(|it| it.subject().contains(&cause.clause));
            let was_traced =
                case.is_some_and(|it| it.findings.iter().any(|it| it.noticed_as.is_some()));
            (Some(id) != witness, was_traced, !is_about_it)
        });
    }
    causes.sort_by_key(|it| contract.rank(&it.clause));
    causes
}
