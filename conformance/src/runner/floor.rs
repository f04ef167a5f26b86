//! What a claim has to show, besides breaking nothing.

use crate::contract::{Contract, Level, Profile};
use crate::outcome::{CaseResult, Finding, Status, Unexercised};

const ABILITY_IS_THERE: &str = "CLAIM-01";

/// Fails a case that does not apply, though it shows an ability that the manifest declares.
pub(crate) fn hold_to_abilities(contract: &Contract, declared: &[String], case: &mut CaseResult) {
    let mut abilities = contract.abilities.iter().filter(|it| declared.contains(&it.name));
    if let Some(ability) = abilities.find(|it| !case.applies && it.cases.contains(&case.id)) {
        let why = case.note.take().unwrap_or_default();
        let message = format!("the manifest declares `{}`, but {why}", ability.name);
        case.applies = true;
        case.add(Finding::new(ABILITY_IS_THERE, Level::Must, message, case.events.len()));
    }
}

/// The core clauses that no case put to the test. `claimed` is every case of the claimed profiles:
/// a clause is judged only if all of its cases ran.
pub(crate) fn unexercised(
    contract: &Contract,
    claimed: &[CaseResult],
    ran: &[CaseResult],
) -> Vec<Unexercised> {
    let core = contract.sections.iter().flat_map(|section| {
        let profile = section.name.parse::<Profile>().ok();
        section.core.iter().filter_map(move |clause| Some((profile?, clause)))
    });
    let judge = |(profile, clause): (Profile, &String)| {
        // A vendor's own cases cannot stand in for the suite's.
        let is_about_it = |it: &&CaseResult| {
            it.profile == profile && it.subject().contains(clause) && !it.id.contains("/own/")
        };
        let cases: Vec<_> = ran.iter().filter(is_about_it).collect();
        let reached = |it: &&CaseResult| {
            it.applies && it.status != Status::Skipped && it.blocked_by.is_none()
        };
        let is_missing =
            cases.len() == claimed.iter().filter(is_about_it).count() && !cases.iter().any(reached);
        let first = cases.first().filter(|_| is_missing)?;
        let blocked = first.blocked_by.as_ref().map(|it| format!("{it} is broken"));
        let reason = blocked.or(first.note.clone()).unwrap_or_default();
        Some(Unexercised { profile, clause: clause.clone(), reason })
    };
    core.filter_map(judge).collect()
}
