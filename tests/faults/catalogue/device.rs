//! Faults in a device's breakpoints, run control, memory and registers.

use lanewise_protocol::frame::Frame;

use crate::fault::{CONTINUE, Fault, RESUME, STEP, STOP, device, host};
use crate::tap::Tap;
use crate::target::address_of;
use crate::text::{find, number, plus, swapped};

const READ: &str = "m[0-9a-f]+,[0-9a-f]+$";
const WRITE: &str = "M[0-9a-f]+,[0-9a-f]+:([0-9a-f]{2})+$";

pub(super) fn faults() -> Vec<Fault> {
    [breakpoints(), run_control(), exceptions(), state(), endings()].into_iter().flatten().collect()
}

fn breakpoints() -> Vec<Fault> {
    vec![
        device("breakpoint-has-no-effect", "DEVICE-01").answer("[Zz]0", "OK"),
        device("breakpoint-is-called-a-step", "DEVICE-01").edit(
            STOP,
            "reason:breakpoint",
            "reason:trace",
        ),
        device("breakpoint-has-no-signal-or-reason", "DEVICE-01").edit(
            CONTINUE,
            "^T05(.*)reason:breakpoint;",
            "T02$1",
        ),
        device("hardware-breakpoint-has-no-effect", "DEVICE-01").answer("[Zz]1", "OK"),
        device("breakpoint-is-one-instruction-late", "DEVICE-02")
            .on("[Zz]0", |it| it.move_to(|at| at + 4)),
        device("removal-has-no-effect", "DEVICE-03").answer("z0", "OK"),
        device("removal-clears-every-breakpoint", "DEVICE-03").on("z0", |it| {
            it.reply();
            it.traps('0').iter().for_each(|place| _ = it.ask(&format!("z0,{place}")));
        }),
        device("hit-removes-the-breakpoint", "DEVICE-04").on(CONTINUE, |it| {
            it.reply();
            if let Some(place) = it.trap_at_pc() {
                it.ask(&format!("z0,{place}"));
            }
        }),
        device("read-shows-the-trap", "DEVICE-05").on(READ, |it| {
            if let Some(place) = it.trap_in_range('0') {
                let before = (address_of(&place) - it.range().0) * 2;
                it.edit(&format!("^(.{{{before}}}).{{8}}"), "${1}73001000");
            }
        }),
        device("second-insertion-is-an-error", "DEVICE-06").on("Z0", |it| {
            if it.traps('0').contains(&it.request[3..]) {
                it.answer("E01");
            }
        }),
        device("write-destroys-the-breakpoint-under-it", "DEVICE-07").on("[MX]", |it| {
            if let Some(place) = it.trap_in_range('0') {
                it.ask(&format!("z0,{place}"));
            }
        }),
        device("breakpoint-batch-has-no-effect", "DEVICE-01")
            .seen_in("device/breakpoints-in-one-packet")
            .on("jMultiBreakpoint", |it| it.rewrite("\"Z0", "\"z0")),
        device("watchpoint-has-no-effect", "DEVICE-25").answer("[Zz]2", "OK"),
        device("watchpoint-cannot-be-removed", "DEVICE-25").answer("z[234]", "OK"),
        device("read-watchpoint-sees-writes", "DEVICE-25").rewrite("([Zz])3", "${1}4"),
        device("write-watchpoint-sees-reads", "DEVICE-25").rewrite("([Zz])2", "${1}4"),
        device("watchpoint-covers-only-one-word", "DEVICE-25")
            .rewrite("([Zz]2,[0-9a-f]+),8", "$1,4"),
        device("watchpoint-address-is-wrong", "DEVICE-25")
            .on(STOP, |it| it.edit_with("watch:([^;]*)", |at| format!("{:x}", number(at) + 64))),
    ]
}

fn run_control() -> Vec<Fault> {
    vec![
        device("step-runs-two-instructions", "DEVICE-08")
            .on(STEP, |it| _ = it.ask(&it.request.clone())),
        device("step-runs-nothing", "DEVICE-08").rewrite("(vCont;s|s$).*", "?"),
        device("step-is-called-a-breakpoint", "DEVICE-08").edit(
            STOP,
            "reason:trace",
            "reason:breakpoint",
        ),
        device("step-reports-the-first-lane", "LANES-10").on(STEP, |it| {
            let first = it.threads().first().cloned().unwrap_or_default();
            it.aim_at(&first);
        }),
        device("idle-step-never-ends", "DEVICE-09").silent().on(STEP, |it| {
            if it.threads().len() == 1 {
                it.mute();
            }
        }),
        device("interrupt-is-ignored", "DEVICE-10")
            .hearing(|_, frame| (frame != Frame::Interrupt).then_some(frame))
            .silent(),
        device("idle-interrupt-is-never-reported", "DEVICE-10").silent().on(CONTINUE, |it| {
            if it.reply().starts_with("T02") && it.threads().len() == 1 {
                it.mute();
            }
        }),
        device("interrupt-is-called-a-breakpoint", "DEVICE-11").edit(
            CONTINUE,
            "^T02(.*)reason:signal",
            "T05${1}reason:breakpoint",
        ),
        device("continue-is-a-step", "DEVICE-12").on(CONTINUE, |it| {
            if it.threads().len() > 1 {
                it.request = "s".into();
            }
        }),
        device("stop-query-repeats-the-first-stop", "DEVICE-13").on("[?]", Tap::answer_from_cache),
        device("lanes-creep-on-while-stopped", "DEVICE-13").on(READ, |it| {
            if it.threads().len() > 1 {
                it.ask("s");
            }
        }),
        device("reverse-step-goes-forwards", "DEVICE-26").rewrite("bs", "s"),
        device("reverse-step-runs-nothing", "DEVICE-26").rewrite("bs", "?"),
        device("start-of-history-is-not-marked", "DEVICE-26").edit(
            "b[sc]",
            "replaylog:begin;|reason:history boundary;",
            "",
        ),
        host("host-cannot-be-interrupted-beside-a-kernel", "DEVICE-27")
            .hearing(|_, frame| (frame != Frame::Interrupt).then_some(frame))
            .silent(),
        host("host-runs-on-when-the-device-stops", "DEVICE-28").silent().on(CONTINUE, |it| {
            if it.reply().contains("reason:target sync") {
                let next = it.ask("vCont;c");
                it.answer(next);
            }
        }),
    ]
}

fn exceptions() -> Vec<Fault> {
    let reported = |name, clause, pattern, with| {
        device(name, clause).on(STOP, move |it| {
            if it.reply().contains("reason:exception") {
                it.edit(pattern, with);
            }
        })
    };
    vec![
        reported(
            "fault-is-called-a-breakpoint",
            "DEVICE-14",
            "^T..(.*)reason:exception",
            "T05${1}reason:breakpoint",
        ),
        reported("fault-is-an-exit", "DEVICE-14", ".+", "X0b"),
        reported("fault-has-no-description", "DEVICE-15", "description:[^;]*;", ""),
        device("fault-is-put-on-the-first-lane", "DEVICE-15").on(RESUME, |it| {
            if it.reply().contains("reason:exception") {
                let first = it.threads()[0].clone();
                it.edit("^(T..thread:)[^;]*", &format!("${{1}}{first}"));
            }
        }),
        device("nothing-can-be-read-after-a-fault", "DEVICE-16").on("[mpg]", |it| {
            if it.last_stop().contains("reason:exception") {
                it.answer("E01");
            }
        }),
        device("no-thread-is-left-after-a-kernel", "DEVICE-17").on("qfThreadInfo", |it| {
            if it.has_seen("Z0") {
                it.edit("^m[^,]*$", "l");
            }
        }),
        device("idle-pc-points-nowhere", "DEVICE-18").on(READ, |it| {
            if it.range().0 == it.pc() && it.threads().len() == 1 {
                it.answer("E08");
            }
        }),
    ]
}

fn state() -> Vec<Fault> {
    vec![
        device("memory-is-cached", "DEVICE-19").on(READ, Tap::answer_from_cache),
        device("read-is-aligned-down", "DEVICE-19").on(READ, |it| it.move_to(|at| at & !3)),
        device("binary-read-is-aligned-down", "DEVICE-19").on("x", |it| it.move_to(|at| at & !3)),
        device("words-are-read-in-the-wrong-order", "DEVICE-19")
            .on("m[0-9a-f]+,4$", |it| it.map(swapped)),
        device("write-has-no-effect", "DEVICE-20").answer(WRITE, "OK"),
        device("binary-write-has-no-effect", "DEVICE-20").answer("X", "OK"),
        device("write-is-padded-to-a-word", "DEVICE-20").on(WRITE, |it| {
            it.write_instead(|data| {
                data.to_owned() + &"\0".repeat(data.chars().count().wrapping_neg() % 4)
            });
        }),
        device("unmapped-memory-reads-as-zero", "DEVICE-21").edit(READ, "^E.*", "00"),
        device("failed-write-is-confirmed", "DEVICE-21").edit(WRITE, "^E.*", "OK"),
        device("addresses-are-cut-to-32-bits", "DEVICE-21")
            .on("[mM]", |it| it.move_to(|at| at & 0xffff_ffff)),
        device("partial-read-is-an-error", "DEVICE-22").on(READ, |it| {
            if (it.reply().len() as u64) < it.range().1.saturating_mul(2) {
                it.answer("E14");
            }
        }),
        device("p-gives-the-bytes-in-reverse", "DEVICE-23").edit(
            "p",
            "^(..)(..)(..)(..)$",
            "$4$3$2$1",
        ),
        device("register-is-cached", "DEVICE-23").on("p", Tap::answer_from_cache),
        device("register-block-is-shifted", "DEVICE-23").edit("g", "^(.{8})(.*)", "$2$1"),
        device("byte-order-is-wrong", "DEVICE-23").edit(
            "qHostInfo|qProcessInfo",
            "endian:little",
            "endian:big",
        ),
        device("expedited-stack-pointer-is-wrong", "DEVICE-23")
            .on(RESUME, |it| it.edit_with(";02:([0-9a-f]+)", |sp| plus(sp, 16))),
        device("register-offset-is-wrong", "DEVICE-23")
            .on("qXfer:features", |it| it.edit_document(" offset=\"128\"", " offset=\"124\"")),
        device("register-write-has-no-effect", "DEVICE-24").answer("P", "OK"),
        device("pc-write-has-no-effect", "DEVICE-24").answer("P20=", "OK"),
        device("float-register-write-has-no-effect", "DEVICE-24").answer("P(2[1-9a-f]|3.)=", "OK"),
        device("register-block-write-has-no-effect", "DEVICE-24").answer("G", "OK"),
        device("register-write-goes-to-the-next-register", "DEVICE-24").on("P", |it| {
            let next = number(&find(&it.request, "P([0-9a-f]*)").unwrap()) + 1;
            it.rewrite("^P[0-9a-f]*", &format!("P{next:x}"));
        }),
    ]
}

fn endings() -> Vec<Fault> {
    vec![
        device("device-outlives-its-host", "DEVICE-29").silent().on(RESUME, |it| {
            if !it.reply().starts_with('T') {
                it.freeze();
            }
        }),
        host("exit-status-is-lost-beside-a-kernel", "DEVICE-29").edit(RESUME, "^W..", "W00"),
        device("detach-gets-no-reply", "DEVICE-30").on("D", Tap::freeze).silent(),
        device("kill-has-no-effect", "DEVICE-30").rewrite("k$", "?"),
        device("detach-takes-the-host-down", "DEVICE-30").on("D", |_| std::process::exit(1)),
        device("hanging-up-leaves-the-device-stopped", "DEVICE-31").silent().parting(Tap::freeze),
    ]
}
