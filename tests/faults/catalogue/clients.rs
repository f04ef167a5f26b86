//! Faults that show in what real clients send, or that only a real client shows.

use serde_json::json;

use crate::calibration::Mutant;
use crate::fault::{CONTINUE, Fault, HIT, STOP, device, host};
use crate::text::find;

pub(super) fn faults() -> Vec<Fault> {
    [lifetimes(), claims(), under_lldb(), calibrated()].into_iter().flatten().collect()
}

fn lifetimes() -> Vec<Fault> {
    vec![
        host("launch-drops-the-last-argument", "PROCESS-42").rewrite("(vRun.*);[^;]*$", "$1"),
        host("launch-ignores-the-environment", "PROCESS-42").answer("QEnvironment", "OK"),
        host("attach-is-refused", "PROCESS-43").answer("vAttach", "E01"),
        host("attach-finds-one-thread", "PROCESS-43").edit("qfThreadInfo", ",.*", ""),
        host("exec-has-no-path", "PROCESS-44").edit(STOP, ";exec:[^;]*", ""),
        host("exec-has-no-reason", "PROCESS-44").edit(STOP, "reason:exec;", ""),
        host("vfork-never-ends", "PROCESS-39").edit(STOP, ";vforkdone:[^;]*", ""),
        host("child-cannot-be-selected", "PROCESS-39").on("Hg", |it| {
            if it.last_stop().contains(";fork:") {
                it.answer("OK");
            }
        }),
        host("namespace-is-zero", "PROCESS-14")
            .seen_in("process/library-namespace")
            .on("qXfer:libraries-svr4", |it| it.edit_document(r#"lmid="\w+""#, r#"lmid="0x0""#)),
        host("step-continues-the-other-threads", "PROCESS-30")
            .seen_in("process/step-moves-no-other-thread")
            .rewrite("(vCont;s:[0-9a-f]+)$", "$1;c"),
    ]
}

fn with_unknown_triple(fault: Fault) -> Fault {
    fault.edit(HIT, "riscv32-unknown-unknown-elf", "acmenpu-acme-none")
}

fn claims() -> Vec<Fault> {
    vec![
        with_unknown_triple(host("triple-is-unknown", "PLUGIN-22")),
        device("declared-watchpoints-are-refused", "CLAIM-01")
            .declaring("abilities", json!(["device-watchpoints"]))
            .seen_in("device/watch-write")
            .answer("Z2", "E01"),
        device("lanes-run-one-at-a-time", "LANES-17").on("qfThreadInfo", |it| {
            let stopped = it.stopped_thread();
            it.answer(format!("m{stopped}"));
        }),
    ]
}

fn under_lldb() -> Vec<Fault> {
    let faults = [
        with_unknown_triple(host("lldb-refuses-the-triple", "CLIENT-01")),
        device("lldb-gets-no-registers", "CLIENT-02")
            .answer("[pg]", "E01")
            .answer("jThreadsInfo", "")
            .edit(STOP, "thread-pcs:[^;]*;|\\b[0-9a-f]{2}:[0-9a-f]+;", ""),
        device("lldb-runs-past-the-breakpoint", "CLIENT-03").on("Z0|jMultiBreakpoint", |it| {
            let address = find(&it.request, "Z0,(\\w+)").unwrap_or_default();
            it.reply();
            it.ask(&format!("z0,{address},4"));
        }),
        device("lldb-reads-a-wrong-local", "CLIENT-04").edit("x", "D3\"\u{11}", "E3\"\u{11}"),
        device("lldb-steps-to-the-end", "CLIENT-05").rewrite("vCont;.*", "c").on(
            "Z0|jMulti",
            |it| {
                if it.has_seen("z0|jMulti.*z0") {
                    it.rewrite("Z0", "z0");
                }
            },
        ),
        host("lldb-sees-the-program-fail", "CLIENT-06").edit(CONTINUE, "^W00", "W01"),
    ];
    faults.map(|it| it.declaring("profiles", json!(["device", "client"]))).into()
}

/// Faults that the calibration once found certified. Each breaks a real session.
fn calibrated() -> Vec<Fault> {
    let faults = [
        ("qSupported reply swbreak dropped", "WIRE-20", "process/stop-keys-advertised/software"),
        ("qSupported reply multiprocess dropped", "WIRE-20", "wire/multiprocess-not-advertised"),
        ("QPassSignals request 3 truncated", "PROCESS-34", "process/crash-for-gdb"),
        ("qXfer:features reply count re-based", "PROCESS-15", "process/vector-types"),
        ("qXfer:features reply version changed", "PROCESS-15", "process/description-for-gdb"),
        ("qXfer:libraries-svr4 reply lmid changed", "PROCESS-14", "process/library-namespace"),
        ("qXfer:libraries-svr4 reply name changed", "PROCESS-14", "process/shared-libraries"),
        ("qXfer:siginfo request 1 truncated", "ALWAYS-11", "process/objects-in-gdbs-pages"),
        ("qXfer:threads reply id changed", "PROCESS-16", "process/threads-for-gdb"),
        ("stop reply description changed", "PROCESS-27", "process/watch-write"),
        ("qXfer:features reply count changed", "PROCESS-15", "process/vector-types"),
        ("qXfer:features reply count dropped", "PROCESS-15", "process/vector-types"),
        ("qXfer:features reply dwarf_regnum changed", "PROCESS-01", "process/dwarf-numbers-true"),
        ("qXfer:features reply ehframe_regnum changed", "PROCESS-01", "process/dwarf-numbers-true"),
    ];
    let fault = |name: &str, clause, case| Mutant::parse(name).unwrap().fault(clause).seen_in(case);
    let on_host = faults.map(|(name, clause, case)| fault(&format!("host {name}"), clause, case));
    let on_device =
        fault("device jThreadsInfo reply name dropped", "LANES-05", "lanes/reasons-agree");
    on_host.into_iter().chain([on_device]).collect()
}
