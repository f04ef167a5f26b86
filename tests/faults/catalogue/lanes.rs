//! Faults in how a device shows its lanes as threads.

use serde_json::json;

use super::each;
use crate::fault::{CONTINUE, Fault, STEP, STOP, device};
use crate::tap::Tap;
use crate::text::{find, number};

/// The reference plugin's first thread id after the placeholder's.
const FIRST_LANE: u64 = 2;

pub(super) fn faults() -> Vec<Fault> {
    [identity(), views(), motion()].into_iter().flatten().collect()
}

fn identity() -> Vec<Fault> {
    vec![
        device("last-lane-is-not-listed", "LANES-01").edit("qfThreadInfo", ",[^,]+$", ""),
        device("only-one-warp-is-listed", "LANES-01").edit(
            "qfThreadInfo",
            "^(m([^,]+,){31}[^,]+),.*",
            "$1",
        ),
        device("partial-warp-is-not-listed", "LANES-01").on("qfThreadInfo", |it| {
            let threads = it.threads();
            if threads.len() > 32 {
                it.answer(format!("m{}", threads[..threads.len() / 32 * 32].join(",")));
            }
        }),
        device("lanes-change-places-at-each-stop", "LANES-02").on("[pg].*thread", |it| {
            it.aim_further(it.earlier("z0").count());
        }),
        device("finished-lanes-are-alive", "LANES-03").answer("T", "OK"),
        device("registers-are-the-stopped-lanes", "LANES-04")
            .rewrite("([pg][0-9a-f]*);thread:.*", "$1"),
        device("registers-are-the-next-lanes", "LANES-04")
            .on("[pg].*thread", |it| it.aim_further(1)),
        device("lane-selection-has-no-effect", "LANES-04").answer("Hg", "OK"),
        device("register-write-goes-to-the-stopped-lane", "LANES-04")
            .rewrite("([PG][^;]*);thread:.*", "$1"),
        device("register-block-goes-to-the-stopped-lane", "LANES-04")
            .rewrite("(G[^;]*);thread:.*", "$1"),
        device("register-write-goes-to-the-whole-warp", "LANES-04").on("P.*thread", |it| {
            for thread in it.threads().iter().take(32) {
                it.aim_at(thread);
                it.ask(&it.request.clone());
            }
        }),
        device("names-have-the-wrong-coordinates", "LANES-06").edit("", r"threadIdx\(x=", "${0}1"),
        device("lanes-share-their-fork-keys", "LANES-06")
            .in_fork_dialect()
            .edit(STOP, ";lane:[0-9]+", ";lane:0")
            .edit("jThreadsInfo", "\"lane\":[0-9]+", "\"lane\":0"),
        device("lanes-have-no-names", "LANES-07")
            .edit(STOP, ";(hex)?name:[^;]*", "")
            .edit("jThreadsInfo", "\"name\":\"[^\"]*\",", "")
            .on("qXfer:threads", |it| it.edit_document(" name=\"[^\"]*\"", "")),
    ]
}

fn views() -> Vec<Fault> {
    vec![
        device("thread-json-is-cached", "LANES-05").on("jThreadsInfo", Tap::answer_from_cache),
        device("thread-json-has-only-one-lane", "LANES-05")
            .json("jThreadsInfo", |all| *all = json!([all[0]])),
        device("thread-json-gives-all-the-same-registers", "LANES-05").json(
            "jThreadsInfo",
            |all| {
                let registers = all[0]["registers"].clone();
                each(all, |lane| lane["registers"] = registers.clone());
            },
        ),
        device("thread-pcs-are-all-the-first", "LANES-05").on(STOP, |it| {
            it.edit_with("thread-pcs:([^;]*)", |pcs| {
                vec![pcs.split(',').next().unwrap(); pcs.split(',').count()].join(",")
            });
        }),
        device("thread-query-is-cached", "LANES-05").on("qThreadStopInfo", Tap::answer_from_cache),
        device("thread-json-has-another-signal", "LANES-05").edit(
            "jThreadsInfo",
            "\"signal\":5",
            "\"signal\":2",
        ),
        device("thread-xml-has-other-names", "LANES-05")
            .on("qXfer:threads", |it| it.edit_document("z=0", "z=1")),
        device("stop-names-no-lane", "ALWAYS-18").seen_in("lanes/ids-last-between-stops").edit(
            CONTINUE,
            "^(T..)thread:[^;]*;",
            "$1",
        ),
        device("current-thread-is-the-placeholder", "LANES-05").answer("qC$", "QC1"),
        device("live-lanes-are-called-dead", "LANES-05").answer("T", "E01"),
        device("thread-xml-has-only-one-lane", "LANES-05")
            .on("qXfer:threads", |it| it.edit_document("(<thread [^>]*>)(<thread [^>]*>)+", "$1")),
        device("every-lane-has-a-breakpoint-reason", "LANES-09")
            .edit("qThreadStopInfo", "^T00(.*)", "T05${1}reason:breakpoint;")
            .json("jThreadsInfo", |all| each(all, |lane| lane["reason"] = json!("breakpoint"))),
        device("stop-names-a-lane-of-the-other-arm", "LANES-12").on(CONTINUE, |it| {
            if it.reply().contains("reason:breakpoint") {
                let first = it.threads()[0].clone();
                it.edit("^(T..thread:)[^;]*", &format!("${{1}}{first}"));
            }
        }),
        device("every-lane-is-called-inactive", "LANES-01")
            .in_fork_dialect()
            .edit(STOP, "(;simd:[0-9]+;)(inactive:1;)?", "${1}inactive:1;")
            .edit("jThreadsInfo", "\"inactive\":false", "\"inactive\":true"),
    ]
}

fn motion() -> Vec<Fault> {
    vec![
        device("breakpoint-stops-only-the-first-warp", "LANES-08")
            .seen_in("lanes/breakpoint-in-each-warp")
            .on(CONTINUE, |it| {
                while it.reply().contains("reason:breakpoint")
                    && number(&it.stopped_thread()) >= FIRST_LANE + 32
                {
                    it.step_over_trap();
                    let next = it.ask("vCont;c");
                    it.answer(next);
                }
            }),
        device("each-named-lane-steps-the-warp", "LANES-10").on("vCont;s:[0-9a-f]+;s:", |it| {
            it.ask(&find(&it.request, "^(vCont;s:[0-9a-f]+)").unwrap());
        }),
        device("step-moves-every-warp", "LANES-10").on("vCont;s:[0-9a-f]+$", |it| {
            let others: String =
                it.threads().iter().step_by(32).map(|it| format!(";s:{it}")).collect();
            it.request += &others;
        }),
        device("one-lane-cannot-be-continued", "LANES-11").answer("vCont;c:[0-9a-f]+$", "E01"),
        device("inactive-lane-step-never-ends", "LANES-13").silent().on(STEP, |it| {
            let Some(lane) = it.named_thread() else { return };
            if find(&it.ask(&format!("qThreadStopInfo{lane}")), ";20:([^;]*)")
                != find(&it.ask("?"), ";20:([^;]*)")
            {
                it.mute();
            }
        }),
        device("barrier-is-skipped-by-a-step", "LANES-14").on(STEP, |it| {
            if is_at_barrier(it) {
                let (next, lane) = (it.pc() as u32 + 4, it.stopped_thread());
                it.ask(&format!("P20={};thread:{lane};", hex::encode(next.to_le_bytes())));
            }
        }),
        device("lone-step-waits-at-a-barrier-for-ever", "LANES-15").silent().on(
            "vCont;s:[0-9a-f]+$",
            |it| {
                if is_at_barrier(it) {
                    it.mute();
                }
            },
        ),
    ]
}

/// Whether the next instruction is one of the SIMT ones, which in the fixtures is a barrier.
fn is_at_barrier(it: &mut Tap) -> bool {
    let pc = it.pc();
    number(&it.ask(&format!("m{pc:x},1"))) & 0x7f == 0x0b
}
