//! Accepts the failures that a manifest expects, and notices when it no longer needs to.

use crate::contract::Level;
use crate::manifest::Waiver;
use crate::outcome::{CaseResult, Finding, Status};

impl Waiver {
    fn is_about(&self, id: &str) -> bool {
        self.case.as_ref().is_none_or(|glob| glob.matches(id))
    }

    fn covers(&self, id: &str, finding: &Finding) -> bool {
        let names = |it: &String| *it == finding.clause || finding.noticed_as.as_ref() == Some(it);
        self.is_about(id) && self.clause.as_ref().is_none_or(names)
    }

    fn name(&self) -> String {
        let case = self.case.iter().map(ToString::to_string);
        self.clause.iter().cloned().chain(case).collect::<Vec<_>>().join(" in ")
    }
}

/// Marks a case as waived if a waiver covers one of its findings, and no broken MUST is left over.
pub(super) fn apply(waivers: &[Waiver], case: &mut CaseResult) {
    let mut reasons = Vec::new();
    for finding in &case.findings {
        match waivers.iter().find(|it| it.covers(&case.id, finding)) {
            Some(waiver) if !reasons.contains(&waiver.reason.trim()) => {
                reasons.push(waiver.reason.trim());
            }
            None if finding.level == Level::Must => return,
            _ => {}
        }
    }
    if !reasons.is_empty() && !case.inherited {
        (case.status, case.note) = (Status::Waived, Some(reasons.join(" ")));
    }
}

/// A sentence for each waiver that is not needed. One is unused only if all the cases that it is about ran.
pub(super) fn stale(
    waivers: &[Waiver],
    claimed: &[CaseResult],
    cases: &[CaseResult],
) -> Vec<String> {
    let mut sentences = Vec::new();
    for waiver in waivers {
        let name = waiver.name();
        let ran: Vec<_> = cases.iter().filter(|case| waiver.is_about(&case.id)).collect();
        let needs_it =
            |case: &&CaseResult| case.findings.iter().any(|it| waiver.covers(&case.id, it));
        let passed = ran.iter().filter(|it| waiver.clause.is_none() && it.status == Status::Passed);
        let before = sentences.len();
        sentences.extend(passed.map(|case| format!("{} is waived, but it passed", case.id)));
        let all_ran = ran.len() == claimed.iter().filter(|it| waiver.is_about(&it.id)).count();
        if all_ran && sentences.len() == before && !ran.iter().any(needs_it) {
            sentences.push(format!("the waiver for {name} matches no failure"));
        }
    }
    sentences
}
