//! Sets the two judges' verdicts side by side.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use lanewise_conformance::contract;

use super::mutant::Mutant;

/// A judge's word for a fault that it does not mind.
pub(super) const FINE: &str = "-";

/// Faults that break a session and are rightly certified. docs/calibration.md says why.
const EXCEPTIONS: [&str; 3] = [
    "host jAcceleratorPluginBreakpointHit reply auto_resume_native changed",
    "host jAcceleratorPluginBreakpointHit reply synchronous changed",
    "device stop reply description dropped",
];

/// One judge's verdicts, by the name of the fault.
pub(super) type Verdicts = BTreeMap<String, String>;

/// Prints the counts. It fails if a fault breaks a session and is certified, or if a MUST that no
/// document supports condemns only faults that no client minds.
pub(super) fn conclude<'a>(
    mutants: impl Iterator<Item = &'a Mutant>,
    by_clients: &Verdicts,
    by_harness: &Verdicts,
) -> ExitCode {
    let (mut counts, mut unminded, mut is_sound) = (BTreeMap::new(), BTreeMap::new(), true);
    let mut minded = BTreeSet::new();
    for mutant in mutants {
        let name = mutant.to_string();
        let Some((clients, harness)) = by_clients.get(&name).zip(by_harness.get(&name)) else {
            *counts.entry(("", "not yet judged twice")).or_insert(0) += 1;
            is_sound = false;
            continue;
        };
        let clause = harness.split(' ').next().unwrap_or_default();
        minded.extend((clients != FINE).then_some(clause));
        let kind = match (clients != FINE, harness != FINE) {
            (true, true) if harness.starts_with("CLIENT-") => {
                "break a session, and only `client` catches them"
            }
            (true, true) => "break a session, and are caught",
            (true, false) if EXCEPTIONS.contains(&name.as_str()) => {
                "break a session, and are named exceptions"
            }
            (true, false) => {
                println!("MISSED {name}: {clients}");
                is_sound = false;
                "break a session, and are certified"
            }
            (false, true) => {
                *unminded.entry(clause).or_insert(0) += 1;
                "break no session, and are caught"
            }
            (false, false) => "break no session, and are certified",
        };
        *counts.entry((if mutant.is_on_device { "device" } else { "host" }, kind)).or_insert(0) +=
            1;
    }
    unminded.retain(|clause, _| !minded.contains(clause));
    for (clause, count) in unminded {
        let source = &contract::clause(clause).expect("a clause of the contract").source;
        // For a missing ability, the document is the manifest that declares it.
        let has_document = clause == "CLAIM-01"
            || source.contains("GDB manual")
            || source.contains("Protocol Extensions");
        is_sound &= has_document;
        println!(
            "{count:4} break only {clause}, {}",
            if has_document { source } else { "WHICH CITES NO DOCUMENT" }
        );
    }
    counts.into_iter().for_each(|((side, kind), count)| println!("{count:4} {side:6} {kind}"));
    if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
