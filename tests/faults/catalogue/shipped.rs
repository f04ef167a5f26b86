//! Faults that real servers have shipped, restated from their public bug reports.

use std::os::unix::fs::symlink;
use std::{env, fs};

use lanewise_protocol::frame::{self, Frame, Packet};

use crate::fault::{CONTINUE, Fault, HIT, RESUME, STEP, STOP, device, host};
use crate::tap::Tap;
use crate::text::{escaped, find, framed, number, plus, swapped};

pub(super) fn faults() -> Vec<Fault> {
    [link(), packets(), breakpoints(), run_control(), gpus(), under_real_clients()]
        .into_iter()
        .flatten()
        .collect()
}

fn link() -> Vec<Fault> {
    vec![
        // Zephyr. The characters that it leaves unread spoil the next packet.
        host("overlong-packet-leaves-its-checksum-behind", "WIRE-12").hearing(|it, frame| {
            let was_overlong = std::mem::replace(&mut it.flag, frame == Frame::Oversized);
            Some(if was_overlong { with_checksum(frame, |_| *b"!!") } else { frame })
        }),
        // clearCore.
        host("checksums-are-not-checked", "WIRE-06")
            .hearing(|_, frame| Some(with_checksum(frame, frame::checksum))),
        // gdbstub.
        host("nack-closes-the-connection", "WIRE-07").hearing(|it, frame| {
            if frame == Frame::Nack {
                it.hang_up();
            }
            Some(frame)
        }),
        // Black Magic, and its earlier approach.
        host("no-ack-mode-outlives-the-connection", "WIRE-05")
            .greeting(|it| it.acknowledging = it.is_first_client),
        host("qsupported-turns-acks-on", "ALWAYS-04")
            .on("qSupported", |it| it.acknowledging = true),
        // wishbone-tool.
        host("binary-write-is-not-unescaped", "WIRE-15").on("X[^:]*:", |it| {
            let (header, data) = it.request.split_once(':').unwrap();
            let stored: String = data.chars().take(it.range().1 as usize).collect();
            it.request = format!("{header}:{}", escaped(&stored));
        }),
        // NuttX: four `*` travel as an escaped `*`, and then a count.
        host("runs-are-found-before-escaping", "WIRE-16").edit("x", "(\\}\n){4}", "}\n* "),
        // rr.
        host("packet-size-is-decimal", "WIRE-11").edit(
            "qSupported",
            "PacketSize=100000",
            "PacketSize=1048576",
        ),
        // eos.
        host("packet-size-is-overstated-and-refusal-is-final", "WIRE-11")
            .edit("qSupported", "PacketSize=100000", "PacketSize=400")
            .hearing(|it, frame| {
                if !it.flag && matches!(&frame, Frame::Packet(it) if it.payload.len() > 510) {
                    it.flag = it.write("-");
                }
                (!it.flag).then_some(frame)
            }),
    ]
}

fn with_checksum(frame: Frame, checksum: fn(&[u8]) -> [u8; 2]) -> Frame {
    let Frame::Packet(Packet { payload, .. }) = frame else { return frame };
    Frame::Packet(Packet { checksum: checksum(&payload), payload })
}

fn packets() -> Vec<Fault> {
    vec![
        // Virtual Jaguar, and the obvious fix.
        host("empty-replies-are-not-sent", "WIRE-10")
            .writing(|_, wire| wire.replace("$#00", ""))
            .silent(),
        host("resume-also-gets-the-empty-reply", "PROCESS-31").seen_in("process/plain-continue").on(RESUME, |it| _ = it.send("")),
        // ETISS.
        host("vrun-gets-ok", "ALWAYS-11").answer("vRun", "OK"),
        host("qprocessinfo-gets-ok", "ALWAYS-11").answer("qProcessInfo", "OK"),
        host("qc-gets-ok", "ALWAYS-11").answer("qC$", "OK"),
        host("qfthreadinfo-gets-ok", "ALWAYS-15").seen_in("wire/thread-list-ends").answer("qfThreadInfo", "OK"),
        // rr.
        host("binary-read-lacks-its-promised-prefix", "WIRE-17").on("x", |it| {
            if it.earlier("qSupported").any(|it| it.1.contains("binary-upload+")) {
                it.edit("^b", "");
            }
        }),
        host("binary-read-has-an-unannounced-prefix", "WIRE-17").without("binary-upload").edit("x", "^([^E].*)?$", "b$0"),
        // QEMU.
        host("partial-read-is-an-error", "PROCESS-05").on("m", |it| {
            if (it.reply().len() as u64) < it.range().1.saturating_mul(2) {
                it.answer("E14");
            }
        }),
        // WAMR.
        host("failed-read-gets-the-empty-reply", "PROCESS-04").edit("m", "^E..(;.*)?$", ""),
        // wasmtime: the map has room for the program's image, and for nothing that it maps.
        host("memory-map-omits-live-memory", "PROCESS-06")
            .edit("qSupported", "$", ";qXfer:memory-map:read+")
            .answer(
                "qXfer:memory-map:read::0,",
                r#"l<memory-map><memory type="ram" start="0" length="0x700000000000"/></memory-map>"#,
            )
            .answer("m0*7[0-9a-f]{11},", "E14"),
        // psplinkusb.
        host("no-threads-is-the-empty-reply", "PROCESS-16").edit("qfThreadInfo", "^(l|OK|E.*)$", ""),
        device("idle-device-has-the-empty-thread-list", "PLUGIN-07").on("qfThreadInfo", |it| {
            if it.threads().len() == 1 {
                it.answer("");
            }
        }),
        // lldb-server.
        host("feature-has-no-name", "PROCESS-15")
            .on("qXfer:features", |it| it.edit_document(r#"<feature name="[^"]*""#, "<feature")),
        host("thread-zero-is-refused", "PROCESS-17").answer("Hg0$", "Eff"),
        // gdbstub.
        host("byte-order-is-withheld", "PROCESS-13").answer("qHostInfo|qProcessInfo", ""),
        host("register-bytes-are-reversed", "PROCESS-09")
            .on("p", |it| it.map(swapped))
            .on(STOP, |it| it.edit_with(";[0-9a-f]{2}:([0-9a-f]+)", swapped)),
        // lldb-server's platform.
        host("sessions-share-a-device-address", "PLUGIN-17").on(HIT, |it| {
            it.edit_with("unix-connect://([^\"]+)", |own| {
                let shared = env::current_dir().unwrap().join("device");
                fs::remove_file(&shared).ok();
                symlink(own, &shared).unwrap();
                shared.display().to_string()
            });
        }),
    ]
}

fn breakpoints() -> Vec<Fault> {
    vec![
        // lldb-server.
        host("write-destroys-the-breakpoint-under-it", "PROCESS-24").on("[MX]", |it| {
            if let Some(place) = it.trap_in_range('0') {
                it.ask(&format!("z0,{place}"));
            }
        }),
        // debugserver.
        host("write-over-a-hardware-breakpoint-hangs", "PROCESS-26").silent().on("[MX]", |it| {
            if it.trap_in_range('1').is_some() {
                it.mute();
            }
        }),
        // lldb-server.
        host("breakpoints-are-counted", "PROCESS-23").on("z0", |it| {
            let removed = it.earlier(&it.request).count();
            if it.earlier(&it.request.replace('z', "Z")).count() > removed + 1 {
                it.answer("OK");
            }
        }),
        // yuzu.
        host("pc-is-past-the-breakpoint", "PROCESS-20").on(CONTINUE, pc_past_breakpoint),
        device("device-pc-is-past-the-breakpoint", "DEVICE-02").on(CONTINUE, pc_past_breakpoint),
        // pyOCD.
        host("server-steps-over-breakpoints", "PROCESS-25").on(CONTINUE, Tap::step_over_trap),
        device("device-steps-over-breakpoints", "DEVICE-32").on(CONTINUE, Tap::step_over_trap),
    ]
}

fn pc_past_breakpoint(it: &mut Tap) {
    if it.reply().contains("reason:breakpoint") {
        let (key, thread) = (it.pc_key(), it.stopped_thread());
        it.edit_with(&format!(";{key}:([0-9a-f]+)"), |pc| plus(pc, 4));
        let pc = find(it.reply(), &format!(";{key}:([0-9a-f]+)")).unwrap();
        it.ask(&format!("P{key}={pc};thread:{thread};"));
    }
}

fn run_control() -> Vec<Fault> {
    vec![
        // Renode.
        host("each-stop-is-reported-twice", "ALWAYS-10")
            .seen_in("process/plain-continue")
            .on(RESUME, |it| it.afterwards = framed("S05")),
        host("stop-is-sent-on-connecting", "ALWAYS-10")
            .seen_in("wire/silent-until-asked")
            .greeting(|it| _ = it.send("S05")),
        // clearCore.
        host("interrupt-also-gets-the-empty-reply", "ALWAYS-10").hearing(|it, frame| {
            if frame == Frame::Interrupt {
                it.afterwards = framed("");
            }
            Some(frame)
        }),
        host("interrupt-is-ignored", "PROCESS-33")
            .hearing(|_, frame| (frame != Frame::Interrupt).then_some(frame))
            .silent(),
        // QEMU.
        device("reverse-step-gets-no-stop", "DEVICE-26").mute("bs"),
        device("reverse-continue-gets-no-stop", "DEVICE-26").mute("bc"),
        // pyOCD.
        host("expedited-registers-are-unavailable", "ALWAYS-17").edit(
            "[?]",
            ";([0-9a-f]{2}):[0-9a-f]+",
            ";$1:xxxxxxxxxxxxxxxx",
        ),
        // gdbstub.
        host("first-stop-names-no-thread", "ALWAYS-18").answer("[?]", "S05"),
        // sogen.
        host("step-goes-to-another-thread", "PROCESS-29").on(STEP, |it| it.aim_further(1)),
        // m68k-atari-dev.
        host("vkill-gets-no-reply", "PROCESS-36").mute("vKill"),
    ]
}

fn gpus() -> Vec<Fault> {
    vec![
        // lldb-server on Windows.
        device("load-is-announced-at-the-next-stop", "LOADER-01").on(CONTINUE, |it| {
            if it.reply().contains("library:") {
                let next = it.ask("vCont;c");
                it.answer(if next.starts_with('T') { next + "library:;" } else { next });
            }
        }),
        // rocjitsu, for all of the rest.
        device("second-step-is-a-continue", "DEVICE-08").on(STEP, |it| {
            if it.last_stop().contains("reason:trace") {
                it.request = "vCont;c".into();
            }
        }),
        device("lane-memory-cannot-be-read", "SPACES-03")
            .seen_in("spaces/private-by-lane")
            .answer("[mx].*address_space.*thread", "E08"),
        device("interleaved-lane-memory-is-read-as-linear", "SPACES-03").on("m.*thread", |it| {
            it.aim_further((it.range().0 / 4 % 31 + 1) as usize);
        }),
        device("warps-share-private-memory", "SPACES-03").on("[mx].*thread", first_warp),
        device("warps-share-registers", "LANES-01").on("[pg].*thread", first_warp),
        device("every-block-is-called-the-first", "LANES-06").edit(
            "",
            r"blockIdx\(x=[0-9]+",
            "blockIdx(x=0",
        ),
        device("other-warps-run-on-after-a-stop", "LANES-16").on("[pg].*thread", |it| {
            let (threads, stopped) = (it.threads(), it.stopped_thread());
            if threads.len() > 32 {
                let other =
                    if threads[..32].contains(&stopped) { &threads[32] } else { &threads[0] };
                it.ask(&format!("vCont;s:{other}"));
            }
        }),
    ]
}

fn under_real_clients() -> Vec<Fault> {
    vec![
        host("action-for-a-process-moves-one-thread", "PROCESS-30")
            .seen_in("process/whole-process-moves/gdb")
            .on(r"vCont;.*\.-1", |it| {
                let current = it.stopped_thread();
                it.rewrite(r"p\w+\.-1", &current);
            })
            .silent(),
        host("any-thread-cannot-be-continued", "PROCESS-41").answer("vCont;c:0$", "E01"),
        host("watchpoint-is-told-only-in-lldbs-way", "PROCESS-27").on(CONTINUE, |it| {
            let address = find(it.reply(), "watch:([0-9a-f]+)").map(|it| number(&it));
            let description = hex::encode(format!("{0} 0 {0}", address.unwrap_or(0)));
            it.edit("[ra]?watch:[^;]*;", &format!("reason:watchpoint;description:{description};"));
        }),
        host("detached-program-never-runs", "PROCESS-37")
            .seen_in("process/detached-program-runs-on/*")
            .on("D", |it| {
                it.send("OK");
                it.freeze();
            })
            .silent(),
        host("p-gives-a-later-pc-than-g", "PROCESS-09")
            .on("p10(;|$)", |it| it.map(|pc| plus(pc, 4))),
    ]
}

/// Aims the request at the lane with the same place in the first warp.
fn first_warp(it: &mut Tap) {
    let (named, threads) = (it.named_thread(), it.threads());
    if let Some(index) = threads.iter().position(|it| Some(it) == named.as_ref()) {
        it.aim_at(&threads[index % 32]);
    }
}
