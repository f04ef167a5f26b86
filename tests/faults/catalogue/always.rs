//! Breaches of the clauses that hold in every case.

use lanewise_protocol::frame::Frame;
use serde_json::json;

use crate::fault::{Fault, HIT, INITIALIZE, LIBRARY_INFO, RESUME, STEP, STOP, device, host};
use crate::text::{framed, number, unescaped};

pub(super) fn faults() -> Vec<Fault> {
    [link(), replies(), stops(), plugins()].into_iter().flatten().collect()
}

fn link() -> Vec<Fault> {
    vec![
        host("checksum-is-zero", "ALWAYS-01").seen_in("wire/no-opening").writing(|_, wire| {
            wire.rsplit_once('#').map_or(wire.clone(), |(packet, _)| format!("{packet}#00"))
        }),
        host("checksum-is-zero-without-acks", "ALWAYS-28").seen_in("wire/lldb-opening").writing(
            |it, wire| match it.acknowledging {
                true => wire,
                false => wire.split_inclusive('#').next().unwrap().to_owned() + "00",
            },
        ),
        device("checksum-ignores-escapes", "ALWAYS-28")
            .seen_in("plugin/device-threads-as-json")
            .writing(|_, wire| {
                let Some((packet, _)) = wire.rsplit_once('#') else { return wire };
                format!("{packet}#{}", framed(&unescaped(&packet[1..])).rsplit('#').next().unwrap())
            }),
        host("packets-are-not-acknowledged", "ALWAYS-02")
            .writing(|_, wire| if wire == "+" { String::new() } else { wire }),
        host("packets-are-acknowledged-twice", "ALWAYS-02")
            .writing(|_, wire| if wire == "+" { "++".into() } else { wire }),
        host("no-ack-request-is-not-acknowledged", "ALWAYS-02")
            .seen_in("wire/no-ack-mode")
            .hearing(|it, frame| {
                it.acknowledging &=
                    !matches!(&frame, Frame::Packet(it) if it.payload == b"QStartNoAckMode");
                Some(frame)
            }),
        host("corrupt-packet-is-acknowledged", "ALWAYS-03")
            .writing(|_, wire| if wire == "-" { "+".into() } else { wire }),
        device("device-keeps-acknowledging", "ALWAYS-04")
            .seen_in("plugin/device-opening")
            .on("qSupported", |it| _ = it.write("+")),
        host("nack-gets-another-packet", "ALWAYS-05").hearing(|it, frame| {
            if frame == Frame::Nack {
                it.send("OK");
            }
            (frame != Frame::Nack).then_some(frame)
        }),
        host("log-lines-go-to-the-client", "ALWAYS-06").on("[?]", |it| _ = it.write("stopped\n")),
        host("run-has-nothing-to-repeat", "ALWAYS-07")
            .seen_in("wire/no-opening")
            .edit("[?]", "^", "* "),
        host("binary-read-leaves-stars-bare", "WIRE-16").edit("x", "\\}\n", "*"),
        host("binary-read-leaves-braces-bare", "WIRE-16").edit("x", r"\}\]", "}"),
        host("plugin-json-is-not-escaped", "ALWAYS-08")
            .seen_in("plugin/initialize")
            .on(INITIALIZE, |it| it.map(unescaped)),
        host("thread-json-is-not-escaped", "ALWAYS-08")
            .seen_in("wire/lldb-opening")
            .on("jThreadsInfo", |it| it.map(unescaped)),
        device("space-json-is-not-escaped", "ALWAYS-08")
            .seen_in("plugin/device-probes-are-answered")
            .on("jAddressSpaces", |it| it.map(unescaped)),
        host("query-gets-no-reply", "ALWAYS-09").seen_in("wire/queries-are-answered").mute("qC$"),
        host("write-is-confirmed-twice", "ALWAYS-10")
            .seen_in("process/write-code")
            .on("M", |it| it.afterwards = framed("OK")),
        host("resume-is-confirmed", "PROCESS-31")
            .seen_in("process/plain-continue")
            .on(RESUME, |it| _ = it.send("OK")),
    ]
}

fn replies() -> Vec<Fault> {
    vec![
        host("current-thread-lacks-its-prefix", "ALWAYS-11").edit("qC$", "^QC", ""),
        host("ok-is-in-lower-case", "ALWAYS-11")
            .seen_in("process/breakpoint")
            .edit("Z0", "OK", "ok"),
        host("triple-is-not-in-hex", "ALWAYS-11").seen_in("wire/lldb-opening").edit(
            "qHostInfo",
            "triple:[^;]*",
            "triple:x86_64",
        ),
        host("page-is-longer-than-asked", "ALWAYS-11")
            .seen_in("wire/last-page")
            .rewrite("(qXfer:.*),[0-9a-f]+$", "$1,ffff"),
        device("monitor-output-is-not-in-hex", "ALWAYS-11")
            .seen_in("plugin/wire/monitor-command")
            .answer("qRcmd", "no such command"),
        device("monitor-command-is-answered-twice", "ALWAYS-10")
            .seen_in("plugin/wire/monitor-command")
            .on("qRcmd", |it| _ = it.send("6f6b0a")),
        host("thread-description-is-not-in-hex", "ALWAYS-11")
            .seen_in("wire/thread-description")
            .answer("qThreadExtraInfo", "Running"),
        host("error-has-one-digit", "ALWAYS-12").seen_in("process/read-unmapped").edit(
            "m",
            "^E..(;.*)?$",
            "E01x",
        ),
        host("error-is-a-name", "ALWAYS-12").seen_in("process/read-unmapped").edit(
            "m",
            "^E..(;.*)?$",
            "EFAULT!",
        ),
        host("error-has-text-unasked", "ALWAYS-12").seen_in("process/read-unmapped").edit(
            "m",
            "^E..$",
            "${0};6e6f",
        ),
        host("failed-breakpoint-gets-the-empty-reply", "ALWAYS-13")
            .seen_in("process/failure-after-success")
            .edit("[Zz]0", "^E.*", ""),
        host("failed-write-gets-the-empty-reply", "PROCESS-04").edit("M", "^E.*", ""),
        host("read-is-rounded-up-to-words", "ALWAYS-14").seen_in("process/read-any-alignment").on(
            "m[0-9a-f]+,[0-9a-f]+$",
            |it| {
                let (address, length) = it.range();
                it.request = format!("m{address:x},{:x}", length.saturating_add(3) & !3);
            },
        ),
        host("thread-is-listed-twice", "ALWAYS-15").edit("qfThreadInfo", "^m([^,]+)", "m$1,$1"),
        device("lanes-are-numbered-from-zero", "ALWAYS-15")
            .seen_in("plugin/device-has-a-thread")
            .edit("qfThreadInfo", "^m[^,]+", "m0"),
        host("description-loses-its-last-tag", "ALWAYS-16")
            .on("qXfer:features", |it| it.edit_document("</target>", "")),
        device("library-name-is-not-xml-escaped", "ALWAYS-16")
            .seen_in("LOADER-02")
            .on("qXfer:libraries", |it| it.edit_document("name=\"", "name=\"/R&D/..")),
    ]
}

fn stops() -> Vec<Fault> {
    vec![
        host("signal-has-one-digit", "ALWAYS-17")
            .seen_in("process/breakpoint")
            .edit(RESUME, "^T05", "T5"),
        host("stop-lacks-its-last-semicolon", "ALWAYS-17").edit(STOP, ";$", ""),
        host("bare-stop-carries-keys", "ALWAYS-17").edit(STOP, "^T", "S"),
        device("description-is-not-in-hex", "ALWAYS-17").seen_in("DEVICE-15").edit(
            STOP,
            "description:[^;]*",
            "description:fault",
        ),
        host("thread-pcs-lack-an-entry", "ALWAYS-17")
            .seen_in("process/threads-in-stop-reply")
            .edit(STOP, "thread-pcs:[^,;]+,", "thread-pcs:"),
        host("thread-query-reports-the-stopped-thread", "ALWAYS-17")
            .seen_in("process/stop-of-each-thread")
            .rewrite("qThreadStopInfo.*", "?"),
        host("step-is-reported-on-another-thread", "ALWAYS-19")
            .seen_in("process/step-names-its-thread")
            .on(STEP, |it| {
                let (stepped, threads) = (it.named_thread(), it.threads());
                if let Some(other) = threads.iter().find(|it| Some(*it) != stepped.as_ref()) {
                    it.edit("^T05thread:[^;]+", &format!("T05thread:{other}"));
                }
            }),
        host("stopped-thread-is-in-decimal", "PROCESS-16")
            .on(STOP, |it| it.edit_with("^T..thread:([0-9a-f]+)", |id| number(id).to_string())),
    ]
}

fn plugins() -> Vec<Fault> {
    vec![
        host("actions-are-not-in-an-array", "ALWAYS-20")
            .json(INITIALIZE, |all| *all = all[0].take()),
        host("plugin-initialises-twice-over", "ALWAYS-20")
            .json(INITIALIZE, |all| *all = json!([all[0], all[0]])),
        host("hook-has-two-locators", "ALWAYS-20")
            .seen_in("plugin/initialize")
            .json(INITIALIZE, |all| {
                all[0]["breakpoints"][0]["by_address"] = json!({"load_address": 1})
            }),
        host("stop-carries-actions-that-are-not-hex", "ALWAYS-20")
            .seen_in("plugin/activates")
            .edit(RESUME, "^T.*", "${0}accelerator-actions:[];"),
        host("fork-hit-has-no-actions", "ALWAYS-21")
            .in_fork_dialect()
            .json(HIT, |reply| reply["actions"] = json!(null)),
        host("own-hook-is-refused", "ALWAYS-22").answer(HIT, "Eff").failing(),
        host("action-identifier-is-reused", "ALWAYS-23")
            .json(INITIALIZE, |all| all[0]["identifier"] = json!(7))
            .json(HIT, |reply| reply["actions"]["identifier"] = json!(7)),
        host("fork-actions-have-identifier-zero", "ALWAYS-23")
            .in_fork_dialect()
            .json(HIT, |reply| reply["actions"]["identifier"] = json!(0)),
        host("triple-is-one-that-lldb-rejects", "ALWAYS-24").edit(HIT, "riscv32-", "nvptx64-"),
        device("changes-repeat-old-loads", "ALWAYS-26")
            .seen_in("LOADER-08")
            .on(LIBRARY_INFO, |it| it.rewrite("false", "true")),
        device("full-list-holds-only-changes", "ALWAYS-26").seen_in("LOADER-08").on(
            LIBRARY_INFO,
            |it| {
                if it.has_seen(LIBRARY_INFO) {
                    it.rewrite("true", "false");
                }
            },
        ),
        device("spaces-share-an-id", "ALWAYS-27")
            .seen_in("plugin/device-probes-are-answered")
            .json("jAddressSpacesInfo", |all| all[1]["space_id"] = all[0]["space_id"].clone()),
    ]
}
