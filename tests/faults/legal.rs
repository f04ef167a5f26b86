//! Servers that differ from the reference in ways that the protocol allows. Each must be certified.
//!
//! A whole run is dear, so each server has many variations at once.

use std::collections::BTreeSet;
use std::sync::{LazyLock, OnceLock};

use lanewise_conformance::outcome::{Status, Verdict};
use serde_json::{Value as Json, json};

use crate::certify::{Outcome, Setup};
use crate::fault::{CONTINUE, Fault, STOP, Side, host};
use crate::more::more_packets;
use crate::tap::Tap;
use crate::text::{compressed, find, framed};

/// A sound server, whose one run several tests look at.
pub(crate) struct Server {
    pub(crate) fault: Fault,
    run: OnceLock<(Setup, Outcome)>,
}

pub(crate) static SERVERS: LazyLock<[Server; 3]> = LazyLock::new(|| {
    let on_both = |server, vary: fn(Fault) -> Fault| vary(vary(server).and(Side::Device));
    let servers = [
        host("unchanged", ""),
        on_both(more_packets(host("with-more-packets-and-other-spellings", "")), other_spellings),
        on_both(host("with-few-packets", ""), few_packets).in_fork_dialect().with_all_lanes(),
    ];
    servers.map(|it| Server { fault: it.under("legal"), run: OnceLock::new() })
});

impl Server {
    /// The folder with the run's report, and the run.
    pub(crate) fn run(&self) -> &(Setup, Outcome) {
        self.run.get_or_init(|| {
            let setup = Setup::new(&self.fault);
            let outcome = setup.certify(&["--timeout=60", "--report=report"]);
            (setup, outcome)
        })
    }

    pub(crate) fn is_certified(&self) {
        let (_, outcome) = self.run();
        assert_eq!((outcome.code, outcome.run.verdict), (Some(0), Verdict::Certified), "{outcome}");
        assert_eq!(outcome.run.count(Status::Warned), 0, "{outcome}");
    }
}

/// The reference, with the keys and the lanes that it shows only to the fork's client.
pub(crate) fn in_the_forks_dialect() -> Fault {
    host("in-the-forks-dialect", "").under("legal").in_fork_dialect().with_all_lanes()
}

/// A case that has applied to no sound server may be one that none can pass.
pub(crate) fn each_case_is_exercised() {
    let options = ["--timeout=60", "--only=lanes/*-key*", "--only=spaces/*-of-*other-block"];
    let extra = Setup::new(&in_the_forks_dialect()).certify(&options);
    let runs = SERVERS.iter().map(|it| &it.run().1).chain([&extra]);
    let cases: Vec<_> = runs.flat_map(|it| &it.run.cases).collect();
    let exercised: BTreeSet<_> =
        cases.iter().filter(|it| it.label() == "passed").map(|it| &it.id).collect();
    let idle: BTreeSet<_> =
        cases.iter().map(|it| &it.id).filter(|id| !exercised.contains(id)).collect();
    assert!(idle.is_empty(), "no sound server exercises {idle:#?}");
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
