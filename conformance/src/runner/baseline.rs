//! Tells a plugin's own faults from those of the stock server that it is built into.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::contract::Profile;
use crate::outcome::{CaseResult, Finding, Status, dialect_in};
use crate::traffic::{Side, pattern};

/// How often a failed case is played on the baseline. Some of lldb-server's faults are races.
const TRIES: usize = 3;

/// The case that shows whether a baseline starts, and whether it has plugins.
pub(super) const GREETING: &str = "wire/lldb-opening";

/// Why a baseline that played [`GREETING`] so can show no inherited fault, if it cannot.
pub(super) fn unfitness(greeting: &CaseResult) -> Option<String> {
    if dialect_in(&greeting.events).is_some() {
        return Some("The baseline announces plugins, so it is no stock server.".to_owned());
    }
    let never_spoke =
        greeting.events.iter().all(|it| it.side == Side::Client || it.payload().is_none());
    let finding = greeting.findings.first().filter(|_| never_spoke)?;
    Some(format!("The baseline could not be used: {}.", finding.message))
}

/// The id of the case that shows the same thing on a server with no plugin, if there is one.
///
/// A case on the device's connection that repeats one of the host's is shown by that one.
pub(crate) fn counterpart(case: &CaseResult) -> Option<&str> {
    let is_about_the_host = |id: &str| {
        matches!(
            id.split('/').next().and_then(|it| it.parse().ok()),
            Some(Profile::Wire | Profile::Process)
        )
    };
    let repeated = case.id.split_once('/').map(|it| it.1);
    [case.id.as_str()].into_iter().chain(repeated).find(|id| is_about_the_host(id))
}

/// Gives a failed case back, as inherited if some try shows that.
///
/// Where the baseline fails in another way, the server is played again too, for its first way may
/// be the rare end of the same race. A case that has failed once never passes by this.
pub(super) fn settle(
    mut case: CaseResult,
    play: impl Fn() -> CaseResult,
    play_baseline: impl Fn() -> CaseResult,
) -> CaseResult {
    for _ in 0..TRIES {
        let baseline = play_baseline();
        compare(&mut case, baseline.clone());
        if case.inherited {
            break;
        }
        case.note = Some(match baseline.findings.last() {
            Some(it) => format!("The baseline fails it in another way: {}.", it.message),
            None if baseline.applies => "The baseline passes it.".to_owned(),
            None => "It does not apply to the baseline.".to_owned(),
        });
        if !baseline.findings.is_empty() {
            let mut again = play();
            if !again.findings.is_empty() {
                compare(&mut again, baseline);
            }
            if again.inherited {
                return again;
            }
        }
    }
    case
}

/// Marks a case as inherited if the baseline breaks all that it breaks, and in the same way.
pub(crate) fn compare(case: &mut CaseResult, baseline: CaseResult) {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern("(0x)?[0-9a-f]+"));
    // Ids and addresses differ from run to run, so of the wrong answer only its kind is compared:
    // its first two characters, where a number counts as one.
    let kind = |it: &Finding| {
        let form = NUMBER.replace_all(it.actual.as_ref()?.as_bytes(), b"#");
        Some(form[..form.len().min(2)].to_vec()).filter(|it| it != b"#")
    };
    let line = |it: &Finding| it.place.as_ref().map(|it| it.line);
    let is_same =
        |a: &Finding, b: &Finding| (&a.clause, line(a), kind(a)) == (&b.clause, line(b), kind(b));
    // A server with plugins is no stock server: a vendor could otherwise name their own as its baseline.
    let is_stock = dialect_in(&baseline.events).is_none();
    if is_stock
        && case.findings.iter().all(|own| baseline.findings.iter().any(|it| is_same(own, it)))
    {
        (case.status, case.inherited) = (Status::Waived, true);
        case.note = Some("The baseline fails it in the same way.".to_owned());
        case.baseline = Some(Box::new(baseline));
    }
}
