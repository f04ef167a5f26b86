//! Faults in the host's threads, breakpoints and run control.

use lanewise_protocol::frame::Frame;
use serde_json::json;

use super::each;
use crate::fault::{CONTINUE, Fault, RESUME, STEP, STOP, host};
use crate::tap::Tap;
use crate::target::address_of;
use crate::text::{find, number};

pub(super) fn faults() -> Vec<Fault> {
    [threads(), breakpoints(), watchpoints(), resuming(), signals()].into_iter().flatten().collect()
}

fn threads() -> Vec<Fault> {
    vec![
        host("last-thread-is-not-listed", "PROCESS-16").edit("qfThreadInfo", ",[^,]+$", ""),
        host("dead-threads-stay-listed", "PROCESS-16").on("qfThreadInfo", |it| {
            let longest = it.earlier("qfThreadInfo").map(|it| it.1.clone()).max_by_key(String::len);
            it.map(|list| longest.filter(|it| it.len() > list.len()).unwrap_or(list.into()));
        }),
        host("thread-json-has-only-one-thread", "PROCESS-16")
            .json("jThreadsInfo", |all| *all = json!([all[0]])),
        host("thread-xml-has-only-one-thread", "PROCESS-16")
            .on("qXfer:threads", |it| it.edit_document("(<thread [^>]*>)(<thread [^>]*>)+", "$1")),
        host("stop-lists-only-its-own-thread", "PROCESS-16").edit(
            STOP,
            "^(T..thread:([^;]*);.*)threads:.*",
            "${1}threads:$2;",
        ),
        host("every-thread-is-alive", "PROCESS-16").answer("T", "OK"),
        host("no-thread-is-alive", "PROCESS-16").answer("T", "E01"),
        host("current-thread-is-always-the-first", "PROCESS-17").on("qC$", |it| {
            let first = it.threads().first().cloned().unwrap_or_default();
            it.answer(format!("QC{first}"));
        }),
        host("thread-suffix-is-ignored", "PROCESS-17")
            .rewrite("([pg][0-9a-f]*);thread:.*", "$1")
            .seen_in("process/select-by-suffix*"),
        host("thread-suffix-is-ignored-on-writes", "PROCESS-17")
            .rewrite("([PG][^;]*);thread:.*", "$1"),
        host("thread-suffix-is-ignored-on-blocks", "PROCESS-17")
            .rewrite("([gG][^;]*);thread:.*", "$1"),
        host("selection-outlasts-a-stop", "PROCESS-17").on(RESUME, |it| {
            it.reply();
            let last = it.earlier("Hg").next().map(|it| it.0.clone());
            last.into_iter().for_each(|selection| _ = it.ask(&selection));
        }),
        host("thread-selection-has-no-effect", "PROCESS-17").answer("Hg", "OK"),
        host("resume-selection-has-no-effect", "PROCESS-29").answer("Hc", "OK"),
        host("resume-selection-also-selects-registers", "PROCESS-17")
            .on("Hc", |it| _ = it.ask(&it.request.replace("Hc", "Hg"))),
        host("all-threads-cannot-be-selected", "PROCESS-40").answer("Hc-1", "E01"),
        host("stop-always-names-the-main-thread", "PROCESS-18").on(CONTINUE, |it| {
            it.reply();
            let main = it.threads().first().cloned().unwrap_or_default();
            it.edit("^(T..)thread:[^;]*", &format!("${{1}}thread:{main}"));
        }),
        host("every-thread-has-a-breakpoint-reason", "PROCESS-18").edit(
            "qThreadStopInfo",
            "^T00(.*)",
            "T05${1}reason:breakpoint;",
        ),
        host("thread-query-gives-another-reason", "PROCESS-18").edit(
            "qThreadStopInfo",
            "reason:breakpoint",
            "reason:signal",
        ),
        host("thread-json-gives-all-one-reason", "PROCESS-18")
            .json("jThreadsInfo", |all| each(all, |thread| thread["reason"] = json!("breakpoint"))),
        host("thread-json-gives-all-the-same-registers", "PROCESS-18").json(
            "jThreadsInfo",
            |all| {
                let registers = all[0]["registers"].clone();
                each(all, |thread| thread["registers"] = registers.clone());
            },
        ),
        host("thread-json-has-a-hex-signal", "PROCESS-18").edit(
            "jThreadsInfo",
            "\"signal\":14",
            "\"signal\":20",
        ),
        host("thread-json-is-cached", "PROCESS-18").on("jThreadsInfo", Tap::answer_from_cache),
        host("thread-pcs-are-out-of-order", "PROCESS-16").edit(
            STOP,
            "thread-pcs:([^,;]+),([^;]+)",
            "thread-pcs:$2,$1",
        ),
        host("stop-summary-has-no-reasons", "PROCESS-18").edit(
            STOP,
            "jstopinfo:[^;]*",
            "jstopinfo:5b5d",
        ),
        host("thread-name-is-not-hex-encoded", "ALWAYS-08").seen_in("process/thread-name").on(
            STOP,
            |it| {
                it.edit_with("(hexname:[^;]*)", |key| {
                    format!("name:{}", crate::text::text(&hex::decode(&key[8..]).unwrap()))
                });
            },
        ),
        host("stop-query-repeats-the-first-stop", "PROCESS-19").on("[?]", Tap::answer_from_cache),
        host("program-creeps-on-while-stopped", "PROCESS-19").on("m", |it| {
            if let Some(worker) = it.threads().get(1) {
                (0..8).for_each(|_| _ = it.ask(&format!("vCont;s:{worker}")));
            }
        }),
    ]
}

fn breakpoints() -> Vec<Fault> {
    vec![
        host("breakpoint-has-no-effect", "PROCESS-20").answer("[Zz]0", "OK"),
        host("breakpoint-works-once", "PROCESS-20").on("[Zz]0", |it| {
            if it.has_seen(&it.request.replace('Z', "z")) {
                it.answer("OK");
            }
        }),
        host("breakpoint-table-overflows-silently", "PROCESS-20").on("Z0", |it| {
            if it.traps('0').len() >= 16 {
                it.answer("OK");
            }
        }),
        host("breakpoint-reports-sigint", "PROCESS-20").edit(CONTINUE, "^T05", "T02"),
        host("removal-has-no-effect", "PROCESS-21").answer("z0", "OK"),
        host("removal-clears-every-breakpoint", "PROCESS-21").on("z0", |it| {
            it.reply();
            it.traps('0').iter().for_each(|place| _ = it.ask(&format!("z0,{place}")));
        }),
        host("read-shows-the-trap", "PROCESS-22").on("m", |it| {
            if let Some(place) = it.trap_in_range('0') {
                let before = (address_of(&place) - it.range().0) * 2;
                it.edit(&format!("^(.{{{before}}}).."), "${1}cc");
            }
        }),
        host("binary-read-shows-the-trap", "PROCESS-22").on("x", |it| {
            if it.trap_in_range('0').is_some() {
                it.edit("U", "\u{cc}");
            }
        }),
        host("range-read-shows-the-trap", "PROCESS-22").on("MultiMemRead", |it| {
            if !it.traps('0').is_empty() {
                it.edit("U", "\u{cc}");
            }
        }),
        host("second-insertion-is-an-error", "PROCESS-23").on("Z0", |it| {
            if it.traps('0').contains(&it.request[3..]) {
                it.answer("E01");
            }
        }),
        host("hardware-breakpoint-has-no-effect", "PROCESS-26").answer("[Zz]1", "OK"),
        host("hardware-breakpoint-cannot-be-removed", "PROCESS-26").answer("z1", "OK"),
        host("hardware-slots-overflow-silently", "PROCESS-26").edit("Z1", "^E.*", "OK"),
        host("breakpoint-batch-has-no-effect", "PROCESS-28")
            .on("jMultiBreakpoint", |it| it.rewrite("\"Z0", "\"z0")),
        host("breakpoint-batch-hides-failures", "PROCESS-28").edit(
            "jMultiBreakpoint",
            "\"E[^\"]*",
            "\"OK",
        ),
        host("breakpoint-batch-stops-at-a-failure", "PROCESS-28").edit(
            "jMultiBreakpoint",
            "(\"E[^\"]*\")[^\\]]*",
            "$1",
        ),
        host("breakpoint-is-called-a-step", "PROCESS-38").edit(
            STOP,
            "reason:breakpoint",
            "reason:trace",
        ),
        host("step-is-called-a-breakpoint", "PROCESS-38").edit(
            STOP,
            "reason:trace",
            "reason:breakpoint",
        ),
        host("agreed-swbreak-key-is-missing", "PROCESS-38").edit(STOP, "swbreak:;", ""),
        host("hardware-breakpoint-has-the-swbreak-key", "PROCESS-38")
            .edit(STOP, "hwbreak:", "swbreak:"),
        host("step-has-the-swbreak-key", "PROCESS-38").edit(STEP, "^T05.*", "${0}swbreak:;"),
    ]
}

fn watchpoints() -> Vec<Fault> {
    vec![
        host("watchpoint-has-no-effect", "PROCESS-27").answer("[Zz]2", "OK"),
        host("watchpoint-cannot-be-removed", "PROCESS-27").answer("z2", "OK"),
        host("access-watchpoint-sees-only-writes", "PROCESS-27").rewrite("([Zz])4", "${1}2"),
        host("write-watchpoint-also-sees-reads", "PROCESS-27").rewrite("([Zz])2", "${1}4"),
        host("watchpoint-covers-only-one-byte", "PROCESS-27")
            .rewrite("([Zz][234],[0-9a-f]+),.*", "$1,1"),
        host("watchpoint-works-once", "PROCESS-27").on("[Zz]2", |it| {
            if it.has_seen(&it.request.replace('Z', "z")) {
                it.answer("OK");
            }
        }),
        host("removal-clears-every-watchpoint", "PROCESS-27").on("z2", |it| {
            it.reply();
            it.traps('2').iter().for_each(|place| _ = it.ask(&format!("z2,{place}")));
        }),
        host("watchpoint-needs-the-exact-address", "PROCESS-27")
            .answer("[Zz]2,[0-9a-f]*[13579bdf],", "OK"),
        host("step-hides-a-watchpoint", "PROCESS-27").edit(STEP, "watch:.*", "reason:trace;"),
        host("watchpoint-slots-overflow-silently", "PROCESS-27").edit("Z2", "^E.*", "OK"),
        host("watchpoint-stop-has-no-address", "PROCESS-27").on(STOP, |it| {
            if it.reply().contains("watch:") {
                it.edit("([ar]?watch|description):[^;]*;", "");
            }
        }),
        host("watchpoint-address-is-wrong", "PROCESS-27")
            .on(STOP, |it| it.edit_with("watch:([^;]*)", |at| format!("{:x}", number(at) + 64))),
        host("watchpoint-description-is-wrong", "PROCESS-27").edit(
            STOP,
            "reason:watchpoint;description:",
            "${0}31",
        ),
    ]
}

fn resuming() -> Vec<Fault> {
    vec![
        host("step-runs-two-instructions", "PROCESS-29")
            .on(STEP, |it| _ = it.ask(&it.request.clone())),
        host("step-runs-nothing", "PROCESS-29").rewrite("(vCont;s|s$).*", "?"),
        host("plain-step-is-a-continue", "PROCESS-29").rewrite("s$", "c"),
        host("step-reports-sigint", "PROCESS-29").edit(STEP, "^T05", "T02"),
        host("continue-moves-every-thread", "PROCESS-30").rewrite("vCont;c:.*", "vCont;c"),
        host("only-the-first-action-counts", "PROCESS-30")
            .seen_in("process/later-actions-count")
            .rewrite("(vCont;[^;]+);.*", "$1")
            .silent(),
        host("the-last-action-wins", "PROCESS-30").rewrite("vCont(;[^;]+)*(;[^;]+)", "vCont$2"),
        host("vcont-refuses-all-threads", "PROCESS-31")
            .seen_in("process/continue-all-by-vcont")
            .answer("vCont;c:-1", "E01"),
        host("continue-is-answered-at-once", "PROCESS-31").rewrite("(vCont;c|c$).*", "?"),
        host("resume-address-is-ignored", "PROCESS-31").rewrite("c[0-9a-f]+$", "c"),
        host("plain-continue-is-unknown", "PROCESS-31").answer("c$", ""),
        host("output-is-not-in-hex", "ALWAYS-11").seen_in("process/output").writing(|_, wire| {
            if crate::text::starts(&wire, "[$]O[0-9a-f]+#") {
                crate::text::framed("Ohello")
            } else {
                wire
            }
        }),
        host("exit-status-is-in-decimal", "PROCESS-32")
            .on(RESUME, |it| it.edit_with("^W([0-9a-f]+)", |status| number(status).to_string())),
        host("exit-status-is-always-zero", "PROCESS-32").edit(RESUME, "^W..", "W00"),
        host("exit-status-loses-its-high-bit", "PROCESS-32").on(RESUME, |it| {
            it.edit_with("^W([0-9a-f]+)", |status| format!("{:02x}", number(status) & 0x7f))
        }),
        host("death-by-signal-is-an-exit", "PROCESS-32").edit(RESUME, "^X", "W"),
        host("exit-closes-the-connection-unreported", "PROCESS-32").on(RESUME, |it| {
            if it.reply().starts_with('W') {
                it.hang_up();
            }
        }),
        host("stop-query-outlives-the-program", "PROCESS-32").edit("[?]", "^W.*", "S05"),
        host("exit-names-another-process", "PROCESS-32").seen_in("wire/multiprocess-forms").edit(
            RESUME,
            ";process:[0-9a-f]+",
            ";process:1",
        ),
        host("only-the-first-interrupt-works", "PROCESS-33").silent().hearing(|it, frame| {
            (frame != Frame::Interrupt || !std::mem::replace(&mut it.flag, true)).then_some(frame)
        }),
        host("interrupt-is-delivered-to-the-program", "PROCESS-33").on(CONTINUE, |it| {
            if it.has_seen(RESUME) && it.last_stop().starts_with("T13") {
                it.request = "C02".into();
            }
        }),
        host("kill-has-no-effect", "PROCESS-36").answer("vKill", "OK").rewrite("k$", "?"),
        host("vkill-closes-the-connection-first", "PROCESS-36").on("vKill", Tap::hang_up),
        host("detach-closes-the-connection-first", "PROCESS-37").on("D", Tap::hang_up),
        host("detach-has-no-effect", "PROCESS-37").answer("D", "OK"),
        host("fork-stop-has-no-child", "PROCESS-39").edit(RESUME, ";fork:[^;]*", ""),
        host("agreed-fork-is-not-reported", "PROCESS-39").on(CONTINUE, |it| {
            if let Some(child) = find(it.reply(), ";fork:p([0-9a-f]+)") {
                it.ask(&format!("D;{child}"));
                let next = it.ask("vCont;c");
                it.answer(next);
            }
        }),
    ]
}

fn signals() -> Vec<Fault> {
    let delivery = "(vCont;)?C[0-9a-f]{2}";
    vec![
        host("every-signal-is-sigtrap", "PROCESS-34").edit(RESUME, "^T..", "T05"),
        host("signal-number-is-in-decimal", "PROCESS-34")
            .on(RESUME, |it| it.edit_with("^T(..)", |signal| format!("{:02}", number(signal)))),
        host("gdb-gets-native-signal-numbers", "PROCESS-34").edit(RESUME, "^T1e", "T0a"),
        host("signal-is-not-delivered", "PROCESS-35").rewrite(delivery, "${1}c"),
        host("plain-continue-with-signal-drops-it", "PROCESS-35").rewrite("C[0-9a-f]{2}$", "c"),
        host("step-with-signal-drops-it", "PROCESS-35").rewrite("(vCont;)?S[0-9a-f]{2}", "${1}s"),
        host("pending-signal-is-always-delivered", "PROCESS-35").on("vCont;c$|c$", |it| {
            if it.last_stop().starts_with("T0e") {
                it.request = "C0e".into();
            }
        }),
        host("passed-signals-still-stop", "PROCESS-35").answer("QPassSignals", "OK"),
        host("passed-signals-cannot-be-cleared", "PROCESS-35").answer("QPassSignals:$", "OK"),
    ]
}
