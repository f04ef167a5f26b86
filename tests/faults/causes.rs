//! One fault is reported as one cause, however many cases it spoils.

use std::process::Command;

use lanewise_conformance::outcome::Status;
use lanewise_testkit::run;

use crate::certify::Setup;
use crate::{LANEWISE, fault_named};

/// A fault of the catalogue, the clause that must be its first cause, and the cases to run.
/// With no breakpoints, the cases that are left out would each wait for a whole timeout.
pub(crate) const FAULTS: [(&str, &str, &str); 4] = [
    ("memory::write-has-no-effect", "PROCESS-02", "process/{read,write,s}*"),
    ("device::p-gives-the-bytes-in-reverse", "DEVICE-23", "device/{pc,breakpoint,step}*"),
    ("shipped::p-gives-a-later-pc-than-g", "PROCESS-09", "*"),
    ("control::breakpoint-has-no-effect", "PROCESS-20", "process/{breakpoint,watch-,read-,save-}*"),
];

pub(crate) fn has_few_causes(fault: &str, clause: &str, cases: &str) {
    let setup = Setup::new(fault_named(fault));
    let outcome = setup.certify(&["--timeout=60", "--report=report", "--only", cases]);
    let causes: Vec<_> = outcome.run.causes.iter().map(|it| it.clause.as_str()).collect();
    assert!(causes.len() <= 3 && causes[0] == clause, "{causes:?}\n{outcome}");

    let failed = outcome.run.cases.iter().filter(|it| it.status == Status::Failed);
    let blocked: Vec<_> = failed.clone().filter(|it| it.blocked_by.is_some()).collect();
    assert!(blocked.len() > 10, "{outcome}");
    assert!(
        failed.clone().all(|case| outcome.run.causes.iter().any(|it| it.cases.contains(&case.id)))
    );
    for case in blocked {
        assert_eq!(
            case.findings.last().map(|it| &it.clause),
            case.blocked_by.as_ref(),
            "{}",
            case.id
        );
    }
    run(Command::new(LANEWISE).arg("verify").arg(setup.folder.path().join("report"))).exits(0);
}
