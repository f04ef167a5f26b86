//! A fault that a real debugger meets is named from its packet log by the clause that `certify` gives it.
//!
//! The recorder sees the bytes that `certify` would, so its transcript says whether the session reached the fault.

use std::collections::BTreeSet;
use std::fs;
use std::process::{Command, ExitCode};

use lanewise_conformance::lint::lint;
use lanewise_testkit::{Gdb, Lldb, run, tool};

use crate::calibration::Client;
use crate::certify::Setup;
use crate::fault::Fault;
use crate::{FAULTS, LANEWISE};

/// The tests try these, which make no debugger wait. `scripts/check-lint` tries each fault of an `ALWAYS` clause with each client.
pub(crate) const SAMPLE: [(&str, Client); 3] = [
    ("always::description-loses-its-last-tag", Client::Gdb(Gdb::V18)),
    ("always::write-is-confirmed-twice", Client::Lldb(Lldb::V24)),
    ("always::ok-is-in-lower-case", Client::Gdb(Gdb::V13)),
];

/// GDB closes its `remotelogfile` at the first error, so the commands that fail come last.
const GDB_SESSION: &str = "set remotelogfile serial.log
set debug remote 1
set debug remote-packet-max-chars unlimited
set logging file debug.log
set logging enabled on
set remotetimeout SECONDS
set sysroot /
target remote 127.0.0.1:{port}
break main
continue
set remote binary-download-packet off
set var plan[9] = 0
info threads
stepi
x/x 8
break *8
continue
kill";

const LLDB_SESSION: &str = "settings set plugin.process.gdb-remote.packet-timeout SECONDS
log enable -f lldb.log gdb-remote packets
gdb-remote 127.0.0.1:{port}
memory write &plan 0
continue
target select 1
thread list";

/// The clauses that `lint` finds in each log that goes as far as the fault. There is none if the session never met it.
fn clauses(
    fault: &Fault,
    client: Client,
    seconds: &str,
) -> Vec<(&'static str, BTreeSet<&'static str>)> {
    let setup = Setup::new(fault);
    let (program, flags, session, logs) = match client {
        Client::Gdb(it) => {
            (it.client(), ["-nx", "-batch", "-ex"], GDB_SESSION, &["serial.log", "debug.log"][..])
        }
        Client::Lldb(it) => (it.client(), ["-x", "-b", "-o"], LLDB_SESSION, &["lldb.log"][..]),
    };
    let session = session.replace("SECONDS", seconds);
    let mut record = Command::new(LANEWISE);
    record.args("record wire --exact --manifest manifest.yaml --program device --".split(' '));
    // A fault may leave the debugger waiting for ever.
    record
        .arg(tool("timeout"))
        .args(["--signal=KILL", "150"])
        .arg(program)
        .args(&flags[..2])
        .arg("{program}");
    run(record.args(session.lines().flat_map(|line| [flags[2], line])).current_dir(&setup.folder))
        .exits(0);
    if let Some(folder) = std::env::var_os("LANEWISE_KEEP_LOGS") {
        let kept = std::path::Path::new(&folder).join(format!("{} {client}", fault.name));
        run(Command::new(tool("cp")).arg("-rT").arg(setup.folder.path()).arg(kept)).exits(0);
    }
    let read = |name: &str| fs::read(setup.folder.path().join(name)).unwrap();
    let wire = read("wire");
    let findings = lint(&wire).unwrap().findings;
    let Some(first) = findings.iter().find(|it| it.clause == fault.clause) else {
        return Vec::new();
    };
    let so_far = Vec::from_iter(wire.split_inclusive(|&byte| byte == b'\n').take(first.line));
    let packets = lint(&so_far.concat()).unwrap().packets;
    let linted = logs.iter().map(|&name| (name, lint(&read(name)).unwrap()));
    let long_enough =
        linted.filter(|(name, lint)| *name != "serial.log" || lint.packets >= packets);
    long_enough
        .map(|(name, lint)| (name, lint.findings.iter().map(|it| it.clause).collect()))
        .collect()
}

pub(crate) fn shows_the_clause(fault: &Fault, client: Client) {
    let logs = clauses(fault, client, "120");
    assert!(!logs.is_empty(), "the session never met the fault");
    for (name, found) in logs {
        assert_eq!(found, [fault.clause].into(), "in {name}");
    }
}

/// What GDB's debug output does not hold, as docs/transcripts.md says.
fn is_hidden(clause: &str, log: &str, fault: &Fault) -> bool {
    log == "debug.log"
        && (matches!(clause, "ALWAYS-04" | "ALWAYS-06" | "ALWAYS-28")
            || fault.name.ends_with("acknowledged-twice"))
}

/// Prints a line for each log of each fault whose name has one of these words in it.
pub(crate) fn compare_all(words: &[String]) -> ExitCode {
    let is_chosen =
        |it: &&Fault| words.is_empty() || words.iter().any(|word| it.name.contains(word));
    let (mut named, mut missed) = (0, 0);
    for fault in FAULTS
        .iter()
        .filter(|it| it.name.starts_with("always::") && it.clause.starts_with("ALWAYS"))
        .filter(is_chosen)
    {
        for client in [Client::Gdb(Gdb::V13), Client::Gdb(Gdb::V18), Client::Lldb(Lldb::V24)] {
            for (log, found) in clauses(fault, client, "3") {
                let verdict = if found.contains(fault.clause) {
                    named += 1;
                    "named"
                } else if is_hidden(fault.clause, log, fault) {
                    "not in this log"
                } else {
                    missed += 1;
                    "MISSED"
                };
                println!("{verdict}: {} {}, {client}, {log}: {found:?}", fault.clause, fault.name);
            }
        }
    }
    println!("{named} named, {missed} missed");
    ExitCode::from(u8::from(missed > 0 || named == 0))
}
