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

/// The tests try these. `scripts/check-lint` tries each fault of an `ALWAYS` clause with each client.
pub(crate) const SAMPLE: [(&str, Client); 3] = [
    ("always::checksum-is-zero", Client::Gdb(Gdb::V18)),
    ("always::write-is-confirmed-twice", Client::Lldb(Lldb::V23)),
    ("always::signal-has-one-digit", Client::Gdb(Gdb::V13)),
];

/// GDB closes its `remotelogfile` at the first error, so the commands that fail come last.
const GDB_SESSION: &str = "set remotelogfile serial.log
set debug remote 1
set debug remote-packet-max-chars unlimited
set logging file debug.log
set logging enabled on
set remotetimeout 3
set sysroot /
target remote 127.0.0.1:{port}
break main
continue
set remote binary-download-packet off
set var plan[9] = 0
info threads
monitor help
stepi
x/x 8
break *8
continue
kill";

const LLDB_SESSION: &str = "settings set plugin.process.gdb-remote.packet-timeout 3
log enable -f lldb.log gdb-remote packets
gdb-remote 127.0.0.1:{port}
memory write &plan 0
continue
target select 1
thread list";

/// The clauses in the recorder's transcript, and those in each log.
fn clauses(
    fault: &Fault,
    client: Client,
) -> (BTreeSet<&'static str>, Vec<(&'static str, BTreeSet<&'static str>)>) {
    let setup = Setup::new(fault);
    let (program, flags, session, logs) = match client {
        Client::Gdb(it) => {
            (it.client(), ["-nx", "-batch", "-ex"], GDB_SESSION, &["serial.log", "debug.log"][..])
        }
        Client::Lldb(it) => (it.client(), ["-x", "-b", "-o"], LLDB_SESSION, &["lldb.log"][..]),
    };
    let mut record = Command::new(LANEWISE);
    record.args("record wire --exact --manifest manifest.yaml --program device --".split(' '));
    // A fault may leave the debugger waiting for ever.
    record
        .arg(tool("timeout"))
        .args(["--signal=KILL", "30"])
        .arg(program)
        .args(&flags[..2])
        .arg("{program}");
    run(record.args(session.lines().flat_map(|line| [flags[2], line])).current_dir(&setup.folder))
        .exits(0);
    if let Some(folder) = std::env::var_os("LANEWISE_KEEP_LOGS") {
        let kept = std::path::Path::new(&folder).join(format!("{} {client}", fault.name));
        run(Command::new(tool("cp")).arg("-rT").arg(setup.folder.path()).arg(kept)).exits(0);
    }
    let clauses = |name: &str| {
        let lint = lint(&fs::read(setup.folder.path().join(name)).unwrap()).unwrap();
        BTreeSet::from_iter(lint.findings.iter().map(|it| it.clause))
    };
    (clauses("wire"), logs.iter().map(|&name| (name, clauses(name))).collect())
}

pub(crate) fn shows_the_clause(fault: &Fault, client: Client) {
    let (on_wire, logs) = clauses(fault, client);
    assert!(on_wire.contains(fault.clause), "{on_wire:?}");
    for (name, found) in logs {
        assert!(found.contains(fault.clause), "{name} shows {found:?}");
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
            let (on_wire, logs) = clauses(fault, client);
            for (log, found) in logs.iter().filter(|_| on_wire.contains(fault.clause)) {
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
