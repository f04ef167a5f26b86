//! Servers that differ from the reference in ways that the protocol allows. Each must be certified.
//!
//! A whole run is dear, so each server has many variations at once.

use lanewise_conformance::outcome::{Status, Verdict};
use serde_json::{Value as Json, json};

use crate::certify::Setup;
use crate::fault::{CONTINUE, Fault, STOP, Side, host};
use crate::tap::Tap;
use crate::text::{compressed, find, framed};

pub(crate) fn servers() -> Vec<Fault> {
    let on_both = |name, vary: fn(Fault) -> Fault| vary(vary(host(name, "")).and(Side::Device));
    let servers = [
        host("unchanged", ""),
        on_both("with-other-spellings", other_spellings),
        on_both("with-few-packets", few_packets).in_fork_dialect().with_all_lanes(),
    ];
    servers.map(|it| it.under("legal")).into()
}

pub(crate) fn is_certified(server: &Fault) {
    let outcome = Setup::new(server).certify(&["--timeout=60"]);
    assert_eq!((outcome.code, outcome.run.verdict), (Some(0), Verdict::Certified), "{outcome}");
    assert_eq!(outcome.run.count(Status::Warned), 0, "{outcome}");
}

/// The same facts in other bytes.
fn other_spellings(server: Fault) -> Fault {
    server
        .greeting(|it| it.write_size = 61)
        .on("[mpg]", |it| it.edit_with("^([0-9a-f]+)$", str::to_uppercase))
        .on("q[fs]ThreadInfo$", in_pages_of_three)
        .on("qXfer", |it| {
            let length = it.range().1.min(0x7ff);
            it.rewrite(",[0-9a-f]+$", &format!(",{length:x}"));
        })
        .on("m[0-9a-f]+,[0-9a-f]{2,}(;|$)", |it| it.edit("^([0-9A-F]{200})[0-9A-F]+$", "$1"))
        .edit(
            "qSupported",
            "^(PacketSize=[^;]*);(.*)",
            "acme-tracing+;$2;acme-level=3;acme-old-;$1",
        )
        .edit("qHostInfo|qProcessInfo", "^(triple|pid):", "acme_board:7;$0")
        .edit(STOP, "^(T..)(thread:[^;]*;)(.*)", "${1}core:0;${3}vendor-key:1;$2")
        .on(STOP, |it| it.edit_with(";[0-9a-f]{2}:([0-9a-f]+)", str::to_uppercase))
        .on(CONTINUE, |it| _ = it.send("O72756e6e696e670a"))
        .json("j", reordered_with_extras)
        .writing(|_, wire| {
            let Some(payload) = wire.strip_prefix('$').and_then(|it| it.rsplit_once('#')) else {
                return wire;
            };
            let packet = framed(&compressed(payload.0));
            let (body, checksum) = packet.split_at(packet.len() - 2);
            body.to_owned() + &checksum.to_uppercase()
        })
}

fn in_pages_of_three(it: &mut Tap) {
    if it.request == "qfThreadInfo" {
        let Some(list) = find(it.reply(), "^m(.*)") else { return };
        it.note = list;
    }
    let list = std::mem::take(&mut it.note);
    let ids: Vec<_> = list.split_terminator(',').collect();
    let (page, rest) = ids.split_at(ids.len().min(3));
    it.answer(if page.is_empty() { "l".into() } else { format!("m{}", page.join(",")) });
    it.note = rest.join(",");
}

fn reordered_with_extras(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(reordered_with_extras),
        // A map of registers takes no other keys.
        Json::Object(object) if object.keys().all(|key| key.parse::<u32>().is_err()) => {
            object.values_mut().for_each(reordered_with_extras);
            *object = std::mem::take(object).into_iter().rev().collect();
            object.insert("acme".into(), json!({"note": "#$*}", "nothing": null}));
        }
        _ => {}
    }
}

/// A server with little that is optional.
fn few_packets(server: Fault) -> Fault {
    const LACKED: &str = "QStartNoAckMode|QThreadSuffixSupported|QListThreadsInStopReply|QEnableErrorStrings|\
        QPassSignals|QS[a-z]+RegisterState|QRestoreRegisterState|qEcho|qMemoryRegionInfo|qThreadStopInfo|\
        qWatchpointSupportInfo|qXfer:(threads|siginfo|exec-file|libraries):read|jThreadsInfo|jMultiBreakpoint|\
        MultiMemRead|binary-upload|Reverse(Step|Continue)|b[sc]$|[xX]|[Zz][1-4]|_[Mm]";
    server
        .answer(LACKED, "")
        .on("qSupported", |it| it.edit(&format!(";({LACKED})[+]"), ""))
        .on(STOP, |it| it.edit(";([0-9a-f]{2}:[0-9a-f]+;)+", ";"))
        .edit("[mMpP]", "^E..$", "E.it cannot be done")
}
